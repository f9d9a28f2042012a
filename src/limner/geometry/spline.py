"""The one thin-plate spline (Bookstein 1989)."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Spline:
    """A smooth map of the plane that takes one set of points to another."""

    knots: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    scale: float
    taut: bool = False

    @classmethod
    def fit(
        cls,
        source: np.ndarray,
        target: np.ndarray,
        *,
        smoothing: float | np.ndarray = 1e-7,
        taut: bool = False,
    ) -> "Spline":
        """The map from `(N, 2)` `source` points, not all on one line, to `(N, K)` values.

        `smoothing` trades exactness for less bending, whatever the points' scale; each point may
        have its own. Any positive value lets points coincide, as those of closed lips do.
        A `taut` spline (Hardy's multiquadric) bends more sharply, and does not overshoot.
        """
        source = np.asarray(source, dtype=np.float64)
        centre = source.mean(axis=0)
        scale = float(np.abs(source - centre).max())
        knots = (source - centre) / scale
        count = len(knots)
        system = np.zeros((count + 3, count + 3))
        system[:count] = _basis(knots, knots, taut)
        system[count:, :count] = system[:count, count:].T
        system[np.diag_indices(count)] += smoothing
        weights = np.linalg.solve(system, np.vstack([target, np.zeros((3, np.shape(target)[1]))]))
        return cls(knots, weights, centre, scale, taut)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Map `(..., 2)` points."""
        flat = (points.reshape(-1, 2) - self.centre) / self.scale
        # A few at a time: it is twice as fast while the basis fits the cache.
        batches = np.array_split(flat, len(flat) // 256 + 1)
        mapped = [_basis(batch, self.knots, self.taut) @ self.weights for batch in batches]
        return np.concatenate(mapped).reshape(*points.shape[:-1], self.weights.shape[1])


def _basis(points: np.ndarray, knots: np.ndarray, taut: bool) -> np.ndarray:
    """For each point: r² log r² (or, if taut, about -r) to every knot, then 1, x and y."""
    squared = points @ (-2 * knots.T)
    squared += (points**2).sum(axis=1)[:, None]
    squared += (knots**2).sum(axis=1)
    if taut:
        squared = -np.sqrt(squared + 0.03**2)
    else:
        np.maximum(squared, 1e-20, out=squared)
        squared *= np.log(squared)
    return np.column_stack([squared, np.ones(len(points)), points])
