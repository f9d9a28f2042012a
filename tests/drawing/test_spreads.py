import numpy as np
import pytest

from limner.drawing.spreads import ellipses, spread_figure
from limner.study.artist import Artist


def test_an_ellipse_lies_along_its_points_spread():
    radii, angles = ellipses(np.array([[[3.0, 3.0]], [[-1.0, 1.0]]]))
    assert radii[0] == pytest.approx(np.sqrt([18, 2]))
    assert angles[0] % 180 == pytest.approx(45)


@pytest.mark.parametrize("points", [68, 5])
def test_each_artist_gets_an_ellipse_for_each_point_at_one_scale(points):
    artists = [Artist.load("modigliani"), Artist.load("raphael")]
    first, second = spread_figure(artists, points=points).axes
    assert first.get_xlim() == second.get_xlim()
    centres = first.collections[0].get_offsets()
    assert len(centres) == points
    assert np.abs(centres - artists[0].points[30]).sum(axis=1).min() < 1e-9
