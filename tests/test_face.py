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


def test_resizing_keeps_pixel_centres():
    assert Face(np.zeros((68, 2))).resized(3, 5).points[0].tolist() == [1, 2]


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
