from dataclasses import replace

import numpy as np
import pytest

import limner
from limner.drawing.overlay import confidence_colours, draw_faces
from limner.face import Face
from limner.geometry.mean_face import mean_face


def ground(side, grey=128):
    return np.full((side, side, 3), grey, np.uint8)


@pytest.mark.parametrize("side", [40, 300, 1500])
@pytest.mark.parametrize("grey", [0, 255])
def test_every_point_shows_on_light_and_dark_at_any_size(side, grey):
    pixels, face = ground(side, grey), Face(mean_face() * side)
    drawn = draw_faces(pixels, [face])
    x, y = face.points.round().astype(int).T
    assert (pixels == grey).all()
    assert np.abs(drawn[y, x].astype(int) - grey).max(axis=1).min() > 80
    assert 0.01 < (drawn != grey).any(axis=2).mean() < 0.3


def test_colour_follows_confidence():
    face = Face(mean_face() * 600, np.linspace(0, 1, 68))
    x, y = face.points[:48].round().astype(int).T
    colours = confidence_colours(face.confidence[:48])
    assert np.array_equal(draw_faces(ground(600), [face])[y, x], colours)
    assert colours[0, 0] > colours[0, 2]
    assert colours[-1, 0] < colours[-1, 2]


@pytest.mark.parametrize("x", [30, 30.3, 30.5])
def test_a_dot_lies_on_its_point_between_pixels(x):
    points = np.full((68, 2), np.nan)
    points[[0, 30]] = (x, 40), (150, 150)
    green = draw_faces(ground(200, 0), [Face(points)])[:80, :80, 1].astype(float)
    rows, columns = np.indices(green.shape)
    centre = [(green * index).sum() / green.sum() for index in (columns, rows)]
    assert centre == pytest.approx([x, 40], abs=0.15)


@pytest.mark.parametrize("shift", [-1e6, -150, -40, 60, 1e6])
@pytest.mark.parametrize("scale", [0, 100, 1e6])
def test_faces_beyond_the_frame(shift, scale):
    face = Face(mean_face() * scale + shift)
    drawn = draw_faces(ground(100), [face, replace(face, points=face.points * np.nan)])
    inside = ((face.points > 0) & (face.points < 99)).all(axis=1).any()
    assert (drawn != 128).any() == inside


def test_a_hidden_point_is_a_ring_that_no_line_reaches():
    face = Face(mean_face() * 900, visible=np.arange(68) != 3)
    drawn = draw_faces(ground(900), [face])
    x, y = face.points[3].round().astype(int)
    assert drawn[y, x].tolist() == [128] * 3
    assert [206, 170, 255] in drawn[y, x : x + 9].tolist()
    x, y = face.points[3:5].mean(axis=0).round().astype(int)
    assert drawn[y, x].tolist() == [128] * 3


def test_several_faces_are_numbered_in_their_order():
    faces = [Face(mean_face() * 200 + shift) for shift in ((0, -25), (200, 100))]
    plain = draw_faces(ground(400), faces)
    numbered, swapped = (limner.draw(ground(400), each) for each in (faces, faces[::-1]))
    assert np.array_equal(limner.draw(ground(400), faces, numbered=False), plain)
    tags = [np.s_[:17, 23:40], np.s_[104:121, 223:240]]
    assert not np.array_equal(numbered[tags[0]], plain[tags[0]])
    assert not np.array_equal(numbered[tags[0]], numbered[tags[1]])
    assert not np.array_equal(numbered[tags[1]], swapped[tags[1]])


def test_draw_takes_any_image_and_any_form_of_faces(tmp_path):
    points = mean_face() * 100
    limner.write_image(path := tmp_path / "a.png", ground(100))
    expected = draw_faces(ground(100), [Face(points)])
    for faces in (
        points,
        points[None],
        points.tolist(),
        Face(points),
        limner.Record("a", [Face(points)]),
    ):
        assert np.array_equal(limner.draw(path, faces), expected)
    assert np.array_equal(limner.draw(path.read_bytes(), []), ground(100))
