from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import limner
from limner.errors import UsageError
from limner.geometry.crop import rotation
from limner.geometry.mean_face import mean_face

FACE = mean_face().astype(float) * 100


def named(points):
    return dict(zip(limner.SIGNATURE_NAMES, limner.signature(points), strict=True))


def test_there_are_99_distinct_names_of_five_kinds():
    assert len(set(limner.SIGNATURE_NAMES)) == 99
    kinds = Counter(name.split(":")[0] for name in limner.SIGNATURE_NAMES)
    assert list(kinds.values()) == [7, 63, 10, 5, 14]
    assert limner.signature([FACE, FACE]).shape == (2, 99)


def test_values_match_their_formulas():
    x, y = FACE.T
    expected = {
        "aspect:mouth_height/mouth_width": np.ptp(y[48:]) / np.ptp(x[48:]),
        "pair:nose_height/mouth_width": np.ptp(y[27:36]) / np.ptp(x[48:]),
        "place:mouth_down/face_height": (y[48:].mean() - y[30]) / np.ptp(y),
        "place:mouth_across/face_width": 0,
        "canon:lip_span/nostril_span": (x[54] - x[48]) / (1.5 * (x[35] - x[31])),
        "golden:nose_to_chin/lips_to_chin": (y[8] - y[33]) / (y[8] - (y[62] + y[66]) / 2),
    }
    assert {name: named(FACE)[name] for name in expected} == pytest.approx(expected, abs=1e-4)


@given(st.floats(-3.1, 3.1), st.floats(0.01, 100), st.floats(-1e4, 1e4), st.integers(0, 99))
def test_place_size_and_tilt_do_not_matter(angle, scale, shift, seed):
    face = FACE + np.random.default_rng(seed).normal(0, 1, (68, 2))
    moved = face @ rotation(angle) * scale + shift
    assert limner.signature(moved) == pytest.approx(limner.signature(face), rel=1e-5, abs=1e-7)


def test_a_ratio_that_needs_a_hidden_point_is_missing_wherever_that_point_lies():
    visible, moved = np.ones(68, bool), FACE.copy()
    visible[42:48], moved[42:48] = False, 0
    values = named(limner.Face(FACE, visible=visible))
    assert np.isnan(values["aspect:right_eye_height/right_eye_width"])
    assert values["aspect:nose_height/nose_width"] == pytest.approx(
        named(FACE)["aspect:nose_height/nose_width"], abs=0.01
    )
    assert named(limner.Face(moved, visible=visible)) == pytest.approx(values, nan_ok=True)


def test_closed_eyes_and_flat_brows_give_moderate_values():
    face = FACE.copy()
    face[36:48, 1], face[17:27, 1] = face[36, 1], face[17, 1]
    assert limner.signature(face).max() <= 100


@pytest.mark.parametrize("points", [np.zeros((68, 2)), np.ones((5, 2)), FACE * (np.nan, 1)])
def test_points_that_are_no_face_are_refused(points):
    with pytest.raises(UsageError):
        limner.signature(points)
