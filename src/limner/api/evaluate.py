"""Scoring landmarks and the face finder against labels."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

from limner.api.detection import detect
from limner.collection.labelled import read_labelled
from limner.collection.walk import find_images
from limner.detection.detector import get_detector
from limner.errors import FormatError, ImageError, UsageError
from limner.evaluation import partial
from limner.evaluation.finder import FinderScore, choose_category
from limner.evaluation.landmarks import Case, Evaluation
from limner.evaluation.matching import full_box, match_faces
from limner.evaluation.metrics import normaliser
from limner.evaluation.predictions import read_predictions
from limner.face import Face
from limner.files import StrPath
from limner.formats.coco import LabelledBox, read_boxes
from limner.markup import N_POINTS
from limner.parallel import available_cores, map_in_threads
from limner.progress import track

T = TypeVar("T")


def evaluate(
    labelled: StrPath,
    *,
    model: StrPath = "accurate",
    fit: str | None = None,
    unaided: bool = False,
    predictions: StrPath | None = None,
    points: partial.Indices | None = None,
    by: str = "inter-ocular",
    origin: int = 1,
    threads: int | None = None,
) -> Evaluation:
    """Score landmarks against the true ones. By default, `detect` is given the true points' box.

    Args:
        labelled: a folder of images with `.pts` or `.ljson` files beside them, or one file of
            JSON Lines, CSV, COCO or dlib XML.
        unaided: let the finder look for the faces; a face that it misses is a failure.
        predictions: score the faces saved in this file or folder, and run no model.
        points: score only these of the 68. They also name the lines of `.txt` labels, with None
            for a line that matches none of the 68.
        by: the normaliser: "inter-ocular", "inter-pupil" or "box-diagonal".
        origin: the coordinate of the first pixel in `.pts` files.
    """
    kept = range(N_POINTS) if points is None else partial.known_indices(points)
    truths = _read_truths(Path(labelled), points, origin)
    length = normaliser(by)
    if not any(length(face.points) > 0 for faces in truths.values() for face in faces):
        raise UsageError(f"no label in {labelled} has the {by} length: score by box-diagonal")

    def answer(image: Path) -> Sequence[Face | None]:
        if predictions is not None:
            return match_faces(truths[image], saved.get(image, ()))
        boxes = None if unaided else [full_box(face.points) for face in truths[image]]
        try:
            found = detect(image, boxes=boxes, model=model, fit=fit, threads=1)
        except UsageError as error:
            raise FormatError(f"the labels of {image} do not fit it: {error}") from error
        return match_faces(truths[image], found) if unaided else found

    if predictions is None:
        get_detector(os.fspath(model), threads=1, fit=fit)  # A wrong option is no image's fault.
    else:
        saved = read_predictions(predictions, list(truths), origin=origin)
    answers, unreadable = _for_each(answer, truths, threads)
    cases = [
        Case(image, truth, face and partial.only(face, kept))
        for image, faces in answers.items()
        for truth, face in zip(truths[image], faces, strict=True)
    ]
    return Evaluation(cases, by, unreadable)


def evaluate_finder(
    labelled: StrPath,
    *,
    model: StrPath = "accurate",
    predictions: StrPath | None = None,
    no_faces: bool = False,
    category: str | None = None,
    threads: int | None = None,
) -> FinderScore:
    """Count the heads found, and the false faces.

    Args:
        labelled: a COCO file of boxes, or a folder with one named `boxes.json`.
        predictions: score the faces saved in this file or folder, and run no model.
        no_faces: `labelled` is a folder of works without a face, and needs no boxes.
        category: which boxes count; by default, those of "face" and "head".
    """
    if not Path(labelled).exists():
        raise UsageError(f"{labelled}: no such file or folder")
    labels: dict[Path, list[LabelledBox]]
    if no_faces:
        labels = {image: [] for image in find_images(labelled)}
    else:
        labels = choose_category(read_boxes(labelled), category)
    if not labels:
        raise UsageError(f"{labelled} has no images")

    def answer(image: Path) -> Sequence[Face]:
        if predictions is not None:
            return saved.get(image, ())
        return detect(image, model=model, threads=1)

    if predictions is not None:
        saved = read_predictions(predictions, list(labels))
    answers, unreadable = _for_each(answer, labels, threads)
    score = FinderScore(unreadable=unreadable)
    for image, faces in answers.items():
        score.add(image, labels[image], [face.box for face in faces])
    return score


def _read_truths(path: Path, points: partial.Indices | None, origin: int) -> dict[Path, list[Face]]:
    """The images with a labelled face. It takes two points apart to say where a face is."""
    labelled = dict(read_labelled(path, origin=origin))
    if points is not None and not labelled and path.is_dir():
        labelled = dict(partial.read_point_lists(path, points))
    truths = {
        image: placed
        for image, faces in labelled.items()
        if (placed := [face for face in faces if normaliser("box-diagonal")(face.points) > 0])
    }
    if not truths:
        raise UsageError(
            f"{path} has no labelled face: put a .pts or .ljson file beside each image. "
            "For works without faces, use --no-faces; for COCO boxes, --finder"
        )
    return truths


def _for_each(
    answer: Callable[[Path], T], images: Collection[Path], threads: int | None
) -> tuple[dict[Path, T], list[str]]:
    """The answer for each image that can be read, and the others' errors."""
    if threads is not None and threads < 1:
        raise UsageError(f"threads must be at least 1, not {threads}")

    def attempt(image: Path) -> tuple[Path, T | ImageError]:
        try:
            return image, answer(image)
        except ImageError as error:
            return image, error

    answers, unreadable = {}, []
    results = map_in_threads(attempt, images, threads or available_cores())
    for image, result in track(results, "Scoring", total=len(images)):
        if isinstance(result, ImageError):
            unreadable.append(str(result))
        else:
            answers[image] = result
    if not answers:
        raise ImageError(f"no labelled image can be read: {unreadable[0]}")
    return answers, unreadable
