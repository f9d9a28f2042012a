import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage.transform import estimate_transform

import limner
from limner.geometry.alignment import template_crop
from limner.geometry.procrustes import transform
from limner.pose import Pose, head_model

ARCFACE = np.array(
    [
        (38.2946, 51.6963),
        (73.5318, 51.5014),
        (56.0252, 71.7366),
        (41.5493, 92.3655),
        (70.7299, 92.2041),
    ]
)


def head(turn=0, tilt=0, scale=8, centre=(256, 256)):
    points = (head_model().mean - head_model().mean.mean(0)) @ Pose(turn, 5, tilt).rotation().T
    return limner.Face(points[:, :2] * scale + centre)


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_ffhqs_square(turn, tilt):
    face = head(turn, tilt)
    _, matrix = limner.align(np.zeros((512, 512, 3), np.uint8), face, size=64)
    left, right, _, *corners = transform(face.five_points, matrix)
    eyes = (left + right) / 2
    across, down = right - left, np.mean(corners, axis=0) - eyes
    assert eyes + 0.1 * down == pytest.approx([31.5, 31.5], abs=1e-3)
    assert max(2 * np.hypot(*across), 1.8 * np.hypot(*down)) == pytest.approx(32, abs=1e-3)
    assert across[1] - down[0] == pytest.approx(0, abs=1e-3)
    assert down[1] > 0


@pytest.mark.parametrize(
    ("size", "places"),
    [(None, ARCFACE), (224, ARCFACE * 2), (256, (ARCFACE + np.array([8, 0])) * 2)],
)
def test_arcfaces_matrix_is_insightfaces(size, places, astronaut):
    face = head(30, 40)
    aligned, matrix = limner.align(astronaut, face.points, "arcface", size)
    assert aligned.shape == (size or 112, size or 112, 3)
    expected = estimate_transform("similarity", face.five_points.astype(float), places).params[:2]
    assert matrix == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("size", [32, 100, 600])
def test_the_matrix_says_where_the_pixels_went(size):
    face = head(20, -35, scale=16, centre=(600, 600))
    y, x = np.indices((1200, 1200)) - face.nose_tip[::-1, None, None]
    spot = np.repeat(255 * np.exp(-(x**2 + y**2) / 500)[..., None], 3, axis=2).astype(np.uint8)
    aligned, matrix = limner.align(spot, face, size=size)
    grey = aligned[..., 0].astype(float)
    centre = [(grey * index).sum() / grey.sum() for index in np.indices(grey.shape)[::-1]]
    assert centre == pytest.approx(transform(face.points, matrix)[30], abs=0.1)


def test_past_the_edge_the_picture_is_padded_as_ffhq_pads_it(astronaut):
    face = head(tilt=20, scale=12, centre=(110, 90))
    aligned, matrix = limner.align(astronaut, face, size=256)
    crop = template_crop(face, "ffhq")
    overhang = -crop.to_image(np.array([(0, 0), (0, 1), (1, 0)])).min(axis=0)
    left, top = np.maximum(overhang + 0.1 * crop.side, 0.3 * crop.side).astype(int)
    padded = np.pad(astronaut.astype(float), ((top, 0), (left, 0), (0, 0)), "reflect")
    y, x = np.indices(padded.shape[:2])[..., None]
    past = np.maximum(1 - x / left, 1 - y / top)
    blurred = gaussian_filter(padded, [0.02 * crop.side] * 2 + [0])
    padded += (blurred - padded) * (3 * past + 1).clip(0, 1)
    padded += (np.median(padded, axis=(0, 1)) - padded) * past.clip(0, 1)
    matrix[:, 2] -= matrix[:, :2] @ (left, top)
    assert np.abs(aligned - cv2.warpAffine(padded, matrix, (256, 256))).mean() < 4


def test_missing_points_are_guessed(astronaut):
    whole = head(70)
    points = np.where(whole.visible[:, None], whole.points, np.nan)
    found, expected = (limner.align(astronaut, each, size=64)[1] for each in (points, whole))
    assert transform(whole.points, found) == pytest.approx(
        transform(whole.points, expected), abs=0.5
    )


@pytest.mark.parametrize(
    ("face", "options", "message"),
    [
        (head(), {"template": "vgg"}, "ffhq or arcface"),
        (head(), {"size": 0}, "from 8 to"),
        ([head(), head()], {}, "one face"),
        (np.zeros((5, 2)), {}, r"\(68, 2\)"),
        (np.zeros((68, 2)), {}, "span an area"),
        (None, {}, "give faces"),
    ],
)
def test_refusals(face, options, message, astronaut):
    with pytest.raises(limner.UsageError, match=message):
        limner.align(astronaut, face, **options)
