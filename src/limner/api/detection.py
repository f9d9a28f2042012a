"""Finding faces and their landmarks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from limner.api.checks import check_counts
from limner.collection.faces import load_detector
from limner.collection.signed import is_signed
from limner.collection.walk import Walk
from limner.errors import UsageError
from limner.face import Box, Face
from limner.files import StrPath
from limner.formats.record import Record
from limner.images import ImageSource, View, read_reduced
from limner.jobs import HttpPolicy, Job
from limner.notebook import FaceList
from limner.parallel import available_cores, map_in_threads
from limner.runs.inputs import find_jobs
from limner.runs.measure import measure
from limner.runs.settings import Fit

if TYPE_CHECKING:
    from limner.detection.detector import HeatMaps


def detect(
    image: ImageSource,
    *,
    boxes: ArrayLike | None = None,
    model: StrPath = "accurate",
    fit: Fit | None = None,
    min_score: float = 0.5,
    threads: int | None = None,
    max_faces: int | None = None,
) -> list[Face]:
    """The faces in an image, largest first; an empty list if there is none.

    Args:
        image: a path, the bytes of a file, a PIL image or an RGB array.
        boxes: your own `(x0, y0, x1, y1)` boxes. Each gives one face, in the same order. A fifth
            column, the score that other detectors add, is passed over.
        model: "accurate", "fast", "cpr", or the path of a model.
        fit: how points are taken from the heat maps; by default, the model's best way.
        min_score: the least score of a face that is found. Lower finds more, and false ones.
        threads: the most threads to use.
        max_faces: keep only this many of the largest faces.
    """
    check_counts(threads=threads, max_faces=max_faces)
    if boxes is not None and max_faces is not None:
        raise UsageError("give boxes or max_faces, not both: every box gives one face")
    detector = load_detector(model, min_score=min_score, threads=threads, fit=fit)
    scan = read_reduced(image)
    own = None if boxes is None else _boxes_in(scan, boxes)
    if own == []:
        return []
    faces = detector.detect(scan.levelled, boxes=own, max_faces=max_faces)
    return FaceList(map(scan.to_full, faces), image)


def detect_many(
    inputs: ImageSource | Iterable[ImageSource],
    *,
    model: StrPath = "accurate",
    fit: Fit | None = None,
    min_score: float = 0.5,
    threads: int | None = None,
    max_faces: int | None = None,
    allow_hosts: Sequence[str] = (),
) -> Iterator[Record]:
    """A `Record` for each image, lazily and in order. One that cannot be read has an `.error`.

    Args:
        inputs: whatever `detect` takes, and folders, globs, URLs and IIIF manifests.
        threads: how many images are measured at once; by default, one for each core.
        allow_hosts: private hosts that a IIIF manifest may lead to.
    """
    check_counts(threads=threads, max_faces=max_faces)
    detector = load_detector(model, min_score=min_score, threads=1, fit=fit)
    policy = HttpPolicy(allow_hosts=[allow_hosts] if isinstance(allow_hosts, str) else allow_hosts)

    def jobs() -> Iterator[tuple[Job, ImageSource | None]]:
        walk = Walk(is_own=is_signed, repeat_named=True)
        for number, given in enumerate(_each(inputs)):
            if isinstance(given, str | os.PathLike):
                yield from ((job, None) for job in find_jobs([given], policy, walk))
            else:
                # A generator may fill the same array again while this one waits its turn.
                yield Job(f"<image {number}>"), given.copy() if hasattr(given, "copy") else given

    def records(item: tuple[Job, ImageSource | None]) -> list[Record]:
        return [record for record, _ in measure(item[0], detector, max_faces, policy, item[1])]

    return chain.from_iterable(map_in_threads(records, jobs(), threads or available_cores()))


def heatmaps(
    image: ImageSource, face: Face, *, model: StrPath = "accurate", threads: int | None = None
) -> "HeatMaps":
    """The network's 68 heat maps for a face (`.maps`), and the square they cover (`.crop`)."""
    check_counts(threads=threads)
    if not isinstance(face, Face):
        raise UsageError(f"face must be one Face, such as detect(image)[0], not {face!r:.60}")
    detector = load_detector(model, threads=threads)
    scan = read_reduced(image)
    return detector.heatmaps(scan.levelled, scan.from_full(face)).in_full(scan)


def _each(inputs: Any) -> Iterable[Any]:
    """One image, or many: an array of four dimensions is a batch."""
    is_one = isinstance(inputs, str | bytes) or getattr(inputs, "ndim", None) == 3
    is_grey = isinstance(inputs, np.ndarray) and inputs.ndim == 2
    return [inputs] if is_one or is_grey or not isinstance(inputs, Iterable) else inputs


def _boxes_in(scan: View, boxes: ArrayLike) -> list[Box]:
    """A user's boxes, checked, in the pixels that were read."""
    try:
        edges = np.asarray(boxes, dtype=float)
    except (TypeError, ValueError):
        edges = np.zeros(1)
    if edges.size and (edges.ndim > 2 or edges.shape[-1:] not in ((4,), (5,))):
        raise UsageError(f"boxes must be a list of (x0, y0, x1, y1), not {boxes!r:.80}")
    edges = (edges[..., :4] if edges.size else edges).reshape(-1, 4)
    for box in edges.tolist():
        if fault := _fault(tuple(box), scan.width, scan.height):
            raise UsageError(f"the box ({', '.join(f'{edge:g}' for edge in box)}) {fault}")
    corners = scan.points_from_full(edges.reshape(-1, 2))
    return [tuple(box) for box in corners.reshape(-1, 4).tolist()]


def _fault(box: Box, width: int, height: int) -> str | None:
    x0, y0, x1, y1 = box
    if not all(abs(edge) < 100 * max(width, height) for edge in box):
        return f"has an edge that is no number, or far outside the {width} x {height} image"
    if x1 <= x0 or y1 <= y0:
        return "is empty: boxes are (x0, y0, x1, y1), not (x, y, width, height)"
    if x1 < 0 or y1 < 0 or x0 >= width or y0 >= height:
        return f"lies outside the {width} x {height} image"
    if max(x1 - x0, y1 - y0) <= 1:
        return "is no larger than a pixel: boxes are in pixels, not fractions of the image"
    return None
