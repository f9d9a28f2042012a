"""Sitters as vectors: by geometry, by texture, and the style signature that joins the two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner.cache import cached_array
from limner.collection.scans import REVISION, CloseUp
from limner.collection.sitters import Sitter
from limner.face import Face
from limner.geometry.procrustes import normalise
from limner.shape.frontal import FrontalViews, mirror, one_sided
from limner.shape.signature import SHORTEST, ratios
from limner.study.statistics import centred

# A larger collection keeps only this many principal components.
MOST_COMPONENTS = 768


def shape_measures(views: FrontalViews) -> dict[str, np.ndarray]:
    """The `(N, 136)` frontal points as "geometry", and the logarithms of their 99 "ratios".

    What a face does not show is NaN. Each is mirrored if need be to look to the right: what a
    painter does to the far side of a face then adds up, whichever way the sitters look.
    """
    points, shown = one_sided(normalise(views.points), views.shown, views.turns)
    return {
        "geometry": np.where(shown, points, np.nan).reshape(len(points), -1),
        # A feature on the face's midline has a place of zero.
        "ratios": np.log(ratios(points, shown) + SHORTEST),
    }


def texture_of(close_up: CloseUp, turn: float) -> np.ndarray:
    """The network's texture of a face, mirrored if need be to look to the right."""
    from limner.detection.texture import face_texture

    pixels, points = close_up.pixels, close_up.points
    if turn < 0:
        pixels, points = pixels[:, ::-1].copy(), mirror(points) + np.array([pixels.shape[1] - 1, 0])
    return face_texture(pixels, Face(points)).astype(np.float16)


def cached_texture(sitter: Sitter, turn: float) -> np.ndarray:
    """`texture_of` a collection's face."""
    from limner.detection.texture import texture_fingerprint

    key = (REVISION, texture_fingerprint(), sitter.digest, sitter.face.points.tobytes(), turn < 0)
    return cached_array("face-textures", key, lambda: texture_of(sitter.close_up(), turn))


@dataclass(frozen=True, eq=False)
class Projection:
    """A principal component analysis, scaled so that the total variance of the values is 1.

    A missing (NaN) value is taken to be the mean.
    """

    centre: np.ndarray
    units: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, *, standardise: bool = False) -> "Projection":
        """Fit to `(N, D)` values. With `standardise`, each of the D first gets one variance."""
        centre, deviations = centred(values)
        variances = np.einsum("nd,nd->d", deviations, deviations) / len(values)
        units = np.ones_like(centre)
        if standardise:
            units = np.sqrt(variances + 0.01 * np.median(variances) + 1e-12)
        units *= max(float((variances / units**2).sum()), 1e-12) ** 0.5
        deviations /= units
        return cls(centre, units, _principal_axes(deviations))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """`(N, D)` values about the centre, in `units`."""
        return np.nan_to_num((values - self.centre) / self.units, copy=False)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The `(N, K)` scores of `(N, D)` values."""
        return (self.scaled(values) @ self.axes).astype(np.float64)


def _principal_axes(deviations: np.ndarray) -> np.ndarray:
    """The `(D, K)` axes, largest first; at least one, if only of zeros."""
    count, width = deviations.shape
    if min(count, width) > 2 * MOST_COMPONENTS:
        from sklearn.utils.extmath import randomized_svd

        return randomized_svd(deviations, MOST_COMPONENTS, n_iter=2, random_state=0)[2].T
    # The smaller of the two products holds the same eigenvalues, and is far quicker than an SVD.
    wide = width > count
    product = deviations @ deviations.T if wide else deviations.T @ deviations
    squares, vectors = np.linalg.eigh(product.astype(np.float64))
    keep = np.clip((squares > 1e-6 * squares[-1]).sum(), 1, MOST_COMPONENTS)
    squares, vectors = squares[::-1][:keep], vectors[:, ::-1][:, :keep]
    if wide:
        vectors = deviations.T @ (vectors / np.sqrt(np.maximum(squares, 1e-30))).astype(
            deviations.dtype
        )
    return vectors


def join(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """The style signature: the scores of two projections side by side, so of equal weight."""
    return np.hstack(blocks) / np.sqrt(len(blocks))
