import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner import Face, LimnerError
from limner.geometry.crop import rotation
from limner.geometry.mean_face import mean_face
from limner.markup import MIRROR


def test_box_passes_over_missing_points():
    points = np.full((68, 2), np.nan)
    points[[3, 40]] = (10, 50), (30, 20)
    assert Face(points).box == (10, 20, 30, 50)


def test_wrong_shape_is_named():
    with pytest.raises(LimnerError, match=r"\(68, 2\), not \(5, 2\)"):
        Face(np.zeros((5, 2)))


def test_named_features_and_the_five_points():
    face = Face(np.arange(136).reshape(68, 2))
    parts = face.jaw, face.left_brow, face.right_brow, face.nose, face.left_eye, face.right_eye
    assert [len(part) for part in (*parts, face.mouth)] == [17, 5, 5, 9, 6, 6, 20]
    assert np.array_equal(np.vstack([*parts, face.mouth]), face.points)
    assert (face.five_points[:, 0] / 2).tolist() == [38.5, 44.5, 30, 48, 54]


def test_a_face_with_any_doubt_counts_as_detected_unless_it_says_otherwise():
    points = mean_face()
    assert Face(points).status == "labelled"
    assert Face(points, score=0.9).status == Face(points, np.full(68, 0.9)).status == "detected"
    assert Face(points, score=0.9, status="checked").status == "checked"
    with pytest.raises(LimnerError, match="detected, labelled, checked"):
        Face(points, status="fine")


@given(st.floats(-170, 170))
def test_tilt_is_the_angle_turned_and_leaves_turn_alone(degrees):
    face = Face(200 * mean_face() @ rotation(np.radians(degrees)).T)
    assert face.tilt == pytest.approx(degrees, abs=0.01)
    assert face.turn == pytest.approx(0, abs=0.01)


def test_turn_follows_the_nose():
    points = mean_face().copy()
    points[27:36, 0] += 0.15
    assert Face(points).turn > 10
    assert Face(points[MIRROR] * (-1, 1)).turn == pytest.approx(-Face(points).turn, abs=0.01)


def test_mirroring_twice_changes_nothing():
    assert MIRROR[MIRROR].tolist() == list(range(68))
