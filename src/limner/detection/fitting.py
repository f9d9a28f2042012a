"""Correction and tuning: the steps of *The Face of Art* that follow the heat maps.

Everything here is in crop units. See docs/paper.md for the method and where it departs from theirs.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from limner.detection.bundle import shipped_bundle
from limner.errors import UsageError
from limner.geometry.shape_model import ShapeModel
from limner.markup import FEATURES, N_POINTS

WHOLE_FACE = "face"

# For each variant: the parts that are corrected, each by its own shape model, and how many points,
# counted from the jaw's first, then take their tuned positions.
_STEPS = {
    "EC": ({WHOLE_FACE: slice(None)}, 0),
    "ECT": ({WHOLE_FACE: slice(None)}, N_POINTS),
    "ECpTp:jaw": (FEATURES, FEATURES["jaw"].stop),
    "ECpTp:out": (FEATURES, FEATURES["right_brow"].stop),
}
FITS = ("E", *_STEPS)

PATCH_SIDES = np.array([30, 30, 30, 20, 20]) / 256


@dataclass(frozen=True)
class Constants:
    """How far to trust a heat map. `benchmarks/fitting.py` fits them on held-out training faces.

    Attributes:
        gain, power: a point's variance is `gain * (its map's variance in cells) ** power`.
        detail: see `ShapeModel.explain`; the paper's steps have 0.
        window: the variance of mean shift's Gaussian, as a multiple of the map's.
    """

    gain: float = 2e-5
    power: float = 1.4
    detail: float = 1.0
    window: float = 8.0


CONSTANTS = Constants()


def check_fit(fit: str) -> str:
    """`fit`, if it names a variant."""
    if fit not in FITS:
        raise UsageError(f"fit must be one of {', '.join(FITS)}, not {fit!r}")
    return fit


def fit_points(
    maps: np.ndarray,
    points: np.ndarray,
    spread: np.ndarray,
    fit: str,
    models: Mapping[str, ShapeModel],
    *,
    constants: Constants = CONSTANTS,
) -> np.ndarray:
    """The `(68, 2)` points after the steps that `fit` names.

    Args:
        maps: `(68, S, S)`, each summing to 1.
        points: `(68, 2)`, the maps' expected positions.
        spread: `(68,)`, the maps' root mean square radii.
    """
    if check_fit(fit) == "E":
        return points
    parts, tuned = _STEPS[fit]
    widths = np.maximum(spread.astype(np.float64) ** 2 / 2, 1e-5)
    variance = constants.gain * (widths * maps.shape[-1] ** 2) ** constants.power
    corrected = np.concatenate(
        [
            models[name].explain(points[part], variance[part], detail=constants.detail)
            for name, part in parts.items()
        ]
    )
    if tuned:
        explain = models[WHOLE_FACE].explainer(corrected, variance, detail=constants.detail)
        shape = corrected
        for side in PATCH_SIDES:
            shape = explain(_mean_shift(maps, shape, constants.window * widths, side)[0])
        corrected[:tuned] = shape[:tuned]
    return corrected


def fit_pinned(
    maps: np.ndarray | None, points: np.ndarray, pins: Mapping[int, tuple[float, float]]
) -> np.ndarray:
    """Move some points, and let the rest of their features follow.

    The others bend with their feature's shape model, and are drawn to their heat maps where these
    have mass nearby. Pinned points land exactly; features without a pin stay as they are.

    Args:
        maps: `(68, S, S)`, or None to go by the shape model alone.
        points: `(68, 2)`, as they were before the move.
        pins: the new place of each pinned point, by its index.
    """
    if not all(0 <= index < N_POINTS for index in pins):
        raise UsageError(f"pins must be indices from 0 to {N_POINTS - 1}, not {sorted(pins)}")
    result, pinned = np.array(points, dtype=np.float64), np.zeros(N_POINTS, bool)
    for index, place in pins.items():
        result[index], pinned[index] = place, True
    for name, part in FEATURES.items():
        if pinned[part].any():
            own_maps = None if maps is None else maps[part]
            model = shipped_bundle().shapes[name]
            result[part] = _follow_pins(model, own_maps, points[part], result[part], pinned[part])
    return result


def _follow_pins(
    model: ShapeModel,
    maps: np.ndarray | None,
    before: np.ndarray,
    places: np.ndarray,
    pinned: np.ndarray,
) -> np.ndarray:
    # The variances of a pinned point, and of one that has all of its heat map at hand.
    exact, seen = 1e-8, np.full(len(places), 0.02**2)
    shape = model.follow(before, places, np.where(pinned, exact, np.inf))
    if maps is not None:
        for side in PATCH_SIDES:
            centroids, mass = _mean_shift(maps, shape, CONSTANTS.window * seen, side)
            variance = np.where(pinned, exact, seen / np.maximum(mass, 1e-9))
            shape = model.follow(before, np.where(pinned[:, None], places, centroids), variance)
    return np.where(pinned[:, None], places, shape)


def _mean_shift(
    maps: np.ndarray, points: np.ndarray, variance: np.ndarray, side: float
) -> tuple[np.ndarray, np.ndarray]:
    """The `(N, 2)` centroid and `(N,)` mass of each map's patch, under a Gaussian at its point.

    A point whose patch is empty stays where it is.
    """
    count = maps.shape[-1]
    offsets = (np.arange(count, dtype=np.float32) + 0.5) / count - points[..., None].astype("f4")
    factors = np.empty((len(points), 2, 2, count), np.float32)
    kernel = np.exp(np.maximum(offsets**2 * (-0.5 / variance).astype("f4")[:, None, None], -30))
    # A patch is only a few cells wide, so a cell on its edge counts by the part inside.
    kernel *= (float(side) / 2 * count + 0.5 - count * np.abs(offsets)).clip(0, 1)
    factors[:, :, 0], factors[:, :, 1] = kernel, kernel * offsets
    moments = factors[:, 1] @ maps @ factors[:, 0].swapaxes(1, 2)
    mass = moments[:, 0, 0]
    return points + moments[:, (0, 1), (1, 0)] / (mass[:, None] + 1e-12), mass
