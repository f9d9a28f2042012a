"""Black and white in samples of any depth, and the levelling of dark images for detection."""

import math

import numpy as np

from limner.images.stored import CHANNELS, Decoded, Span

# Floats and 32-bit integers have no set white. These are the ones in use.
_USUAL_WHITES = (255, 1023, 4095, 16383, 65535)
# Sharpening and resampling leave floats a little outside their range.
_OVERSHOOT = 0.25
_SURVEYED_SIDE = 512


def span_of(values: np.ndarray) -> Span:
    """Black and white, for `(H, W, C)` samples whose file does not state them."""
    if span := usual_span(values):
        return span
    low, high, _ = _bulk(values)
    return -_round_up(-low), _round_up(high)


def _round_up(value: float) -> float:
    """To one significant digit, so that a slightly different bulk gives the same range."""
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1
    return math.ceil(value / unit) * unit


def usual_span(values: np.ndarray) -> Span | None:
    """The range of a type of up to 16 bits; else the usual range that the bulk fits, if any."""
    if values.dtype.kind == "f":
        low, high, typical = _bulk(values)
        if low >= -1 and -low > _OVERSHOOT and high <= 1:
            return -1, 1
        if -low > max(high, 1) * _OVERSHOOT:
            return None
        if typical <= 1 + _OVERSHOOT:  # however bright the highlights are
            return 0, 1
        # A peak of 3 is neither 0..1 nor a believable 0..255.
        return next(((0, w) for w in _USUAL_WHITES if 16 <= high <= w * (1 + _OVERSHOOT)), None)
    limits = np.iinfo(values.dtype)
    if limits.bits <= 16 and not limits.min:
        return 0, limits.max
    low, high, _ = _bulk(values)
    if limits.bits <= 16 or (limits.bits == 32 and max(-low, high) > _USUAL_WHITES[-1]):
        return limits.min if low < 0 else 0, limits.max
    return next(((0, white) for white in _USUAL_WHITES if low >= 0 and high <= white), None)


def _bulk(values: np.ndarray) -> tuple[float, float, float]:
    """Low, high and typically bright values, which stray pixels do not move."""
    strides = [-(-side // _SURVEYED_SIDE) for side in values.shape[:2]]
    some = values[:: strides[0], :: strides[1]].astype(float)
    some = np.sort(some[np.isfinite(some) & (some != 0)])
    if not some.size:
        return 0, 0, 0
    strays = min(some.size // 1000 + 4, (some.size - 1) // 2)
    return min(float(some[strays]), 0), float(some[-1 - strays]), float(some[some.size * 9 // 10])


def to_depth(samples: Decoded, dtype: type[np.integer] = np.uint8) -> np.ndarray:
    """The values, with black and white at the ends of `dtype`. Alpha has a range of its own."""
    values, channels = samples.values, CHANNELS[samples.space]
    if values.dtype == dtype and samples.span is None:
        return values
    result = np.empty(values.shape, dtype)
    colour, alpha = values[..., :channels], values[..., channels:]
    _scale(colour, samples.span or span_of(colour), result[..., :channels])
    if alpha.size:
        _scale(alpha, span_of(alpha), result[..., channels:])
    return result


def _scale(values: np.ndarray, span: Span, result: np.ndarray) -> None:
    top = np.iinfo(result.dtype).max
    gain = top / (span[1] - span[0] or 1)
    for start in range(0, len(values), 64):
        with np.errstate(over="ignore", invalid="ignore"):
            band = np.multiply(values[start : start + 64], gain, dtype=np.float32)
        band += 0.5 - span[0] * gain
        # Unlike clip, fmax makes NaN black.
        result[start : start + 64] = np.fmin(np.fmax(band, 0, out=band), top, out=band)


def level(pixels: np.ndarray) -> np.ndarray:
    """8-bit pixels, brightened if nothing in them reaches half of white; else the same array."""
    gain = _gain(pixels, (0, 255))
    return pixels if gain == 1 else to_depth(Decoded(pixels, span=(0, 255 / gain)))


def level_deep(samples: Decoded) -> Decoded | None:
    """`level` for grey or RGB samples of more than 8 bits; None if there is nothing to do."""
    if samples.values.dtype == np.uint8 or samples.space not in ("L", "RGB"):
        return None
    colour = samples.values[..., : CHANNELS[samples.space]]
    black, white = samples.span or span_of(colour)
    if (gain := _gain(colour, (black, white))) == 1:
        return None
    # Of integers, 16 bits at a gain of 16 are exactly 12 bits.
    unit = colour.dtype.kind != "f"
    return samples._replace(span=(black, black + (white - black + unit) / gain - unit))


def _gain(values: np.ndarray, span: Span) -> float:
    """The greatest power of two that leaves the brightest patch of 3 x 3 pixels within white."""
    black, white = span
    glimpse = values[::16, ::16]
    if np.count_nonzero(glimpse > (black + white) / 2) > glimpse.size / 100 + 3:
        return 1
    import cv2

    plain = values if values.dtype in (np.uint8, np.uint16) else np.nan_to_num(values.astype("f4"))
    peak = float(cv2.erode(plain, np.ones((3, 3), np.uint8)).max())
    if not black < peak < white:
        return 1
    return 2.0 ** math.floor(math.log2((white - black) / (peak - black)))
