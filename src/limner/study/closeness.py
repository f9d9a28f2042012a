"""How far apart the groups' mean faces lie, how far chance would put them, and their tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limner.shape.frontal import mirror
from limner.shape.natural import natural_face
from limner.study.artist import distance_unit
from limner.study.statistics import FEW_WORKS, centred, means_by

SHUFFLES, RESAMPLES = 999, 200
# Past this many groups, the tree is too large to read, and its support is not worked out.
MOST_IN_TREE = 60


@dataclass(frozen=True, eq=False)
class Closeness:
    """Each array is `(groups, groups)`.

    Attributes:
        distances: between mean faces, as `Artist.distance` gives them.
        floors: what a distance must pass to be clear: shuffling the works' groups takes any pair
            past its floor only as often as the level asked for. NaN for groups of few works.
        links: the tree, as SciPy's linkage matrix.
        support: for each link, the share of bootstrap samples whose tree joins those same groups.
    """

    distances: np.ndarray
    floors: np.ndarray
    links: np.ndarray
    support: np.ndarray

    @classmethod
    def of(
        cls, offsets: np.ndarray, truth: np.ndarray, works: np.ndarray, level: float, seed: int = 0
    ) -> "Closeness":
        """From the `(N, 68, 2)` offsets of faces, their groups (two or more) and their works."""
        random, groups = np.random.default_rng(seed), truth.max() + 1
        rows = np.empty((len(offsets), offsets[0].size))
        for group in range(groups):
            own = offsets[truth == group]
            mean, deviations = centred(np.concatenate([own, mirror(own)]))
            symmetric = mean + deviations.reshape(2, *own.shape).mean(axis=0)
            rows[truth == group] = symmetric.reshape(len(own), -1)
        rows *= distance_unit(natural_face().points)
        means, labels = means_by(rows, truth), works * groups + truth
        rows, truth = means_by(rows, labels).astype(np.float32), np.unique(labels) % groups
        links = _tree(means)
        support = np.full(len(links), np.nan)
        if groups <= MOST_IN_TREE:
            support = _support(links, [rows[truth == group] for group in range(groups)], random)
        return cls(
            np.sqrt(_squared_gaps(means)), _floors(rows, truth, level, random), links, support
        )

    @cached_property
    def clear(self) -> np.ndarray:
        """Whether two groups lie further apart than chance would put them."""
        return self.distances > self.floors


def _squared_gaps(means: np.ndarray) -> np.ndarray:
    products = means @ means.T
    return (products.diagonal() + products.diagonal()[:, None] - 2 * products).clip(0)


def _floors(
    rows: np.ndarray, truth: np.ndarray, level: float, random: np.random.Generator
) -> np.ndarray:
    """By the largest of all the pairs' distances, each in units of its own standard error."""
    from scipy.sparse import csc_array
    from scipy.stats import permutation_test

    counts = np.bincount(truth)
    floors = np.full((len(counts),) * 2, np.nan)
    if len(tested := np.flatnonzero(counts >= FEW_WORKS)) < 2:
        return floors
    kept = counts[truth] >= FEW_WORKS
    truth, counts = np.searchsorted(tested, truth[kept]), counts[tested]
    rows = centred(rows[kept])[1]
    rows = np.column_stack([rows, np.vecdot(rows, rows)])
    ones, starts = np.ones(len(rows), np.float32), np.arange(len(rows) + 1)

    def gaps_and_errors(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = csc_array((ones, labels, starts), (len(counts), len(rows))) @ rows
        means, squares = sums[:, :-1] / counts[:, None], sums[:, -1] / counts
        errors = (squares - np.vecdot(means, means)).clip(1e-9) / (counts - 1)
        return _squared_gaps(means), errors + errors[:, None]

    def largest(labels: np.ndarray) -> float:
        return float(np.divide(*gaps_and_errors(labels)).max())

    chance = permutation_test(
        (truth,), largest, permutation_type="pairings", n_resamples=SHUFFLES, rng=random
    ).null_distribution
    # A little over, since with few works the shuffles include the true grouping itself.
    bar = np.sort(chance)[-int(level * (SHUFFLES + 1))] * (1 + 1e-4)
    floors[np.ix_(tested, tested)] = np.sqrt(bar * gaps_and_errors(truth)[1])
    return floors


def _tree(means: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import linkage

    return linkage(means, "average")


def _branches(links: np.ndarray) -> list[frozenset[int]]:
    branches = [frozenset([leaf]) for leaf in range(len(links) + 1)]
    for first, second in links[:, :2].astype(int).tolist():
        branches.append(branches[first] | branches[second])
    return branches[len(links) + 1 :]


def _support(
    links: np.ndarray, groups: list[np.ndarray], random: np.random.Generator
) -> np.ndarray:
    """Felsenstein's (1985) bootstrap, drawing each group's works again."""
    means = [
        random.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), RESAMPLES)
        @ rows
        / len(rows)
        for rows in groups
    ]
    trees = [set(_branches(_tree(sample))) for sample in np.stack(means, axis=1)]
    return np.array([np.mean([branch in tree for tree in trees]) for branch in _branches(links)])
