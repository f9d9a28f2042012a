"""The pixels that the page is sent: parts of a scan at the screen's size, and thumbnails."""

import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from limner.cache import content_digest
from limner.collection.scans import Scan, cut_close_up
from limner.errors import ImageError
from limner.face import Face
from limner.geometry.resizing import shrunk
from limner.geometry.view import View
from limner.images import Reduced, image_size, read_reduced
from limner.shape.signature import is_measurable
from limner.studio.items import Item

THUMBNAIL_SIDE = 256
# Zooming in on a scan shows at most this many of its pixels; they take 3 bytes each.
SHARPEST = 128_000_000
_KEPT_PIXELS = SHARPEST + 48_000_000
_THUMBNAIL_MARGIN = 1.9
# The faces of one work are asked for together, and share its decoding.
_scan = lru_cache(2)(Scan)


class Pictures:
    """The images that were last decoded."""

    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], Reduced] = {}
        self._lock = threading.Lock()
        self._turns = {False: threading.Lock(), True: threading.Lock()}

    def read(self, item: Item, source: Path | bytes, step: float | None) -> Reduced:
        """The image as the library reads it, or sharper if its step is well above `step`."""
        try:
            image = self._read(item.id, source, False)
            if step is not None and image.step > max(1.5 * step, 1):
                return self._read(item.id, source, True)
        except ImageError as error:
            raise ImageError(str(error).replace("<bytes>", item.name, 1)) from error
        return image

    def _read(self, id: str, source: Path | bytes, sharp: bool) -> Reduced:
        status = source.stat() if isinstance(source, Path) else None
        key = (id, sharp, status and (status.st_size, status.st_mtime_ns))
        # Requests for one image come together: the first decodes it, and the others wait.
        with self._turns[sharp]:
            image = self._kept.get(key) or (
                read_reduced(source, max_pixels=SHARPEST) if sharp else read_reduced(source)
            )
            with self._lock:
                self._kept.pop(key, None)
                self._kept[key] = image
                while len(self._kept) > 8 or self._pixels() > _KEPT_PIXELS:
                    del self._kept[next(iter(self._kept))]
        return image

    def _pixels(self) -> int:
        return sum(image.pixels.size // 3 for image in self._kept.values())


def region(image: Reduced, corners: np.ndarray, side: int) -> View:
    """The part of an image between `(2, 2)` corners, at most `side` pixels long."""
    size = np.array(image.pixels.shape[1::-1])
    first, last = image.points_from_full(corners)
    start = np.clip(np.floor(first), 0, size - 1).astype(int)
    stop = np.clip(np.ceil(last) + 1, start + 1, size).astype(int)
    pixels = image.pixels[start[1] : stop[1], start[0] : stop[0]]
    rect = np.concatenate([start * image.step + image.offset, (stop - start) * image.step])
    return View(shrunk(pixels, side), tuple(rect.tolist()))


def thumbnail(source: Path | bytes, face: Face | None) -> np.ndarray:
    """A square round a face, as it hangs in the picture; without a face, the whole picture."""
    if face is None or not _can_be_cut(face, source):
        return shrunk(read_reduced(source, max_pixels=400_000).pixels, THUMBNAIL_SIDE)
    if isinstance(source, Path):
        close_up = _scan(source, content_digest(source)).close_up(face)
    else:
        image = read_reduced(source)
        close_up = cut_close_up(image.pixels, image.from_full(face))
    size = np.array(close_up.pixels.shape[1::-1])
    low, high = close_up.points.min(axis=0), close_up.points.max(axis=0)
    side = max(int(min(_THUMBNAIL_MARGIN * (high - low).max(), *size)), 1)
    # A little above the middle of the points, which leave out the forehead and the hair.
    left, top = np.clip((low + high) / 2 - side * np.array([0.5, 0.55]), 0, size - side).astype(int)
    return shrunk(close_up.pixels[top : top + side, left : left + side], THUMBNAIL_SIDE)


def _can_be_cut(face: Face, source: Path | bytes) -> bool:
    middle = face.points.mean(axis=0)
    return is_measurable(face.points) and bool(
        ((middle >= 0) & (middle < image_size(source))).all()
    )
