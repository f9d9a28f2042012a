"""Whether a proposal is a face: the evidence, and the checks that weigh it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from limner.detection.estimation import Estimate
from limner.detection.networks import Network
from limner.geometry.crop import MARGIN, Crop

# A usual mean expected error, in crop units, and the crop's side from which size no longer helps.
_USUAL_ERROR, _AMPLE_SIDE = 0.02, 64


@dataclass(frozen=True)
class Check:
    """A logistic model of the evidence, which gives the log-odds of a face.

    Attributes:
        weights: by the name of the evidence.
        hope: how far below the threshold the odds may be, and still go on to the next check.
        sure: from these odds on, no further check is made.
    """

    weights: Mapping[str, float]
    bias: float
    hope: float = 0.0
    sure: float = 99.0

    def odds(self, evidence: Callable[[str], float]) -> float:
        return self.bias + sum(weight * evidence(name) for name, weight in self.weights.items())


def score(
    checks: Sequence[Check], evidence: Callable[[str], float], min_score: float
) -> float | None:
    """The chance of a face, or None if under `min_score`. Evidence is asked for only as needed."""
    for check in checks:
        odds = check.odds(evidence)
        if odds + check.hope < log_odds(min_score):
            return None
        if odds > check.sure:
            break
    chance = 1 / (1 + math.exp(-odds))
    return chance if chance >= min_score else None


def log_odds(chance: float) -> float:
    """The logit, kept finite."""
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))


def vagueness(seen: Estimate) -> float:
    """How much larger than usual the points' expected error is, as a logarithm."""
    return math.log(seen.error.mean() / _USUAL_ERROR)


def smallness(crop: Crop) -> float:
    """How short of pixels a crop is, as a logarithm; small faces are vague by right."""
    return math.log(max(_AMPLE_SIDE / crop.side, 1))


def with_surroundings(verifier: Network, pixels: np.ndarray, crop: Crop) -> np.ndarray:
    """What the verifier sees of the face in `crop`."""
    return replace(crop, side=crop.side * verifier.margin / MARGIN).cut(pixels, verifier.size)
