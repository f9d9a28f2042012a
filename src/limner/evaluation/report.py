"""An evaluation written out: its scores, a table of faces, plots, and a sheet of the worst."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from limner.drawing.figures import save_figure
from limner.drawing.sheet import contact_sheet
from limner.errors import ImageError
from limner.evaluation import plots
from limner.evaluation.finder import FinderScore
from limner.evaluation.landmarks import Evaluation, plain
from limner.face import Box
from limner.files import printable
from limner.formats.table import write_table
from limner.geometry.crop import OUTSIDE, Crop
from limner.images import read_reduced, write_image
from limner.markup import EDGES
from limner.outputs import Outputs

CELL = 288
SHEET_FACES = 20
TRUE_COLOUR, FOUND_COLOUR = (0, 200, 255), (255, 110, 0)
_FINDER_FILES = ("missed-heads.csv", "missed-heads.jpg", "false-faces.csv", "false-faces.jpg")
_LANDMARK_FILES = ("faces.csv", "curve.png", "landmarks.png", "worst-faces.jpg")


def report_paths(folder: Path, *, finder: bool) -> list[Path]:
    """The files that `write_scores` may write."""
    names = _FINDER_FILES if finder else _LANDMARK_FILES
    return [folder / name for name in ("scores.json", *names)]


def write_scores(result: Evaluation | FinderScore, folder: Path, outputs: Outputs) -> list[Path]:
    """Write everything into `folder`, in place of an earlier report, and return the paths."""
    writers: dict[str, Callable[[Path], object]] = {
        "scores.json": lambda path: path.write_text(json.dumps(result.summary(), indent=1) + "\n"),
        **(_of_finder(result) if isinstance(result, FinderScore) else _of_landmarks(result)),
    }
    outputs.check(*(paths := [folder / name for name in writers]))
    for path in paths:
        with outputs.writing(path) as temporary:
            writers[path.name](temporary)
    outputs.remove_stale(folder / name for name in _FINDER_FILES + _LANDMARK_FILES)
    return paths


def _of_finder(score: FinderScore) -> dict[str, Callable[[Path], object]]:
    writers: dict[str, Callable[[Path], object]] = {}
    for name, boxes in (("missed-heads", score.missed), ("false-faces", score.false)):
        rows = [(str(image), *plain(box)) for image, box in boxes]
        header = ("image", "x0", "y0", "x1", "y1")
        writers[f"{name}.csv"] = partial(write_table, header=header, rows=rows)
        if boxes:
            writers[f"{name}.jpg"] = partial(write_image, pixels=box_sheet(boxes))
    return writers


def _of_landmarks(result: Evaluation) -> dict[str, Callable[[Path], object]]:
    faces = zip(result.cases, result.errors, result.confidences, strict=True)
    rows = [(str(case.image), int(bool(case.found)), *plain(scores)) for case, *scores in faces]
    named = {"All faces": result}
    return {
        "faces.csv": lambda path: write_table(path, ("image", "found", "nme", "confidence"), rows),
        "curve.png": partial(save_figure, plots.error_curves(named)),
        "landmarks.png": partial(save_figure, plots.landmark_errors(named)),
        "worst-faces.jpg": partial(write_image, pixels=worst_faces(result)),
    }


def worst_faces(evaluation: Evaluation) -> np.ndarray:
    """A sheet of the missed faces and the largest errors, with true and found outlines."""
    cells, labels = [], []
    worst = np.argsort(-evaluation.errors, kind="stable")[: len(evaluation.scored_errors)]
    for index in worst[:SHEET_FACES]:
        case, error = evaluation.cases[index], evaluation.errors[index]
        cell = _cut(case.image, case.crop)
        _outline(cell, case.crop.to_units(case.truth.points), TRUE_COLOUR)
        if case.found:
            _outline(cell, case.crop.to_units(case.found.points), FOUND_COLOUR)
        cells.append(cell)
        labels.append(
            f"{f'{error:.1f}%' if case.found else 'missed'}  {printable(case.image.name)}"
        )
    title = "The worst faces: true points in blue, found points in orange"
    return contact_sheet(cells, labels, columns=min(5, len(cells)), cell=CELL, title=title)


def box_sheet(boxes: Sequence[tuple[Path, Box]]) -> np.ndarray:
    """A sheet of the largest of these boxes."""
    crops = [(image, Crop.from_box(box)) for image, box in boxes]
    largest = sorted(crops, key=lambda each: -each[1].side)[:SHEET_FACES]
    names = [printable(image.name) for image, _ in largest]
    return contact_sheet([_cut(*each) for each in largest], names, cell=CELL)


def _cut(image: Path, crop: Crop) -> np.ndarray:
    # Saved predictions can be scored without the images.
    with suppress(ImageError):
        scan = read_reduced(image)
        x, y = scan.points_from_full(np.array([crop.x, crop.y])).tolist()
        return Crop(x, y, crop.side / scan.step).cut(scan.pixels, CELL)
    return np.full((CELL, CELL, 3), OUTSIDE, np.uint8)


def _outline(cell: np.ndarray, units: np.ndarray, colour: tuple[int, int, int]) -> None:
    bits = 4
    known = np.isfinite(units).all(axis=1)
    places = ((np.nan_to_num(units).clip(-9, 9) * CELL - 0.5) * 2**bits).round().astype(np.int32)
    lines = [places[list(edge)] for edge in EDGES if known[list(edge)].all()]
    cv2.polylines(cell, lines, False, colour, 1, cv2.LINE_AA, bits)
    for place in places[known].tolist():
        cv2.circle(cell, place, 2 * 2**bits, colour, cv2.FILLED, cv2.LINE_AA, bits)
