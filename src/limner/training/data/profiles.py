"""Profiles whose far side has no labels."""

import numpy as np

from limner.geometry.procrustes import align
from limner.geometry.spline import Spline
from limner.pose import Pose
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.posed_heads import marked_points

# One side's points say little about the turn, so only these, in degrees, are considered.
_TURNS = (76, 80, 84, 88)
# The expected error of a point that was filled in, in crop units.
_FILLED_DOUBT = 0.04


def profile_templates(mesh: HeadMesh) -> np.ndarray:
    """`(T, 68, 2)`: the mean head's points in profile, facing either way."""
    poses = (Pose(side * turn, 0, 0) for turn in _TURNS for side in (-1, 1))
    return np.array([marked_points(mesh, mesh.neutral, pose) for pose in poses])


def fill_profile(points: np.ndarray, templates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`points` with each NaN taken from the best template, bent to the rest; and their doubt."""
    known = np.isfinite(points).all(axis=1)
    misses = [
        np.square(align(one[known], points[known]) - points[known]).sum() for one in templates
    ]
    best = templates[np.argmin(misses)]
    bent = Spline.fit(best[known], points[known], smoothing=0.05)(best)
    filled = np.where(known[:, None], points, bent).astype(np.float32)
    return filled, (_FILLED_DOUBT * ~known).astype(np.float32)
