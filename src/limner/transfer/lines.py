"""Drawing with lines, as firmly as the painter does: round the figure, or all through a drawing."""

import cv2
import numpy as np

from limner import markup
from limner.detection import regions
from limner.transfer import pencil
from limner.transfer.lighting import remoteness
from limner.transfer.palette import Sitting
from limner.transfer.portrait import CLOTHES, HAIR, SKIN, Picture, Portrait
from limner.transfer.tones import (
    blur,
    darkened,
    energy,
    mix,
    times,
    to_pixels,
    total,
    weighted_mean,
)

PEN = 1.05  # px


def firmness(work: Portrait) -> float:
    """From 0 to 1: how dark a line the painter leaves between two regions."""
    light = blur(work.tones[..., 0].clip(0), 0.8)
    beside = cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((9, 9)))
    depth = cv2.dilate((beside - light) / (beside + 10), np.ones((5, 5)))
    return float(np.interp(weighted_mean(depth, contours(work) ** 2), (0.1, 0.3), (0, 1)))


def contours(portrait: Portrait) -> np.ndarray:
    """From 0 to 1, a thin line between the groups of regions, and along each jaw."""
    # Powers of tiny shares would underflow, which is slow.
    groups = cv2.pow(np.maximum(blur(portrait.groups, 2.6), 0.01), 8)
    groups = blur(times(groups, 1 / total(groups)), 1)
    lines = (2.4 * (1 - energy(groups)) - 0.15).clip(0, 1)
    jaws = np.zeros(lines.shape, np.uint8)
    for points in portrait.faces:
        path = np.rint(8 * points[markup.JAW][2:-2]).astype(np.int32)
        cv2.polylines(jaws, [path], False, (150,), 2, cv2.LINE_AA, 3)
    inside = cv2.pow(blur(portrait.groups[..., SKIN].clip(0.01), 4), 8)
    return np.maximum(lines, blur(jaws / np.float32(255), 0.8) * inside)


def outlined(tones: np.ndarray, marks: np.ndarray, sitting: Sitting, firm: float) -> np.ndarray:
    """Draw features, folds and outline this firmly. The line swells and thins with the marks."""
    sitter = sitting.sitter
    where = np.maximum(sitter.features, 0.8 * firm * sitter.groups[..., CLOTHES])
    where = np.maximum((0.2 + 0.3 * firm) * where, 0.45 * sitter.mask(regions.GLASSES, softness=2))
    lines = _dark_lines(sitting.aim) * (1 - _dark_lines(tones)) * where
    if sitter.faces and firm:
        pressure = 0.5 - 0.3 * np.tanh(blur(marks[..., 0].copy(), 4))
        # A line needs an edge in the photo, and a beard has none.
        edges = np.tanh(blur(energy(blur(sitter.tones, 1) - blur(sitter.tones, 3)), 4) / 35)
        beards = blur(sitter.groups[..., HAIR].copy(), 2)
        edges *= (1 - 3 * beards * sitter.mask(regions.SKIN, regions.LIPS, softness=4) ** 4).clip(0)
        lines = np.maximum(lines, firm**2 * pressure * contours(sitter) * edges)
    return darkened(tones, lines)


def as_drawing(sitting: Sitting) -> np.ndarray:
    """The sitter's brightness in a drawing on the work's paper, which fades away from the faces."""
    sitter, aim = sitting.sitter, sitting.aim[..., 0].copy()
    picture = Picture(to_pixels(sitter.tones), sitter.faces, sitter.labels)
    shade = 1 - pencil.draw(picture, pen=PEN) / np.float32(255)
    if sitting.backdrop:
        shade *= 1 - sitter.groups[..., CLOTHES] * 0.6 * remoteness(sitter)
    depth = max(sitting.paper - 0.6 * np.percentile(sitting.work.tones[::3, ::3, 0], 0.1), 195)
    light = sitting.paper - float(depth) * shade
    # The pencil leaves every complexion paler than it is.
    skin = sitter.groups[..., SKIN]
    paler = max(1 - weighted_mean(aim, skin) / (weighted_mean(light, skin) + 1), 0)
    light *= 1 - 0.6 * paler * skin
    return mix(light, aim, sitting.backdrop.share) if sitting.backdrop else light


def _dark_lines(tones: np.ndarray) -> np.ndarray:
    """How much each pixel, from 0 to 1, lies on a dark line or on the dark side of an edge."""
    light = np.maximum(tones[..., 0], 0)
    ridge = (blur(light, 2.6) - blur(light, 0.9)) / (light + 40)
    return np.tanh(np.maximum(20 * ridge - 0.15, 0))
