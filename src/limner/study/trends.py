"""How a measure of the face changes with the dates of a painter's works."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from limner.errors import UsageError
from limner.shape.proportions import PROPORTIONS
from limner.study.measures import measure_of, title_of
from limner.study.poses import year_words
from limner.study.statistics import FEW_WORKS, LEVEL, corrected, means_by, student

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from limner.study.analysis import Study

# Of more groups than this, only the clear lines are drawn.
MOST_LINES = 4


@dataclass(frozen=True, eq=False)
class Trend:
    """The least-squares line of a measure over the years, in one group.

    Its slope is the change within a painter's own works, for between painters of different times
    it would only tell who painted when.

    Attributes:
        margins: half the 95% intervals of `mean` and `slope`.
        p_value: of the slope, uncorrected.
    """

    measure: str
    group: str
    years: np.ndarray
    painters: int
    mean: float
    slope: float
    margins: tuple[float, float]
    p_value: float

    @classmethod
    def fit(
        cls, measure: str, group: str, years: np.ndarray, values: np.ndarray, painters: np.ndarray
    ) -> "Trend | None":
        """From `(N,)` works. None if too few of them share a painter and differ in year."""
        known = np.isfinite(values)
        _, places, counts = np.unique(painters[known], return_inverse=True, return_counts=True)
        paired = counts[places] > 1
        years, values = years[known][paired], values[known][paired]
        names, places = np.unique(places[paired], return_inverse=True)
        since, change = (each - means_by(each, places)[places] for each in (years, values))
        freedom = len(years) - len(names) - 1
        if freedom < FEW_WORKS - 2 or since @ since < 1e-6:
            return None
        slope = float(since @ change / (since @ since))
        residuals = change - slope * since
        deviation = float(np.linalg.norm(residuals)) / freedom**0.5
        # One odd work far from the rest in time must not carry the line: MacKinnon and White's HC3.
        spare = (1 - 1 / np.bincount(places)[places] - since**2 / (since @ since)).clip(1e-6)
        robust = float(np.linalg.norm(since * residuals / spare) / (since @ since))
        margin, p = student(slope, max(deviation / float(np.linalg.norm(since)), robust), freedom)
        margins = student(0, deviation / len(years) ** 0.5, freedom)[0], margin
        return cls(measure, group, years, len(names), float(values.mean()), slope, margins, p)

    @property
    def per_decade(self) -> tuple[float, float, float]:
        """The change in ten years, and the ends of its 95% interval."""
        slope, margin = 10 * self.slope, 10 * self.margins[1]
        return slope, slope - margin, slope + margin

    @property
    def period(self) -> tuple[float, float]:
        return float(self.years.min()), float(self.years.max())

    def band(self) -> np.ndarray:
        """`(4, M)`: years, the line, and the ends of its 95% interval."""
        span = np.linspace(*self.period, 20)
        since = span - self.years.mean()
        line, margin = (
            self.mean + self.slope * since,
            np.hypot(self.margins[0], self.margins[1] * since),
        )
        return np.array([span, line, line - margin, line + margin])

    def __str__(self) -> str:
        (change, low, high), (first, last) = self.per_decade, map(year_words, self.period)
        within = f", within each of {self.painters} painters" * (self.painters > 1)
        return (
            f"{self.group}, {first} to {last}: {title_of(self.measure)} changes by {change:+.2g} a "
            f"decade{within} (95% interval {low:+.2g} to {high:+.2g}, {len(self.years)} works)"
        )


class Timeline:
    """Measures of a study's dated works, and each group's trends.

    Args:
        share: p is corrected for so many times the number of lines.
    """

    def __init__(
        self, study: "Study", measures: Sequence[str] = (*PROPORTIONS,), *, share: int = 1
    ) -> None:
        rows = np.flatnonzero(study.designs.counted & np.isfinite(study.years))
        works = study.work_in_group[rows]
        firsts = rows[np.unique(works, return_index=True)[1]]
        self.groups, self.years, self.truth = study.groups, study.years[firsts], study.truth[firsts]
        self.values, self.trends, self._share = {}, [], share
        faces = [study.sitters[row].face for row in rows]
        # A work with no painter's name is taken for no other's fellow.
        painters = study.collection.catalogue.labels("artist")
        dated = [study.sitters[row].work for row in firsts]
        names = np.array([painters[work] or work.name for work in dated])
        for name in measures:
            if name in PROPORTIONS:
                values = study.proportions[rows, list(PROPORTIONS).index(name)]
            else:
                values = measure_of(faces, name)
            self.values[name] = values = means_by(values, works)
            for index, group in enumerate(self.groups):
                own = self.truth == index
                if trend := Trend.fit(name, group, self.years[own], values[own], names[own]):
                    self.trends.append(trend)

    def p_of(self, trend: Trend) -> float:
        """A trend's p, corrected for all the lines tried."""
        return corrected(trend.p_value, self._share * len(self.trends))

    def clear_trends(self) -> list[Trend]:
        """Those that chance does not explain; the surest first."""
        return sorted((t for t in self.trends if self.p_of(t) < LEVEL), key=self.p_of)

    def figure(self) -> "Figure":
        """A panel for each measure."""
        from limner.drawing.charts import time_figure

        if not len(self.years):
            raise UsageError("no work has a date: give a metadata table with a `date` column")
        few = len({trend.group for trend in self.trends}) <= MOST_LINES
        drawn = self.trends if few else self.clear_trends()
        panels = {
            title_of(name): (values, [trend for trend in drawn if trend.measure == name])
            for name, values in self.values.items()
        }
        return time_figure(self.years, panels, self.groups, self.truth)
