"""The mean natural face, against which artists' faces are measured."""

from functools import cache

import numpy as np

from limner.models import MODELS

MEAN_FACE_FILE = "mean-face.npy"


@cache
def mean_face() -> np.ndarray:
    """The mean of 300-W's training faces: `(68, 2)`, upright, symmetric and read-only.

    It is in the units of its own crop, as `Crop.around(points).to_units(points)` gives any face.
    """
    points = np.load(MODELS / MEAN_FACE_FILE)
    points.flags.writeable = False
    return points
