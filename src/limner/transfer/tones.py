"""Colour as brightness and two hues, and the filters that the texture methods share."""

import math

import cv2
import numpy as np

from limner.geometry.resizing import resize, side
from limner.geometry.warp import pixel_grid

# JPEG's YCbCr without its offsets: linear, so that it commutes with blurring and blending.
_TO_TONES = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]]
)
_TO_RGB = np.linalg.inv(_TO_TONES)


def to_tones(pixels: np.ndarray) -> np.ndarray:
    """RGB as float32 brightness (0 to 255), blueness and redness (0 in grey)."""
    return cv2.transform(pixels.astype(np.float32), _TO_TONES)


def to_pixels(tones: np.ndarray) -> np.ndarray:
    """The inverse of `to_tones`, clipped to uint8."""
    return to_bytes(cv2.transform(tones, _TO_RGB))


def to_bytes(values: np.ndarray) -> np.ndarray:
    """Values rounded and clipped to uint8."""
    return cv2.convertScaleAbs(cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO)[1])


def to_levels(tones: np.ndarray, zero: tuple[int, ...] = (0, 128, 128)) -> np.ndarray:
    """Tones as uint8, in which these levels stand for 0."""
    return cv2.add(tones, (*zero, 0), dtype=cv2.CV_8U)


def from_levels(levels: np.ndarray) -> np.ndarray:
    """The inverse of `to_levels`."""
    return cv2.subtract(levels, (0, 128, 128, 0), dtype=cv2.CV_32F)  # type: ignore[call-overload]


def plane(shape: tuple[int, ...]) -> np.ndarray:
    """The float32 `(x, y)` of every pixel."""
    return pixel_grid(*(np.arange(length, dtype=np.float32) for length in shape[1::-1]))


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with `sigma`."""
    if sigma <= 3:
        return cv2.GaussianBlur(image, (2 * math.ceil(2.5 * sigma) + 1,) * 2, sigma)
    height, width = image.shape[:2]
    half = cv2.resize(image, ((width + 1) // 2, (height + 1) // 2))
    return resize(blur(half, sigma / 2), image.shape)


def blur_within(image: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """A blur in which pixels count by their `(H, W)` weights, so that a region keeps its tones."""
    weights = weights + np.float32(1e-4)
    counts = blur(weights, sigma)
    if image.ndim == 2:
        return blur(image * weights, sigma) / counts
    return times(blur(times(image, weights), sigma), 1 / counts)


def darkened(tones: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """The tones under an `(H, W)` shade from 0 to 1. Hues lose half as much as the light."""
    return times(tones, 1 - shade, 1 - shade / 2, 1 - shade / 2)


def mix(under: np.ndarray, over: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    """Lay one float32 image over another, through an `(H, W)` float32 opacity."""
    return cv2.blendLinear(under, over, 1 - opacity, opacity)


def times(image: np.ndarray, *factors: np.ndarray) -> np.ndarray:
    """An image times one `(H, W)` factor, or one for each channel. Broadcasting is much slower."""
    return image * cv2.merge(factors * (image.shape[2] // len(factors)))


def filled(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """An image whose gaps, where `(H, W)` `known` is 0, are painted over with what lies round."""
    known = known + np.float32(1e-7)
    sums, counts = np.zeros_like(image), np.zeros_like(known)
    for octave in range(round(math.log(side(image.shape) + 2, 3))):
        sums += blur(times(image, known), 3**octave) * 0.02**octave
        counts += blur(known, 3**octave) * 0.02**octave
    return times(sums, 1 / counts)


def total(image: np.ndarray) -> np.ndarray:
    """The `(H, W)` sum of an image's channels."""
    return cv2.transform(image, np.ones((1, image.shape[2]), np.float32))


def energy(image: np.ndarray) -> np.ndarray:
    """The `(H, W)` sum of the squares of an image's channels."""
    return total(image * image)


def weighted_mean(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of each channel under `(H, W)` weights; 0 if they are all 0."""
    return weights.ravel() @ image.reshape(weights.size, *image.shape[2:]) / (weights.sum() + 1e-6)
