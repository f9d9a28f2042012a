import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner.errors import ModelError
from limner.geometry.crop import rotation
from limner.geometry.shape_model import ShapeModel, load_shape_models, save_shape_models

ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
SURE = np.full(12, 1e-6)


def ellipse(stretch):
    return np.column_stack([(1 + stretch) * np.cos(ANGLES), (1 - stretch) * np.sin(ANGLES)])


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    shapes = np.array([ellipse(stretch) for stretch in rng.normal(0, 0.1, 500)])
    return ShapeModel.fit(shapes + rng.normal(0, 0.004, shapes.shape), components=1)


def test_the_mode_and_the_noise_are_learnt(model):
    np.testing.assert_allclose(np.abs(model.modes[0]), 0.1 * np.abs(ellipse(0)), atol=0.01)
    assert np.sqrt(model.noise) == pytest.approx(0.004, rel=0.1)


def test_an_unsure_point_is_put_back_and_a_sure_one_is_kept(model):
    seen, variance = ellipse(0.15), SURE.copy()
    seen[2] += 0.5
    seen[7] += 0.02
    variance[2] = 10
    result = model.explain(seen, variance, detail=10)
    np.testing.assert_allclose(result[2], ellipse(0.15)[2], atol=0.01)
    np.testing.assert_allclose(result[7], seen[7], atol=0.001)
    np.testing.assert_allclose(model.explain(seen, variance)[7], ellipse(0.15)[7], atol=0.007)


@given(st.floats(-3, 3), st.floats(0.1, 500), st.floats(-100, 100))
def test_the_result_turns_and_scales_with_the_points(model, angle, scale, shift):
    seen = ellipse(0.1) + np.random.default_rng(1).normal(0, 0.05, (12, 2))
    variance, turn = SURE * np.arange(1, 13) * 100, scale * rotation(angle)
    moved = model.explain(seen @ turn + shift, variance * scale**2, detail=2)
    expected = model.explain(seen, variance, detail=2) @ turn + shift
    np.testing.assert_allclose(moved, expected, atol=1e-4 * scale)


def test_free_points_follow_the_held_ones(model):
    variance = np.full(12, np.inf)
    variance[::3] = 1e-8
    targets = np.where(np.isfinite(variance)[:, None], ellipse(0.2), 99)
    np.testing.assert_allclose(model.follow(ellipse(0), targets, variance), ellipse(0.2), atol=0.01)


def test_models_survive_a_file(model, tmp_path):
    save_shape_models(tmp_path / "shapes.npz", {"ring": model})
    loaded = load_shape_models(tmp_path / "shapes.npz")["ring"]
    seen = ellipse(0.3) ** 3
    np.testing.assert_allclose(
        loaded.explain(seen, SURE, detail=1), model.explain(seen, SURE, detail=1), atol=1e-5
    )


def test_another_kind_of_file_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", weights=np.ones(3))
    with pytest.raises(ModelError, match=r"other\.npz"):
        load_shape_models(tmp_path / "other.npz")
