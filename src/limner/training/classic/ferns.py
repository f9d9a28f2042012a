"""One stage of boosted ferns: choosing their tests, and fitting their leaves."""

import numpy as np

from limner.compiled import compiled
from limner.detection.cpr import FERN_DEPTH, N_LEAVES

PAIRS_TRIED = 3
_BINS = 12
_REFRESH = 5  # ferns between two exact computations of the probes' covariance with the residual


def choose_tests(
    values: np.ndarray, targets: np.ndarray, ferns: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Boost ferns on a sample of the shapes, to find tests that explain the targets.

    A test's candidates are the pairs of probes whose difference correlates best with random
    projections of what is left to explain. Of these, the pair and threshold that lower the fern's
    squared error most are kept.

    Args:
        values: `(probes, samples)` uint8 pixels.
        targets: `(samples, rank)` float32.

    Returns:
        The `(ferns * 10,)` indices of the probes, in pairs, and `(ferns * 5,)` thresholds.
    """
    centred = values.astype(np.float32)
    means = centred.mean(axis=1)
    centred -= means[:, None]
    some = centred[:, :: max(values.shape[1] // 3000, 1)].copy()
    covariance = some @ some.T / some.shape[1]
    variance = covariance.diagonal()
    inverse = 1 / (variance[:, None] + variance - 2 * covariance + 4)
    left = targets - targets.mean(axis=0)
    tests = np.empty((ferns, FERN_DEPTH, 3), np.int64)
    for fern in range(ferns):
        if fern % _REFRESH == 0:
            pull = np.ascontiguousarray((centred @ left).T) / len(left)
        _grow_fern(values, means, covariance, inverse, pull, left, rng, tests[fern])
    return tests[..., :2].ravel(), tests[..., 2].ravel().astype(np.int16)


@compiled
def _best_pair(pull: np.ndarray, inverse: np.ndarray) -> tuple[int, int]:
    """The probes whose difference correlates best with a target, given its covariance with each."""
    best, pair = np.float32(-1), (0, 1)
    for first in range(1, len(pull)):
        better = 0
        for second in range(first):
            better += (pull[first] - pull[second]) ** 2 * inverse[first, second] > best
        for second in range(first if better else 0):
            score = (pull[first] - pull[second]) ** 2 * inverse[first, second]
            if score > best:
                best, pair = score, (first, second)
    return pair


@compiled
def _best_threshold(
    difference: np.ndarray, low: int, width: int, leaf: np.ndarray, n_leaves: int, left: np.ndarray
) -> tuple[float, int]:
    """The gain and the value of the best threshold that lies between two of `_BINS` bins."""
    rank = left.shape[1]
    sums = np.zeros((n_leaves, _BINS, rank + 1), np.float32)
    scale = np.float32(1 / width)
    for sample in range(len(leaf)):
        place = min(max(int((difference[sample] - low + np.float32(0.5)) * scale), 0), _BINS - 1)
        total = sums[leaf[sample], place]
        for axis in range(rank):
            total[axis] += left[sample, axis]
        total[rank] += 1
    gains = np.zeros(_BINS - 1)
    for own in sums:
        for place in range(1, _BINS):
            own[place] += own[place - 1]
        for place in range(_BINS - 1):
            below = above = 0.0
            for axis in range(rank):
                below += own[place, axis] ** 2
                above += (own[-1, axis] - own[place, axis]) ** 2
            gains[place] += below / (own[place, rank] + 50)
            gains[place] += above / (own[-1, rank] - own[place, rank] + 50)
    return gains.max(), low + (int(gains.argmax()) + 1) * width - 1


@compiled
def _grow_fern(
    values: np.ndarray,
    means: np.ndarray,
    covariance: np.ndarray,
    inverse: np.ndarray,
    pull: np.ndarray,
    left: np.ndarray,
    rng: np.random.Generator,
    tests: np.ndarray,
) -> None:
    """Fill `tests` with rows of (probe, probe, threshold), and take the fern's fit from `left`."""
    count, rank = left.shape
    leaf = np.zeros(count, np.uint8)
    for level in range(FERN_DEPTH):
        best = -1.0
        for _ in range(PAIRS_TRIED):
            projected = np.zeros(len(values), np.float32)
            for axis in range(rank):
                projected += np.float32(rng.normal()) * pull[axis]
            first, second = _best_pair(projected, inverse)
            width = max(int(0.3 / np.sqrt(inverse[first, second])), 1)
            low = int(means[first] - means[second]) - width * _BINS // 2
            difference = values[first].astype(np.float32) - values[second]
            gain, threshold = _best_threshold(difference, low, width, leaf, 2**level, left)
            if gain > best:
                best, tests[level] = gain, (first, second, threshold)
        first, second, threshold = tests[level]
        for sample in range(count):
            above = np.int64(values[first, sample]) - np.int64(values[second, sample]) > threshold
            leaf[sample] = 2 * leaf[sample] + above
        # Discount what this difference explains, so that the next test asks something else.
        shared = (covariance[first] - covariance[second]) * inverse[first, second]
        for axis in range(rank):
            pull[axis] -= np.float32(0.7 * (pull[axis, first] - pull[axis, second])) * shared
    sums, counts = np.zeros((N_LEAVES, rank), np.float32), np.zeros((N_LEAVES, 1), np.float32)
    for sample in range(count):
        counts[leaf[sample], 0] += 1
        for axis in range(rank):
            sums[leaf[sample], axis] += left[sample, axis]
    sums /= 2 * counts + 100
    for sample in range(count):
        for axis in range(rank):
            left[sample, axis] -= sums[leaf[sample], axis]


@compiled
def normal_equations(
    chosen: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both sides of the least-squares problem of all leaves, from `(samples, ferns)` leaves.

    Only the lower triangle of the left side is filled. Sums over parts of the samples add up.
    """
    count, ferns = chosen.shape
    columns = np.ascontiguousarray(chosen.T)
    together = np.zeros((ferns * N_LEAVES, ferns * N_LEAVES), np.float32)
    sums = np.zeros((ferns * N_LEAVES, targets.shape[1]), np.float32)
    table = np.empty((N_LEAVES, N_LEAVES), np.float32)
    for fern in range(ferns):
        own, top = columns[fern], fern * N_LEAVES
        for other in range(fern + 1):
            table[:] = 0
            for sample in range(count):
                table[own[sample], columns[other, sample]] += weights[sample]
            together[top : top + N_LEAVES, other * N_LEAVES : (other + 1) * N_LEAVES] = table
        for sample in range(count):
            total = sums[top + own[sample]]
            for axis in range(len(total)):
                total[axis] += weights[sample] * targets[sample, axis]
    return together, sums


def solve_leaves(together: np.ndarray, sums: np.ndarray, ridge: float) -> np.ndarray:
    """`(ferns, 32, rank)` leaves, fitted jointly by ridge regression."""
    from scipy.linalg import cho_factor, cho_solve

    together[np.diag_indices_from(together)] += ridge
    leaves = cho_solve(cho_factor(together, lower=True, check_finite=False), sums)
    return leaves.reshape(-1, N_LEAVES, sums.shape[1])
