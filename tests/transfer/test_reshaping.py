import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner.geometry.crop import Crop, rotation
from limner.geometry.mean_face import mean_face
from limner.geometry.warp import pixel_grid
from limner.markup import LOWER_INNER_LIP, LOWER_OUTER_LIP, MOUTH, MOUTH_CORNERS
from limner.shape.natural import natural_face
from limner.shape.offsets import apply_offsets
from limner.study.artist import Artist
from limner.transfer.reshaping import plan, reshape

SIDE = 200
GRID = pixel_grid(*[np.arange(SIDE, dtype=float)] * 2)
# A narrow, long face.
LONG = (mean_face() - 0.5) * (-0.2, 0.1)


def face_at(x, y, side=90, tilt=0.0):
    return Crop(x, y, side, tilt).to_image(natural_face().points)


def test_points_and_pixels_land_on_the_targets():
    face = face_at(100, 100)
    warped, (moved,) = reshape(GRID.astype("f4"), [face], [LONG])
    assert np.abs(moved - apply_offsets(face, LONG)).max() < 0.5
    x, y = np.rint(moved).astype(int).T
    assert np.abs(warped[y, x] - face).max() < 1
    assert np.abs(moved - face).max() > 5


@given(
    seed=st.integers(0, 10_000),
    strength=st.floats(0, 5),
    x=st.floats(-10, SIDE + 10),
    y=st.floats(-10, SIDE + 10),
    side=st.floats(60, 320),
    tilt=st.floats(-1.6, 1.6),
)
def test_it_never_folds_or_tears_the_border(seed, strength, x, y, side, tilt):
    offsets = strength * Artist.load("modigliani").sample(seed)
    source = plan((SIDE, SIDE), [face_at(x, y, side, tilt)], [offsets])[0](GRID)
    (a, c), (b, d) = (np.moveaxis(np.gradient(source, axis=axis), -1, 0) for axis in (1, 0))
    assert (a * d - b * c).min() > 0
    assert np.allclose(source[[0, -1], :, 1], GRID[[0, -1], :, 1])
    assert np.allclose(source[:, [0, -1], 0], GRID[:, [0, -1], 0])


@pytest.mark.parametrize("push", [0.08, -0.08])
def test_closed_lips_neither_cross_nor_part(push):
    face, offsets = face_at(100, 100), np.zeros((68, 2))
    face[[67, 66, 65]] = face[[61, 62, 63]]
    offsets[[50, 51, 52, 61, 62, 63], 1], offsets[[56, 57, 58, 65, 66, 67], 1] = push, -push
    (moved,) = plan((SIDE, SIDE), [face], [offsets])[1]
    assert np.allclose(moved[62], moved[66], atol=0.01)
    assert moved[51, 1] < moved[62, 1] < moved[57, 1]


def test_a_tilted_head_is_reshaped_in_its_own_frame():
    upright, tilted = (
        plan((SIDE, SIDE), [face_at(100, 100, 70, tilt)], [LONG])[1][0] - 100 for tilt in (0, 1.2)
    )
    assert np.abs(upright @ rotation(1.2).T - tilted).max() < 0.2


def test_neighbours_each_get_their_own_shape_and_the_rest_is_untouched(astronaut):
    faces = [face_at(100, 100), face_at(185, 110)]
    warped, moved = reshape(astronaut, faces, [LONG, -LONG / 2])
    for face, offsets, points in zip(faces, [LONG, -LONG / 2], moved, strict=True):
        assert np.abs(points - apply_offsets(face, offsets)).max() < 1
    assert np.array_equal(warped[300:], astronaut[300:])


def test_stronger_is_further():
    face = face_at(100, 100)
    widths = [np.ptp(plan((SIDE, SIDE), [face], [s * LONG])[1][0][:, 0]) for s in (0, 0.5, 1, 2)]
    assert np.allclose(widths, np.ptp(face[:, 0]) * np.array([1, 0.9, 0.8, 0.6]), rtol=0.02)


@pytest.mark.parametrize(
    "faces",
    [
        [np.full((68, 2), 50.0)],
        [face_at(100, 100) * (1, 0)],
        [face_at(-900, 100)],
        [face_at(100, 100)] * 2,
    ],
    ids=["a dot", "a line", "outside", "twice"],
)
def test_odd_faces_do_no_harm(astronaut, faces):
    warped, moved = reshape(astronaut, faces, [LONG] * len(faces))
    assert np.isfinite(moved).all()
    assert np.array_equal(warped[400:], astronaut[400:])


def smiling(face):
    face, size = face.copy(), np.ptp(face[:, 0])
    face[[*LOWER_INNER_LIP, *LOWER_OUTER_LIP], 1] += 0.05 * size
    face[MOUTH_CORNERS, 1] -= 0.03 * size
    return face


def test_a_small_mouth_narrows_lips_at_rest_but_does_not_pinch_a_smile():
    offsets = np.zeros((68, 2))
    offsets[MOUTH, 0] = -0.3 * (mean_face()[MOUTH, 0] - 0.5)

    def width_kept(face):
        (moved,) = plan((SIDE, SIDE), [face], [offsets])[1]
        return np.ptp(moved[MOUTH, 0]) / np.ptp(face[MOUTH, 0])

    assert width_kept(face_at(100, 100)) < 0.76
    assert width_kept(smiling(face_at(100, 100))) > 0.93


def test_skull_and_neck_narrow_with_the_face():
    crop = Crop.around(face := face_at(200, 200, 120), margin=1)
    mapping = plan((400, 400), [face], [LONG])[0]
    for height in (-0.8, 0.75):
        left, right = mapping(crop.to_image(np.array([(-0.3, height), (0.3, height)]) + 0.5))
        assert (right - left)[0] / (0.6 * crop.side) == pytest.approx(1.25, abs=0.06)
