"""Maps between two sets of points that never fold, where one thin-plate spline would."""

from collections.abc import Callable

import numpy as np

from limner.geometry.spline import Spline

# Takes `(..., 2)` places in the result to the places in the source that they show.
Mapping = Callable[[np.ndarray], np.ndarray]

# A step whose shifts change by less than a pixel a pixel cannot fold; this leaves a margin.
MOST_STRAIN = 0.35
MOST_STEPS = 16
LEAST_AREA = 0.15  # of the usual, at a probe: with less, there may be a fold between two probes


def without_folds(old: np.ndarray, new: np.ndarray, shape: tuple[int, ...]) -> Mapping:
    """The map from a result of this shape to its source, which shows `old` points at `new` ones.

    It is the thin-plate spline, unless that folds. Then the points flow to their places in short
    steps, each a spline that cannot fold. Points that would meet or cross come close, and stop.
    """
    spline = Spline.fit(new, old)
    # The affine part may be a mirror or a half turn, which no short steps would reach.
    affine = np.linalg.lstsq(np.column_stack([new, np.ones(len(new))]), old)[0]
    size = float(np.ptp(new, axis=0).max())
    everywhere = np.mgrid[0:1:24j, 0:1:24j].reshape(2, -1).T * shape[1::-1]
    areas = np.linalg.det(jacobians(spline, np.vstack([everywhere, between(new)]), size)[1])
    # Two points that meet are not fitted, but averaged: an eye would open instead of shutting.
    fits = np.abs(spline(new) - old).max() < 0.005 * np.ptp(old, axis=0).max()
    usual = np.linalg.det(affine[:2])
    if fits and (areas * usual >= LEAST_AREA * usual**2).all():
        return spline
    steps = _flow(old, new @ affine[:2] + affine[2])

    def mapping(places: np.ndarray) -> np.ndarray:
        places = places @ affine[:2] + affine[2]
        for step in reversed(steps):
            places = step(places)
        return places

    return mapping


def between(points: np.ndarray) -> np.ndarray:
    """Each of `(N, 2)` points, and places towards its nearest neighbours: there a fold begins."""
    nearest = np.linalg.norm(points[:, None] - points, axis=-1).argsort(axis=1)[:, :6]
    return (0.6 * points[:, None] + 0.4 * points[nearest]).reshape(-1, 2)


def jacobians(mapping: Mapping, places: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """A mapping's values at `(N, 2)` places, and its `(N, 2, 2)` derivatives.

    `size` is that of the thing that is warped.
    """
    step = 1e-3 * size
    here, right, below = mapping(places + np.array([[[0, 0]], [[step, 0]], [[0, step]]]))
    return here, np.stack([right - here, below - here], axis=-1) / step


def _flow(points: np.ndarray, targets: np.ndarray) -> list[Spline]:
    """Short steps that carry points towards targets, each as the map back to the one before."""
    size, steps = float(np.ptp(points, axis=0).max()), []
    smoothing = np.full(len(points), 1e-4)
    for _ in range(MOST_STEPS):
        # Points that have nearly met move as one from then on, and no longer hold the rest back.
        gaps = np.linalg.norm(points[:, None] - points, axis=-1) + size * np.eye(len(points))
        smoothing[gaps.min(axis=1) < 0.008 * size] = 0.02
        velocity = Spline.fit(points, targets - points, smoothing=smoothing, taut=True)
        shifts = velocity(points)
        if np.abs(shifts).max() < 2e-3 * size:
            break
        slopes = jacobians(velocity, between(points), size)[1]
        strain = np.linalg.norm(slopes, 2, axis=(1, 2)).max()
        moved = points + shifts * MOST_STRAIN / max(strain, MOST_STRAIN)
        steps.append(Spline.fit(moved, points, smoothing=1e-5, taut=True))
        points = moved
    return steps
