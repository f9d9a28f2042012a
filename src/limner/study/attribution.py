"""Which group a work belongs to, and how often that answer is right.

Each kind of evidence gets a ridge classifier, whose scores for a work that is left out of the fit
have a closed form. Those scores give the accuracy, and the weights that turn scores into
probabilities.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from limner.study.statistics import means_by

# For scores whose total variance is 1.
PENALTY = 0.1
# The standard deviation of a Gaussian prior on the weights that turn scores into log odds.
TRUST_SPREAD = 4


@dataclass(frozen=True, eq=False)
class Accuracy:
    """How well works were attributed when each was left out in turn.

    Attributes:
        probabilities: `(N, groups)`, for the works that can be tested.
        truth: `(N,)` indices of their groups.
    """

    probabilities: np.ndarray
    truth: np.ndarray

    @property
    def count(self) -> int:
        return len(self.truth)

    @property
    def ranks(self) -> np.ndarray:
        """The place of each work's own group in its ranking, from 1. A tie counts against it."""
        own = self.probabilities[np.arange(self.count), self.truth]
        return (self.probabilities >= own[:, None]).sum(axis=1)

    @property
    def right(self) -> float:
        """The share of works whose own group came first."""
        return self.within(1)

    def within(self, places: int) -> float:
        """The share of works whose own group came among the first few."""
        return float((self.ranks <= places).mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for `right`."""
        low, high = self._test("two-sided").proportion_ci(method="wilson")
        return float(low), float(high)

    @property
    def chance(self) -> float:
        """The share that the best blind guess gets right, by always naming the largest group."""
        return float(np.bincount(self.truth).max() / self.count)

    @property
    def p(self) -> float:
        """The chance that such a guess would do as well."""
        return float(self._test("greater").pvalue)

    def _test(self, alternative: str) -> Any:
        from scipy.stats import binomtest

        return binomtest(int((self.ranks == 1).sum()), self.count, self.chance, alternative)

    @property
    def confusion(self) -> np.ndarray:
        """Counts of works, by their own group (rows) and the group that came first."""
        counts = np.zeros((self.probabilities.shape[1],) * 2, int)
        np.add.at(counts, (self.truth, self.probabilities.argmax(axis=1)), 1)
        return counts

    def reliability(self, bins: int = 5) -> np.ndarray:
        """Works binned by their highest probability: rows of its mean, the share right, a count."""
        highest, right = self.probabilities.max(axis=1), self.ranks == 1
        place = np.minimum(highest * bins, bins - 1).astype(int)
        members = [place == index for index in np.unique(place)]
        return np.array([(highest[m].mean(), right[m].mean(), m.sum()) for m in members])

    @property
    def calibration_error(self) -> float:
        """The mean gap between the probability given and the share right."""
        stated, right, counts = self.reliability().T
        return float(np.average(np.abs(stated - right), weights=counts))

    def summary(self) -> dict[str, float]:
        """The main figures by name; shares are in 0..1."""
        low, high = self.interval
        shares = {"right": self.right, "low": low, "high": high, "top_3": self.within(3)}
        shares |= {"chance": self.chance, "calibration_error": self.calibration_error}
        return {"faces": self.count, **{name: round(share, 3) for name, share in shares.items()}}


@dataclass(frozen=True, eq=False)
class Classifier:
    """Log odds of the groups, as a sum of linear functions of each kind of evidence.

    Attributes:
        weights: for each kind, the `(K, groups)` map from its scores to log odds.
        doubt: the share of probability that is spread evenly, since a work unlike the rest of its
            group, such as a painter's one drawing, can get any odds.
        held_out: `(N, groups)` probabilities of the fitted works, each from a fit without it.
        tested: `(N,)`, whether a work's group has another work, by which it could be known.
    """

    weights: Mapping[str, np.ndarray]
    doubt: float
    held_out: np.ndarray
    tested: np.ndarray
    truth: np.ndarray

    @classmethod
    def fit(
        cls, evidence: Mapping[str, np.ndarray], truth: np.ndarray, works: np.ndarray, groups: int
    ) -> "Classifier":
        """Fit to `(N, K)` scores of each kind.

        Args:
            truth: `(N,)` indices, below `groups`.
            works: `(N,)` labels; rows that share one are left out together.
        """
        targets = np.eye(groups)[truth]
        distinct = np.bincount(np.unique(np.column_stack([truth, works]), axis=0)[:, 0])
        tested = distinct[truth] > 1
        # A large group would otherwise win the doubtful works just for being large.
        targets /= np.sqrt(np.maximum(targets.mean(axis=0), 1e-9))
        ridges = [_ridge(scores, targets, works) for scores in evidence.values()]
        held_out = np.stack([scores for _, scores in ridges], axis=-1)
        trust, doubt = _calibrate(held_out[tested], truth[tested])
        weights = {
            kind: factor * coefficients
            for kind, factor, (coefficients, _) in zip(evidence, trust, ridges, strict=True)
        }
        return cls(weights, doubt, _probabilities(held_out @ trust, doubt), tested, truth)

    @property
    def accuracy(self) -> Accuracy | None:
        """None if no group has two works."""
        if not self.tested.any():
            return None
        return Accuracy(self.held_out[self.tested], self.truth[self.tested])

    def probabilities(self, evidence: Mapping[str, np.ndarray]) -> np.ndarray:
        """`(N, groups)`, for new works, given that each belongs to one of the groups."""
        log_odds = np.sum([evidence[kind] @ self.weights[kind] for kind in self.weights], axis=0)
        return _probabilities(log_odds, self.doubt)


def _ridge(
    scores: np.ndarray, targets: np.ndarray, works: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression's coefficients, and its output for each work when fitted without it."""
    design = np.column_stack([scores, np.ones(len(scores))])
    penalties = np.append(np.full(scores.shape[1], PENALTY), 1e-6)
    solver = np.linalg.solve(design.T @ design + np.diag(penalties), design.T)
    coefficients = solver @ targets
    # Less the mean target of the other works, since a group's size is no evidence.
    _, places, counts = np.unique(works, return_inverse=True, return_counts=True)
    own = (means_by(targets, works) * counts[:, None])[places]
    usual = (targets.sum(axis=0) - own) / (len(works) - counts[places, None]).clip(1)
    return coefficients[:-1], left_out(design, solver, targets, works) - usual


def left_out(
    design: np.ndarray, solver: np.ndarray, targets: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """What the fit `solver @ targets` would give each row, were the rows of its label left out."""
    residuals = targets - design @ (solver @ targets)
    _, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
    errors = residuals / (1 - np.vecdot(design, solver.T)).clip(1e-12)[:, None]
    for rows in (np.flatnonzero(places == label) for label in np.flatnonzero(counts > 1)):
        leverage = design[rows] @ solver[:, rows]
        errors[rows] = np.linalg.solve(np.eye(len(rows)) - leverage, residuals[rows])
    return targets - errors


def _probabilities(log_odds: np.ndarray, doubt: float) -> np.ndarray:
    return (1 - doubt) * softmax(log_odds, axis=1) + doubt / log_odds.shape[1]


def _calibrate(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights of `(N, groups, kinds)` scores, and the doubt, that make the truth likeliest."""
    count, _, kinds = scores.shape
    # A weight stays above 0, so that even useless evidence still ranks the groups.
    least_trust = 1e-6
    if count == 0:
        return np.full(kinds, least_trust), 0.0

    def loss(values: np.ndarray) -> float:
        trust, doubt = values[:-1], values[-1]
        right = _probabilities(scores @ trust, doubt)[np.arange(count), truth]
        return ((trust / TRUST_SPREAD) @ (trust / TRUST_SPREAD) / 2 - np.log(right).sum()) / count

    # By Laplace's rule of succession, a few works that are all right give no certainty.
    least_doubt = 2 / (count + 2)
    bounds = [*[(least_trust, None)] * kinds, (least_doubt, max(least_doubt, 0.5))]
    best = minimize(loss, [*[1] * kinds, least_doubt], bounds=bounds).x
    return best[:-1], float(best[-1])
