"""Lengths of a face that have everyday names, and how an artist's depart from the natural ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner.markup import N_POINTS

X, Y = 0, 1


@dataclass(frozen=True)
class Proportion:
    """A length across or down an upright face, and the words for more and less of it."""

    subject: str
    more: str
    less: str
    axis: int
    start: Sequence[int]
    end: Sequence[int]

    @property
    def weights(self) -> np.ndarray:
        """`(136,)`: their product with flattened points is the length."""
        weights = np.zeros((N_POINTS, 2))
        weights[list(self.start), self.axis] = -1 / len(self.start)
        weights[list(self.end), self.axis] = 1 / len(self.end)
        return weights.ravel()


PROPORTIONS = {
    "face_length": Proportion("face", "longer", "shorter", Y, [27], [8]),
    "face_width": Proportion("face", "wider", "narrower", X, [0, 1, 2], [14, 15, 16]),
    "jaw_width": Proportion("jaw", "wider", "narrower", X, [4, 5], [11, 12]),
    "chin_length": Proportion("chin", "longer", "shorter", Y, [57], [8]),
    "brow_height": Proportion("brows", "higher", "lower", Y, [19, 24], [36, 39, 42, 45]),
    "eye_width": Proportion("eyes", "larger across", "smaller across", X, [36, 42], [39, 45]),
    "eye_opening": Proportion(
        "eyes", "more open", "less open", Y, [37, 38, 43, 44], [40, 41, 46, 47]
    ),
    "eye_spacing": Proportion("eyes", "further apart", "closer together", X, [39], [42]),
    "nose_length": Proportion("nose", "longer", "shorter", Y, [27], [33]),
    "nose_width": Proportion("nose", "wider", "narrower", X, [31], [35]),
    "philtrum_length": Proportion("philtrum", "longer", "shorter", Y, [33], [51]),
    "mouth_width": Proportion("mouth", "wider", "narrower", X, [48], [54]),
    "lip_thickness": Proportion("lips", "fuller", "thinner", Y, [51, 66], [62, 57]),
}
_WEIGHTS = np.array([proportion.weights for proportion in PROPORTIONS.values()])


def percent_changes(offsets: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """By how many percent `(..., 68, 2)` offsets change each of the reference's `PROPORTIONS`."""
    flat = offsets.reshape(*offsets.shape[:-2], 2 * N_POINTS)
    return 100 * (flat @ _WEIGHTS.T) / (_WEIGHTS @ reference.ravel())


@dataclass(frozen=True)
class Departure:
    """How far one of `PROPORTIONS` is from natural, in percent, with its 95% interval.

    `strength` is the change in standard deviations of photographed faces.
    """

    measure: str
    percent: float
    low: float
    high: float
    strength: float

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out the natural face."""
        return self.low > 0 or self.high < 0

    @property
    def change(self) -> str:
        """Such as "nose 18% longer"."""
        proportion = PROPORTIONS[self.measure]
        word = proportion.more if self.percent > 0 else proportion.less
        return f"{proportion.subject} {abs(self.percent):.0f}% {word}"

    @property
    def words(self) -> str:
        """Such as "nose 18% longer than natural"."""
        return f"{self.change} than natural"

    @property
    def interval(self) -> str:
        """Such as "14 to 22%", counted the way that `words` counts."""
        low, high = (self.low, self.high) if self.percent > 0 else (-self.high, -self.low)
        return f"{round(low)} to {round(high)}%"

    def __str__(self) -> str:
        return f"{self.words} (95% interval {self.interval})"


def ranked_departures(
    changes: np.ndarray, margins: np.ndarray, strengths: np.ndarray
) -> list[Departure]:
    """A `Departure` for each of `PROPORTIONS`, the strongest first."""
    rows = np.column_stack([changes, changes - margins, changes + margins, strengths]).tolist()
    found = [Departure(name, *row) for name, row in zip(PROPORTIONS, rows, strict=True)]
    return sorted(found, key=lambda departure: -departure.strength)


def contrasts(own: np.ndarray, others: np.ndarray) -> list[Departure]:
    """How one set of `percent_changes` differs from another, in percent of the other's lengths."""
    from scipy.special import stdtrit

    if min(len(own), len(others)) < 2:
        return []
    gaps, base = own.mean(axis=0) - others.mean(axis=0), 1 + others.mean(axis=0) / 100
    error = np.sqrt(sum(faces.var(axis=0, ddof=1) / len(faces) for faces in (own, others)))
    margins = stdtrit(min(len(own), len(others)) - 1, 0.975) * error
    strengths = np.abs(gaps) / np.maximum(others.std(axis=0), 1e-9)
    return ranked_departures(gaps / base, margins / base, strengths)
