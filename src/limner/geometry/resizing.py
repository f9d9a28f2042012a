"""Images at another size. A shape is `(height, width, ...)`."""

import math

import cv2
import numpy as np


def resize(image: np.ndarray, shape: tuple[int, ...], *, sharp: bool = False) -> np.ndarray:
    """The image at this shape: averaged if it shrinks, else linear, or cubic if `sharp`."""
    if image.shape[:2] == shape[:2]:
        return image
    growing = cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR
    kernel = cv2.INTER_AREA if math.prod(shape[:2]) < math.prod(image.shape[:2]) else growing
    return cv2.resize(image, (shape[1], shape[0]), interpolation=kernel)


def shrunk(image: np.ndarray, longest: float) -> np.ndarray:
    """The image, reduced if its longer side is over `longest`."""
    return resize(image, scaled(image.shape, min(longest / max(image.shape[:2]), 1)))


def scaled(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    """`(height, width)` times `factor`, and at least one pixel."""
    return max(round(shape[0] * factor), 1), max(round(shape[1] * factor), 1)


def side(shape: tuple[int, ...]) -> float:
    """The side of the square with the area of this shape."""
    return math.sqrt(shape[0] * shape[1])


def fitted(shape: tuple[int, ...], new_side: float) -> tuple[int, int]:
    """`(height, width)` scaled to the area of a square; a thin strip, to three times its side."""
    return scaled(shape, new_side / max(side(shape), max(shape[:2]) / 3))
