"""Sitters as vectors: by geometry, by texture, and the style signature that joins the two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner.shape.natural import mirror, natural_face
from limner.shape.signature import SHORTEST, signature

# A larger collection keeps only this many principal components.
MOST_COMPONENTS = 768


def one_sided_offsets(points: np.ndarray) -> np.ndarray:
    """The offsets of `(N, 68, 2)` faces, each mirrored if need be to look to the right.

    What a painter does to the far side of a face then adds up, whichever way the sitters look.
    """
    offsets = natural_face().offsets(points)
    looks_left = natural_face().pose(points)[:, 0] < 0
    return np.where(looks_left[:, None, None], mirror(offsets), offsets)


def log_signatures(points: np.ndarray) -> np.ndarray:
    """The `(N, 99)` logarithms of the geometric signatures of faces, head pose aside."""
    # A feature on the face's midline has a place of zero.
    return np.log(signature(natural_face().points + one_sided_offsets(points)) + SHORTEST)


@dataclass(frozen=True, eq=False)
class Projection:
    """A principal component analysis, scaled so that the total variance of its scores is 1."""

    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, *, standardise: bool = False) -> "Projection":
        """Fit to `(N, D)` values. With `standardise`, each of the D first gets one variance."""
        centre = values.mean(axis=0, dtype=np.promote_types(values.dtype, np.float32))
        centred = values - centre
        units = np.ones_like(centre)
        if standardise:
            units = np.maximum(centred.std(axis=0), 1e-6)
            centred /= units
        variances, axes = _principal_axes(centred)
        return cls(centre, axes / units[:, None] / max(float(variances.sum()), 1e-12) ** 0.5)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The `(N, K)` scores of `(N, D)` values."""
        return ((values - self.centre) @ self.axes).astype(np.float64)


def _principal_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `(K,)` variances and `(D, K)` axes, largest first; at least one, if only of zeros."""
    count, width = centred.shape
    if min(count, width) > 2 * MOST_COMPONENTS:
        from sklearn.utils.extmath import randomized_svd

        _, lengths, rows = randomized_svd(centred, MOST_COMPONENTS, n_iter=2, random_state=0)
        return lengths**2 / count, rows.T
    # The smaller of the two products holds the same eigenvalues, and is far quicker than an SVD.
    wide = width > count
    product = centred @ centred.T if wide else centred.T @ centred
    squares, vectors = np.linalg.eigh(product.astype(np.float64))
    keep = np.clip((squares > 1e-6 * squares[-1]).sum(), 1, MOST_COMPONENTS)
    squares, vectors = squares[::-1][:keep], vectors[:, ::-1][:, :keep]
    if wide:
        vectors = centred.T @ (vectors / np.sqrt(np.maximum(squares, 1e-30))).astype(centred.dtype)
    return squares / count, vectors


def join(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """The style signature: the scores of two projections side by side, so of equal weight."""
    return np.hstack(blocks) / np.sqrt(len(blocks))
