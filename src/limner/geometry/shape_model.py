"""Point distribution models (Cootes et al. 1995): a similarity transform and a PCA of shapes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from limner.geometry.procrustes import align_all, fit_similarity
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
        turn = fit_similarity(self.mean, points, 1 / variance)[:, :2]
        free = detail * self.noise * (turn[:, 0] ** 2).sum()
        shape = _most_likely(self._basis(turn), points, variance + free, pose_precision=0.0)
        return shape + (points - shape) * (free / (free + variance))[:, None]

    def follow(self, shape: np.ndarray, targets: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """`shape`, bent towards `targets` in the ways that shapes of this model vary.

        Both are `(N, 2)`. A point whose `variance` is infinite follows the others.
        """
        turn = fit_similarity(self.mean, shape)[:, :2]
        # A feature is shifted freely, but turned or scaled only by about a fifth.
        pose_precision = np.array([0.0, 0.0, 25.0, 25.0])
        return shape + _most_likely(self._basis(turn), targets - shape, variance, pose_precision)

    def _basis(self, turn: np.ndarray) -> np.ndarray:
        """`(4 + K, N, 2)`: two shifts, scaling, turning, then the modes, as `turn` poses them."""
        basis = np.zeros((4 + len(self.modes), *self.mean.shape))
        basis[2], basis[3], basis[4:] = self.mean, self.mean[:, ::-1] * (-1, 1), self.modes
        basis = basis @ turn.T
        basis[0, :, 0] = basis[1, :, 1] = 1
        return basis


def _most_likely(
    basis: np.ndarray, targets: np.ndarray, variance: np.ndarray, pose_precision: np.ndarray | float
) -> np.ndarray:
    """J p, with p = (J'WJ + L)^-1 J'W x: the paper's weighted, regularised least squares."""
    rows = basis.reshape(len(basis), -1)
    weighted = rows / variance.repeat(2)
    prior = np.ones(len(rows))
    prior[:4] = pose_precision + 1e-6
    parameters = np.linalg.solve(weighted @ rows.T + np.diag(prior), weighted @ targets.ravel())
    return (parameters @ rows).reshape(-1, 2)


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
