"""How other tools name and number their points, and the way to the 68 in iBUG's order."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from limner.markup import N_POINTS
from limner.pose import head_model

WFLW_POINTS = 98


def _wflw_weights() -> np.ndarray:
    # A lid has three points, at its quarters; iBUG's two lie at its thirds.
    eye = np.array([0, 4 / 3, 8 / 3, 4, 16 / 3, 20 / 3])
    places = np.r_[0:33:2, 33:38, 42:47, 51:60, 60 + eye, 68 + eye, 76:96]
    return np.maximum(1 - abs(places[:, None] - np.arange(WFLW_POINTS)), 0)


_WFLW_WEIGHTS = _wflw_weights()


def from_wflw(values: np.ndarray) -> np.ndarray:
    """`(68, ...)` values from WFLW's `(98, ...)`; NaN wherever one that is needed is NaN."""
    lacking = _WFLW_WEIGHTS @ np.isnan(values) > 0
    return np.where(lacking, np.nan, _WFLW_WEIGHTS @ np.nan_to_num(values))


class Numbering:
    """The place of each named point, from all the names that one file uses.

    Names that end in numbers of their own, such as `7`, `p07` or `kpt-7`, go by those, from 0 or
    from 1. Any others go in the order given, if that makes a face.
    """

    def __init__(self, names: Collection[str]) -> None:
        found = [re.search(r"(\d+)\D*$", name) for name in names]
        numbers = [int(match[1][:9]) for match in found if match]
        self._is_numbered = 0 < len(set(numbers)) == len(names)
        if not self._is_numbered:
            numbers = list(range(len(names)))
        first = int(min(numbers, default=0) > 0 and max(numbers) in (N_POINTS, WFLW_POINTS))
        self._places = {name: number - first for name, number in zip(names, numbers, strict=True)}
        span = max(self._places.values(), default=-1) + 1
        self._count = WFLW_POINTS if span == WFLW_POINTS else N_POINTS
        # A few points numbered in a row are another markup, such as dlib's five, not 68 with gaps.
        is_another = len(names) < N_POINTS // 2 and span <= len(names) + 1
        if is_another or span > self._count or not (self._is_numbered or span == self._count):
            raise ValueError(
                f"a face has {len(names)} points; limner needs the {N_POINTS} iBUG points, "
                f"numbered 0 to 67, or WFLW's {WFLW_POINTS}"
            )

    def arranged(self, names: Sequence[str], rows: Any) -> np.ndarray:
        """Rows that start with x and y, each at its name's place; NaN in the places left over."""
        places, rows = [self._places[name] for name in names], np.array(rows, float)
        if len(set(places)) < len(places):
            raise ValueError(f"a face has two points called {max(names, key=names.count)}")
        if len(rows) != len(places):
            raise ValueError(f"a face has {len(rows)} points, for {len(places)} names")
        placed = np.full((self._count, rows.shape[1]), np.nan)
        placed[places] = rows
        if not self._is_numbered and not _is_a_face(placed[:, :2]):
            raise ValueError(
                f"points called {', '.join(names[:3])}... make no face in that order: "
                "number them 0 to 67, as iBUG does"
            )
        return placed


def _is_a_face(points: np.ndarray) -> bool:
    """Whether some view of a head, however stretched, explains most of the points' spread."""
    points = from_wflw(points) if len(points) == WFLW_POINTS else points
    known = ~np.isnan(points).any(axis=1)
    flat, solid = (each[known] - each[known].mean(axis=0) for each in (points, head_model().mean))
    left_over = flat - solid @ np.linalg.lstsq(solid, flat)[0]
    return bool((left_over**2).sum() <= 0.15 * (flat**2).sum())
