"""Arrays as images: any layout and type whose meaning is plain."""

import numpy as np

from limner.errors import ImageError
from limner.images.depth import usual_span
from limner.images.reduction import shrink_array
from limner.images.stored import CHANNELS, Decoded, Stored


def from_array(array: np.ndarray) -> Stored:
    """A grey, RGB or RGBA array, channels last or first, alone or in a batch of one."""
    if array.dtype.kind not in "buif" or not array.size:
        raise _refusal(array, "holds no pixels")
    values = array[0] if array.ndim == 4 and len(array) == 1 else array
    if values.ndim == 2:
        values = values[..., None]
    elif values.ndim == 3 and values.shape[2] > 4 and len(values) in (1, 3, 4):
        values = values.transpose(1, 2, 0)
    if values.ndim == 4:
        raise _refusal(array, "is a batch: give its images one at a time, or to detect_many")
    if values.ndim != 3 or values.shape[2] > 4:
        raise _refusal(array, "is no image: expected (height, width) or (height, width, 3)")
    height, width, channels = values.shape
    space = "L" if channels < 3 else "RGB"
    if values.dtype == bool:
        values = values * np.uint8(255)
    elif values.dtype != np.uint8:
        if not np.isfinite(values).all():
            raise _refusal(array, "has values that are NaN or infinite")
        if usual_span(values[..., : CHANNELS[space]]) is None:
            raise _refusal(array, "is in no usual range: scale it to 0..1 or 0..255")
    return Stored(width, height, lambda step: Decoded(shrink_array(values, step), space))


def _refusal(array: np.ndarray, fault: str) -> ImageError:
    described = f"a {array.dtype} array of shape {array.shape}"
    if array.size and array.dtype.kind in "buif":
        described += f" and range {float(array.min()):.4g}..{float(array.max()):.4g}"
    return ImageError(f"{described} {fault}")
