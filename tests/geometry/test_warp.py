import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.transform import ThinPlateSplineTransform

import limner
from limner.errors import UsageError
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.geometry.unfolding import jacobians, without_folds
from limner.geometry.warp import look_up, pixel_grid
from limner.markup import LEFT_EYE, LOWER_LIDS, UPPER_LIDS

SQUARE = np.array([(10, 10), (50, 10), (10, 50), (50, 50)], float)


def coordinates(height, width):
    return pixel_grid(np.arange(width, dtype="f4"), np.arange(height, dtype="f4"))


@given(st.integers(0, 1000))
def test_it_is_the_thin_plate_spline_across_tiles(seed):
    rng = np.random.default_rng(seed)
    points = pixel_grid(np.linspace(60, 340, 4), np.linspace(60, 240, 3)).reshape(-1, 2)
    moved = points + rng.uniform(-12, 12, points.shape)
    warped = limner.warp(coordinates(300, 400), points, moved)
    places = rng.integers((50, 50), (350, 250), (300, 2))
    expected = ThinPlateSplineTransform.from_estimate(moved, points)(places)
    assert np.abs(warped[places[:, 1], places[:, 0]] - expected).max() < 0.5


def test_unmoved_points_give_a_copy(astronaut):
    warped = limner.warp(astronaut, SQUARE, SQUARE)
    assert np.array_equal(warped, astronaut) and not np.shares_memory(warped, astronaut)


def test_a_shift_repeats_the_edge(astronaut):
    warped = limner.warp(astronaut, SQUARE, SQUARE + np.array([7, 0]))
    assert np.array_equal(warped[:, 7:], astronaut[:, :-7])
    assert np.array_equal(warped[:, 0], astronaut[:, 0])


def test_alpha_is_kept_and_hidden_colour_stays_hidden():
    image = np.full((60, 60, 4), (0, 255, 0, 0), np.uint8)
    image[20:40, 20:40] = (200, 0, 0, 255)
    warped = limner.warp(image, SQUARE, SQUARE + 3.5)
    assert set(warped[30, :, 3]) == {0, 128, 255}
    assert (warped[warped[..., 3] > 0][:, :3] == (200, 0, 0)).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 40000, 3), (300, 2, 1), (33, 47, 4)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64, np.int64, bool])
def test_size_and_type_are_kept(shape, dtype):
    warped = limner.warp(np.ones(shape, dtype), SQUARE, SQUARE * 1.1 + 2.3)
    assert warped.shape == shape and warped.dtype == dtype
    assert np.allclose(warped, 1, atol=1e-3)


def test_shrinking_into_another_canvas_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (600, 300))
    warped = limner.warp(stripes, SQUARE * 9, SQUARE, shape=(60, 64))
    assert warped.shape == (60, 64)
    assert np.abs(warped - 127.5).max() < 2


def test_repeated_and_missing_points_are_harmless(astronaut):
    points = np.vstack([SQUARE, SQUARE[:1], [(np.nan, np.nan)]])
    expected = limner.warp(astronaut, SQUARE, SQUARE + 4)
    assert np.array_equal(limner.warp(astronaut, points, points + 4), expected)


def test_an_image_may_be_a_file(astronaut, tmp_path):
    from limner.images import write_image

    rgba = np.dstack([astronaut, astronaut[..., 0]])[:80, :80]
    write_image(tmp_path / "cut-out.png", rgba)
    assert np.array_equal(limner.warp(tmp_path / "cut-out.png", SQUARE, SQUARE), rgba)


@pytest.mark.parametrize(
    ("shape", "points", "new_points", "message"),
    [
        ((3, 60, 60), SQUARE, SQUARE, r"\(3, 60, 60\)"),
        ((0, 5), SQUARE, SQUARE, "shape"),
        ((60, 60), SQUARE, SQUARE[:3], "one shape"),
        ((60, 60), SQUARE[:2], SQUARE[:2], "three points"),
        ((60, 60), SQUARE, SQUARE * (1, 0), "one line"),
        ((60, 60), np.ones((5000, 2)), np.ones((5000, 2)), "at most"),
    ],
)
def test_bad_arguments_are_named(shape, points, new_points, message):
    with pytest.raises(UsageError, match=message):
        limner.warp(np.zeros(shape, np.uint8), points, new_points)


def areas(source):
    (a, c), (b, d) = (np.moveaxis(np.gradient(source, axis=axis), -1, 0) for axis in (1, 0))
    return a * d - b * c


FACE = Crop(100, 110, 160).to_image(mean_face())


@pytest.mark.parametrize("share", [0.9, 1, 1.3])
@pytest.mark.parametrize("flip", [1, -1])
def test_shutting_the_eyes_shuts_them_and_moves_nothing_else(share, flip):
    shut = FACE.copy()
    shut[UPPER_LIDS] += share * (FACE[LOWER_LIDS] - FACE[UPPER_LIDS])
    source = limner.warp(coordinates(200, 200), FACE, (shut - (99.5, 0)) * (flip, 1) + (99.5, 0))
    source = source[:, ::flip]
    assert areas(source)[10:-10, 10:-10].min() > 0
    eye = cv2.fillPoly(np.zeros((200, 200), np.uint8), [np.rint(FACE[LEFT_EYE]).astype(int)], 1)
    assert look_up(eye, source, cv2.INTER_NEAREST).sum() < 0.4 * eye.sum()
    forehead = np.s_[: int(FACE[:, 1].min())]
    assert np.abs(source - coordinates(200, 200))[forehead].max() < 6


@settings(max_examples=15)
@given(st.integers(0, 1000), st.floats(1, 12))
def test_points_that_cross_do_not_fold_the_image(seed, spread):
    moved = FACE + np.random.default_rng(seed).normal(0, spread, FACE.shape)
    places = pixel_grid(*[np.arange(0, 200, 2.0)] * 2)
    mapping = without_folds(FACE, moved, (200, 200))
    assert np.linalg.det(jacobians(mapping, places.reshape(-1, 2), 1)[1]).min() > 0
