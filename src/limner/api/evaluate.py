"""Scoring landmarks and the face finder against labels."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

from limner import __version__
from limner.api.checks import check_choice, check_counts
from limner.api.detection import detect
from limner.attempts import Failure, try_each
from limner.collection.faces import load_detector
from limner.collection.labelled import read_labelled
from limner.collection.walk import find_images
from limner.errors import FormatError, ImageError, UsageError
from limner.evaluation import metrics, partial
from limner.evaluation.finder import FinderScore, choose_category
from limner.evaluation.landmarks import Case, Evaluation
from limner.evaluation.matching import full_box, match_faces
from limner.evaluation.predictions import Predictions, join_predictions
from limner.face import Face
from limner.files import StrPath
from limner.formats.coco import LabelledBox, read_boxes
from limner.markup import N_POINTS
from limner.parallel import available_cores
from limner.runs.settings import Fit

T = TypeVar("T")


def evaluate(
    labelled: StrPath,
    *,
    model: StrPath = "accurate",
    fit: Fit | None = None,
    unaided: bool = False,
    min_score: float = 0.5,
    predictions: Predictions | None = None,
    points: partial.Indices | None = None,
    by: metrics.Normaliser | None = None,
    origin: int = 1,
    threads: int | None = None,
) -> Evaluation:
    """Score landmarks against the true ones. By default, `detect` is given the true points' box.

    Args:
        labelled: a folder of images with `.pts` or `.ljson` files beside them, or a file of labels.
        unaided: let the finder look for the faces; a face that it misses is a failure.
        min_score: the finder's threshold, when it is unaided.
        predictions: score these faces, and run no model: a file or folder of landmarks; records;
            a dict of faces or points by image; or, in the order of the labels, an entry for each
            image or each face, such as an `(N, 68, 2)` array.
        points: score only these of the 68. They also name the lines of `.txt` labels, with None
            for a line that matches none of the 68.
        by: the normaliser; by default "inter-ocular", or "box-side" if no label has both eyes.
        origin: the coordinate of the first pixel in `.pts` files.
    """
    kept = range(N_POINTS) if points is None else partial.known_indices(points)
    truths = _read_truths(Path(labelled), points, origin)
    by = _normaliser(by, [face for faces in truths.values() for face in faces])
    settings: dict[str, Any] = {
        "unaided": unaided,
        "origin": origin,
        "points": points and list(points),
    }
    provenance = _provenance(model, fit, min_score, predictions, settings)

    def answer(image: Path) -> Sequence[Face | None]:
        if predictions is not None:
            return match_faces(truths[image], saved.get(image, ()))
        boxes = None if unaided else [full_box(face.points) for face in truths[image]]
        try:
            found = detect(image, boxes=boxes, model=model, fit=fit, min_score=min_score, threads=1)
        except UsageError as error:
            raise FormatError(f"the labels of {image} do not fit it: {error}") from error
        return match_faces(truths[image], found) if unaided else found

    if predictions is not None:
        counts = {image: len(faces) for image, faces in truths.items()}
        saved = join_predictions(predictions, counts, origin=origin)
    answers, unreadable = _for_each(answer, truths, threads)
    cases = [
        Case(image, truth, face and partial.only(face, kept))
        for image, faces in answers.items()
        for truth, face in zip(truths[image], faces, strict=True)
    ]
    return Evaluation(cases, by, unreadable, provenance)


def evaluate_finder(
    labelled: StrPath,
    *,
    model: StrPath = "accurate",
    min_score: float = 0.5,
    predictions: Predictions | None = None,
    no_faces: bool = False,
    category: str | None = None,
    threads: int | None = None,
) -> FinderScore:
    """Count the heads found, and the false faces.

    Args:
        labelled: a COCO file of boxes, or a folder with one named `boxes.json`.
        predictions: score these faces, as in `evaluate`, and run no model.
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
    settings = {"no_faces": no_faces, "category": category}
    provenance = _provenance(model, None, min_score, predictions, settings)

    def answer(image: Path) -> Sequence[Face]:
        if predictions is not None:
            return saved.get(image, ())
        return detect(image, model=model, min_score=min_score, threads=1)

    if predictions is not None:
        saved = join_predictions(predictions, dict.fromkeys(labels, 1))
    answers, unreadable = _for_each(answer, labels, threads)
    score = FinderScore(unreadable=unreadable, provenance=provenance)
    for image, faces in answers.items():
        score.add(image, labels[image], [face.box for face in faces])
    return score


def _normaliser(by: metrics.Normaliser | None, truths: Sequence[Face]) -> metrics.Normaliser:
    check_choice("by", wanted := by or "inter-ocular", metrics.Normaliser)
    if any(metrics.NORMALISERS[wanted](face.points) > 0 for face in truths):
        return wanted
    if by:
        raise UsageError(f"no label has the {by} length: score by box-side")
    return "box-side"


def _provenance(
    model: StrPath,
    fit: Fit | None,
    min_score: float,
    predictions: Predictions | None,
    settings: dict[str, Any],
) -> dict[str, Any]:
    """What is being scored. A wrong model or option raises here, as it is no image's fault."""
    own: dict[str, Any]
    if predictions is not None:
        source = os.fspath(predictions) if isinstance(predictions, str | os.PathLike) else "given"
        name, own = None, {"predictions": source}
    else:
        detector = load_detector(model, min_score=min_score, threads=1, fit=fit)
        name = os.fspath(model)
        own = {"fingerprint": detector.fingerprint, "fit": detector.fit, "min_score": min_score}
    return {"model": name, "version": __version__, "settings": {**own, **settings}}


def _read_truths(path: Path, points: partial.Indices | None, origin: int) -> dict[Path, list[Face]]:
    """The images with a labelled face. It takes two points apart to say where a face is."""
    labelled = dict(read_labelled(path, origin=origin))
    if points is not None and not labelled and path.is_dir():
        labelled = dict(partial.read_point_lists(path, points))
    truths = {
        image: placed
        for image, faces in labelled.items()
        if (placed := [face for face in faces if metrics.box_side(face.points) > 0])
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
    check_counts(threads=threads)
    answers, unreadable = {}, []
    results = try_each(answer, images, threads=threads or available_cores(), description="Scoring")
    for image, result in zip(images, results, strict=True):
        if isinstance(result, Failure):
            unreadable.append(result.message(image))
        else:
            answers[image] = result
    if not answers:
        raise ImageError(f"no labelled image can be read: {unreadable[0]}")
    return answers, unreadable
