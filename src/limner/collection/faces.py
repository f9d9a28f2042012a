"""The one way to get an image's faces: its landmark file, else the cache, else the detector."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from limner.collection.scans import Scan
from limner.face import Face
from limner.files import StrPath
from limner.formats.ljson_checks import read_checks
from limner.formats.sidecar import is_ljson, read_sidecar, sidecar_paths
from limner.images import ImageSource, View, read_reduced

if TYPE_CHECKING:
    from limner.detection.detector import Detector


@dataclass(frozen=True, eq=False)
class ImageFaces:
    """The faces of an image, largest first.

    Attributes:
        by_person: for each face, whether a person placed, corrected or checked its points.
        file: the landmark file that they come from (the first, of `.pts` files); None if detected.
    """

    faces: list[Face]
    by_person: list[bool]
    file: Path | None = None

    @classmethod
    def in_order(
        cls, faces: Sequence[Face], by_person: Sequence[bool], file: Path | None
    ) -> "ImageFaces":
        """From faces in any order."""
        order = sorted(range(len(faces)), key=lambda index: -faces[index].area)
        return cls([faces[i] for i in order], [by_person[i] for i in order], file)


def find_faces(
    image: ImageSource | Scan | View,
    *,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
    threads: int | None = None,
) -> ImageFaces:
    """The faces in the landmark file beside an image, else those that are detected in it.

    Args:
        image: what is detected in a path or a `Scan` is cached; what is in memory never is.
        redetect: pass over landmark files.
    """
    if not redetect and isinstance(image, str | os.PathLike | Scan):
        path, page = (image.path, image.page) if isinstance(image, Scan) else (Path(image), 0)
        if (faces := read_sidecar(path, page=page)) is not None:
            file = sidecar_paths(path, page=page)[0]
            return ImageFaces.in_order(faces, _by_person(faces, file), file)
    detector = load_detector(model, min_score=min_score, threads=threads)
    # A pipe can be read only once, and what is missing is the image reader's to report.
    if isinstance(image, str | os.PathLike) and os.path.isfile(image):  # noqa: PTH113
        image = Scan(Path(image))
    if isinstance(image, Scan):
        faces = image.faces(detector)
    else:
        view = image if isinstance(image, View) else read_reduced(image)
        faces = [view.to_full(face) for face in detector.detect(view.levelled)]
    return ImageFaces(faces, [False] * len(faces))


def load_detector(
    model: StrPath, *, min_score: float = 0.5, threads: int | None = None, fit: str | None = None
) -> "Detector":
    """`get_detector`, imported late: work from landmark files needs no inference engine."""
    from limner.detection.detector import get_detector

    extra = {} if min_score == 0.5 else {"min_score": min_score}
    return get_detector(os.fspath(model), threads=threads, fit=fit, **extra)


def _by_person(faces: Sequence[Face], file: Path) -> list[bool]:
    checked = read_checks(file, len(faces)) if is_ljson(file) else [False] * len(faces)
    return [
        mark or bool((face.confidence == 1).any())
        for face, mark in zip(faces, checked, strict=True)
    ]
