"""Whether a work is like a group's at all: a verdict, or none.

The probabilities of `attribution` share a work out among the groups, whoever made it. Here a work's
*resemblance* to a group falls to 0 as it gets far from all the group's works, and a verdict needs
more of it than most works get when their own painter is left out of the collection.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from limner.study.attribution import Classifier, left_out

# At most this share of the works of a painter who is not in the collection get a verdict.
OUTSIDER_RATE = 0.1
# Of the Gaussian kernel on values whose total variance is 1, and of its ridge regression.
SHARPNESS, PENALTY = 0.2, 0.025
WEIGHTS = {"geometry": 0.2, "texture": 1.0}
# Resemblance fades fast once a work is further from a group's nearest two works than this share of
# the collection's works are from their own group's. Art of another kind altogether lies there.
FAMILIAR, FADE = 0.9, 12
# A larger collection is compared with only this many of its faces (Nyström's method).
MOST_CENTRES = 768


@dataclass(frozen=True, eq=False)
class Standing:
    """A work's resemblance to the group that it is most like, beside other works'.

    Attributes:
        threshold: what a verdict needs; infinite if there are too few outsiders to set it by.
        own_scores: of the group's own works, each left out in turn.
        outsider_scores: of all works to the group most like them, when their own is left out.
        hit_rate: the share of the group's own works that get it as their verdict.
    """

    group: str
    score: float
    threshold: float
    own_scores: np.ndarray
    outsider_scores: np.ndarray
    hit_rate: float

    @property
    def verdict(self) -> str | None:
        return self.group if self.score > self.threshold else None

    def summary(self) -> dict[str, Any]:
        """As plain values. `among_own` is the share of the group's works that score lower."""
        own, outsiders = self.own_scores, self.outsider_scores
        return {
            "group": self.group,
            "score": round(self.score, 3),
            "threshold": round(self.threshold, 3) if math.isfinite(self.threshold) else None,
            "among_own": round(float((own < self.score).sum()) / max(len(own), 1), 3),
            "among_outsiders": round(float((outsiders < self.score).mean()), 3),
            "hit_rate": round(self.hit_rate, 3),
            "own_works": len(own),
            "outsider_rate": round(float((outsiders > self.threshold).mean()), 3),
            "own_scores": own.round(3).tolist(),
            "outsider_scores": outsiders.round(3).tolist(),
        }


@dataclass(frozen=True, eq=False)
class Resemblance:
    """Kernel ridge regression onto the groups, with no intercept.

    Attributes:
        centres: for each kind of evidence, the `(M, D)` values that a work is compared with.
        members, weights: `(M, groups)`: the group of each centre, as bool, and its weights.
        reach: the squared distance past which resemblance fades.
        held_out: `(N, groups)` scores of the fitted works, each from a fit without it.
        outsiders: `(N,)`, each work's best score from a fit without any work of its group.
    """

    centres: Mapping[str, np.ndarray]
    members: np.ndarray
    weights: np.ndarray
    reach: float
    held_out: np.ndarray
    outsiders: np.ndarray

    @classmethod
    def fit(
        cls, evidence: Mapping[str, np.ndarray], truth: np.ndarray, works: np.ndarray, groups: int
    ) -> "Resemblance":
        """Fit to `(N, D)` values of each kind, of total variance 1; see `Classifier.fit`."""
        # The groups take turns, so that each has its centres.
        turns = np.cumsum(np.eye(groups)[truth], axis=0)[np.arange(len(truth)), truth]
        chosen = np.argsort(turns, kind="stable")[:MOST_CENTRES]
        centres = {kind: values[chosen] for kind, values in evidence.items()}
        kernel, squared = _compare(evidence, centres)
        lower = np.linalg.cholesky(kernel[chosen] + 1e-4 * np.eye(len(chosen)))
        whitening = np.linalg.inv(lower).T
        design, targets = kernel @ whitening, np.eye(groups)[truth]
        solver = np.linalg.inv(design.T @ design + PENALTY * np.eye(len(chosen))) @ design.T
        members = targets[chosen] > 0
        gaps = _gaps(np.where(works[:, None] == works[chosen], np.inf, squared), members)
        own = gaps[(targets > 0) & np.isfinite(gaps)]
        reach = float(np.quantile(own, FAMILIAR)) if len(own) else 0.0
        held_out, strangers = (
            _scores(left_out(design, solver, targets, labels), gaps, reach)
            for labels in (works, truth)
        )
        outsiders = np.where(targets > 0, -np.inf, strangers).max(axis=1)
        return cls(centres, members, whitening @ (solver @ targets), reach, held_out, outsiders)

    @cached_property
    def threshold(self) -> float:
        """The score that a further outsider passes with a chance of `OUTSIDER_RATE` at most."""
        # Works by one painter pass or fail together, so a little is kept in hand.
        passing = int(0.95 * OUTSIDER_RATE * (len(self.outsiders) + 1))
        return max(float(np.sort(self.outsiders)[-passing]), 0.1) if passing else math.inf

    def scores(self, evidence: Mapping[str, np.ndarray]) -> np.ndarray:
        """`(N, groups)`, for new works."""
        kernel, squared = _compare(evidence, self.centres)
        return _scores(kernel @ self.weights, _gaps(squared, self.members), self.reach)


@dataclass(frozen=True, eq=False)
class Attribution:
    """The ranking and the verdict, fitted to the same works."""

    groups: Sequence[str]
    classifier: Classifier
    resemblance: Resemblance

    @cached_property
    def verdicts(self) -> np.ndarray:
        """For each fitted work when left out, the index of the group that it gets, or -1."""
        first = self.classifier.held_out.argmax(axis=1)
        scores = self.resemblance.held_out[np.arange(len(first)), first]
        return np.where(scores > self.resemblance.threshold, first, -1)

    def standing(self, probabilities: np.ndarray, scores: np.ndarray) -> Standing:
        """Of a work with these `(groups,)` probabilities and resemblances."""
        group, resemblance = int(probabilities.argmax()), self.resemblance
        own = (self.classifier.truth == group) & self.classifier.tested
        hit_rate = float((self.verdicts[own] == group).mean()) if own.any() else 0.0
        return Standing(
            self.groups[group], float(scores[group]), resemblance.threshold,
            resemblance.held_out[own, group], resemblance.outsiders, hit_rate,
        )  # fmt: skip


def _compare(
    evidence: Mapping[str, np.ndarray], centres: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The `(N, M)` kernel, and the squared distances.

    The kernel takes a texture's direction alone, or a painter's boldest works would be like none.
    """
    apart = squared = 0.0
    for kind, others in centres.items():
        values, share = evidence[kind], WEIGHTS[kind] / sum(map(WEIGHTS.__getitem__, centres))
        ours, theirs = np.vecdot(values, values)[:, None], np.vecdot(others, others)
        products = (values @ others.T).astype(float)
        distances = ours + theirs - 2 * products
        angles = 2 - 2 * products / np.sqrt(ours * theirs + 1e-12)
        squared += share * distances
        apart += share * (angles if kind == "texture" else distances)
    return np.exp(-SHARPNESS * apart), np.asarray(squared)


def _gaps(squared: np.ndarray, members: np.ndarray) -> np.ndarray:
    """`(N, groups)`: the mean over each group's two nearest centres; infinite if it has none."""
    gaps = np.full((len(squared), members.shape[1]), np.inf)
    for group in np.flatnonzero(members.any(axis=0)):
        nearest = np.sort(squared[:, members[:, group]], axis=1)[:, :2]
        gaps[:, group] = np.where(np.isfinite(nearest), nearest, nearest[:, :1]).mean(axis=1)
    return gaps


def _scores(outputs: np.ndarray, gaps: np.ndarray, reach: float) -> np.ndarray:
    """Each group's output, less half its strongest rival's: a work torn two ways is neither's."""
    ordered = np.sort(outputs, axis=1).clip(0)
    first, second = ordered[:, -1:], ordered[:, -2:-1]
    fading = (reach / np.maximum(gaps, reach + 1e-12)) ** FADE
    return (outputs - np.where(outputs >= first, second, first) / 2) * fading
