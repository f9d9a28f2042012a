"""Means and differences with their intervals. A work is the unit, and NaN is a missing value."""

from dataclasses import dataclass

import numpy as np

# A finding is clear if its corrected p is below this.
LEVEL = 0.05
# The mean of fewer works than this tells more of the sitters than of a manner.
FEW_WORKS = 5


def corrected(p: float, tests: float) -> float:
    """Bonferroni's correction of one p among so many tests."""
    return min(float(p) * tests, 1.0)


def means_by(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of the rows that share a label, for each label in ascending order."""
    distinct, places = np.unique(labels, return_inverse=True)
    sums, counts = np.zeros((2, len(distinct), *values.shape[1:]))
    np.add.at(sums, places, np.nan_to_num(values))
    np.add.at(counts, places, np.isfinite(values))
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)


def centred(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the rows, and the rows less it. What is missing is taken to be the mean, or 0."""
    known = np.isfinite(values)
    wide = np.promote_types(values.dtype, np.float32)
    mean = values.sum(axis=0, where=known, dtype=wide) / known.sum(axis=0).clip(1).astype(wide)
    return mean, np.where(known, values - mean, 0)


def describe(values: np.ndarray) -> np.ndarray:
    """`(K, 3)`: the count, mean and standard deviation of each column of `(N, K)` values."""
    counts, (mean, deviations) = np.isfinite(values).sum(axis=0), centred(values)
    spread = np.sqrt((deviations**2).sum(axis=0) / (counts - 1).clip(1))
    return np.column_stack([counts, mean, spread])


def student(estimate: float, error: float, freedom: float) -> tuple[float, float]:
    """The half width of an estimate's 95% interval, and the p that it is 0, by Student's t."""
    from scipy.special import stdtr, stdtrit

    error = max(error, 1e-9)
    return float(stdtrit(freedom, 0.975) * error), float(2 * stdtr(freedom, -abs(estimate) / error))


@dataclass(frozen=True)
class Gap:
    """How the mean of one set of values differs from that of another.

    Attributes:
        first, second: the two means; the first as it would be with the second's covariates.
        margin: half the 95% interval of their difference.
        ratio_margin: the same for the logarithm of their ratio, if both are positive.
        effect: the difference, in standard deviations within the sets (Cohen's d).
        p: the larger of Welch's and Student's. On skewed values each is too small in one direction.
    """

    first: float
    second: float
    counts: tuple[int, int]
    margin: float
    ratio_margin: float
    effect: float
    p: float


def gap_between(values: np.ndarray, first: np.ndarray, covariates: np.ndarray) -> Gap | None:
    """The gap between the `(N,)` values that `first` marks and the rest, by least squares.

    With `(N, 0)` covariates this is Welch's test. None if the values are too few, or if the
    covariates leave nothing to tell the two sets apart by.
    """
    known = np.isfinite(values) & np.isfinite(covariates).all(axis=1)
    values, first, covariates = values[known], first[known], covariates[known]
    sets = np.array([first, ~first], float)
    if sets.sum(axis=1).min() < 2:
        return None
    design = np.column_stack([first, np.ones(len(first)), centred(covariates)[1]])
    solver = np.linalg.pinv(design)
    spare = sets @ (1 - np.vecdot(design, solver.T))
    if abs(solver[0] @ first - 1) > 1e-6 or spare.min() < 0.99:
        return None
    squares = sets @ (values - design @ (solver @ values)) ** 2

    def welch(weights: np.ndarray) -> tuple[float, float]:
        parts = np.maximum(squares / spare * (sets @ weights**2), 1e-18)
        return student(
            weights @ values, parts.sum() ** 0.5, parts.sum() ** 2 / (parts**2 @ spare**-1)
        )

    # Each estimate is a weighted sum of the values.
    for_gap, for_second = solver[0], sets[1] / sets[1].sum()
    gap, second = float(for_gap @ values), float(for_second @ values)
    spread = max(float(squares.sum() / spare.sum()) ** 0.5, 1e-9)
    margin, p = welch(for_gap)
    p = max(p, student(gap, spread * float(np.linalg.norm(for_gap)), spare.sum())[1])
    ratio_margin = np.nan
    if min(second, second + gap) > 0:
        ratio_margin = welch((for_gap + for_second) / (second + gap) - for_second / second)[0]
    counts = int(first.sum()), int((~first).sum())
    return Gap(second + gap, second, counts, margin, ratio_margin, gap / spread, p)
