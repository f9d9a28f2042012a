import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner.face import Face
from limner.geometry.resizing import resize
from limner.images import View

EDGES = st.floats(-20, 80)


def test_pixel_centres_stay_on_integers():
    face = View.between((1, 1), (3, 5)).to_full(Face(np.zeros((68, 2))))
    assert face.points[0].tolist() == [1, 2]


@given(EDGES, EDGES, EDGES, EDGES, st.integers(1, 4))
def test_every_pixel_of_a_cut_and_resized_view_maps_back(left, top, right, bottom, zoom):
    # Each pixel holds its own place in a full image of twice the size.
    places = (np.dstack(np.indices((40, 60))[::-1]) * 2 + 0.5).astype(np.float32)
    part = View.of(places, (120, 80)).cut(left, top, right, bottom)
    grid = np.dstack(np.indices(part.pixels.shape[:2])[::-1])
    assert part.points_to_full(grid) == pytest.approx(part.pixels)
    larger = part.showing(resize(part.pixels, np.multiply(part.pixels.shape[:2], zoom).tolist()))
    assert larger.step == pytest.approx(2 / zoom)
    assert larger.points_from_full(part.pixels) == pytest.approx((grid + 0.5) * zoom - 0.5)
