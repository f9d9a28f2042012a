"""Pixels that show an image or a part of it, and the way between them and its coordinates."""

import math
from dataclasses import dataclass, replace

import numpy as np

from limner.face import Face
from limner.images.colour import on_white
from limner.images.depth import level

# x, y, width, height, measured between the edges of pixels.
Rect = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class View:
    """An image, perhaps reduced, enlarged or cut.

    Attributes:
        pixels: `(H, W, 3)` RGB uint8, as a viewer shows them; RGBA only if that was asked for.
        width, height: the full size, of the image or of its IIIF canvas.
        rect: the part of the full image that the pixels cover.
        brightened: `levelled`, if it was made from deeper samples than `pixels` keeps.
    """

    pixels: np.ndarray
    width: int
    height: int
    rect: Rect
    brightened: np.ndarray | None = None

    @classmethod
    def of(cls, pixels: np.ndarray, size: tuple[int, int] | None = None) -> "View":
        """Pixels that show a whole image, whose full `(width, height)` is `size` or their own."""
        width, height = size or pixels.shape[1::-1]
        return cls(pixels, width, height, (0, 0, width, height))

    @classmethod
    def between(cls, size: tuple[int, int], full_size: tuple[int, int]) -> "View":
        """The view of a copy at another `(width, height)`, whose pixels are not at hand."""
        return cls.of(np.empty((size[1], size[0], 0), np.uint8), full_size)

    @property
    def levelled(self) -> np.ndarray:
        """What the detector should see: `pixels`, brightened if the whole image is dark."""
        if self.brightened is not None:
            return self.brightened
        return level(on_white(self.pixels) if self.pixels.shape[2] == 4 else self.pixels)

    @property
    def step(self) -> float:
        """The side of one of these pixels, in pixels of the full image."""
        return math.sqrt(self._steps.prod())

    @property
    def _steps(self) -> np.ndarray:
        return np.divide(self.rect[2:], self.pixels.shape[1::-1])

    @property
    def _is_full(self) -> bool:
        return self.rect == (0, 0, *self.pixels.shape[1::-1])

    def points_to_full(self, points: np.ndarray) -> np.ndarray:
        """Where `(..., 2)` places in `pixels` lie in the full image."""
        return (points + 0.5) * self._steps - 0.5 + self.rect[:2]

    def points_from_full(self, points: np.ndarray) -> np.ndarray:
        """Where `(..., 2)` places in the full image lie in `pixels`."""
        return (points + 0.5 - self.rect[:2]) / self._steps - 0.5

    def to_full(self, face: Face) -> Face:
        """A face of `pixels` in the full image."""
        return face if self._is_full else replace(face, points=self.points_to_full(face.points))

    def from_full(self, face: Face) -> Face:
        """A face of the full image in `pixels`."""
        return face if self._is_full else replace(face, points=self.points_from_full(face.points))

    def showing(self, pixels: np.ndarray) -> "View":
        """The same part of the image in other pixels, such as these resized."""
        return View(pixels, self.width, self.height, self.rect)

    def cut(self, left: float, top: float, right: float, bottom: float) -> "View":
        """`pixels[top:bottom, left:right]`, rounded outwards, kept inside, and never empty."""
        size = np.array(self.pixels.shape[1::-1])
        start = np.clip(np.floor([left, top]), 0, size - 1).astype(int)
        stop = np.clip(np.ceil([right, bottom]), start + 1, size).astype(int)
        part = np.s_[start[1] : stop[1], start[0] : stop[0]]
        x, y = (start * self._steps + self.rect[:2]).tolist()
        width, height = ((stop - start) * self._steps).tolist()
        brightened = None if self.brightened is None else self.brightened[part]
        return View(self.pixels[part], self.width, self.height, (x, y, width, height), brightened)

    def closeup(self, face: Face, side: int) -> "View":
        """A view in which the crop of a face of the full image spans `side` pixels.

        It is this view, unless a IIIF server has a sharper one.
        """
        return self
