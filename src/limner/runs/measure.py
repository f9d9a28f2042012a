"""The work on one image, which every engine and `detect_many` share."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from limner.attempts import Failure, attempt, try_each
from limner.collection.faces import largest_first
from limner.errors import ImageError, UsageError
from limner.face import Face
from limner.formats.record import Record
from limner.images import ImageSource, View, count_pages, read_reduced
from limner.jobs import HttpPolicy, Job

if TYPE_CHECKING:
    from limner.detection.detector import Detector

# How many pixels should span a face's crop when its points are placed.
CLOSEUP_SIDE = 384

Measured = tuple[Record, View | None]


def measure(
    job: Job,
    detector: "Detector",
    max_faces: int | None,
    policy: HttpPolicy,
    source: ImageSource | None = None,
) -> Iterator[Measured]:
    """A record for each page of a job's image, with the page itself unless it failed.

    Args:
        source: the image, where it is in memory already.
    """
    if job.error:
        yield failed_record(job, job.error), None
        return
    opened = attempt(partial(_open, job, policy), job.image if source is None else source)
    if isinstance(opened, Failure):
        yield failed_record(job, opened.message(job.image)), None
        return
    pages, read_page = opened

    def measure_page(page: int | None) -> Measured:
        view = read_page(page or 0)
        faces = _find(view, detector, max_faces)
        return Record(job.image, faces, view.width, view.height, page=page, **_place(job)), view

    numbers: list[int | None] = [*range(pages)] if pages > 1 else [None]
    for result in try_each(measure_page, numbers):
        if isinstance(result, Failure):
            yield failed_record(job, result.message(job.image), result.item), None
        else:
            yield result


def failed_record(job: Job, error: str, page: int | None = None) -> Record:
    return Record(job.image, error=error, page=page, **_place(job))


def _place(job: Job) -> dict[str, Any]:
    if (on := job.placement) is None:
        return {}
    return {"canvas": on.canvas or None, "manifest": on.manifest or None, "iiif": on.description}


def _open(job: Job, policy: HttpPolicy, source: ImageSource) -> tuple[int, Callable[[int], View]]:
    """The number of an image's pages, and a way to read each. A canvas shows only the first."""
    if job.remote:
        from limner.iiif.opening import open_remote

        first = open_remote(job, policy)
        return 1 if job.placement else first.pages, first.page
    return count_pages(source), partial(_read_page, source)


def _read_page(source: ImageSource, page: int) -> View:
    try:
        return read_reduced(source, page=page)
    except UsageError as error:  # One of many inputs is no image at all.
        raise ImageError(str(error)) from error


def _find(image: View, detector: "Detector", max_faces: int | None) -> list[Face]:
    faces = []
    for face in map(image.to_full, detector.detect(image.levelled, max_faces=max_faces)):
        view = image.closeup(face, CLOSEUP_SIDE)
        if view is not image:
            (sharper,) = detector.detect(view.levelled, boxes=[view.from_full(face).box])
            face = replace(view.to_full(sharper), score=face.score)
        faces.append(face)
    return largest_first(faces) if len(faces) > 1 else faces
