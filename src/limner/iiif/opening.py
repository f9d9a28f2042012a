"""Opening images on the web: a plain URL, or an image on a IIIF canvas."""

import math
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from limner.errors import FormatError, ImageError
from limner.face import Face
from limner.geometry.view import Opened, View
from limner.iiif import web
from limner.iiif.image_api import ImageService, Piece
from limner.iiif.presentation import region_rect
from limner.images import Reduced, read_reduced
from limner.jobs import HttpPolicy, Job, Placement, Rect

# The longer side of the picture in which faces are sought.
OVERVIEW_SIDE = 1280
# A close-up shows this many times the face's box, which leaves room for any tilt.
_CLOSEUP_REACH = 2.2
# A request is worth making only if it gives this many times the pixels at hand, in each direction.
_WORTHWHILE = 1.2
_MAX_MOSAIC_PIXELS = 64_000_000


def open_remote(job: Job, policy: HttpPolicy) -> Opened:
    painting = job.painting
    if painting and painting.service:
        info, _ = web.fetch_json(f"{painting.service}/info.json", job.access, policy)
        service = ImageService.from_info(painting.service, info)
        server = _Server(job, policy, service, _shown(painting, service.width, service.height))
        scale = OVERVIEW_SIDE / max(server.shown[2:])
        overview = server.view(server.plan(server.shown, scale), painting.target)
        return _Served(overview, painting.width, painting.height, server, painting.target)
    image = _download(job.image, job, policy)
    whole = View.of(image)
    if painting is None:
        return Opened(whole, image.width, image.height)
    shown = _shown(painting, image.width, image.height)
    return Opened(_on_canvas(whole, shown, painting.target), painting.width, painting.height)


@dataclass(frozen=True)
class _Server:
    """An image service, of whose image the canvas shows the part `shown`."""

    job: Job
    policy: HttpPolicy
    service: ImageService
    shown: Rect

    def plan(self, rect: Rect, scale: float) -> list[Piece]:
        x, y, width, height = _overlap(rect, self.shown)
        left, top = math.floor(x), math.floor(y)
        region = left, top, math.ceil(x + width) - left, math.ceil(y + height) - top
        return self.service.plan(region, scale)

    def view(self, pieces: list[Piece], target: Rect) -> View:
        get = partial(_download, job=self.job, policy=self.policy)
        if len(pieces) == 1:
            image = get(pieces[0].url)
            whole = (0, 0, image.width, image.height)
            view = View(image.pixels, _moved(View.of(image).rect, whole, pieces[0].region))
        else:
            if sum(math.prod(piece.size) for piece in pieces) > _MAX_MOSAIC_PIXELS:
                raise FormatError(f"{self.service.base}: its tiles are too large")
            rows: dict[int, list[np.ndarray]] = {}
            for piece in pieces:
                # Servers round the size of the last tile in their own ways.
                tile = cv2.resize(get(piece.url).pixels, piece.size)
                rows.setdefault(piece.region[1], []).append(tile)
            mosaic = np.vstack([np.hstack(row) for row in rows.values()])
            (x, y, extent, _), size = pieces[0].region, pieces[0].size
            factor = round(extent / size[0])
            view = View(mosaic, (x, y, mosaic.shape[1] * factor, mosaic.shape[0] * factor))
        return _on_canvas(view, self.shown, target)


@dataclass(frozen=True, eq=False)
class _Served(Opened):
    server: _Server
    target: Rect

    def closeup(self, face: Face, side: int) -> View:
        x0, y0, x1, y1 = face.box
        reach = _CLOSEUP_REACH * max(x1 - x0, y1 - y0, 1)
        around = (x0 + x1 - reach) / 2, (y0 + y1 - reach) / 2, reach, reach
        rect = _moved(around, self.target, self.server.shown)
        if min(_overlap(rect, self.server.shown)[2:]) < 1:
            return self.overview
        at_hand = self.target[2] / self.server.shown[2] / self.overview.step[0]
        pieces = self.server.plan(rect, at_hand * side / self.overview.side_of(face))
        if pieces[0].size[0] / pieces[0].region[2] < _WORTHWHILE * at_hand:
            return self.overview
        return self.server.view(pieces, self.target)


def _download(url: str, job: Job, policy: HttpPolicy) -> Reduced:
    try:
        return read_reduced(web.fetch_image(url, job.access, policy))
    except ImageError as error:
        raise ImageError(f"{url}: {str(error).removeprefix('<bytes>: ')}") from error


def _shown(painting: Placement, width: int, height: int) -> Rect:
    try:
        return _overlap(region_rect(painting.region, width, height), (0, 0, width, height))
    except ValueError as error:
        raise FormatError(f"canvas {painting.canvas}: {error}") from error


def _overlap(first: Rect, second: Rect) -> Rect:
    start = np.maximum(first[:2], second[:2])
    end = np.minimum(np.add(first[:2], first[2:]), np.add(second[:2], second[2:]))
    return *start.tolist(), *(end - start).tolist()


def _moved(rect: Rect, frame: Rect, new_frame: Rect) -> Rect:
    """Where `rect` goes when `frame` is stretched onto `new_frame`."""
    scale = np.divide(new_frame[2:], frame[2:])
    start = np.subtract(rect[:2], frame[:2]) * scale + new_frame[:2]
    return *start.tolist(), *(scale * rect[2:]).tolist()


def _on_canvas(view: View, shown: Rect, target: Rect) -> View:
    """A view of an image as a view of the canvas, without what the canvas does not show."""
    grid = (0, 0, *view.pixels.shape[1::-1])
    x, y, width, height = _moved(_overlap(view.rect, shown), view.rect, grid)
    left, top = min(round(x), grid[2] - 1), min(round(y), grid[3] - 1)
    pixels = view.pixels[top : top + max(round(height), 1), left : left + max(round(width), 1)]
    kept = _moved((left, top, *pixels.shape[1::-1]), grid, view.rect)
    return View(np.ascontiguousarray(pixels), _moved(kept, shown, target))
