"""Thumbnails laid out on a grid."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import ImageColor

WIDEST = 4096


def mosaic(thumbnails: np.ndarray, cells: np.ndarray, colours: Sequence[str]) -> np.ndarray:
    """`(N, S, S, 3)` thumbnails at their `(N, 2)` columns and rows, each in a coloured frame."""
    columns, rows = cells.max(axis=0) + 1
    step = int(np.clip(WIDEST // columns, 12, thumbnails.shape[1] + 8))
    gap, frame = max(step // 36, 1), max(step // 14, 1)
    inner = step - gap - 2 * frame
    picture = np.full((rows * step, columns * step, 3), 255, np.uint8)
    for thumbnail, (x, y), colour in zip(thumbnails, cells * step, colours, strict=True):
        cell = picture[y : y + step - gap, x : x + step - gap]
        cell[:] = ImageColor.getrgb(colour)
        small = cv2.resize(thumbnail, (inner, inner), interpolation=cv2.INTER_AREA)
        cell[frame:-frame, frame:-frame] = small
    return picture
