"""Lifting the brushwork off a painting, and making a photo's edges look drawn with it."""

import cv2
import numpy as np

from limner.geometry.resizing import resize, scaled
from limner.geometry.warp import look_up
from limner.transfer.portrait import Portrait
from limner.transfer.tones import blur, energy, mix, plane, times, to_bytes, to_tones, weighted_mean

# For skin, hair, clothes and background: marks with more than this many times the region's usual
# power are taken for objects (an ear, a button), and are toned down.
OUTLIER_POWER = np.array([2, 4, 6, 8], np.float32)
TONE_STEP = 24
MOST_POWER = 600.0  # in squared levels: bolder marks than this would drown the photo


def lift(pixels: np.ndarray, painting: Portrait, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Split a painting into its flat ground and the marks on it up to about `width` px wide.

    Returns:
        The ground's tones, reduced; and the marks' tones plus 128, as uint8 of the pixels' size.
    """
    small = resize(pixels, scaled(pixels.shape, min(3 / width, 1)))
    ground = to_tones(cv2.medianBlur(cv2.medianBlur(small, 5), 5))
    marks = to_tones(pixels) - resize(ground, pixels.shape)
    peaks = energy(marks)
    power = blur(resize(peaks, scaled(small.shape, 2)), 1.2)
    regions = resize(painting.regions, power.shape)
    logs = np.log(power + 1)
    usual = np.exp([weighted_mean(logs, share**2 + 1e-6) for share in cv2.split(regions)])
    limit = cv2.transform(regions, np.minimum(usual * OUTLIER_POWER, MOST_POWER)[None])
    gain = (1 + (power / limit) ** 2) ** -0.25
    # A painted eye or mouth would come across as a second one, beside the photo's.
    gain *= 1 - 0.9 * resize(painting.features, power.shape) ** 2
    gain = resize(gain, pixels.shape)
    # A thin line has little power on average, so it is toned down by its peak.
    gain /= np.sqrt(1 + peaks * gain**2 / resize(8 * limit, pixels.shape))
    return ground, to_bytes(times(marks, gain) + 128)


def simplify(tones: np.ndarray, flow: np.ndarray, features: np.ndarray, unit: float) -> np.ndarray:
    """Smear a photo along its lines and flatten its shading, sparing the features.

    `unit` is the width of a fine brush in pixels.
    """
    cos, sin, _ = cv2.split(resize(flow, tones.shape))
    angle, spared = cv2.phase(cos, sin) / 2, features**2
    length = 2.4 * unit * (1 - 0.85 * spared)
    step, grid = cv2.merge([-np.sin(angle) * length, np.cos(angle) * length]), plane(tones.shape)
    for reach in (step, step / 2):
        tones = (tones + look_up(tones, grid + reach) + look_up(tones, grid - reach)) / 3
    flat = cv2.bilateralFilter(tones, 2 * round(2 * unit) + 1, 30, 1.5 * unit)
    return mix(flat, tones, spared)


def relief_of(marks: np.ndarray, unit: float) -> np.ndarray:
    """The marks' brightness at the scale of a fine brush, with a spread of about 1."""
    relief = blur(marks[..., 0].copy(), 0.7 * unit)
    return relief / (relief[::3, ::3].std() + 1)


def break_shading(tones: np.ndarray, relief: np.ndarray, weight: np.ndarray) -> None:
    """Turn smooth shading, in place, into steps of tone whose edges follow the marks."""
    phase = (tones[..., 0] / TONE_STEP + 0.2 * relief) * (2 * np.pi)
    tones[..., 0] -= weight * (TONE_STEP / (2 * np.pi)) * (np.sin(phase) - 0.35 * np.sin(2 * phase))


def dark_lines(tones: np.ndarray, unit: float) -> np.ndarray:
    """How much each pixel, from 0 to 1, lies on a line or on the dark side of an edge."""
    light = np.maximum(tones[..., 0], 0)
    ridge = (blur(light, 1.7 * unit) - blur(light, 0.6 * unit)) / (light + 40)
    return np.tanh(np.maximum(26 * ridge - 0.25, 0))


def roughen(tones: np.ndarray, relief: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Push colour about with the marks, by at most `reach` px, so that edges end in strokes."""
    push = cv2.merge([cv2.Sobel(relief, -1, 1, 0), cv2.Sobel(relief, -1, 0, 1)])
    push = times(np.tanh(push / (2 * push[::3, ::3].std() + 1)), reach)
    return look_up(tones, plane(tones.shape) + push, cv2.INTER_CUBIC)
