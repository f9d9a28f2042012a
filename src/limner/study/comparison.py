"""How the proportions of one group's works differ from another's."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from limner.collection.metadata import fold
from limner.collection.sitters import faces_of
from limner.errors import UsageError
from limner.notebook import table_html
from limner.shape.proportions import PROPORTIONS
from limner.study.departures import interval_words
from limner.study.measures import MEASURES, measure_of
from limner.study.statistics import LEVEL, corrected, gap_between, means_by

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from limner.study.analysis import Study

OTHERS = "the others"
# A column of numbers with more values than this is a quantity, and no set of categories.
MOST_CODES = 4


@dataclass(frozen=True)
class Difference:
    """How one proportion differs between two groups.

    Attributes:
        difference, interval: in percent of the second group's mean; the interval is of 95%.
        effect: the difference in standard deviations within the groups (Cohen's d).
        p: corrected for the number of tests.
        works: how many of each group show the proportion.
        may_be_pose: it stands out from chance, but not between heads that are turned equally far.
    """

    measure: str
    difference: float
    interval: tuple[float, float]
    effect: float
    p: float
    uncorrected_p: float
    works: tuple[int, int]
    may_be_pose: bool = False

    @property
    def clear(self) -> bool:
        """Whether chance does not explain it."""
        return self.p < LEVEL and self.interval[0] * self.interval[1] > 0

    @property
    def words(self) -> str:
        """Such as "nose 18% longer"."""
        return PROPORTIONS[self.measure].words(self.difference)

    @property
    def interval_words(self) -> str:
        """Such as "14 to 22%", counted the way that `words` counts."""
        return interval_words(self.difference, *self.interval)

    def summary(self) -> dict[str, Any]:
        """As plain values, for JSON."""
        return {
            "difference": round(self.difference, 2),
            "interval": [round(end, 2) for end in self.interval],
            "effect": round(self.effect, 3),
            "p": float(f"{self.p:.3g}"),
            "clear": self.clear,
            "works": list(self.works),
            "may_be_pose": self.may_be_pose,
        }


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two groups of works, proportion by proportion.

    Attributes:
        measures: by name; one that fewer than two works of a group show is absent.
        adjusted_for: the column whose effect was taken out, if any.
        values: `(works, 14)`, each work's mean proportions; `in_first` marks the first group's.
    """

    first: str
    second: str
    measures: Mapping[str, Difference]
    adjusted_for: str | None
    values: np.ndarray
    in_first: np.ndarray

    @property
    def works(self) -> tuple[int, int]:
        """How many works each group has."""
        return int(self.in_first.sum()), int((~self.in_first).sum())

    @property
    def clear(self) -> list[Difference]:
        """The clear differences, the strongest first; last, those that may be pose."""
        found = [difference for difference in self.measures.values() if difference.clear]
        return sorted(found, key=lambda d: (d.may_be_pose, -abs(d.effect)))

    def summary(self) -> dict[str, Any]:
        """The result as plain values, for JSON."""
        return {
            "first": self.first,
            "second": self.second,
            "works": list(self.works),
            "adjusted_for": self.adjusted_for,
            "measures": {name: found.summary() for name, found in self.measures.items()},
            "unmeasured": [name for name in PROPORTIONS if name not in self.measures],
        }

    def figure(self) -> "Figure":
        """A dot for each work, in a row for each proportion."""
        from limner.drawing.dots import comparison_figure

        rows = {}
        for name, values in zip(PROPORTIONS, self.values.T, strict=True):
            if found := self.measures.get(name):
                note = "{:+.0f}% ({:+.0f} to {:+.0f})".format(found.difference, *found.interval)
                note += ", may be pose" * found.may_be_pose
                rows[name.replace("_", " ")] = values, note, found.clear
        names = [
            f"{n} ({count})" for n, count in zip((self.first, self.second), self.works, strict=True)
        ]
        heading = "Difference (95% interval)" + f"\nat equal {self.adjusted_for}" * bool(
            self.adjusted_for
        )
        return comparison_figure(rows, self.in_first, names, heading)

    def __repr__(self) -> str:
        return (
            f"Comparison({self.first!r}, {self.second!r}, clear={[d.measure for d in self.clear]})"
        )

    @property
    def heading(self) -> str:
        """What is compared with what."""
        (first, second), adjusted = self.works, f", adjusted for {self.adjusted_for}"
        sides = f"{self.first} ({first} works) against {self.second} ({second} works)"
        return sides + adjusted * bool(self.adjusted_for)

    def sentences(self) -> list[str]:
        """The findings, and how to read the table."""
        lines = [
            f"{self.first}, beside {self.second}: {d.words} (95% interval {d.interval_words})"
            + "; but not between heads turned equally far, so it may be pose" * d.may_be_pose
            + "."
            for d in self.clear
        ] or ["No difference is clear of chance, which does not show that there is none."]
        if unmeasured := self.summary()["unmeasured"]:
            lines.append(f"Too few works show: {', '.join(unmeasured)}.")
        return [
            *lines,
            "Differences are in percent of the second group, and effects in standard deviations. "
            f"Each p is corrected for {len(self.measures)} measures; the intervals are not.",
        ]

    def _rows(self) -> Iterator[tuple[str, ...]]:
        yield "", "Difference", "95% interval", "Effect", "p", "Works", ""
        for name, d in self.measures.items():
            yield (
                name, f"{d.difference:+.1f}%", "{:+.1f} to {:+.1f}".format(*d.interval),
                f"{d.effect:+.2f}", "<0.001" if d.p < 0.001 else f"{d.p:.3f}",
                "{}, {}".format(*d.works), "clear" * d.clear,
            )  # fmt: skip

    def __str__(self) -> str:
        rows = ["{:<16}{:>10}{:>18}{:>8}{:>9}{:>11}  {}".format(*r).rstrip() for r in self._rows()]
        return "\n".join([self.heading, "", *rows, "", *self.sentences()])

    def _repr_html_(self) -> str:
        header, *rows = self._rows()
        return table_html(header, rows) + table_html([self.heading], zip(self.sentences()))


def compare_groups(
    study: "Study", first: str, second: str | None = None, *, adjust_for: str | None = None
) -> Comparison:
    """Compare a group with another, or with all others. Names may be in any case."""
    first, second = group_named(study.groups, first), second and group_named(study.groups, second)
    if first == second:
        raise UsageError(f"name two different groups, not {first} twice")
    comparison = contrast(study, first, second, adjust_for=adjust_for)
    for name, count in zip((first, comparison.second), comparison.works, strict=True):
        if count < 2:
            known = f" with a value for {adjust_for}" if adjust_for else ""
            raise UsageError(
                f"a comparison needs two distinct works{known} on each side; for {name} there "
                f"{'is 1' if count else 'are none'}"
            )
    if not comparison.measures:
        raise UsageError(
            f"{adjust_for} alone tells these groups apart, so nothing is left to compare"
            if adjust_for
            else "too few of these works show the same parts of the face"
        )
    return comparison


def contrast(
    study: "Study",
    first: str,
    second: str | None = None,
    *,
    adjust_for: str | None = None,
) -> Comparison:
    """`compare_groups`, however few the works."""
    own = study.truth == study.groups.index(first)
    rest = study.truth == study.groups.index(second) if second else (study.truth >= 0) & ~own
    rows = (own | rest) & study.designs.counted
    covariates = _covariates(study, rows, adjust_for)
    rows[rows] = known = np.isfinite(covariates).all(axis=1)
    works = 2 * study.designs.works[rows].astype(int) + own[rows]
    faces = study.proportions[rows]
    values, covariates, turns = (
        means_by(each, works)
        for each in (faces, covariates[known], np.abs(study.poses.turns[rows]))
    )
    in_first = np.unique(works) % 2 == 1
    gaps = {
        name: (column, gap)
        for name, column in zip(PROPORTIONS, values.T + 100, strict=True)
        if (gap := gap_between(column, in_first, covariates)) and math.isfinite(gap.ratio_margin)
    }
    measures = {}
    for name, (column, gap) in gaps.items():
        ratio, reach = gap.first / gap.second, math.exp(min(gap.ratio_margin, 20))
        interval = (100 * (ratio / reach - 1), 100 * (ratio * reach - 1))
        p = corrected(gap.p, len(gaps))
        found = Difference(name, 100 * (ratio - 1), interval, gap.effect, p, gap.p, gap.counts)
        if found.clear:
            level = gap_between(column, in_first, np.column_stack([covariates, turns]))
            holds = level is not None and level.p < LEVEL and level.effect * gap.effect > 0
            found = replace(found, may_be_pose=not holds)
        measures[name] = found
    return Comparison(first, second or OTHERS, measures, adjust_for, values, in_first)


def group_named(groups: Sequence[str], name: str) -> str:
    """The group of this name, or the only one whose name holds it as whole words."""
    exact = [group for group in groups if fold(group) == fold(name)]
    found = exact or [group for group in groups if f" {fold(name)} " in f" {fold(group)} "]
    if len(found) != 1:
        listed = ", ".join((found or groups)[:30]) or "none"
        raise UsageError(f"there is no one group called {name!r}; there are: {listed}")
    return found[0]


def _covariates(study: "Study", rows: np.ndarray, column: str | None) -> np.ndarray:
    """`(rows, K)`: a quantity, or an indicator for each category; NaN for a blank cell."""
    sitters = list(compress(study.sitters, rows))
    if column is None:
        return np.empty((len(sitters), 0))
    if column in MEASURES and not any(column in sitter.work.fields for sitter in sitters):
        values = measure_of(faces_of(sitters), column)
        return (np.abs(values) if column == "turn" else values)[:, None]
    labels = study.collection.catalogue.labels(column)
    if fold(column) in ("date", "year"):
        return np.array([sitter.work.year for sitter in sitters], float)[:, None]
    cells = np.array([labels[sitter.work] for sitter in sitters], str)
    kinds = sorted(set(cells) - {""})
    if len(kinds) > MOST_CODES:
        try:
            return np.array([cell.replace(",", ".") or "nan" for cell in cells], float)[:, None]
        except ValueError:
            if len(kinds) > len(cells) / 2:
                raise UsageError(f"{column} has too many different values to adjust for") from None
    return np.where((cells == "")[:, None], np.nan, cells[:, None] == np.array(kinds or [""]))
