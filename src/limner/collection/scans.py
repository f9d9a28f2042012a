"""What is taken from each image of a collection, once: its faces, close-ups and texture."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from limner.cache import cached_array, cached_bytes, content_digest
from limner.face import Face
from limner.geometry.crop import Crop
from limner.geometry.resizing import resize, scaled
from limner.images import View, encode_image, read_image, read_reduced
from limner.markup import N_POINTS
from limner.style.embedding import embed

if TYPE_CHECKING:
    from limner.detection.detector import Detector

# In a close-up, the face is at most this many pixels long, and the picture that many faces wide.
CLOSE_UP_FACE, CLOSE_UP_REACH = 192, 2.8
# Raise this when a change to the code makes what is in users' caches wrong.
REVISION = 2
_FACE = np.dtype([
    ("points", "<f4", (N_POINTS, 2)), ("confidence", "<f4", N_POINTS), ("score", "<f8"),
    ("visible", "?", N_POINTS),
])  # fmt: skip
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
    """A page of an image file, decoded only if the cache lacks what is asked of it, and then once.

    Attributes:
        digest: what the cache knows it by: the hash of the file, and the page if not the first.
    """

    def __init__(self, path: Path, digest: str | None = None, *, page: int = 0) -> None:
        self.path, self.page = path, page
        self.digest = digest or content_digest(path) + f"#{page}" * bool(page)
        self._image: View | None = None

    @property
    def image(self) -> View:
        # In Python 3.11, a `cached_property` would let only one thread at a time decode anything.
        if self._image is None:
            self._image = read_reduced(self.path, page=self.page)
        return self._image

    def faces(self, detector: "Detector") -> list[Face]:
        """The faces that `detector` finds, in the full image's pixels."""

        def detect() -> bytes:
            faces = map(self.image.to_full, detector.detect(self.image.levelled))
            rows = [(face.points, face.confidence, face.score, face.visible) for face in faces]
            return np.array(rows, _FACE).tobytes()

        stored = cached_bytes("faces", (REVISION, self.digest, detector.fingerprint), detect)
        rows = np.frombuffer(stored, _FACE).copy()
        return [Face(xy, sure, float(score), seen, "detected") for xy, sure, score, seen in rows]

    def close_up(self, face: Face) -> CloseUp:
        """A small close-up, enough for thumbnails and for averages of a few hundred pixels."""
        stored = self.keep_close_up(face)
        points = np.frombuffer(stored[:_POINTS_BYTES], np.float32).reshape(N_POINTS, 2)
        return CloseUp(read_image(stored[_POINTS_BYTES:]), points)

    def keep_close_up(self, face: Face) -> bytes:
        """See that the cache has a face's close-up, and give it as it is stored."""

        def encode() -> bytes:
            cut = cut_close_up(self.image.pixels, self.image.from_full(face))
            return cut.points.tobytes() + encode_image(cut.pixels, ".jpg", quality=95)

        return cached_bytes("close-ups", (REVISION, self.digest, face.points.tobytes()), encode)

    def texture(self) -> np.ndarray:
        """The texture embedding of the whole picture. Computing it needs torch."""

        def compute() -> np.ndarray:
            return embed(self.image.pixels if self.page else self.path)

        return cached_array("textures", (REVISION, self.digest), compute)


def cut_close_up(pixels: np.ndarray, face: Face) -> CloseUp:
    """The surroundings of a face that lies at least partly within `pixels`."""
    crop = Crop.around(face.points, margin=1)
    reach = CLOSE_UP_REACH * crop.side / 2
    part = View.of(pixels).cut(crop.x - reach, crop.y - reach, crop.x + reach, crop.y + reach)
    shape = scaled(part.pixels.shape, min(CLOSE_UP_FACE / crop.side, 1))
    part = part.showing(resize(part.pixels, shape))
    return CloseUp(part.pixels, part.points_from_full(face.points).astype(np.float32))
