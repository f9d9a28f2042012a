"""Point distribution models (Cootes et al. 1995): a similarity transform and a PCA of shapes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from limner.geometry.procrustes import align_all, as_complex, fit_complex
from limner.models.archive import load_arrays, save_arrays

FILE_KIND = "set of shape models, version 1"


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """A Gaussian over shapes of N points, whatever their place, size and tilt.

    Attributes:
        mean: `(N, 2)`, centred, with a root mean square radius of 1.
        modes: `(K, N, 2)` principal components, each as long as its standard deviation.
        noise: the mean variance of the components left out.
    """

    mean: np.ndarray
    modes: np.ndarray
    noise: np.ndarray

    @classmethod
    def fit(cls, shapes: np.ndarray, components: int) -> "ShapeModel":
        """The model of `(M, N, 2)` shapes."""
        mean, aligned = align_all(shapes)
        # Into the tangent space: otherwise the shrinking of unusual shapes passes for a mode.
        aligned *= len(mean) / (aligned * mean).sum(axis=(1, 2), keepdims=True)
        rows = aligned.reshape(len(aligned), -1)
        variances, vectors = np.linalg.eigh(np.cov(rows, rowvar=False))
        # Alignment has emptied four directions.
        variances, vectors = np.maximum(variances[:3:-1], 1e-12), vectors.T[:3:-1]
        modes = vectors[:components] * np.sqrt(variances[:components, None])
        noise = np.asarray(variances[components:].mean())
        return cls(aligned.mean(axis=0), modes.reshape(components, -1, 2), noise)

    def explain(
        self, points: np.ndarray, variance: np.ndarray, *, detail: float = 0.0
    ) -> np.ndarray:
        """The likeliest shape, given `(N, 2)` points seen with this `(N,)` variance on each axis.

        Args:
            detail: how far a true point may lie off the model, as a multiple of `noise`. At 0 the
                result is a shape of the model; above it, the surer a point, the less it moves.
        """
        return self.explainer(points, variance, detail=detail)(points)

    def explainer(
        self, posed: np.ndarray, variance: np.ndarray, *, detail: float = 0.0
    ) -> Callable[[np.ndarray], np.ndarray]:
        """`explain`, made ready for any points with about the size and tilt of `posed`."""
        turn = self._turn(posed, 1 / variance)
        free = detail * float(self.noise) * abs(turn) ** 2
        most_likely = self._solver(turn, variance + free, pose_precision=0.0)
        kept = (free / (free + variance))[:, None]
        return lambda points: kept * points + (1 - kept) * most_likely(points)

    def follow(self, shape: np.ndarray, targets: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """`shape`, bent towards `targets` in the ways that shapes of this model vary.

        Both are `(N, 2)`. A point whose `variance` is infinite follows the others.
        """
        # A feature is shifted freely, but turned or scaled only by about a fifth.
        most_likely = self._solver(self._turn(shape), variance, pose_precision=25.0)
        return shape + most_likely(targets - shape)

    @cached_property
    def _basis(self) -> np.ndarray:
        """`(4 + K, N)` complex: two shifts, scaling, turning, then the modes."""
        mean, ones = as_complex(self.mean), np.ones(len(self.mean))
        return np.vstack([ones, 1j * ones, mean, 1j * mean, as_complex(self.modes)])

    def _turn(self, points: np.ndarray, weights: np.ndarray | None = None) -> complex:
        turn, _ = fit_complex(self._basis[2], as_complex(points), weights)
        return complex(turn)

    def _solver(
        self, turn: complex, variance: np.ndarray, pose_precision: float
    ) -> Callable[[np.ndarray], np.ndarray]:
        """From x to J p, with p = (J'WJ + L)^-1 J'W x: the paper's regularised least squares."""
        basis = self._basis * turn
        basis[:2] = self._basis[:2]
        rows = basis.view(float)
        weighted = rows / variance.repeat(2)
        normal = weighted @ rows.T
        prior = np.ones(len(rows))
        prior[:2], prior[2:4] = 1e-6, pose_precision + 1e-6
        normal.flat[:: len(rows) + 1] += prior
        return lambda x: (np.linalg.solve(normal, weighted @ x.ravel()) @ rows).reshape(-1, 2)


def save_shape_models(path: Path, models: Mapping[str, ShapeModel]) -> None:
    """Write named models to one npz file."""
    arrays = {
        f"{name}.{field.name}": getattr(model, field.name).astype(np.float32)
        for name, model in models.items()
        for field in fields(ShapeModel)
    }
    save_arrays(path, FILE_KIND, arrays)


def load_shape_models(path: Path) -> dict[str, ShapeModel]:
    """Read what `save_shape_models` wrote."""

    def build(**arrays: np.ndarray) -> dict[str, ShapeModel]:
        parts: dict[str, dict[str, np.ndarray]] = {}
        for key, values in arrays.items():
            name, field = key.split(".")
            parts.setdefault(name, {})[field] = values.astype(np.float64)
        return {name: ShapeModel(**own) for name, own in parts.items()}

    return load_arrays(path, FILE_KIND, build)
