"""Small, smooth shifts that lay the details of one face on those of another."""

import cv2
import numpy as np

from limner.geometry.warp import look_up, pixel_grid
from limner.transfer.tones import blur

# In pixels: the blur of each round, coarse to fine, and the window that moves as one.
BLURS = (2.0, 1.4, 1.0, 0.7)
WINDOW = 6
DAMPING = 0.015


def local_detail(pixels: np.ndarray, sigma: float) -> np.ndarray:
    """What is finer than `sigma` pixels in an RGB image, in grey and at an even contrast."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = grey - blur(grey, sigma)
    return detail / np.sqrt(blur(detail**2, 2 * sigma) + 4)


def flow_towards(template: np.ndarray, detail: np.ndarray) -> np.ndarray:
    """For each pixel of `template`, the `(x, y)` shift to its match in `detail`.

    The method is Lucas and Kanade's (1981), with contrast matched in each window.
    """
    grid = pixel_grid(*(np.arange(side, dtype=np.float32) for side in template.shape[::-1]))
    flow = np.zeros_like(grid)
    for sigma in BLURS:
        wanted, found = blur(template, sigma), blur(look_up(detail, grid + flow), sigma)
        gain = blur(found * wanted, WINDOW) / (blur(wanted**2, WINDOW) + 1e-3)
        error = gain * wanted - found
        dy, dx = np.gradient(wanted)
        xx, xy, yy, x, y = (
            blur(product, WINDOW) for product in (dx * dx, dx * dy, dy * dy, dx * error, dy * error)
        )
        xx, yy = xx + DAMPING / sigma**2, yy + DAMPING / sigma**2
        step = np.dstack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy**2)[..., None]
        flow += blur(np.clip(step, -2 * sigma, 2 * sigma), WINDOW / 2)
    return flow
