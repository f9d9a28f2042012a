"""Charts that compare groups: distances, confusions, calibration and change over time."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from limner.drawing.figures import ACCENT, INK, QUIET, colour_of, house_style, label

# Past these counts of groups, a matrix has no room for its numbers, and then for its names.
MOST_NUMBERED, MOST_NAMED = 24, 60
# A branch of a tree is drawn firmly if this share of resamples have it.
FIRM_SUPPORT = 0.7
_SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", "#f0c9b4", ACCENT, "#4d130d"])


class Line(Protocol):
    """A straight line through a measure over the years, in one group."""

    @property
    def group(self) -> str: ...

    def band(self) -> np.ndarray:
        """`(4, M)`: years, the line, and the ends of its 95% interval."""


@house_style()
def distance_figure(
    names: Sequence[str],
    distances: np.ndarray,
    clear: np.ndarray,
    links: np.ndarray,
    support: np.ndarray,
) -> Figure:
    """The distances between groups, beside their tree: SciPy's `links`, each with its support.

    A distance that is not `clear` of chance is left unshaded, in brackets.
    """
    from scipy.cluster.hierarchy import leaves_list

    order = leaves_list(links)
    ordered, clear = distances[np.ix_(order, order)], clear[np.ix_(order, order)]
    texts = np.where(clear, np.char.mod("%.1f", ordered), np.char.mod("(%.1f)", ordered))
    np.fill_diagonal(texts, "")
    shades = clear * ordered / max(ordered.max(), 1e-12)
    figure, axes = _matrix([names[index] for index in order], shades, texts, beside=1.9)
    _, bottom, _, height = axes.get_position().bounds
    left = axes.get_position().x1 + 0.005
    branches = figure.add_axes((left, bottom, 0.97 - left, height))
    nodes = [(0.0, place + 0.5) for place in np.argsort(order)]
    for (first, second, reach, _), share in zip(links, support, strict=True):
        (start, upper), (end, lower) = nodes[int(first)], nodes[int(second)]
        nodes.append((reach, (upper + lower) / 2))
        # The last link joins all the groups, as any tree does.
        firm = share >= FIRM_SUPPORT and len(nodes) < 2 * len(names) - 1
        ink, line = (INK, "-") if firm else (QUIET, ":")
        branches.plot([start, reach, reach, end], [upper, upper, lower, lower], line, lw=0.9, c=ink)
        if firm:
            branches.annotate(f"{share:.0%}", nodes[-1], (2, 2), textcoords="offset points", size=7)
    branches.set(xlim=(0, None), ylim=(len(names), 0))
    branches.set_axis_off()
    return figure


@house_style()
def confusion_figure(names: Sequence[str], counts: np.ndarray) -> Figure:
    """Counts of works by their own group (rows) and the group that they were given to."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return _matrix(names, shares**0.7, np.where(counts > 0, counts.astype(str), ""))[0]


def _matrix(
    names: Sequence[str], shades: np.ndarray, texts: np.ndarray, *, beside: float = 0.1
) -> tuple[Figure, Axes]:
    count = len(names)
    shown = [label(name, 24) for name in names] if count <= MOST_NAMED else []
    side = min(max(0.34 * count, 1.8), 8)
    margin = 0.25 + 0.068 * max(map(len, shown), default=0)
    width, height = margin + side + beside, 0.8 * margin + side + 0.1
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((margin / width, 0.8 * margin / height, side / width, side / height))
    axes.imshow(shades, cmap=_SHADES, vmin=0, vmax=1, interpolation="none", aspect="auto")
    size = 8.5 if count <= MOST_NUMBERED else 6
    axes.set_yticks(range(len(shown)), shown, fontsize=size)
    axes.set_xticks(
        range(len(shown)), shown, fontsize=size, rotation=50, ha="right", rotation_mode="anchor"
    )
    axes.tick_params(length=0)
    axes.spines[:].set_visible(True)
    if count <= MOST_NUMBERED:
        for row, column in np.argwhere(texts != ""):
            ink = "white" if shades[row, column] > 0.55 else INK
            axes.text(column, row, texts[row, column], ha="center", va="center", c=ink, size=6.5)
    return figure, axes


@house_style()
def calibration_figure(curves: Mapping[str, np.ndarray]) -> Figure:
    """Stated probability against the share right, from rows of those two and a count."""
    figure = Figure(figsize=(3.6, 3.5))
    axes = figure.add_axes((0.19, 0.14, 0.75, 0.8))
    axes.plot((0, 1), (0, 1), color=QUIET, linewidth=0.8, linestyle="--")
    for index, (name, rows) in enumerate(curves.items()):
        stated, right, counts = rows.T
        axes.plot(stated, right, color=colour_of(index), linewidth=1, label=name)
        axes.scatter(stated, right, 200 * counts / counts.sum(), colour_of(index), clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Probability stated", ylabel="Share that was right")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left")
    return figure


@house_style()
def time_figure(
    years: np.ndarray,
    measures: Mapping[str, tuple[np.ndarray, Sequence[Line]]],
    groups: Sequence[str],
    truth: np.ndarray,
) -> Figure:
    """A panel for each measure: its `(N,)` values against `(N,)` years, and lines through them.

    `truth` holds each work's index in `groups`.
    """
    columns = min(len(measures), 3)
    rows = math.ceil(len(measures) / columns)
    keys = [group for group in np.unique(truth).tolist() if group >= 0]
    keys = keys if 1 < len(keys) <= MOST_NUMBERED else []
    width, panel = (6.4, 3.8) if len(measures) == 1 else (3.3 * columns, 2.2)
    key_columns = int(width / 1.9)
    footing = 0.35 + 0.2 * math.ceil(len(keys) / key_columns) + 0.15 * bool(keys)
    height = rows * panel + footing
    figure = Figure(figsize=(width, height))
    margins = {"left": 0.55 / width, "right": 1 - 0.2 / width, "top": 1 - 0.35 / height}
    grid = figure.add_gridspec(rows, columns, bottom=footing / height, hspace=0.45, **margins)
    colours = [colour_of(group) for group in truth.tolist()]
    for index, (title, (values, lines)) in enumerate(measures.items()):
        axes = figure.add_subplot(grid[divmod(index, columns)])
        crowded = len(years) > 150
        axes.scatter(
            years, values, 7 if crowded else 16, colours, lw=0, alpha=0.7, rasterized=crowded
        )
        for line in lines:
            colour = colour_of(groups.index(line.group))
            span, middle, low, high = line.band()
            axes.fill_between(span, low, high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(span, middle, color=colour, linewidth=1.3)
        axes.set_title(title, loc="left", y=1, fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if keys:
        _group_legend(figure, groups, keys, key_columns)
    return figure


@house_style()
def atlas_figure(picture: np.ndarray, groups: Sequence[str]) -> Figure:
    """An atlas's picture, above the key to its colours."""
    keys = range(len(groups) if len(groups) <= MOST_NUMBERED else 0)
    width, footing = 10, 0.15 + 0.2 * math.ceil(len(keys) / 5)
    height = width * picture.shape[0] / picture.shape[1] + footing
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, footing / height, 1, 1 - footing / height))
    axes.imshow(picture, interpolation="none")
    axes.set_axis_off()
    if keys:
        _group_legend(figure, groups, keys, 5)
    return figure


@house_style()
def gallery_figure(pictures: Mapping[str, np.ndarray]) -> Figure:
    """Square pictures in rows, each above its name."""
    columns = min(len(pictures), max(5, math.isqrt(len(pictures))))
    rows = math.ceil(len(pictures) / columns)
    figure = Figure(figsize=(1.8 * columns, 2.05 * rows))
    for index, (name, picture) in enumerate(pictures.items()):
        row, column = divmod(index, columns)
        left, bottom = (column + 0.01) / columns, 1 - (row + 0.87) / rows
        axes = figure.add_axes((left, bottom, 0.98 / columns, 0.86 / rows))
        axes.imshow(picture, interpolation="none")
        axes.set_axis_off()
        axes.text(0.5, -0.03, label(name, 24), transform=axes.transAxes, ha="center", va="top")
    return figure


def _group_legend(figure: Figure, groups: Sequence[str], keys: Sequence[int], columns: int) -> None:
    handles = [Line2D([], [], color=colour_of(key), marker="s", linestyle="") for key in keys]
    names = [label(groups[key], 24) for key in keys]
    figure.legend(handles, names, loc="lower center", ncols=columns, fontsize=8, handletextpad=0.1)
