"""The one way to get an image's faces: its landmark file, else the cache, else the detector."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from limner.collection.scans import Scan
from limner.errors import LibraryError, load_failure
from limner.face import Face
from limner.files import StrPath
from limner.formats.sidecar import read_sidecar, sidecar_paths
from limner.images import ImageSource, View, read_reduced

if TYPE_CHECKING:
    from limner.detection.detector import Detector


@dataclass(frozen=True, eq=False)
class ImageFaces:
    """The faces of an image.

    Attributes:
        listed: in the order of their landmark file, or as they were detected.
        file: the landmark file that they come from (the first, of `.pts` files); None if detected.
    """

    listed: Sequence[Face]
    file: Path | None = None

    @property
    def faces(self) -> list[Face]:
        """Largest first."""
        return largest_first(self.listed)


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
            return ImageFaces(faces, sidecar_paths(path, page=page)[0])
    detector = load_detector(model, min_score=min_score, threads=threads)
    # A pipe can be read only once, and what is missing is the image reader's to report.
    if isinstance(image, str | os.PathLike) and os.path.isfile(image):  # noqa: PTH113
        image = Scan(Path(image))
    if isinstance(image, Scan):
        faces = image.faces(detector)
    else:
        view = image if isinstance(image, View) else read_reduced(image)
        faces = [view.to_full(face) for face in detector.detect(view.levelled)]
    return ImageFaces(faces)


def load_detector(
    model: StrPath, *, min_score: float = 0.5, threads: int | None = None, fit: str | None = None
) -> "Detector":
    """`get_detector`, imported late: work from landmark files needs no inference engine."""
    try:
        from limner.detection.detector import get_detector
    except ImportError as error:
        raise LibraryError(load_failure(error)) from error

    return get_detector(os.fspath(model), threads=threads, fit=fit, min_score=min_score)


def largest_first(faces: Iterable[Face]) -> list[Face]:
    """The order in which faces are numbered."""
    return sorted(faces, key=lambda face: -face.area)
