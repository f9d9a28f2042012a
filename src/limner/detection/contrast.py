"""Giving a faded or darkened print its contrast back, for detection alone."""

import math

import cv2
import numpy as np

# An image whose tones span fewer levels than this is faded.
_FADED = 110
_MOST_GAIN = 10
# The share of the pixels at either end, such as dust and scratches, that does not count.
_SPECKS = 0.001
_GLANCE = 32


def with_contrast(pixels: np.ndarray) -> np.ndarray:
    """`pixels` with their tones spread out if they are faded, else as they are."""
    step = math.ceil(max(pixels.shape[:2]) / _GLANCE)
    glance = np.sort(pixels[step // 2 :: step, step // 2 :: step, 1], axis=None)
    if glance.size > 8 and glance[-4] - glance[3] >= _FADED:
        return pixels
    counts = sum(cv2.calcHist([pixels], [channel], None, [256], [0, 256]) for channel in range(3))
    shares = np.cumsum(counts, dtype=float) / pixels.size
    low, high = np.searchsorted(shares, (_SPECKS, 1 - _SPECKS)).tolist()
    if not 0 < high - low < _FADED:
        return pixels
    gain = min(230 / (high - low), _MOST_GAIN)
    tones = (np.arange(256) - (low + high) / 2) * gain + 128
    return cv2.LUT(pixels, tones.clip(0, 255).astype(np.uint8))
