"""What must survive any painter: a sitter's complexion, the weight of their brows, their eyes."""

import cv2
import numpy as np

from limner.detection import regions
from limner.detection.regions import mask_of
from limner.transfer.portrait import HAIR, SKIN, Portrait, face_size, face_window
from limner.transfer.tones import blur, blur_within, darkened, times, weighted_mean

# The most that skin's level may rise, as a factor: in paint, and where paper shows through it.
MOST_LIGHT = (1.05, 1.25)
EYE_CONTRAST = 27  # levels
_FACE = regions.SKIN, regions.BROWS, regions.EYES, regions.LIPS, regions.MOUTH, regions.GLASSES


def keep_features(tones: np.ndarray, sitter: Portrait) -> None:
    """Put back, in place, what the paint has covered of brows, whiskers and eyes."""
    for points in sitter.faces:
        if window := face_window(tones.shape, points, 0.75):
            labels = sitter.labels[window]
            _keep_darks(tones[window], sitter.tones[window], labels, face_size(points))
            _clear_eyes(tones[window][..., 0], mask_of(labels, regions.EYES))


def keep_complexion(tones: np.ndarray, sitter: Portrait, drawn: float) -> None:
    """Bring skin back, in place, where it has turned pale, green or purple; single strokes may."""
    painted, true = (weighted_mean(each, sitter.complexion)[0] for each in (tones, sitter.tones))
    most = np.interp(drawn, (0, 1), MOST_LIGHT) * true + 4
    paler = float(max(1 - most / (max(painted, 0) + 1), 0)) * sitter.groups[..., SKIN]
    tones[:] = darkened(tones, paler)

    skin = np.maximum(sitter.groups[..., SKIN], sitter.mask(regions.SKIN))
    skin *= 1 - sitter.mask(regions.EYES, regions.MOUTH)
    hair, lips = sitter.groups[..., HAIR], sitter.mask(regions.LIPS)
    light, blue, red = cv2.split(blur_within(tones, np.maximum(skin, hair), 7))
    # Fair hair that loses a little red turns olive too, and the darker a yellow is, the greener.
    least = np.abs(blue) * (0.77 + skin * (0.15 + 0.35 * (2 - light / 70).clip(0, 1)))
    tones[..., 2] += np.maximum(least - red, 0) * np.maximum(skin, hair * (blue < 0))
    blue += lips * (tones[..., 1] - blue)
    tones[..., 1] -= np.maximum(blue + (0.62 - 0.3 * lips) * red, 0) * skin


def _keep_darks(tones: np.ndarray, photo: np.ndarray, labels: np.ndarray, size: float) -> None:
    face = blur(mask_of(labels, *_FACE), 1)
    lights = (blur(each[..., 0].clip(0) + 6, 0.007 * size) for each in (tones, photo))
    painted, true = (light / (blur_within(light, face, 0.2 * size) + 1) for light in lights)
    lost = 0.9 * (0.97 - true / painted).clip(0) * (4 * (0.92 - true)).clip(0, 1)
    tones -= times(tones, lost * face)


def _clear_eyes(light: np.ndarray, eyes: np.ndarray) -> None:
    """Part iris from white: a painter sees them however dim or hazy the photo is."""
    detail = blur(light.copy(), 0.6) - weighted_mean(light, eyes)
    gain = EYE_CONTRAST / (weighted_mean(np.abs(detail), eyes) + 1)
    light += float(np.clip(gain - 1, 0, 1)) * detail * blur(eyes, 1) ** 2
