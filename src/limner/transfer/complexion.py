"""Keeping a sitter's complexion, whatever skin the painter painted."""

import cv2
import numpy as np

from limner.detection import regions
from limner.transfer.portrait import HAIR, SKIN, Portrait
from limner.transfer.tones import blur, times, weighted_mean

# The most that skin's level may rise, as a factor: in paint, and where paper shows through it.
MOST_LIGHT = (1.1, 1.3)


def keep_complexion(tones: np.ndarray, sitter: Portrait, drawn: float) -> None:
    """Bring skin back, in place, where it has turned pale, green or purple; single strokes may."""
    skin = np.maximum(sitter.groups[..., SKIN], sitter.mask(regions.SKIN))
    skin *= 1 - sitter.mask(regions.EYES, regions.MOUTH)
    painted, true = (weighted_mean(each, sitter.complexion)[0] for each in (tones, sitter.tones))
    most = np.interp(drawn, (0, 1), MOST_LIGHT) * true + 4
    paler = float(max(1 - most / (painted + 1), 0)) * sitter.groups[..., SKIN]
    tones -= times(tones, paler, paler / 2, paler / 2)

    figure = np.maximum(skin, sitter.groups[..., HAIR]) + np.float32(1e-3)
    light, blue, red = cv2.split(times(blur(times(tones, figure), 7), 1 / blur(figure, 7)))
    # Fair hair that loses a little red turns olive, and the darker a yellow is, the greener.
    hair = sitter.groups[..., HAIR] * (blue < 0)
    least = np.abs(blue) * (0.75 + 0.5 * (2 - light / 70).clip(0, 1))
    tones[..., 2] += np.maximum(least - red, 0) * np.maximum(skin, hair)
    lips = sitter.mask(regions.LIPS)
    blue += lips * (tones[..., 1] - blue)
    tones[..., 1] -= np.maximum(blue + (0.5 - 0.2 * lips) * red, 0) * skin
