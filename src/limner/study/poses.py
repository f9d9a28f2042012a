"""Which way the sitters look: frontal, three-quarter or profile, the cheek shown, and the nod."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from limner.shape.frontal import MOST_TURN
from limner.study.statistics import FEW_WORKS, LEVEL, corrected, gap_between

VIEWS = ("frontal", "three-quarter", "profile")
FRONTAL_TURN = 15
# The periods of the table over time are the shortest of these of which there are few enough.
_PERIODS, _MOST_PERIODS = (10, 25, 50, 100, 250, 500, 1000), 12


def view_of(turn: float) -> str:
    """One of `VIEWS`."""
    return VIEWS[int(abs(turn) >= FRONTAL_TURN) + int(abs(turn) > MOST_TURN)]


def cheek_of(turn: float) -> str:
    """The sitter's own cheek that is shown: the left, if the head turns to the image's left."""
    return "both" if abs(turn) < FRONTAL_TURN else "left" if turn < 0 else "right"


@dataclass(frozen=True, eq=False)
class Poses:
    """The `(N,)` turns and nods of a set of faces, in degrees."""

    turns: np.ndarray
    nods: np.ndarray

    def __len__(self) -> int:
        return len(self.turns)

    def __getitem__(self, rows: np.ndarray) -> "Poses":
        return Poses(self.turns[rows], self.nods[rows])

    @property
    def counts(self) -> dict[str, int]:
        """How many faces have each of `VIEWS`, and show the "left" and the "right" cheek."""
        kinds = [kind(turn) for turn in self.turns.tolist() for kind in (view_of, cheek_of)]
        return {name: kinds.count(name) for name in (*VIEWS, "left", "right")}

    @property
    def nod(self) -> float:
        """The median nod."""
        return float(np.median(self.nods))


def by_period(poses: Poses, years: np.ndarray, all_years: np.ndarray) -> dict[str, Poses]:
    """The poses of each period that has a work; periods suit `all_years`, and NaN is undated."""
    if not np.isfinite(years).any():
        return {}
    span = np.nanmax(all_years) - np.nanmin(all_years)
    length = next((n for n in _PERIODS if span / n < _MOST_PERIODS), _PERIODS[-1])
    starts = np.floor(years / length) * length
    return {
        f"{year_words(start)} to {year_words(start + length - 1)}": poses[starts == start]
        for start in np.unique(starts[np.isfinite(starts)])
    }


def year_words(year: float) -> str:
    """Such as "1650" or "480 BC"."""
    return f"{abs(year):.0f}" + " BC" * bool(year < 0)


def pose_findings(poses: Poses, truth: np.ndarray, groups: Sequence[str], share: int) -> list[str]:
    """Sentences on the groups whose poses clearly differ from the others'; the surest first.

    Args:
        poses: one for each work.
        share: p is corrected for so many times the tests that are made here.
    """
    tests = [
        (p, f"{group}: {words}.")
        for index, group in enumerate(groups)
        for p, words in _tests(poses[truth == index], poses[(truth != index) & (truth >= 0)])
    ]
    return [words for p, words in sorted(tests) if corrected(p, share * len(tests)) < LEVEL]


def _tests(own: Poses, others: Poses) -> Iterator[tuple[float, str]]:
    from scipy.stats import fisher_exact

    if min(len(own), len(others)) < FEW_WORKS:
        return
    counts = own.counts, others.counts
    shares = {
        "heads are frontal": [(c["frontal"], sum(c[view] for view in VIEWS)) for c in counts],
        "heads are in profile": [(c["profile"], sum(c[view] for view in VIEWS)) for c in counts],
        "turned heads show the left cheek": [(c["left"], c["left"] + c["right"]) for c in counts],
    }
    for what, ((k, n), (others_k, others_n)) in shares.items():
        p = fisher_exact([[k, n - k], [others_k, others_n - others_k]]).pvalue
        yield p, f"{k} of {n} {what}, against {others_k} of {others_n} among the others"
    nods = np.concatenate([own.nods, others.nods])
    if gap := gap_between(nods, np.arange(len(nods)) < len(own), np.empty((len(nods), 0))):
        size, way = abs(gap.first - gap.second), "down" if gap.effect > 0 else "up"
        words = (
            f"heads seem to nod {size:.0f} degrees further {way} than the others' (95% interval "
            f"{size - gap.margin:.0f} to {size + gap.margin:.0f}); a nose's length can do that"
        )
        yield gap.p, words
