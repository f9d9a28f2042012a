"""An evaluation written out: its scores, a table of faces, plots, and a sheet of the worst."""

import json
from collections.abc import Sequence
from contextlib import suppress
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
from limner.files import StrPath, write_atomically
from limner.formats.table import write_table
from limner.geometry.crop import OUTSIDE, Crop
from limner.images import read_reduced, write_image
from limner.markup import OUTLINES

CELL = 288
SHEET_FACES = 20
TRUE_COLOUR, FOUND_COLOUR = (0, 200, 255), (255, 110, 0)


def write_report(result: Evaluation | FinderScore, folder: StrPath) -> list[Path]:
    """Write everything into `folder`, and return the paths."""
    written = []

    def path(name: str) -> Path:
        written.append(Path(folder, name))
        return written[-1]

    write_atomically(path("scores.json"), json.dumps(result.summary(), indent=1) + "\n")
    if isinstance(result, FinderScore):
        for name, boxes in (("missed-heads", result.missed), ("false-faces", result.false)):
            rows = [(str(image), *plain(box)) for image, box in boxes]
            write_table(path(f"{name}.csv"), ("image", "x0", "y0", "x1", "y1"), rows)
            if boxes:
                write_image(path(f"{name}.jpg"), box_sheet(boxes))
        return written

    faces = zip(result.cases, result.errors, result.confidences, strict=True)
    write_table(
        path("faces.csv"),
        ("image", "found", "nme", "confidence"),
        [(str(case.image), int(bool(case.found)), *plain(scores)) for case, *scores in faces],
    )
    for name, plot in (("curve", plots.error_curves), ("landmarks", plots.landmark_errors)):
        save_figure(plot({"All faces": result}), path(f"{name}.png"))
    write_image(path("worst-faces.jpg"), worst_faces(result))
    return written


def worst_faces(evaluation: Evaluation, count: int = SHEET_FACES) -> np.ndarray:
    """A sheet of the missed faces and the largest errors, with true and found outlines."""
    cells, labels = [], []
    for index in np.argsort(-evaluation.errors, kind="stable")[
        : min(count, len(evaluation.scored_errors))
    ]:
        case, error = evaluation.cases[index], evaluation.errors[index]
        cell = _cut(case.image, case.crop)
        _outline(cell, case.crop.to_units(case.truth.points), TRUE_COLOUR)
        if case.found:
            _outline(cell, case.crop.to_units(case.found.points), FOUND_COLOUR)
        cells.append(cell)
        labels.append(f"{f'{error:.1f}%' if case.found else 'missed'}  {case.image.name}")
    title = "The worst faces: true points in blue, found points in orange"
    return contact_sheet(cells, labels, columns=min(5, len(cells)), cell=CELL, title=title)


def box_sheet(boxes: Sequence[tuple[Path, Box]], count: int = SHEET_FACES) -> np.ndarray:
    """A sheet of the largest of these boxes."""
    crops = sorted(((Crop.from_box(box), image) for image, box in boxes), key=lambda c: -c[0].side)
    cells = [_cut(image, crop) for crop, image in crops[:count]]
    return contact_sheet(cells, [image.name for _, image in crops[:count]], cell=CELL)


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
    lines = [places[list(line)] for line in OUTLINES if known[list(line)].all()]
    cv2.polylines(cell, lines, False, colour, 1, cv2.LINE_AA, bits)
    for place in places[known].tolist():
        cv2.circle(cell, place, 2 * 2**bits, colour, cv2.FILLED, cv2.LINE_AA, bits)
