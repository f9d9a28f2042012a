"""How a measure of the face changes with the dates of the works."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtr, stdtrit

from limner.collection.sitters import Collection, Sitter, points_of
from limner.errors import UsageError
from limner.shape.natural import natural_face
from limner.shape.offsets import face_offsets
from limner.shape.proportions import PROPORTIONS, percent_changes
from limner.shape.signature import SIGNATURE_NAMES, signature

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = (*PROPORTIONS, *SIGNATURE_NAMES, "turn", "tilt")
FEWEST_DATED = 5
# More groups than this share one line, which then tells of the collection and of no one in it.
MOST_LINES = 4


def measure_of(sitters: Sequence[Sitter], name: str) -> np.ndarray:
    """The `(N,)` values of one of `MEASURES`. Proportions and ratios have head pose taken out."""
    if name in PROPORTIONS:
        changes = percent_changes(face_offsets(points_of(sitters)), natural_face().points)
        return changes[:, list(PROPORTIONS).index(name)]
    if name in SIGNATURE_NAMES:
        return signature(natural_face().frontal(points_of(sitters)))[:, SIGNATURE_NAMES.index(name)]
    if name in MEASURES:
        return np.array([getattr(sitter.face, name) for sitter in sitters])
    known = ", ".join(get_close_matches(name, MEASURES) or PROPORTIONS)
    raise UsageError(
        f"there is no measure {name!r}. Try {known}, or a column of `limner signature`"
    )


@dataclass(frozen=True, eq=False)
class Trend:
    """The least-squares line of a measure over the years, in one group or (None) in all."""

    measure: str
    group: str | None
    years: np.ndarray
    mean: float
    slope: float
    doubt: float  # The residuals' standard deviation, times Student's t for 95%.

    @classmethod
    def fit(
        cls, measure: str, group: str | None, years: np.ndarray, values: np.ndarray
    ) -> "Trend | None":
        """None if the works are too few, or all of one year."""
        if len(years) < FEWEST_DATED or np.ptp(years) == 0:
            return None
        since = years - years.mean()
        slope, freedom = since @ values / (since @ since), len(years) - 2
        deviation = np.linalg.norm(values - values.mean() - slope * since) / np.sqrt(freedom)
        doubt = float(stdtrit(freedom, 0.975) * deviation)
        return cls(measure, group, years, float(values.mean()), float(slope), doubt)

    @property
    def per_decade(self) -> tuple[float, float, float]:
        """The change in ten years, and the ends of its 95% interval."""
        margin = self.doubt / float(np.linalg.norm(self.years - self.years.mean()))
        return 10 * self.slope, 10 * (self.slope - margin), 10 * (self.slope + margin)

    @property
    def period(self) -> tuple[float, float]:
        return float(self.years.min()), float(self.years.max())

    @property
    def p_value(self) -> float:
        """The chance of so steep a line if nothing had changed."""
        (change, low, _), freedom = self.per_decade, len(self.years) - 2
        t = abs(change) / max(change - low, 1e-12) * stdtrit(freedom, 0.975)
        return float(2 * stdtr(freedom, -t))

    def band(self) -> np.ndarray:
        """`(4, M)`: years, the line, and the ends of its 95% interval."""
        span = np.linspace(*self.period, 20)
        since = span - self.years.mean()
        margin = self.doubt * np.sqrt((1 + since**2 / self.years.var()) / len(self.years))
        line = self.mean + self.slope * since
        return np.array([span, line, line - margin, line + margin])

    def __str__(self) -> str:
        (change, low, high), (first, last) = self.per_decade, self.period
        return (
            f"{self.group or 'All works'}, {first:.0f} to {last:.0f}: "
            f"{title_of(self.measure)} changes by {change:+.2g} a decade "
            f"(95% interval {low:+.2g} to {high:+.2g}, {len(self.years)} faces)"
        )


def title_of(measure: str) -> str:
    """A measure's name and unit, for people."""
    if measure in PROPORTIONS:
        return f"{measure.replace('_', ' ')} (% from natural)"
    return measure if measure in SIGNATURE_NAMES else f"head {measure} (degrees)"


class Timeline:
    """Measures of a collection's dated works, and their trends."""

    def __init__(self, collection: Collection, measures: Sequence[str] = (*PROPORTIONS,)) -> None:
        self.sitters = [sitter for sitter in collection.sitters if sitter.work.year is not None]
        self.years = np.array([sitter.work.year for sitter in self.sitters], float)
        self.values = {name: measure_of(self.sitters, name) for name in measures}
        self.groups = list(collection.groups)
        places = {group: index for index, group in enumerate(self.groups)}
        self.truth = np.array([places.get(sitter.group, -1) for sitter in self.sitters], int)
        members: dict[str | None, np.ndarray] = {g: self.truth == i for g, i in places.items()}
        if len(self.groups) != 1:
            members[None] = np.ones(len(self.sitters), bool)
        fits = (
            Trend.fit(name, group, self.years[rows], values[rows])
            for group, rows in members.items()
            for name, values in self.values.items()
        )
        self.trends = [trend for trend in fits if trend]

    def clear_trends(self) -> list[Trend]:
        """Those that chance does not explain, for all the lines tried (Bonferroni); best first."""
        clear = [trend for trend in self.trends if trend.p_value * len(self.trends) < 0.05]
        return sorted(clear, key=lambda trend: trend.p_value)

    def figure(self) -> "Figure":
        """A panel for each measure."""
        from limner.drawing.charts import time_figure

        if not self.sitters:
            raise UsageError("no work has a date: give a metadata table with a `date` column")
        own = 0 < len({trend.group for trend in self.trends} - {None}) <= MOST_LINES
        drawn = [trend for trend in self.trends if (trend.group is not None) == own]
        panels = {
            title_of(name): (values, [trend for trend in drawn if trend.measure == name])
            for name, values in self.values.items()
        }
        return time_figure(self.years, panels, self.groups, self.truth)
