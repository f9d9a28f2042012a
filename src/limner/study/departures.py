"""How far a set of works lies from the natural face in each named proportion."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from limner.shape.natural import natural_face
from limner.shape.proportions import PROPORTIONS, percent_changes
from limner.study.statistics import LEVEL, corrected, student


@dataclass(frozen=True)
class Departure:
    """How far one of `PROPORTIONS` is from natural, in percent.

    Attributes:
        low, high: the ends of Student's 95% interval; NaN from one work.
        strength: the change, in standard deviations of photographed faces.
        p: corrected for the number of tests.
        works: how many works show the proportion.
    """

    measure: str
    percent: float
    low: float
    high: float
    strength: float
    p: float
    works: int

    @property
    def is_clear(self) -> bool:
        """Whether chance does not explain it."""
        return self.p < LEVEL

    @property
    def change(self) -> str:
        """Such as "nose 18% longer"."""
        return PROPORTIONS[self.measure].words(self.percent)

    @property
    def words(self) -> str:
        """Such as "nose 18% longer than natural"."""
        return f"{self.change} than natural"

    @property
    def interval(self) -> str:
        """Such as "14 to 22%", counted the way that `words` counts; or "one work"."""
        return interval_words(self.percent, self.low, self.high) if self.works > 1 else "one work"

    def __str__(self) -> str:
        doubt = f"95% interval {self.interval}" if self.works > 1 else "one work, so no interval"
        return f"{self.words} ({doubt})"


def interval_words(percent: float, low: float, high: float) -> str:
    """An interval, counted in the direction of `percent`."""
    low, high = (low, high) if percent > 0 else (-high, -low)
    return f"{round(low)} to {round(high)}%"


def departures_of(measured: np.ndarray, tests: float = len(PROPORTIONS)) -> list[Departure]:
    """From `describe` of the works' proportions: the clear ones first, then by strength."""
    found = []
    for name, row, usual in zip(PROPORTIONS, measured.tolist(), _usual_spread(), strict=True):
        count, percent, spread = row
        margin, p = math.nan, 1.0
        if count > 1:
            margin, p = student(percent, spread / math.sqrt(count), count - 1)
        if count:
            ends, p = (max(percent - margin, -100), percent + margin), corrected(p, tests)
            found.append(Departure(name, percent, *ends, abs(percent) / usual, p, round(count)))
    return sorted(found, key=lambda departure: (not departure.is_clear, -departure.strength))


@cache
def _usual_spread() -> list[float]:
    natural = natural_face()
    variances, axes = np.linalg.eigh(natural.covariance)
    modes = (axes * np.sqrt(variances.clip(0))).T.reshape(-1, *natural.points.shape)
    return np.linalg.norm(percent_changes(natural.points + modes, natural.points), axis=0).tolist()
