"""An artist's mean face and one-sigma ellipses, over the natural face."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from limner.drawing.figures import ACCENT, INK, house_style, label
from limner.errors import UsageError
from limner.markup import N_POINTS, OUTLINES, five_points

PANEL_INCHES = 2.7
ELLIPSE_ALPHA = 0.3
_NATURAL = "#7b858c"


class FaceModel(Protocol):
    """What is drawn of a `limner.Artist`."""

    @property
    def name(self) -> str: ...
    @property
    def n_faces(self) -> int: ...
    @property
    def natural(self) -> np.ndarray: ...
    @property
    def points(self) -> np.ndarray: ...
    @property
    def modes(self) -> np.ndarray: ...


_SELECTIONS = {N_POINTS: np.eye(N_POINTS), 5: five_points(np.eye(N_POINTS))}


def ellipses(modes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For `(K, P, 2)` modes: each point's `(P, 2)` half axes, longer first, and `(P,)` degrees."""
    variances, axes = np.linalg.eigh(np.einsum("kpi,kpj->pij", modes, modes))
    angles = np.degrees(np.arctan2(axes[:, 1, 1], axes[:, 0, 1]))
    return np.sqrt(np.maximum(variances[:, ::-1], 0)), angles


@house_style()
def spread_figure(
    artists: Sequence[FaceModel], *, points: int = N_POINTS, captions: bool = True
) -> Figure:
    """Artists side by side, at one scale, by all 68 `points` or by 5."""
    if points not in _SELECTIONS:
        raise UsageError(f"points must be 68 or 5, not {points}")
    columns = len(artists) if len(artists) <= 4 else math.ceil(math.sqrt(1.25 * len(artists)))
    rows = math.ceil(len(artists) / columns)
    heading, footing = (0.3, 0.5 if columns == 1 else 0.3) if captions else (0, 0)
    height = rows * (PANEL_INCHES + heading) + footing
    figure = Figure(figsize=(columns * PANEL_INCHES, height))
    # Five points lie within the face, which is then shown larger and without its jaw.
    middle, least = ((0.5, 0.5), 0.47) if points == N_POINTS else ((0.5, 0.42), 0.36)
    selection = _SELECTIONS[points]
    reach = max(least, *(np.abs(selection @ a.points - middle).max() + 0.03 for a in artists))
    for index, artist in enumerate(artists):
        row, column = divmod(index, columns)
        bottom = 1 - (row + 1) * (PANEL_INCHES + heading) / height
        axes = figure.add_axes((column / columns, bottom, 1 / columns, PANEL_INCHES / height))
        axes.set(xlim=(middle[0] - reach, middle[0] + reach))
        axes.set(ylim=(middle[1] + reach, middle[1] - reach))
        axes.set_axis_off()
        _draw(axes, artist, selection)
        if captions:
            axes.set_title(f"{label(artist.name, 26)} ({artist.n_faces})", pad=0, y=1)
    if captions:
        keys = {
            "natural face": Line2D([], [], color=_NATURAL),
            "mean": Line2D([], [], color=ACCENT, marker="o", markersize=3),
            "one sigma": Patch(color=ACCENT, alpha=ELLIPSE_ALPHA, linewidth=0),
        }
        figure.legend(keys.values(), keys, loc="lower center", ncols=2 if columns == 1 else 3)
    return figure


def _draw(axes: Axes, artist: FaceModel, selection: np.ndarray) -> None:
    means, natural = selection @ artist.points, selection @ artist.natural
    radii, angles = ellipses(selection @ artist.modes)
    whole = len(selection) == N_POINTS
    shades = EllipseCollection(
        2 * radii[:, 0],
        2 * radii[:, 1],
        angles,
        units="xy",
        offsets=means,
        offset_transform=axes.transData,
        facecolors=[(ACCENT, ELLIPSE_ALPHA)],
        linewidths=0,
    )
    axes.add_collection(shades, autolim=False)
    axes.plot(*_outline(artist.natural, jaw=whole), color=_NATURAL, linewidth=0.9)
    if whole:
        axes.plot(*_outline(artist.points), color=ACCENT, linewidth=0.7)
    else:
        axes.plot(*natural.T, "+", color=INK, markersize=5, markeredgewidth=0.7)
    axes.plot(*means.T, "o", color=ACCENT, markersize=1.8 if whole else 3.5, markeredgewidth=0)


def _outline(points: np.ndarray, *, jaw: bool = True) -> np.ndarray:
    """`(2, M)` coordinates of the face's lines, with a NaN where the pen lifts."""
    lifted = np.vstack([points, (np.nan, np.nan)])
    lines = OUTLINES if jaw else OUTLINES[1:]
    return lifted[[index for line in lines for index in (*line, N_POINTS)]].T
