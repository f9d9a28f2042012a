"""From an image to the canvas that shows it: its region, its rotation and its target."""

import math
from functools import partial

import cv2
import numpy as np

from limner.iiif.presentation import region_rect
from limner.images import View
from limner.jobs import Placement, Rect

# How far apart, as a ratio, two shapes may be and still count as one.
_SAME_SHAPE = 1.1
_MAX_TURNED_PIXELS = 64_000_000


def overlap(first: Rect, second: Rect) -> Rect:
    start = np.maximum(first[:2], second[:2])
    end = np.minimum(np.add(first[:2], first[2:]), np.add(second[:2], second[2:]))
    return *start.tolist(), *(end - start).tolist()


def stretch(frame: Rect, new_frame: Rect) -> np.ndarray:
    """The 3 x 3 matrix that stretches one rectangle onto another."""
    scale = np.divide(new_frame[2:], frame[2:])
    x, y = new_frame[:2] - scale * frame[:2]
    return np.array([[scale[0], 0, x], [0, scale[1], y], [0, 0, 1]])


def moved(rect: Rect, matrix: np.ndarray) -> tuple[float, float, float, float]:
    """The bounds of a rectangle that a matrix has moved."""
    x, y, width, height = rect
    xs, ys, _ = matrix @ [[x, x + width] * 2, [y, y, y + height, y + height], [1] * 4]
    return float(xs.min()), float(ys.min()), float(np.ptp(xs)), float(np.ptp(ys))


class Mount:
    """How an image of a known size lies on its canvas.

    Attributes:
        shown: the part of the image that is on the canvas.
        matrix: from the image to the canvas, both measured between the edges of pixels.
    """

    def __init__(self, placement: Placement, width: int, height: int) -> None:
        self.size = placement.width, placement.height
        self.shown = overlap(region_rect(placement.region, width, height), (0, 0, width, height))
        # The Image API mirrors first, and then turns clockwise.
        mirror = -1 if placement.rotation.startswith("!") else 1
        angle = math.radians(float(placement.rotation.removeprefix("!")))
        cos, sin = round(math.cos(angle), 12), round(math.sin(angle), 12)
        turn = np.array([[cos * mirror, -sin, 0], [sin * mirror, cos, 0], [0, 0, 1]])
        turned = moved(self.shown, turn)
        if _has_shape(self.shown, placement.target) and not _has_shape(turned, placement.target):
            raise ValueError("its image is rotated, but then does not have the shape of its target")
        self.matrix = stretch(turned, placement.target) @ turn

    def on_canvas(self, view: View) -> View:
        """A view of the image as a view of the canvas, without what the canvas does not show."""
        to_pixels = stretch(view.rect, (0, 0, *view.pixels.shape[1::-1]))
        x, y, width, height = moved(overlap(view.rect, self.shown), to_pixels)
        part = view.cut(round(x), round(y), round(x + width), round(y + height))
        rect = moved(part.rect, self.matrix)
        turned = partial(self._turned, source=part.rect, target=rect)
        brightened = None if part.brightened is None else turned(part.brightened)
        return View(turned(part.pixels), *self.size, rect, brightened)

    def _turned(self, pixels: np.ndarray, source: Rect, target: Rect) -> np.ndarray:
        if not self.matrix[0, 1] and min(self.matrix.diagonal()) > 0:
            return np.ascontiguousarray(pixels)
        matrix = self.matrix @ stretch((0, 0, *pixels.shape[1::-1]), source)
        # As many pixels along each of the canvas's axes as the image has there.
        counts = np.abs(np.linalg.inv(matrix[:2, :2])) * target[2:]
        width, height = np.maximum(np.hypot(*counts).round(), 1).astype(int).tolist()
        if width * height > _MAX_TURNED_PIXELS:
            raise ValueError("its image is too long to be rotated")
        # OpenCV measures between the centres of pixels.
        centres = stretch(target, (-0.5, -0.5, width, height)) @ matrix
        centres[:2, 2] += centres[:2, :2] @ (0.5, 0.5)
        return cv2.warpAffine(pixels, centres[:2], (width, height), borderValue=(255, 255, 255))


def _has_shape(first: Rect, second: Rect) -> bool:
    return 1 / _SAME_SHAPE < first[2] * second[3] / (first[3] * second[2]) < _SAME_SHAPE
