"""A portrait's skin, hair, clothes and background, told apart by place, colour and roughness."""

from collections.abc import Sequence

import cv2
import numpy as np

from limner.geometry.crop import Crop
from limner.geometry.resizing import fitted, resize, resize_points, scaled
from limner.transfer.tones import blur, plane, times

SKIN, HAIR, CLOTHES, BACKGROUND = range(4)
MAP_SIDE = 112
_FLOORS = np.array([1e-3, 1e-3, 1e-3, 1e-2], np.float32)  # No region is ruled out anywhere.
_BINS = (16, 20, 20)
_BIN_WIDTHS, _BIN_STARTS = np.array([[16, 5, 5], [0, -60, -40]], np.float32)


def find_regions(tones: np.ndarray, faces: Sequence[np.ndarray]) -> np.ndarray:
    """Each pixel's `(H, W, 4)` shares of the four regions. They are soft where it is unclear.

    Where the regions usually lie round a face gives each a histogram of colour and of roughness;
    together they give the shares, which then spread as far as the image's edges.
    """
    if not faces:
        return np.tile(np.eye(4, dtype=np.float32)[BACKGROUND], (*tones.shape[:2], 1))
    small = resize(tones, fitted(tones.shape, MAP_SIDE))
    prior = _usual_places(small.shape, [resize_points(p, tones.shape, small.shape) for p in faces])
    colours = (small - _BIN_STARTS) / _BIN_WIDTHS
    # Roughness tells hair from a wall of the same colour. The median passes over lone edges.
    light = resize(tones[..., 0], scaled(small.shape, 2))
    ripples = cv2.medianBlur(resize(np.abs(light - blur(light, 1)), small.shape), 5)
    roughness = 2.5 * np.log2(1 + 4 * ripples)[..., np.newaxis]
    shares = prior
    for _ in range(3):
        weights = shares * prior
        evidence = _likelihoods(colours, _BINS, weights) ** 1.5
        shares = _normalised(prior * evidence * _likelihoods(roughness, (14,), weights))
        shares = _normalised(_spread(shares, small) ** 2)
    return _follow_edges(shares, small, tones)


def outline_mask(shape: tuple[int, ...], outlines: Sequence[np.ndarray]) -> np.ndarray:
    """An `(H, W)` float32 mask that is 1 inside the `(N, 2)` outlines."""
    mask = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [np.rint(outline * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    return mask * np.float32(1 / 255)


def face_outline(points: np.ndarray) -> np.ndarray:
    """The convex outline of jaw and brows."""
    return cv2.convexHull(points.astype(np.float32))[:, 0]


def _usual_places(shape: tuple[int, ...], faces: Sequence[np.ndarray]) -> np.ndarray:
    grid = plane(shape)
    places = np.zeros((4, *shape[:2]), np.float32)
    for points in faces:
        crop = Crop.around(points, margin=1)
        low, high = np.sort(crop.to_units(points), axis=0)[[0, -1]]
        # Across: from the face's middle, in face sizes. Down: 0 at the brows, 1 at the chin.
        units = crop.to_units(grid).astype(np.float32)
        across = np.abs(units[..., 0] - 0.5)
        down = (units[..., 1] - low[1]) / max(high[1] - low[1], 0.5)
        half_width = max(high[0] - low[0], 0.6) / 2
        head = np.hypot(across / (half_width + 0.14), (down - 0.1) / 0.78)
        forehead = _within(np.hypot(across / half_width, (down - 0.15) / 0.5), 1, 0.12)
        neck = _within(np.hypot(across / 0.4, (down - 0.95) / 0.4), 1, 0.2)
        torso = _within(across - np.minimum(1.8 * (down - 0.85), 1.4), 0.2, 0.2)
        tresses = _within(np.hypot(across / (half_width + 0.4), (down - 0.5) / 1.1), 1, 0.15)
        skin = np.maximum.reduce([forehead, 0.6 * neck, 0.1 * _within(head, 1, 0.1)])
        hair = np.maximum(_within(head, 1, 0.09) * _within(down, 0.5, 0.15), 0.3 * tresses)
        places[:3] = np.maximum(places[:3], [skin, hair * (1 - 0.85 * skin), torso * (1 - skin)])
    places[BACKGROUND] = (1 - places.max(axis=0)) ** 2
    inside = outline_mask(shape, [face_outline(points) for points in faces])
    places = (places + _FLOORS[:, None, None]) * (1 - inside)
    places[SKIN] += inside
    return _normalised(np.ascontiguousarray(places.transpose(1, 2, 0)))


def _within(values: np.ndarray, limit: float, softness: float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh((limit - values) / softness)


def _likelihoods(values: np.ndarray, bins: tuple[int, ...], weights: np.ndarray) -> np.ndarray:
    """How common each pixel's values are in each region, by histograms with bins of width 1."""
    cells = np.ravel_multi_index(tuple(values.astype(int).transpose(2, 0, 1)), bins, mode="clip")
    counts = [np.bincount(cells.ravel(), w.ravel(), np.prod(bins)) for w in cv2.split(weights)]
    table: np.ndarray = np.stack(counts, axis=-1).reshape(*bins, 4)
    for axis, length in enumerate(bins):
        smoothing = 3 * np.eye(length) + np.eye(length, k=1) + np.eye(length, k=-1)
        table = np.moveaxis(np.tensordot(smoothing, table, (1, axis)), 0, axis)
    table = table.reshape(-1, 4)
    return (len(table) * table / (table.sum(axis=0) + 1e-6) + 0.5).astype(np.float32)[cells]


def _spread(shares: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """Diffuse the shares, but not across edges."""
    shares = shares.copy()
    pairs = [(np.s_[1:, :], np.s_[:-1, :]), (np.s_[:, 1:], np.s_[:, :-1])]
    gaps = [((tones[a] - tones[b]) ** 2) @ np.array([1, 6, 6]) for a, b in pairs]
    typical = 2 * np.median(np.concatenate([[0], *(gap.ravel() for gap in gaps)])) + 20
    flows = [np.repeat(0.45 / (1 + (gap[..., None] / typical) ** 2), 4, -1) for gap in gaps]
    flows = [flow.astype(np.float32) for flow in flows]
    for _ in range(40):
        for (a, b), flow in zip(pairs, flows, strict=True):
            moved = (shares[a] - shares[b]) * flow
            shares[a] -= moved
            shares[b] += moved
    return shares


def _follow_edges(shares: np.ndarray, small: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """Enlarge the shares along the edges of `tones`: the fast guided filter (He and Sun 2015)."""
    light = small[..., :1].repeat(4, -1)
    mean_light, mean_share = blur(light, 1), blur(shares, 1)
    slope = blur(light * shares, 1) - mean_light * mean_share
    slope /= blur(light * light, 1) - mean_light**2 + 40
    base = resize(blur(mean_share - slope * mean_light, 0.7), tones.shape)
    slope = resize(blur(slope, 0.7), tones.shape)
    return _normalised(np.maximum(base + times(slope, tones[..., 0]), 0))


def _normalised(shares: np.ndarray) -> np.ndarray:
    shares = shares + np.float32(1e-9)
    return shares / cv2.transform(shares, np.ones((4, 4), np.float32))
