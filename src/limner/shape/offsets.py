"""Offsets: how far each point of a face lies from the same point of the natural face."""

import numpy as np

from limner.face import bounding_box
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.markup import NOSE_TIP
from limner.shape.frontal import Faces, completed, is_one_face, points_and_visibility
from limner.shape.natural import natural_face


def face_offsets(faces: Faces, *, plain: bool = False) -> np.ndarray:
    """The `(68, 2)` offsets of a face, or `(N, 68, 2)` of many, head pose aside; NaN if not shown.

    With `plain`, pose stays in, as in the paper: points are divided by the size of their crop, and
    laid on the mean of all 300-W faces at the tip of the nose.
    """
    if plain:
        points, visible = points_and_visibility(faces)
        units = [Crop.from_box(bounding_box(p)).to_units(p) for p in completed(points, visible)]
        offsets = np.array(units) - mean_face()
        offsets = np.where(visible[..., None], offsets - offsets[:, NOSE_TIP, None], np.nan)
    else:
        offsets = natural_face().offsets(natural_face().frontal(faces))
    return offsets[0] if is_one_face(faces) else offsets


def apply_offsets(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`(68, 2)` image points moved by offsets, in the frame of their head, tilted or turned."""
    to_image = natural_face().frontal(points).to_image[0]
    return (points + np.nan_to_num(offsets) @ to_image).astype(np.float32)
