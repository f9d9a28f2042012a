"""Charts with a dot for each work."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from limner.drawing.figures import ACCENT, INK, PALETTE, QUIET, house_style, label

_COLOURS = (ACCENT, PALETTE[0])
_SOFT = "#6a655c"


@house_style()
def comparison_figure(
    rows: Mapping[str, tuple[np.ndarray, str, bool]],
    in_first: np.ndarray,
    names: Sequence[str],
    heading: str,
) -> Figure:
    """A row for each measure: the works' `(N,)` values, a note under `heading`, and if it is clear.

    `in_first` marks the works of the first of the two `names`.
    """
    height = 0.46 * len(rows) + 1.25
    figure = Figure(figsize=(8.6, height))
    axes = figure.add_axes((0.14, 0.6 / height, 0.58, 1 - 1.25 / height))
    axes.axvline(0, color=QUIET, linewidth=0.8, zorder=0)
    for row, (values, note, clear) in enumerate(rows.values()):
        axes.axhspan(row - 0.5, row + 0.5, color="#f6f3ee" if row % 2 else "white", zorder=-1)
        for shift, members, colour in zip(
            (-0.2, 0.2), (in_first, ~in_first), _COLOURS, strict=True
        ):
            shown = values[members & np.isfinite(values)]
            _dots(axes, shown, row + shift, 0.12, colour)
            axes.plot([shown.mean()] * 2, row + shift + np.array([-0.19, 0.19]), color=INK, lw=1.4)
        ink, weight = (INK, "bold") if clear else (_SOFT, "normal")
        axes.text(
            1.02, row, note, transform=axes.get_yaxis_transform(), va="center", c=ink, weight=weight
        )
    axes.text(
        1.02, 1.01, heading + "\nBold: clear of chance", transform=axes.transAxes, va="bottom"
    )
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Percent from the natural face; a bar is a mean")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.tick_params(axis="y", length=0)
    keys = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in _COLOURS]
    axes.legend(keys, [label(name, 44) for name in names], loc="lower left", bbox_to_anchor=(0, 1))
    return figure


@house_style()
def standing_figure(sets: Mapping[str, np.ndarray], score: float, threshold: float) -> Figure:
    """One work's score, among those of two sets of works, beside the least that gets a verdict."""
    figure = Figure(figsize=(7.2, 2.3))
    axes = figure.add_axes((0.27, 0.21, 0.7, 0.64))
    for row, (scores, colour) in enumerate(zip(sets.values(), _COLOURS, strict=True)):
        _dots(axes, scores, row, 0.25, colour)
    axes.axvline(score, color=INK, linewidth=1.6)
    axes.text(score, 1.03, "this work", transform=axes.get_xaxis_transform(), ha="center")
    if np.isfinite(threshold):
        axes.axvline(threshold, color=_SOFT, linewidth=1, linestyle="--")
    axes.set(ylim=(len(sets) - 0.4, -0.6), xlabel="Resemblance; a verdict needs the dashed line")
    axes.set_yticks(range(len(sets)), [f"{label(n, 22)} ({len(s)})" for n, s in sets.items()])
    return figure


def _dots(axes: Axes, values: np.ndarray, place: float, reach: float, colour: str) -> None:
    heights = place + np.random.default_rng(0).uniform(-reach, reach, len(values))
    many = len(values) > 150
    size, alpha = (5, 0.35) if many else (13, 0.65)
    axes.scatter(values, heights, size, colour, alpha=alpha, lw=0, rasterized=len(values) > 600)
