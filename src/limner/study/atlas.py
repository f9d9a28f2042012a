"""A t-SNE map of a collection, on which works of like style lie together."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from limner.cache import cached_array

FEWEST_WORKS = 5
COMPONENTS = 50
# The share of the grid's cells that hold a work: the gaps are what shows the clusters.
FILL = 0.45
ASPECT = 1.5


@dataclass(frozen=True, eq=False)
class Atlas:
    """Where each work lies.

    Attributes:
        places: `(N, 2)` `(x, y)` in 0..1, as t-SNE gave them.
        cells: `(N, 2)` `(column, row)`: the nearest free cell of a grid, so that none is hidden.
    """

    places: np.ndarray
    cells: np.ndarray

    @classmethod
    def fit(cls, signatures: np.ndarray, *, seed: int = 0) -> "Atlas":
        """Map at least `FEWEST_WORKS` `(N, K)` style signatures."""
        key = (hashlib.sha256(signatures.astype(np.float16).tobytes()).hexdigest(), seed)
        places = cached_array("atlases", key, lambda: _tsne(signatures, seed))
        return cls(places, _on_grid(places))

    @property
    def shape(self) -> tuple[int, int]:
        """The grid's columns and rows."""
        columns, rows = (self.cells.max(axis=0) + 1).tolist()
        return columns, rows


def _tsne(signatures: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.manifold import TSNE

    count = len(signatures)
    # A trace of noise parts works that are the same, and gives a start to those that all are.
    noise = np.random.default_rng(seed).normal(0, 1e-6, (count, max(signatures.shape[1], 2)))
    tsne = TSNE(
        perplexity=min(20, (count - 1) / 3),
        metric="cosine",
        max_iter=500,
        angle=0.7,
        random_state=seed,
    )
    places = tsne.fit_transform(signatures + noise).astype(np.float64)
    places -= places.mean(axis=0)
    axes = np.linalg.svd(places, full_matrices=False)[2]
    places = places @ axes.T
    return (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-12)


def _on_grid(places: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    rows = math.ceil(math.sqrt(len(places) / FILL / ASPECT))
    size = np.array([math.ceil(rows * ASPECT), rows])
    grid = np.indices(size.tolist()).reshape(2, -1).T
    tree, taken = KDTree(grid), np.zeros(len(grid), bool)
    chosen = np.empty(len(places), int)
    for index, place in enumerate(places * (size - 1)):
        reach, free = 4, np.empty(0, int)
        while not len(free):
            near = np.atleast_1d(tree.query(place, min(reach, len(grid)))[1])
            reach, free = reach * 4, near[~taken[near]]
        chosen[index], taken[free[0]] = free[0], True
    return grid[chosen]
