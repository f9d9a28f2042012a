"""What is taken from each image of a collection, once: its faces, close-ups and texture."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from limner.cache import cached_array, cached_bytes, content_digest
from limner.face import Face
from limner.geometry.crop import Crop
from limner.geometry.resizing import resize, resize_points, scaled
from limner.images import Reduced, encode_image, read_image, read_reduced
from limner.markup import N_POINTS
from limner.style.embedding import embed

if TYPE_CHECKING:
    from limner.detection.detector import Detector

# In a close-up, the face is at most this many pixels long, and the picture that many faces wide.
CLOSE_UP_FACE, CLOSE_UP_REACH = 192, 2.8
# Raise this when a change to the code makes what is in users' caches wrong.
REVISION = 1
_POINTS_BYTES = N_POINTS * 2 * np.dtype(np.float32).itemsize


@dataclass(frozen=True, eq=False)
class CloseUp:
    """The part of an image round one face, and the face's points in it."""

    pixels: np.ndarray
    points: np.ndarray

    def thumbnail(self, size: int, *, margin: float = 1.5) -> np.ndarray:
        """The face, upright, in a square."""
        return Crop.around(self.points, margin=margin).cut(self.pixels, size)


class Scan:
    """An image file that is decoded only if the cache lacks what is asked of it, and then once."""

    def __init__(self, path: Path, digest: str | None = None) -> None:
        self.path, self.digest = path, digest or content_digest(path)
        self._image: Reduced | None = None

    @property
    def image(self) -> Reduced:
        # In Python 3.11, a `cached_property` would let only one thread at a time decode anything.
        if self._image is None:
            self._image = read_reduced(self.path)
        return self._image

    def faces(self, detector: "Detector") -> list[Face]:
        """The faces that `detector` finds, in the full image's pixels."""

        def detect() -> np.ndarray:
            faces = map(self.image.to_full, detector.detect(self.image.pixels))
            rows = [[*face.points.ravel(), *face.confidence, face.score] for face in faces]
            return np.array(rows, np.float32)

        rows = cached_array("faces", (REVISION, self.digest, detector.fingerprint), detect)
        split = 2 * N_POINTS
        return [Face(row[:split].reshape(-1, 2), row[split:-1], float(row[-1])) for row in rows]

    def close_up(self, face: Face) -> CloseUp:
        """A small close-up, enough for thumbnails and for averages of a few hundred pixels."""

        def encode() -> bytes:
            cut = cut_close_up(self.image.pixels, self.image.from_full(face))
            return cut.points.tobytes() + encode_image(cut.pixels, ".jpg", quality=95)

        stored = cached_bytes("close-ups", (REVISION, self.digest, face.points.tobytes()), encode)
        points = np.frombuffer(stored[:_POINTS_BYTES], np.float32).reshape(N_POINTS, 2)
        return CloseUp(read_image(stored[_POINTS_BYTES:]), points)

    def texture(self) -> np.ndarray:
        """The texture embedding of the whole picture. Computing it needs torch."""
        return cached_array("textures", (REVISION, self.digest), lambda: embed(self.path))


def cut_close_up(pixels: np.ndarray, face: Face) -> CloseUp:
    """The surroundings of a face that lies at least partly within `pixels`."""
    crop = Crop.around(face.points, margin=1)
    reach = CLOSE_UP_REACH * crop.side / 2
    left, top = max(int(crop.x - reach), 0), max(int(crop.y - reach), 0)
    region = pixels[top : math.ceil(crop.y + reach), left : math.ceil(crop.x + reach)]
    shape = scaled(region.shape, min(CLOSE_UP_FACE / crop.side, 1))
    points = resize_points(face.points - (left, top), region.shape, shape)
    return CloseUp(resize(region, shape), points.astype(np.float32))
