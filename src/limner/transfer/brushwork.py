"""Lifting the brushwork off a painting, and preparing a photo to take it."""

import cv2
import numpy as np

from limner.detection import regions
from limner.geometry.crop import halve
from limner.geometry.resizing import resize
from limner.transfer.portrait import SKIN, Portrait, beard_zone
from limner.transfer.tones import (
    blur,
    energy,
    from_levels,
    mix,
    times,
    to_levels,
    weighted_mean,
)

# For background, skin, hair and clothes: marks with more than this many times the region's usual
# power are taken for objects, such as lettering, an ear or a button.
OUTLIER_POWER = np.array([8, 4, 8, 7], np.float32)


def lift(painting: Portrait) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split a painting into its flat ground and the marks on it.

    Returns:
        The ground's tones and the marks'; and at half the size, from 0 to 1, how unfit the marks
        are to be copied: those of an object, or none to speak of.
    """
    tones = painting.tones
    fine = cv2.medianBlur(halve(to_levels(tones)), 5)
    broad = resize(cv2.medianBlur(cv2.medianBlur(halve(fine), 5), 5), fine.shape)
    # Away from skin and from outlines, strokes may be several times as wide.
    groups = halve(painting.groups)
    inner = energy(blur(groups, 2)) ** 4
    free = blur(inner, 2) ** 2 * (1 - 0.6 * groups[..., SKIN])
    ground = resize(mix(from_levels(fine), from_levels(broad), free), tones.shape)
    # Features are drawn in lines, which are matched and not merely laid on.
    drawn = painting.features**2
    ground = mix(ground, blur(tones, 1), drawn)
    marks = tones - ground
    # The grain of a scan would make skin look pitted.
    marks = mix(marks, blur(marks, 1), 0.8 * painting.groups[..., SKIN] * (1 - drawn))
    power = blur(energy(halve(marks)), 1.5) + 2
    shares = [share**2 for share in cv2.split(groups)]
    shares[SKIN] = halve(painting.complexion)
    usual = np.exp([weighted_mean(np.log(power), share + 1e-6) for share in shares])
    # Round the mouth, whatever is bolder than the marks on the cheeks is a beard.
    whiskers = beard_zone(painting.places) * (1 - halve(painting.mask(regions.LIPS, softness=2)))
    excess = np.maximum(
        power / cv2.transform(groups, (usual * OUTLIER_POWER)[None]) * (1 - halve(drawn)),
        power
        / np.float32(1.3 * usual[SKIN])
        * whiskers
        * halve(painting.mask(regions.SKIN, softness=4)) ** 4,
    )
    # Where two regions meet, a bold mark is the painter's outline.
    inner = np.maximum(inner, whiskers)
    misfits = np.tanh(np.maximum(excess - 1, 0) / 2) * inner
    # A photo is smoother than paint, so the closest patches would be the dullest.
    dull = 0.12 * (1.2 - power / cv2.transform(groups, usual[None])).clip(0, 1) * inner
    dull *= 1 - groups[..., SKIN]
    return ground, times(marks, resize(1 - 0.7 * misfits, tones.shape)), np.maximum(misfits, dull)


def as_bold(marks: np.ndarray, sitter: Portrait, theirs: np.ndarray, work: Portrait) -> np.ndarray:
    """The `(H, W)` gain that makes marks as bold as the painting's own, group by group.

    Matching favours the quieter patches, and voting softens them.
    """

    def powers(marks: np.ndarray, portrait: Portrait) -> np.ndarray:
        some = np.s_[::3, ::3]
        plain = (1 - portrait.features[some]) ** 2
        shares = cv2.split(portrait.groups[some])
        return np.array([weighted_mean(np.abs(marks[some][..., 0]), plain * s**8) for s in shares])

    gains = np.clip(powers(theirs, work) / (powers(marks, sitter) + 0.1), 1, 1.3)
    return 1 + cv2.transform(sitter.groups, gains[None] - 1) * (1 - sitter.features)


def simplify(tones: np.ndarray, sitter: Portrait) -> np.ndarray:
    """A photo as an underpainting: flat tones with clean edges, and soft features."""
    flat = cv2.medianBlur(to_levels(tones), 5)
    broad = resize(cv2.medianBlur(cv2.medianBlur(halve(flat), 5), 3), tones.shape)
    # The broader brush is used wherever it would not blunt an edge.
    flat, broad = from_levels(flat), from_levels(broad)
    flat = mix(flat, broad, np.exp(blur(energy(flat - broad), 1.5) / -300))
    return mix(flat, blur(tones, 1), sitter.features**2)


def sharpened(tones: np.ndarray, amount: float) -> np.ndarray:
    """The tones with steeper edges, and no rings beside them."""
    near = np.ones((5, 5))
    sharp = tones + np.float32(amount) * (tones - blur(tones, 2))
    return np.minimum(np.maximum(sharp, cv2.erode(tones, near)), cv2.dilate(tones, near))


def stroke_flow(light: np.ndarray) -> list[np.ndarray]:
    """The cosine and sine of twice the gradient's angle, shortened where lines are not clear."""
    dx, dy = cv2.Sobel(light, -1, 1, 0, scale=1 / 8), cv2.Sobel(light, -1, 0, 1, scale=1 / 8)
    cos, sin, power = (blur(part, 2.5) for part in (dx**2 - dy**2, 2 * dx * dy, dx**2 + dy**2))
    return [cos / (power + 1.5), sin / (power + 1.5)]
