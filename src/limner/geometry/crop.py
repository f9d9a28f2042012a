"""The one crop rule: a square round a face, turned so that the face is upright."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from limner.face import Box, bounding_box, head_tilt

MARGIN = 1.3
OUTSIDE = (128, 128, 128)


def rotation(angle: float) -> np.ndarray:
    """The matrix that turns column vectors by `angle` radians, clockwise on the screen."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


@dataclass(frozen=True)
class Crop:
    """A square in an image: its centre, its side, and its tilt in radians.

    Places in a crop are given in *units*: (0, 0) is its top left corner, (1, 1) its bottom right.
    """

    x: float
    y: float
    side: float
    tilt: float = 0.0

    @classmethod
    def from_box(cls, box: Box, *, tilt: float = 0.0, margin: float = MARGIN) -> "Crop":
        """The square of `margin` times the box's longer side, on the box's centre."""
        x0, y0, x1, y1 = box
        return cls((x0 + x1) / 2, (y0 + y1) / 2, margin * max(x1 - x0, y1 - y0, 1.0), tilt)

    @classmethod
    def around(cls, points: np.ndarray, *, margin: float = MARGIN) -> "Crop":
        """The upright crop of `(68, 2)` points: `from_box`, applied in the head's own frame."""
        tilt = head_tilt(points)
        turn = rotation(tilt)
        level = cls.from_box(bounding_box(points @ turn), margin=margin)
        x, y = (turn @ (level.x, level.y)).tolist()
        return cls(x, y, level.side, tilt)

    def to_image(self, units: np.ndarray) -> np.ndarray:
        """Image coordinates of `(..., 2)` places given in units."""
        return (units - 0.5) @ (rotation(-self.tilt) * self.side) + (self.x, self.y)

    def to_units(self, points: np.ndarray) -> np.ndarray:
        """Units of `(..., 2)` image coordinates."""
        return (points - (self.x, self.y)) @ (rotation(self.tilt) / self.side) + 0.5

    def matrix(self, size: int) -> np.ndarray:
        """The `(2, 3)` map from the pixels of a `size` px cut to the image's."""
        step = self.side / size
        cos, sin = step * math.cos(self.tilt), step * math.sin(self.tilt)
        middle = (size - 1) / 2
        return np.array(
            [[cos, -sin, self.x - middle * (cos - sin)], [sin, cos, self.y - middle * (sin + cos)]]
        )

    def cut(self, image: np.ndarray, size: int) -> np.ndarray:
        """The crop as a `size` px square, without aliasing; grey where it leaves the image."""
        reach = self.side / 2 * (abs(math.cos(self.tilt)) + abs(math.sin(self.tilt)))
        reach += 2 * self.side / size + 2
        left, top = max(int(self.x - reach), 0), max(int(self.y - reach), 0)
        region = image[top : max(int(self.y + reach), 0), left : max(int(self.x + reach), 0)]
        if region.size == 0:
            return np.full((size, size, *image.shape[2:]), OUTSIDE[0], image.dtype)
        x, y, side = self.x - left, self.y - top, self.side
        while side > 1.6 * size and min(region.shape[:2]) > 1:
            region = halve(region)
            x, y, side = (x - 0.5) / 2, (y - 0.5) / 2, side / 2
        return cv2.warpAffine(
            region,
            Crop(x, y, side, self.tilt).matrix(size),
            (size, size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=OUTSIDE,
        )


def halve(image: np.ndarray) -> np.ndarray:
    """Average blocks of 2 x 2 pixels; an odd last row or column is dropped."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    even = image[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
