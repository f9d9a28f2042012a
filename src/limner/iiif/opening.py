"""Opening images on the web: a plain URL, an image service, or an image on a IIIF canvas."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np

from limner.errors import FormatError, ImageError, LimnerError
from limner.face import Face
from limner.geometry.crop import Crop
from limner.iiif import web
from limner.iiif.image_api import ImageService, Piece
from limner.iiif.placing import Mount, moved, overlap, stretch
from limner.images import View, count_pages, read_reduced
from limner.jobs import HttpPolicy, Job, Placement, Rect

# The longer side of the picture in which faces are sought.
OVERVIEW_SIDE = 1280
# A close-up shows this many times the face's box, which leaves room for any tilt.
_CLOSEUP_REACH = 2.2
# A request is worth making only if it gives this many times the pixels at hand, in each direction.
_WORTHWHILE = 1.2
_MAX_MOSAIC_PIXELS = 64_000_000


@dataclass(frozen=True, eq=False)
class RemoteView(View):
    """An image from the web; of a file that has several `pages`, the first.

    Attributes:
        stamp: what the server sent, for `is_unchanged`.
    """

    stamp: str = ""
    pages: int = 1
    file: bytes = field(default=b"", repr=False)
    source: "_ServedImage | None" = None

    def page(self, number: int) -> View:
        return read_reduced(self.file, page=number) if number else self

    def closeup(self, face: Face, side: int) -> View:
        return (self.source and self.source.closeup(self, face, side)) or self


def open_remote(job: Job, policy: HttpPolicy) -> RemoteView:
    """A job's image, by the first way that works."""
    placement = job.placement
    service = placement.service if placement else job.image.partition("#")[0].rstrip("/")
    ways = [lambda: _open_file(job, policy)] * (not placement or job.image != service)
    if service:
        # An address that is no image may be a service's, whatever it ends in.
        ways.insert(not placement, lambda: _open_service(service, job, policy))
    try:
        return _first_that_works(ways)
    except LimnerError:
        raise
    except ValueError as error:
        raise FormatError(f"canvas {placement and placement.canvas}: {error}") from error


def is_unchanged(job: Job, stamp: str, policy: HttpPolicy) -> bool:
    """Whether the server still has what a `RemoteView` came from; True if it does not answer."""
    try:
        editions = [web.Edition(*fields) for fields in json.loads(stamp or "[]")]
        return bool(editions) and all(web.is_current(e, job.access, policy) for e in editions)
    except web.Unavailable:
        return True
    except LimnerError:
        return False


def _first_that_works(ways: Sequence[Callable[[], RemoteView]]) -> RemoteView:
    """If none does, the first one's error. A busy server is not asked for something else."""
    errors = []
    for way in ways:
        try:
            return way()
        except web.Unavailable:
            raise
        except LimnerError as error:
            errors.append(error)
    raise errors[0]


def _open_file(job: Job, policy: HttpPolicy) -> RemoteView:
    image, reply = _download(job.image, job.access, policy)
    if job.placement:
        return _remote(
            Mount(job.placement, image.width, image.height).on_canvas(image), [reply.edition]
        )
    pages = count_pages(reply.body)
    return replace(_remote(image, [reply.edition]), pages=pages, file=reply.body * (pages > 1))


def _open_service(base: str, job: Job, policy: HttpPolicy) -> RemoteView:
    info, reply = web.fetch_json(f"{base}/info.json", job.access, policy)
    service = ImageService.from_info(base, info)
    size = service.width, service.height
    mount = Mount(job.placement or Placement("", "", *size, (0, 0, *size)), *size)

    def overview(service: ImageService) -> RemoteView:
        source = _ServedImage(service, mount, reply.access, policy)
        pieces = source.plan(mount.shown, OVERVIEW_SIDE / max(mount.shown[2:]))
        return replace(_remote(*source.view(pieces)), source=source)

    # Behind a proxy, some servers state an address that only they can reach.
    bases = dict.fromkeys([service.base, base])
    return _first_that_works([partial(overview, replace(service, base=one)) for one in bases])


def _remote(view: View, editions: list[web.Edition]) -> RemoteView:
    return RemoteView(**vars(view), stamp=json.dumps(editions))


def _download(url: str, access: Sequence[str], policy: HttpPolicy) -> tuple[View, web.Reply]:
    reply = web.fetch_image(url, access, policy)
    try:
        return read_reduced(reply.body), reply
    except ImageError as error:
        raise ImageError(f"{url}: {str(error).removeprefix('<bytes>: ')}") from error


@dataclass(frozen=True)
class _ServedImage:
    """An image that is fetched from its service in parts, as they are needed."""

    service: ImageService
    mount: Mount
    access: Sequence[str]
    policy: HttpPolicy

    def plan(self, rect: Rect, scale: float) -> list[Piece]:
        x, y, width, height = overlap(rect, self.mount.shown)
        left, top = math.floor(x), math.floor(y)
        region = left, top, math.ceil(x + width) - left, math.ceil(y + height) - top
        return self.service.plan(region, scale)

    def view(self, pieces: list[Piece]) -> tuple[View, list[web.Edition]]:
        """The pieces, joined and laid on the canvas."""
        if len(pieces) > 1 and sum(math.prod(piece.size) for piece in pieces) > _MAX_MOSAIC_PIXELS:
            raise FormatError(f"{self.service.base}: its tiles are too large")
        editions = []
        rows: dict[int, list[np.ndarray]] = {}
        for piece in pieces:
            image, reply = _download(piece.url, self.access, self.policy)
            editions.append(reply.edition)
            # Servers round the size of the last tile in their own ways.
            tile = cv2.resize(image.pixels, piece.size) if len(pieces) > 1 else image.pixels
            rows.setdefault(piece.region[1], []).append(tile)
        pixels = np.vstack([np.hstack(row) for row in rows.values()])
        region, size = pieces[0].region, pieces[0].size
        if len(pieces) == 1:
            rect = moved(image.rect, stretch((0, 0, image.width, image.height), region))
        else:
            factor = round(region[2] / size[0])
            rect = region[0], region[1], pixels.shape[1] * factor, pixels.shape[0] * factor
        joined = View(pixels, self.service.width, self.service.height, rect)
        return self.mount.on_canvas(joined), editions

    def closeup(self, overview: View, face: Face, side: int) -> View | None:
        """A view in which the face's crop spans `side` pixels, if it is sharper than `overview`."""
        x0, y0, x1, y1 = face.box
        reach = _CLOSEUP_REACH * max(x1 - x0, y1 - y0, 1)
        around = (x0 + x1 - reach) / 2, (y0 + y1 - reach) / 2, reach, reach
        rect = moved(around, np.linalg.inv(self.mount.matrix))
        if min(overlap(rect, self.mount.shown)[2:]) < 1:
            return None
        # The overview's pixels to one of the full image's.
        at_hand = math.sqrt(abs(np.linalg.det(self.mount.matrix))) / overview.step
        pieces = self.plan(rect, at_hand * side / Crop.around(overview.from_full(face).points).side)
        if pieces[0].size[0] / pieces[0].region[2] < _WORTHWHILE * at_hand:
            return None
        return self.view(pieces)[0]
