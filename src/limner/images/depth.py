"""Bringing samples of any depth to 8 or 16 bits: scaled by their range, never clipped to it."""

import numpy as np

from limner.images.stored import CHANNELS

# The usual values of white: floats, and 8 to 16 bits. Cameras keep 10 to 14 bits in 16.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
# Sharpening and resampling leave floats a little outside their range.
_OVERSHOOT = 0.25


def extremes(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest finite value."""
    low, high = float(values.min()), float(values.max())
    if np.isfinite(high - low):
        return low, high
    finite = values[np.isfinite(values)]
    return extremes(finite) if finite.size else (0.0, 0.0)


def usual_range(values: np.ndarray) -> tuple[float, float] | None:
    """The values of black and white, if the samples fit a usual range."""
    low, high = extremes(values)
    if values.dtype.kind == "f":
        if low >= -1 and -low > _OVERSHOOT and high <= 1:
            return -1, 1
        white = next((white for white in _WHITES if high <= white * (1 + _OVERSHOOT)), None)
        # A peak of 3 is neither 0..1 nor a believable 0..255.
        if white is None or -low > high * _OVERSHOOT or (white == 255 and high < 16):
            return None
        return 0, white
    if low < 0 or high > _WHITES[-1]:
        return None
    if high > 255 and high % 257 == 0 and not (values % 257).any():  # 8 bits widened, though dark
        return 0, 65535
    return 0, next(white for white in _WHITES[1:] if high <= white)


def to_depth(values: np.ndarray, space: str, dtype: type[np.integer] = np.uint8) -> np.ndarray:
    """`(H, W, C)` samples over the full range of `dtype`. Alpha has a range of its own."""
    if values.dtype == dtype == np.uint8:
        return values
    result = np.empty(values.shape, dtype)
    for part in np.s_[..., : CHANNELS[space]], np.s_[..., CHANNELS[space] :]:
        if not values[part].size:
            continue
        if space == "CMYK" and values.dtype.kind == "u":  # little ink is no sign of few bits
            black, white = 0.0, float(np.iinfo(values.dtype).max)
        else:
            black, white = usual_range(values[part]) or extremes(values[part])
            black = black if black < 0 or black == white else 0
        _scale(values[part], black, white, result[part])
    return result


def _scale(values: np.ndarray, black: float, white: float, result: np.ndarray) -> None:
    top = np.iinfo(result.dtype).max
    gain = top / (white - black or 1)
    for start in range(0, len(values), 64):
        band = np.multiply(values[start : start + 64], gain, dtype=np.float32)
        band += 0.5 - black * gain
        # Unlike clip, fmax makes NaN black.
        result[start : start + 64] = np.fmin(np.fmax(band, 0, out=band), top, out=band)


def level(pixels: np.ndarray) -> np.ndarray:
    return pixels
