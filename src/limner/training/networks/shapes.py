"""The shipped shape models and mean face, from labelled points."""

from pathlib import Path

import numpy as np

from limner.detection.fitting import WHOLE_FACE
from limner.files import atomic_path
from limner.geometry.crop import Crop
from limner.geometry.mean_face import MEAN_FACE_FILE
from limner.geometry.procrustes import align_all
from limner.geometry.shape_model import ShapeModel, save_shape_models
from limner.markup import FEATURES, MIRROR

SHAPES_FILE = "shapes.npz"
# As in the first paper's released code.
COMPONENTS = {
    WHOLE_FACE: 30,
    "jaw": 7,
    "left_brow": 2,
    "right_brow": 2,
    "nose": 5,
    "left_eye": 3,
    "right_eye": 3,
    "mouth": 7,
}


def fit_shape_models(shapes: np.ndarray) -> dict[str, ShapeModel]:
    """A model of the whole face and of each feature, from `(M, 68, 2)` faces and their mirrors."""
    shapes = _with_mirrors(shapes)
    return {
        name: ShapeModel.fit(shapes[:, FEATURES.get(name, slice(None))], components)
        for name, components in COMPONENTS.items()
    }


def train_shapes(natural: np.ndarray, art: np.ndarray, folder: Path) -> None:
    """Write the mean face and the shape models into `folder`.

    Args:
        natural: `(M, 68, 2)` faces in photos, from which alone the mean face comes.
        art: `(M, 68, 2)` other faces: in art, in profile, or with shut eyes.
    """
    mean = 100 * align_all(_with_mirrors(natural))[0]
    with atomic_path(folder / MEAN_FACE_FILE) as temporary:
        np.save(temporary, Crop.around(mean).to_units(mean).astype(np.float32))
    save_shape_models(folder / SHAPES_FILE, fit_shape_models(np.concatenate([natural, art])))


def _with_mirrors(shapes: np.ndarray) -> np.ndarray:
    return np.concatenate([shapes, shapes[:, MIRROR] * (-1, 1)])
