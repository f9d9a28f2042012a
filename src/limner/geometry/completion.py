"""A guess at the points that a face's labels leave out."""

import numpy as np

from limner.geometry.mean_face import mean_face
from limner.geometry.procrustes import fit_similarity, transform
from limner.markup import INNER_FACE
from limner.pose import fit_head

# Fewer of the inner face's points than this do not settle a head's pose.
_ENOUGH_FOR_A_HEAD = 12


def completed(points: np.ndarray) -> np.ndarray:
    """`(68, 2)` points, the NaN among them taken from a 3D head, or else from the mean face."""
    known = ~np.isnan(points).any(axis=1)
    if known.all():
        return points
    if known[INNER_FACE].sum() >= _ENOUGH_FOR_A_HEAD and (head := fit_head(points)):
        guess = head.project(head.shape)
    else:
        guess = transform(mean_face(), fit_similarity(mean_face()[known], points[known]))
    return np.where(known[:, None], points, guess)
