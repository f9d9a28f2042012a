from dataclasses import replace

import numpy as np
import pytest

from limner.detection.bundle import shipped_bundle
from limner.detection.fitting import CONSTANTS, FITS, fit_pinned, fit_points
from limner.errors import UsageError
from limner.geometry.mean_face import mean_face
from limner.markup import FEATURES

FACE = mean_face().astype(float)
MOUTH = FEATURES["mouth"]


def gaussian_maps(points, widths=0.85, size=52):
    """Maps with these centres, and standard deviations in cells."""
    offsets = np.arange(size) + 0.5 - size * points[..., None]
    bells = np.exp(-(offsets**2) / (2 * np.broadcast_to(widths, 68)[:, None, None] ** 2))
    maps = bells[:, 1, :, None] * bells[:, 0, None, :]
    return (maps / maps.sum(axis=(1, 2), keepdims=True)).astype(np.float32)


def fitted(points, fit, widths=0.85, size=52, **options):
    spread = np.broadcast_to(widths, 68) * np.sqrt(2) / size
    return fit_points(
        gaussian_maps(points, widths, size), points, spread, fit, shipped_bundle().shapes, **options
    )


@pytest.mark.parametrize("size", [32, 52])
@pytest.mark.parametrize("fit", FITS[1:])
@pytest.mark.parametrize("index", [5, 52])
def test_a_stray_point_with_a_wide_map_is_brought_back(fit, index, size):
    seen, widths = FACE.copy(), np.full(68, 0.85)
    seen[index] += 0.05
    widths[index] = 4
    assert np.abs(fitted(seen, fit, widths, size) - FACE).max() < 0.02


def test_sure_points_keep_a_shape_that_the_papers_steps_would_lose():
    seen = FACE.copy()
    seen[62, 1] += 0.04
    ours = fitted(seen, "ECpTp:out", constants=replace(CONSTANTS, detail=10))
    theirs = fitted(seen, "ECpTp:out", constants=replace(CONSTANTS, detail=0))
    assert np.abs(ours - seen).max() < np.abs(theirs - seen).max() / 2


def test_the_partial_variants_differ_in_the_brows_alone():
    seen = FACE + np.random.default_rng(0).normal(0, 0.01, FACE.shape)
    jaw, out = (fitted(seen, fit, 2) for fit in ("ECpTp:jaw", "ECpTp:out"))
    assert np.flatnonzero((jaw != out).any(axis=1)).tolist() == list(range(17, 27))
    np.testing.assert_array_equal(fitted(seen, "E", 2), seen)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("width", [0.05, 1000])
def test_flat_or_single_cell_maps_give_points_in_the_crop(fit, width):
    points = fitted(np.full((68, 2), 26.5 / 52), fit, width)
    assert ((points > 0) & (points < 1)).all()


def test_an_unknown_variant_lists_the_known():
    with pytest.raises(UsageError, match="ECpTp:out"):
        fitted(FACE, "ECP")


@pytest.mark.parametrize("maps", [None, gaussian_maps(FACE)])
def test_a_feature_dragged_far_goes_along_whatever_the_maps_say(maps):
    expected = FACE.copy()
    expected[MOUTH] += (0.02, 0.2)
    result = fit_pinned(maps, FACE, {index: expected[index] for index in (48, 54)})
    np.testing.assert_allclose(result, expected, atol=0.01)
    np.testing.assert_array_equal(result[[*range(49), 54]], expected[[*range(49), 54]])


def test_a_nudged_corner_leaves_the_far_corner_on_its_heat_map():
    pins = {48: FACE[48] - (0.03, 0)}
    moved = np.linalg.norm(fit_pinned(gaussian_maps(FACE), FACE, pins) - FACE, axis=1)
    assert moved[60] > 0.01 > moved[54]
    assert np.linalg.norm(fit_pinned(None, FACE, pins)[54] - FACE[54]) > moved[54]


def test_a_pin_must_name_a_point():
    with pytest.raises(UsageError, match="0 to 67"):
        fit_pinned(None, FACE, {68: (0.5, 0.5)})
