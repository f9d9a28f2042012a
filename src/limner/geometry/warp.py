"""Warping an image so that chosen points move to new places."""

import math
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from limner.errors import UsageError
from limner.geometry.crop import halve
from limner.geometry.spline import Spline
from limner.geometry.unfolding import Mapping, without_folds
from limner.images import ImageSource, read_image

MOST_POINTS = 4096
TILE = 256
COARSEST_STEP, FINEST_STEP = 32, 3
TOLERANCE = 0.2  # px: how far the interpolated map may stray from the exact one
_NATIVE_TYPES = (np.uint8, np.uint16, np.int16, np.float32)


def warp(
    image: ImageSource,
    points: np.ndarray,
    new_points: np.ndarray,
    *,
    shape: tuple[int, int] | None = None,
) -> np.ndarray:
    """Warp `image` by the thin-plate spline that carries `points` to `new_points`.

    It never folds: where that spline would, as when an eye is shut, the points go as far as they
    can without crossing.

    Args:
        image: a path, bytes, a PIL image, or an `(H, W)` or `(H, W, C)` array. With 2 or 4
            channels, the last is alpha.
        points, new_points: `(N, 2)` `(x, y)`. A pair with a NaN is passed over.
        shape: the result's `(height, width)`; by default, the image's.

    Returns:
        An array of the image's type and channels. Beyond the image, its edge is repeated.
    """
    if not isinstance(image, np.ndarray):
        image = read_image(image, keep_alpha=True)
    if image.ndim not in (2, 3) or image.size == 0 or math.prod(image.shape[2:]) > 4:
        raise UsageError(f"image must have shape (H, W) or (H, W, 1 to 4), not {image.shape}")
    old, new, shrink = _pairs(points, new_points)
    mapping = without_folds(old, new, shape or image.shape)
    return resample(image, mapping, shape=shape, shrink=shrink)


def spline_warp(
    image: np.ndarray,
    points: np.ndarray,
    new_points: np.ndarray,
    *,
    shape: tuple[int, int] | None = None,
) -> np.ndarray:
    """`warp` without its guard against folds: quicker, for moves that are known to be mild."""
    old, new, shrink = _pairs(points, new_points)
    return resample(image, Spline.fit(new, old), shape=shape, shrink=shrink)


def _pairs(points: np.ndarray, new_points: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The old and new points that are both known, and by how many times they draw together."""
    old, new = np.asarray(points, np.float64), np.asarray(new_points, np.float64)
    if old.shape != new.shape or old.shape[1:] != (2,):
        raise UsageError(
            f"points and new_points must have one shape, (N, 2), not {old.shape} and {new.shape}"
        )
    if len(old) > MOST_POINTS:
        raise UsageError(f"a warp takes at most {MOST_POINTS} points, not {len(old)}")
    known = np.isfinite(old + new).all(axis=1)
    old, new = old[known], new[known]
    if len(new) < 3 or np.linalg.matrix_rank(new - new.mean(axis=0), rtol=1e-6) < 2:
        raise UsageError("new_points must hold at least three points that are not on one line")
    return old, new, math.sqrt(old.var(axis=0).sum() / new.var(axis=0).sum())


def resample(
    image: np.ndarray,
    mapping: Mapping,
    *,
    shape: tuple[int, int] | None = None,
    shrink: float = 1,
    progress: Callable[[float], None] | None = None,
) -> np.ndarray:
    """Fill each pixel from the place in `image` that the smooth `mapping` gives it.

    It goes tile by tile, so it needs little more memory than the result. A mapping that makes
    the image smaller should say by how many times in `shrink`, against aliasing.
    """
    halvings = math.ceil(math.log2(max(shrink / 1.6, 1)))
    height, width = shape or image.shape[:2]
    result = np.empty((height, width, *image.shape[2:]), image.dtype)
    for top, left in product(range(0, height, TILE), range(0, width, TILE)):
        if progress:
            progress(top / height)
        window = np.s_[top : top + TILE, left : left + TILE]
        tile = result[window]
        nodes, grid, step = _tile_grid(mapping, left, top, *tile.shape[:2])
        if result.shape == image.shape and np.abs(grid - nodes).max() < 1e-3:
            tile[...] = image[window]
        else:
            tile[...] = _sample(image, grid, step, tile.shape[:2], halvings).reshape(tile.shape)
    return result


def look_up(
    image: np.ndarray,
    places: np.ndarray,
    kernel: int = cv2.INTER_LINEAR,
    *,
    border: int = cv2.BORDER_REPLICATE,
) -> np.ndarray:
    """The image's values at `(H, W, 2)` float32 places; beyond it, by default, its edge's."""
    return cv2.remap(image, places, None, kernel, borderMode=border)


def pixel_grid(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The `(len(rows), len(columns), 2)` places `(x, y)` where these columns and rows cross."""
    grid = np.empty((len(rows), len(columns), 2), columns.dtype)
    grid[..., 0], grid[..., 1] = columns, rows[:, None]
    return grid


def _tile_grid(
    mapping: Mapping, left: int, top: int, height: int, width: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """The coarsest grid over a tile that can stand for the mapping: nodes, values and step."""
    step = COARSEST_STEP
    while True:
        # The nodes lie where cv2.resize takes pixel centres to be, with one to spare all round.
        columns, rows = (
            start + (np.arange(-1, -(-length // step) + 1) + 0.5) * step - 0.5
            for start, length in ((left, width), (top, height))
        )
        nodes = pixel_grid(columns, rows)
        grid = mapping(nodes)
        # Linear interpolation errs by an eighth of the second difference.
        error = max(np.abs(np.diff(grid, 2, axis)).max() for axis in (0, 1)) / 8
        if error <= TOLERANCE or step <= FINEST_STEP:
            return nodes, grid, step
        step = max(FINEST_STEP, int(step * min(0.6 * math.sqrt(TOLERANCE / error), 0.5)))


def _sample(
    image: np.ndarray, grid: np.ndarray, step: int, shape: tuple[int, ...], halvings: int
) -> np.ndarray:
    """One tile of the result, read from only the part of the image that it shows."""
    size = np.array(image.shape[1::-1])
    halvings = min(halvings, int(size.min()).bit_length() - 1)
    block = 1 << halvings
    blocks = size // block
    grid = (grid + 0.5) / block - 0.5
    places = grid.reshape(-1, 2).T.copy()
    low = np.clip(places.min(axis=1) - 2, 0, blocks - 1).astype(int)
    high = np.clip(places.max(axis=1) + 4, low + 1, blocks).astype(int)
    region = image[low[1] * block : high[1] * block, low[0] * block : high[0] * block]

    # Colour is weighted by alpha, or that of invisible pixels would bleed into visible ones.
    alpha = region[..., -1] if region.shape[2:] in ((2,), (4,)) else None
    translucent = alpha is not None and alpha.min() < alpha.max()
    if translucent or region.dtype not in _NATIVE_TYPES:
        region = region.astype(np.float32)
    if translucent:
        region[..., :-1] *= region[..., -1:]
    for _ in range(halvings):
        region = halve(region)
    dense = cv2.resize((grid - low).astype(np.float32), None, fx=step, fy=step)
    dense = dense[step : step + shape[0], step : step + shape[1]]
    # Cubic keeps a photo sharp, but overshoots, which only 8-bit values are clipped against.
    kernel = cv2.INTER_CUBIC if region.dtype == np.uint8 else cv2.INTER_LINEAR
    tile = look_up(region, dense, kernel)
    if translucent:
        tile[..., :-1] /= np.maximum(tile[..., -1:], 1e-12)
    return np.rint(tile) if tile.dtype != image.dtype and image.dtype.kind != "f" else tile
