"""Pixels that show all or part of an image, and the way back to the coordinates reported."""

from dataclasses import dataclass, replace

import numpy as np

from limner.face import Face
from limner.geometry.crop import Crop
from limner.images import Reduced
from limner.jobs import Rect


@dataclass(frozen=True, eq=False)
class View:
    """`pixels` that cover `rect` of a full-size image or of a canvas."""

    pixels: np.ndarray
    rect: Rect

    @classmethod
    def of(cls, image: Reduced) -> "View":
        height, width = image.pixels.shape[:2]
        return cls(image.pixels, (*image.offset, width * image.step, height * image.step))

    @property
    def step(self) -> np.ndarray:
        """The `(x, y)` size of one of these pixels, in the units reported."""
        return np.divide(self.rect[2:], self.pixels.shape[1::-1])

    def outward(self, face: Face) -> Face:
        """A face in these pixels, in the coordinates reported."""
        if tuple(self.rect) == (0, 0, *self.pixels.shape[1::-1]):
            return face
        resized = face.resized(*self.step)
        return replace(resized, points=resized.points + self.rect[:2])

    def inward(self, face: Face) -> Face:
        """The inverse of `outward`."""
        return replace(face, points=face.points - self.rect[:2]).resized(*1 / self.step)

    def side_of(self, face: Face) -> float:
        """How many of these pixels span the crop of a face given in the coordinates reported."""
        return Crop.around(self.inward(face).points).side


@dataclass(frozen=True, eq=False)
class Opened:
    """An image that has been opened; `width` and `height` are those reported."""

    overview: View
    width: int
    height: int

    def closeup(self, face: Face, side: int) -> View:
        """A view in which the face's crop spans `side` pixels, if there is a sharper one."""
        return self.overview
