"""The pixels that the page is sent: parts of a scan at the screen's size, and thumbnails."""

import threading
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from limner.cache import content_digest
from limner.collection.scans import Scan, cut_close_up
from limner.errors import ImageError
from limner.face import Face
from limner.geometry.resizing import shrunk
from limner.images import View, image_size, read_reduced
from limner.shape.signature import is_measurable
from limner.studio.items import Item

THUMBNAIL_SIDE = 256
# Zooming in on a scan shows at most this many of its pixels; they take 3 bytes each.
SHARPEST = 128_000_000
_KEPT_PIXELS = SHARPEST + 48_000_000
_THUMBNAIL_MARGIN = 1.9


class Pictures:
    """The images that were last decoded."""

    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], View] = {}
        self._lock = threading.Lock()
        self._turns = {False: threading.Lock(), True: threading.Lock()}

    def read(self, item: Item, source: Path | bytes, step: float | None) -> View:
        """The image as the library reads it, or sharper if its step is well above `step`."""
        try:
            image = self._read(item, source, False)
            if step is not None and image.step > max(1.5 * step, 1):
                return self._read(item, source, True)
        except ImageError as error:
            raise ImageError(str(error).replace("<bytes>", item.name, 1)) from error
        return image

    def _read(self, item: Item, source: Path | bytes, sharp: bool) -> View:
        status = source.stat() if isinstance(source, Path) else None
        key = (item.id, sharp, status and (status.st_size, status.st_mtime_ns))
        # Requests for one image come together: the first decodes it, and the others wait.
        with self._turns[sharp]:
            read = partial(read_reduced, source, page=item.page)
            image = self._kept.get(key) or (read(max_pixels=SHARPEST) if sharp else read())
            with self._lock:
                self._kept.pop(key, None)
                self._kept[key] = image
                while len(self._kept) > 8 or self._pixels() > _KEPT_PIXELS:
                    del self._kept[next(iter(self._kept))]
        return image

    def _pixels(self) -> int:
        return sum(image.pixels.size // 3 for image in self._kept.values())


def region(image: View, corners: np.ndarray, side: int) -> View:
    """The part of an image between `(2, 2)` corners, at most `side` pixels long."""
    first, last = image.points_from_full(corners)
    part = image.cut(*first, *(last + 1))
    return part.showing(shrunk(part.pixels, side))


def thumbnail(source: Path | bytes, page: int, face: Face | None) -> np.ndarray:
    """A square round a face, as it hangs in the picture; without a face, the whole picture."""
    if face is None or not _can_be_cut(face, image_size(source, page=page)):
        return shrunk(read_reduced(source, page=page, max_pixels=400_000).pixels, THUMBNAIL_SIDE)
    if isinstance(source, Path):
        close_up = _scan(source, page, content_digest(source)).close_up(face)
    else:
        image = read_reduced(source)
        close_up = cut_close_up(image.pixels, image.from_full(face))
    size = np.array(close_up.pixels.shape[1::-1])
    low, high = close_up.points.min(axis=0), close_up.points.max(axis=0)
    side = max(int(min(_THUMBNAIL_MARGIN * (high - low).max(), *size)), 1)
    # A little above the middle of the points, which leave out the forehead and the hair.
    left, top = np.clip((low + high) / 2 - side * np.array([0.5, 0.55]), 0, size - side).astype(int)
    return shrunk(close_up.pixels[top : top + side, left : left + side], THUMBNAIL_SIDE)


@lru_cache(2)
def _scan(path: Path, page: int, _digest: str) -> Scan:
    """The faces of one work are asked for together, and share its decoding."""
    return Scan(path, page=page)


def _can_be_cut(face: Face, size: tuple[int, int]) -> bool:
    middle = face.points.mean(axis=0)
    return is_measurable(face.points) and bool(((middle >= 0) & (middle < size)).all())
