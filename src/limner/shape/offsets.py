"""How faces depart from the natural face."""

import numpy as np

from limner.face import bounding_box
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.markup import N_POINTS, NOSE_TIP
from limner.shape.natural import natural_face


def face_offsets(points: np.ndarray, *, plain: bool = False) -> np.ndarray:
    """How `(..., 68, 2)` points depart from the natural face, head pose aside.

    With `plain`, pose stays in, as in the paper: points are divided by the size of their crop, and
    laid on the mean of all 300-W faces at the tip of the nose.
    """
    if not plain:
        return natural_face().offsets(points)
    faces = points.reshape(-1, N_POINTS, 2)
    units = np.array([Crop.from_box(bounding_box(face)).to_units(face) for face in faces])
    offsets = units - mean_face()
    return (offsets - offsets[:, NOSE_TIP, None]).reshape(points.shape)


def apply_offsets(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`(68, 2)` image points moved by offsets, in the frame of their head, tilted or turned."""
    return natural_face().displace(points, offsets).astype(np.float32)
