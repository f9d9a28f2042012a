import numpy as np

from limner.collection.labelled import read_labelled
from limner.detection.bundle import shipped_bundle
from limner.geometry.mean_face import MEAN_FACE_FILE, mean_face
from limner.geometry.shape_model import load_shape_models
from limner.training.networks.shapes import SHAPES_FILE, train_shapes


def test_the_shipped_mean_face_and_the_models_sizes_are_rebuilt(data, tmp_path):
    natural = np.array([faces[0].points for _, faces in read_labelled(data / "300w/train")])
    train_shapes(natural, natural[:100] * (1, 2), tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / MEAN_FACE_FILE), mean_face(), atol=1e-3)
    rebuilt, shipped = load_shape_models(tmp_path / SHAPES_FILE), shipped_bundle().shapes
    assert {name: model.modes.shape for name, model in rebuilt.items()} == {
        name: model.modes.shape for name, model in shipped.items()
    }
