"""Shrinking a giant image by a whole factor, a band at a time."""

from collections.abc import Callable

import numpy as np

_BAND_PIXELS = 2_000_000


def shrink_array(values: np.ndarray, step: int) -> np.ndarray:
    """`shrink` for `(H, W, C)` values that are at hand."""
    height, width = values.shape[:2]
    return values if step == 1 else shrink(lambda a, b: values[a:b], width, height, step)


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
            stored = band.dtype
            band = band if stored in (np.uint8, np.uint16) else band.astype(float)
            band = cv2.resize(band, (width, bottom - top), interpolation=cv2.INTER_AREA)
            band = np.atleast_3d(band).astype(stored, copy=False)
        if top == 0:
            result = np.empty((height, width, band.shape[2]), band.dtype)
        result[top:bottom] = band
    return result
