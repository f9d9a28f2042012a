import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import estimate_transform

from limner.face import head_tilt
from limner.geometry.crop import Crop, rotation
from limner.geometry.mean_face import mean_face
from limner.geometry.procrustes import align, align_all, fit_similarity, normalise
from limner.markup import MIRROR


@given(st.floats(-3.1, 3.1), st.floats(0.01, 1000), st.floats(-1e4, 1e4))
def test_a_similarity_is_recovered(angle, scale, shift):
    matrix = np.column_stack([scale * rotation(angle), (shift, 7)])
    face = mean_face().astype(float)
    moved = face @ matrix[:, :2].T + matrix[:, 2]
    np.testing.assert_allclose(fit_similarity(face, moved), matrix, atol=1e-6)


@given(st.integers(0, 1000))
def test_a_batch_agrees_with_scikit_image(seed):
    sources, targets = np.random.default_rng(seed).normal(size=(2, 3, 9, 2))
    pairs = zip(sources, targets, strict=True)
    expected = [estimate_transform("similarity", *pair).params[:2] for pair in pairs]
    np.testing.assert_allclose(fit_similarity(sources, targets), expected, atol=1e-9)


def test_a_point_without_weight_has_no_pull():
    target, weights = 3.0 * mean_face(), np.ones(68)
    target[0], weights[0] = (500, 500), 0
    np.testing.assert_allclose(align(mean_face(), target, weights)[1:], target[1:], atol=1e-5)


def test_copies_of_one_shape_align_to_that_shape():
    poses = [(-0.4, 2, 10), (0, 5, -3), (0.4, 40, 0)]
    shapes = np.array([size * mean_face() @ rotation(turn) + shift for turn, size, shift in poses])
    mean, aligned = align_all(shapes)
    np.testing.assert_allclose(aligned, [normalise(mean_face())] * 3, atol=1e-5)
    np.testing.assert_allclose(mean, aligned[0], atol=1e-5)


def test_the_mean_face_is_upright_and_symmetric_in_its_own_crop():
    face = mean_face()
    assert head_tilt(face) == pytest.approx(0, abs=1e-5)
    np.testing.assert_allclose(face[MIRROR] * (-1, 1) + (1, 0), face, atol=1e-5)
    np.testing.assert_allclose(Crop.around(100 * face).to_units(100 * face), face, atol=1e-5)
