"""The work on one image, which every engine and `detect_many` share."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from limner.errors import LimnerError, ModelError
from limner.face import Face
from limner.formats.record import Record
from limner.geometry.view import Opened, View
from limner.images import ImageSource, count_pages, read_reduced
from limner.jobs import HttpPolicy, Job

if TYPE_CHECKING:
    from limner.detection.detector import Detector

# How many pixels should span a face's crop when its points are placed.
CLOSEUP_SIDE = 384

Measured = tuple[Record, Opened | None]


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
        yield failure(job, job.error), None
        return
    source = job.image if source is None else source
    try:
        pages = 1 if job.remote else count_pages(source)
    except LimnerError as error:
        yield failure(job, str(error)), None
        return
    for number in range(pages):
        page = number if pages > 1 else None
        try:
            opened = _open(job, source, number, policy)
            faces = _find(opened, detector, max_faces)
        except ModelError:
            raise
        except LimnerError as error:
            yield failure(job, str(error), page), None
        else:
            yield (
                Record(job.image, faces, opened.width, opened.height, page=page, **_place(job)),
                opened,
            )


def failure(job: Job, error: str, page: int | None = None) -> Record:
    return Record(job.image, error=error, page=page, **_place(job))


def _place(job: Job) -> dict[str, Any]:
    if job.painting is None:
        return {}
    return {"canvas": job.painting.canvas or None, "manifest": job.painting.manifest or None}


def _open(job: Job, source: ImageSource, page: int, policy: HttpPolicy) -> Opened:
    if job.remote:
        from limner.iiif.opening import open_remote

        return open_remote(job, policy)
    image = read_reduced(source, page=page)
    return Opened(View.of(image), image.width, image.height)


def _find(opened: Opened, detector: "Detector", max_faces: int | None) -> list[Face]:
    faces = []
    for found in detector.detect(opened.overview.pixels, max_faces=max_faces):
        face = opened.overview.outward(found)
        view = opened.closeup(face, CLOSEUP_SIDE)
        if view is not opened.overview:
            (sharper,) = detector.detect(view.pixels, boxes=[view.inward(face).box])
            face = replace(view.outward(sharper), score=face.score)
        faces.append(face)
    return sorted(faces, key=lambda face: -face.area) if len(faces) > 1 else faces
