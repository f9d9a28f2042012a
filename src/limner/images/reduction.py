"""Shrinking a giant image by a whole factor, a band at a time, and the way back for points."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from limner.face import Face

_BAND_PIXELS = 2_000_000


@dataclass(frozen=True, eq=False)
class Reduced:
    """An image, perhaps at less than its full size.

    Attributes:
        pixels: `(H, W, 3)` RGB uint8.
        width, height: the full size.
        step: each pixel is the average of `step` x `step` full-size pixels.
        offset: where the first pixel's block starts in the full-size image; less than `step`.
    """

    pixels: np.ndarray
    width: int
    height: int
    step: int = 1
    offset: tuple[float, float] = (0, 0)

    def points_to_full(self, points: np.ndarray) -> np.ndarray:
        """Where `(..., 2)` places in `pixels` lie in the full-size image."""
        return (points + 0.5) * self.step - 0.5 + self.offset

    def points_from_full(self, points: np.ndarray) -> np.ndarray:
        """Where `(..., 2)` places in the full-size image lie in `pixels`."""
        return (points + 0.5 - self.offset) / self.step - 0.5

    def to_full(self, face: Face) -> Face:
        """A face of `pixels` in the full-size image."""
        return face if self.step == 1 else replace(face, points=self.points_to_full(face.points))

    def from_full(self, face: Face) -> Face:
        """A face of the full-size image in `pixels`."""
        return face if self.step == 1 else replace(face, points=self.points_from_full(face.points))


def shrink(
    rows: Callable[[int, int], np.ndarray], width: int, height: int, step: int
) -> np.ndarray:
    """Average whole blocks of `step` x `step` pixels, holding one band of the image at a time.

    Args:
        rows: given `top` and `bottom`, those rows as `(bottom - top, width or more, C)`.
    """
    if step == 1 and width * height <= _BAND_PIXELS:
        return rows(0, height)[:, :width]
    import cv2

    width, height = width // step, height // step
    band_height = max(_BAND_PIXELS // (width * step * step), 1)
    result = np.empty(0)
    for top in range(0, height, band_height):
        bottom = min(top + band_height, height)
        band = rows(top * step, bottom * step)[:, : width * step]
        if step > 1:
            if band.dtype not in (np.uint8, np.uint16):
                band = band.astype(np.float32)
            band = cv2.resize(band, (width, bottom - top), interpolation=cv2.INTER_AREA)
            band = np.atleast_3d(band)
        if top == 0:
            result = np.empty((height, width, band.shape[2]), band.dtype)
        result[top:bottom] = band
    return result
