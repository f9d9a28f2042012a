"""The directions of a face's edges, out to the hair and collar, and how alike two faces' are.

They survive a change of colour, size or medium, and a light ground in place of a dark one.
"""

from functools import cache

import cv2
import numpy as np

from limner.collection.scans import CloseUp
from limner.geometry.crop import Crop
from limner.transfer.tones import blur

SIZE, MARGIN = 64, 2.0
_INVERSE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def edges_of(close_up: CloseUp) -> np.ndarray:
    """`(SIZE, SIZE, 3)`: the upright face's `directions`, and 1 where it lies in the image."""
    crop, image = Crop.around(close_up.points, margin=MARGIN), close_up.pixels
    inside = cv2.warpAffine(
        np.ones(image.shape[:2], np.uint8), crop.matrix(SIZE), (SIZE, SIZE), None, _INVERSE
    )
    inside = cv2.erode(inside, np.ones((5, 5), np.uint8)).astype(np.float32)
    return np.dstack([directions(crop.cut(image, SIZE), 0.6, inside), inside])


def glances_of(edges: np.ndarray) -> np.ndarray:
    """`(N, 16, 16, 2)` coarse edges, each of length 1."""
    small = np.zeros((len(edges), 16, 16, 2), np.float32)
    for row, face in zip(small, edges, strict=True):
        blurred = blur(face[..., :2].astype(np.float32), 1.5)
        row[:] = cv2.resize(blurred, (16, 16), interpolation=cv2.INTER_AREA)
        row /= np.linalg.norm(row) + 1e-6
    return small


def laid(image: np.ndarray, matrix: np.ndarray, outside: float = 0) -> np.ndarray:
    """A face's edges, or its picture at any size, moved by the result of `alignment`."""
    size, linear = len(image), matrix[:, :2]
    shift = size / SIZE * matrix[:, 2] + (1 - linear.sum(axis=1)) * (size / SIZE - 1) / 2
    matrix = np.column_stack([linear, shift])
    return cv2.warpAffine(image, matrix, (size, size), None, _INVERSE, borderValue=(outside,) * 3)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Over what both images show; 0 if that is too little to go by."""
    a, b = _within(first, second), _within(second, first)
    return float(np.vdot(a, b) / max(np.sqrt(np.vdot(a, a) * np.vdot(b, b)), SIZE / 2))


def alignment(fixed: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """The affine map from one face's edges to another's, by Lucas and Kanade's method."""
    matrix = np.eye(2, 3)
    for sigma, step in ((3, 4), (3, 4), (2, 4), (1.4, 2), (1, 2), (1, 2)):
        moved = laid(moving, matrix)
        a, b = _within(fixed, moved), _within(moved, fixed)
        mean, error = blur((a + b) / 2, sigma), _sampled(blur(a - b, sigma), step)
        slopes = [_sampled(cv2.Sobel(mean, -1, x, 1 - x, scale=1 / 8), step) for x in (1, 0)]
        rows = (np.array(slopes, float)[:, None] * _places(step)).reshape(6, -1)
        change = np.linalg.solve(rows @ rows.T + 1e-3 * np.eye(6), rows @ error)
        # Edges that differ make the steps too short.
        matrix += 1.5 * change.reshape(2, 3)
    return matrix


def _within(face: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A face's directions, where the other lies in its image. Broadcasting is much slower."""
    return cv2.merge([face[..., 0] * other[..., 2], face[..., 1] * other[..., 2]])


def _sampled(directions: np.ndarray, step: int) -> np.ndarray:
    """Every `step`th row and column, flat. Each pair is copied as one number, which is quicker."""
    return directions.view(np.complex64)[::step, ::step].ravel().view(np.float32)


@cache
def _places(step: int) -> np.ndarray:
    """`(3, N)`: x, y and 1 for each of the values that are `_sampled`."""
    y, x, _ = np.mgrid[:SIZE:step, :SIZE:step, :2].reshape(3, -1)
    return np.array([x, y, np.ones(len(x))])


def directions(pixels: np.ndarray, sigma: float, inside: np.ndarray | float = 1) -> np.ndarray:
    """`(H, W, 2)` edges at an even contrast. Angles are doubled, so light and dark may swap."""
    roots = blur(16 * np.sqrt(pixels, dtype=np.float32), sigma)
    dx, dy = (cv2.Sobel(roots, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (
        cv2.transform(product, np.full((1, 3), 1 / 3)) for product in (dx * dx, dy * dy, dx * dy)
    )
    energy = xx + yy + 1e-6
    weight = inside / np.sqrt(energy * (blur(energy * inside, 6.5 * sigma) + 6))
    return np.dstack([(xx - yy) * weight, 2 * xy * weight])


def mirrored(edges: np.ndarray) -> np.ndarray:
    return edges[..., ::-1, :] * np.array([1, -1, 1], np.float32)[: edges.shape[-1]]
