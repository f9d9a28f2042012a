"""Small, smooth shifts that lay the details of one face on those of another."""

import cv2
import numpy as np

from limner.geometry.warp import look_up, pixel_grid
from limner.transfer.tones import blur

# In pixels: the blur of each round, coarse to fine, and the window that moves as one.
BLURS = (2.0, 1.4, 1.0, 0.7)
WINDOW = 6
DAMPING = 0.015
# The flow is smooth, so it is worked out at one pixel in so many, across and down.
STRIDE = 4


def local_detail(pixels: np.ndarray, sigma: float) -> np.ndarray:
    """What is finer than `sigma` pixels in an RGB image, in grey and at an even contrast."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = grey - blur(grey, sigma)
    return detail / np.sqrt(_enlarged(_windowed(detail**2, 2 * sigma)) + 4)


class Flow:
    """Lucas and Kanade's (1981) flow from one template, with contrast matched in each window.

    The template's sides are multiples of `STRIDE`.
    """

    def __init__(self, template: np.ndarray) -> None:
        self._grid = pixel_grid(*(np.arange(n, dtype=np.float32) for n in template.shape[::-1]))
        self._rounds = []
        for sigma in BLURS:
            wanted = blur(template, sigma)
            terms = np.dstack([*np.gradient(wanted)[::-1], wanted])
            sums = np.stack([_windowed(terms * terms[..., [n]], WINDOW) for n in range(3)], -1)
            inverse = np.linalg.inv(sums[..., :2, :2] + DAMPING / sigma**2 * np.eye(2, dtype="f4"))
            # The step is linear in a face's windowed products with `terms`.
            by_gain = inverse @ sums[..., :2, 2:] / (sums[..., 2:, 2:] + 1e-3)
            self._rounds.append((sigma, terms, np.concatenate([-inverse, by_gain], axis=-1)))

    def towards(self, detail: np.ndarray) -> np.ndarray:
        """For each pixel of the template, the `(x, y)` shift to its match in `detail`."""
        flow = np.zeros_like(self._grid)
        for sigma, terms, solver in self._rounds:
            found = blur(look_up(detail, self._grid + flow), sigma)
            sums = _windowed(terms * cv2.merge([found] * 3), WINDOW)
            step = np.einsum("yxij,yxj->yxi", solver, sums).clip(-2 * sigma, 2 * sigma)
            flow += _enlarged(blur(step, WINDOW / 2 / STRIDE))
        return flow


def _windowed(values: np.ndarray, sigma: float) -> np.ndarray:
    small = cv2.resize(values, None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)
    return blur(small, sigma / STRIDE)


def _enlarged(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, None, fx=STRIDE, fy=STRIDE)
