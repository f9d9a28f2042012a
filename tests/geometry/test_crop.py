import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner.geometry.crop import Crop, rotation
from limner.geometry.mean_face import mean_face
from limner.geometry.spline import Spline

angles = st.floats(-3, 3)
crops = st.builds(Crop, st.floats(400, 600), st.floats(400, 600), st.floats(20, 500), angles)


@given(crops)
def test_units_go_there_and_back(crop):
    np.testing.assert_allclose(crop.to_units(crop.to_image(mean_face())), mean_face(), atol=1e-6)


@given(crops)
def test_a_cut_shows_the_places_that_units_name(crop):
    places = np.stack(np.meshgrid(np.arange(1000), np.arange(1000)), axis=-1).astype(np.float32)
    line = (np.arange(32) + 0.5) / 32
    expected = crop.to_image(np.stack(np.meshgrid(line, line), axis=-1))
    np.testing.assert_allclose(crop.cut(places, 32), expected, atol=0.03 * crop.side / 32 + 0.04)


@given(angles)
def test_the_crop_of_a_face_turns_with_it(angle):
    points = 100 * mean_face() @ rotation(angle).T + (40, -7)
    np.testing.assert_allclose(Crop.around(points).to_units(points), mean_face(), atol=1e-3)


def test_fine_lines_do_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (1000, 500))
    assert np.ptp(Crop(500, 500, 730).cut(stripes, 64)) <= 1


@pytest.mark.parametrize("crop", [Crop(-500, 5, 40), Crop(5, 900, 40)])
def test_outside_the_image_is_grey(crop):
    assert (crop.cut(np.zeros((10, 10, 3), np.uint8), 8) == 128).all()


@given(st.integers(0, 1000))
def test_spline_passes_through_its_points_even_where_they_coincide(seed):
    source = 300 * mean_face()
    source[65:68] = source[63:60:-1]
    target = source + 5 * np.sin(source[:, ::-1] / 40 + seed)
    np.testing.assert_allclose(Spline.fit(source, target)(source), target, atol=0.01)
