from dataclasses import fields

import numpy as np
import pytest

from limner.detection.edge_channels import N_FEATURES, feature_offsets, oriented_gradients
from limner.detection.edge_forest import KIND, EdgeForest, shipped_forest
from limner.errors import ModelError
from limner.models.archive import save_arrays


def test_there_are_as_many_distinct_features_as_in_the_paper():
    assert len(np.unique(feature_offsets(100), axis=0)) == N_FEATURES == 3328 + 3900


@pytest.mark.parametrize(("dx", "dy", "channel"), [(1, 0, 1), (0, 1, 2), (1, 1, 3), (1, -1, 4)])
def test_a_ramp_falls_in_the_channel_of_its_orientation(dx, dy, channel):
    y, x = np.indices((20, 20), np.float32)
    middle = oriented_gradients((dx * x + dy * y)[None], radius=2, floor=0.0001)[:, 10, 10]
    np.testing.assert_allclose(middle, np.isin(range(5), (0, channel)), atol=1e-3)


@pytest.mark.parametrize("column", [40, 41, 42, 43])
def test_a_step_gives_an_edge_where_it_lies(column):
    pixels = np.full((61, 83, 3), (200, 60, 40), np.uint8)
    pixels[:, column:] = 30, 90, 200
    for image, axis in ((pixels, 0), (pixels.swapaxes(0, 1).copy(), 1)):
        profile = shipped_forest().edges(image).mean(axis=axis)
        assert profile.max() > 0.5
        assert np.average(range(83), weights=profile**2) == pytest.approx(column - 0.5, abs=0.2)


def test_a_boundary_outweighs_a_texture_of_the_same_contrast():
    pixels = np.full((96, 160, 3), 60, np.uint8)
    pixels[:, 100:] = 120
    pixels[:, :64] += 60 * np.random.default_rng(0).integers(2, size=(96, 64, 1), dtype=np.uint8)
    edges = shipped_forest().edges(pixels)
    assert edges[:, 99].mean() > 4 * edges[:, :50].mean()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("features", lambda features: np.where(features > 0, N_FEATURES, features)),
        ("features", lambda features: features[::-1]),
        ("masks", lambda masks: masks[:-1]),
        ("sizes", lambda sizes: sizes + 1),
    ],
)
def test_arrays_that_would_lead_out_of_bounds_are_refused(tmp_path, name, damage):
    arrays = {field.name: getattr(shipped_forest(), field.name) for field in fields(EdgeForest)}
    np.savez(tmp_path / "bad.npz", kind=KIND, **{**arrays, name: damage(arrays[name])})
    with pytest.raises(ModelError, match=r"bad\.npz"):
        EdgeForest.load(tmp_path / "bad.npz")


def test_another_kind_of_model_is_named(tmp_path):
    save_arrays(tmp_path / "other.npz", "teapot", {})
    with pytest.raises(ModelError, match="holds teapot"):
        EdgeForest.load(tmp_path / "other.npz")
