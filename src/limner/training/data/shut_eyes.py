"""Shutting the eyes in a photo, since few labelled photos catch a blink."""

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from limner.geometry.crop import Crop
from limner.markup import FEATURES

_SIZE = 288


def eye_opening(points: np.ndarray) -> float:
    """The gap between the lids over the eye's width, on average for the two eyes."""
    eyes = np.stack([points[FEATURES[name]] for name in ("left_eye", "right_eye")])
    gaps = np.linalg.norm(eyes[:, 1:3] - eyes[:, 5:3:-1], axis=2).mean(axis=1)
    return float((gaps / (np.linalg.norm(eyes[:, 0] - eyes[:, 3], axis=1) + 1e-6)).mean())


def shut_eyes(
    pixels: np.ndarray, points: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """An upright close-up with each upper lid drawn down to the lower one, and its points."""
    crop = Crop.around(points, margin=1.9)
    pixels, points = crop.cut(pixels, _SIZE), crop.to_units(points) * _SIZE - 0.5
    rows, columns = np.mgrid[:_SIZE, :_SIZE].astype(np.float32)
    shade, lashes = np.ones_like(rows), rng.uniform(0.1, 0.6)
    meeting = rng.uniform(0.75, 1)
    for name in ("left_eye", "right_eye"):
        eye = points[FEATURES[name]]
        lids = eye[:4].copy(), eye[[0, 5, 4, 3]]
        if any((np.diff(lid[:, 0]) <= 0).any() for lid in lids):
            continue
        upper, lower = (PchipInterpolator(*lid.T) for lid in lids)
        width = eye[3, 0] - eye[0, 0]
        for x in range(max(int(eye[0, 0]) + 1, 0), min(int(eye[3, 0]) + 1, _SIZE)):
            top, bottom = upper(x), max(lower(x), upper(x) + 0.1)
            line, lash = top + meeting * (bottom - top), 0.07 * width
            # The lid's skin stretches; its lashes, and a sliver of the lower lid, keep their size.
            target = (top - 0.4 * width, line - lash, line, line + 0.01, bottom + 3 * lash)
            source = (top - 0.4 * width, top - 1.6 * lash, top - 0.6, bottom + 0.6, target[-1])
            moves = np.interp(rows[:, x], target, np.subtract(source, target), left=0, right=0)
            shade[:, x] *= 1 - lashes * np.exp(-(((rows[:, x] - line) / (0.7 * lash)) ** 2))
            rows[:, x] += moves
        eye[1:3] = eye[5:3:-1] = eye[1:3] + meeting * (eye[5:3:-1] - eye[1:3])
    shut = cv2.remap(pixels, columns, rows, cv2.INTER_LINEAR) * shade[..., None]
    return shut.astype(np.uint8), points.astype(np.float32)
