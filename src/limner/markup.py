"""The 68-point iBUG markup. Indices are 0-based; left and right are the image's."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

N_POINTS = 68

# Groups of points. They are slices, so `points[LEFT_EYE]` is a view; `indices` joins them.
JAW = slice(0, 17)
LEFT_BROW, RIGHT_BROW, BROWS = slice(17, 22), slice(22, 27), slice(17, 27)
NOSE_BRIDGE, NOSTRILS, NOSE = slice(27, 31), slice(31, 36), slice(27, 36)
LEFT_EYE, RIGHT_EYE, EYES = slice(36, 42), slice(42, 48), slice(36, 48)
OUTER_LIPS, INNER_LIPS, MOUTH = slice(48, 60), slice(60, 68), slice(48, 68)
INNER_FACE = slice(17, 68)

FEATURES = {
    "jaw": JAW,
    "left_brow": LEFT_BROW,
    "right_brow": RIGHT_BROW,
    "nose": NOSE,
    "left_eye": LEFT_EYE,
    "right_eye": RIGHT_EYE,
    "mouth": MOUTH,
}

# Single points.
LEFT_TEMPLE, CHIN, RIGHT_TEMPLE = 0, 8, 16
LEFT_BROW_OUTER, LEFT_BROW_MIDDLE, LEFT_BROW_INNER = 17, 19, 21
RIGHT_BROW_INNER, RIGHT_BROW_MIDDLE, RIGHT_BROW_OUTER = 22, 24, 26
NOSE_ROOT, NOSE_TIP = 27, 30
LEFT_NOSTRIL, NOSE_BASE, RIGHT_NOSTRIL = 31, 33, 35
LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER = 36, 39, 42, 45
LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER = 48, 54
LEFT_INNER_MOUTH_CORNER, RIGHT_INNER_MOUTH_CORNER = 60, 64
UPPER_LIP_TOP, UPPER_LIP_BOTTOM, LOWER_LIP_TOP, LOWER_LIP_BOTTOM = 51, 62, 66, 57

# Lists of points, each from left to right. Upper and lower ones face each other, point for point.
OUTER_EYE_CORNERS = (LEFT_EYE_OUTER, RIGHT_EYE_OUTER)
EYE_CORNERS = [LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER]
MOUTH_CORNERS = [LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER]
UPPER_LIDS, LOWER_LIDS = [37, 38, 43, 44], [41, 40, 47, 46]
UPPER_OUTER_LIP, LOWER_OUTER_LIP = [49, 50, 51, 52, 53], [59, 58, 57, 56, 55]
UPPER_INNER_LIP, LOWER_INNER_LIP = [61, 62, 63], [67, 66, 65]


def indices(*parts: slice | int | Sequence[int]) -> list[int]:
    """The indices of these groups, points and lists, one after the other."""
    return np.r_[parts].tolist()


def five_points(points: np.ndarray) -> np.ndarray:
    """The eyes' centres, the nose's tip and the mouth's corners of `(..., 68, 2)` points."""
    eyes = [points[..., eye, :].mean(axis=-2, keepdims=True) for eye in (LEFT_EYE, RIGHT_EYE)]
    return np.concatenate([*eyes, points[..., [NOSE_TIP, *MOUTH_CORNERS], :]], axis=-2)


# The lines that join the points; a closed outline ends on its first point.
OUTLINES = (
    *(tuple(indices(line)) for line in (JAW, LEFT_BROW, RIGHT_BROW, NOSE_BRIDGE, NOSTRILS)),
    *(tuple(indices(ring, ring.start)) for ring in (LEFT_EYE, RIGHT_EYE, OUTER_LIPS, INNER_LIPS)),
)
EDGES = [edge for line in OUTLINES for edge in pairwise(line)]

# In a mirrored face, point i is the old point MIRROR[i].
MIRROR = np.array([
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, 35, 34, 33, 32, 31,
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    54, 53, 52, 51, 50, 49, 48, 59, 58, 57, 56, 55, 64, 63, 62, 61, 60, 67, 66, 65,
])  # fmt: skip
