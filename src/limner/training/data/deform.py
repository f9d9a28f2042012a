"""Geometric augmentation: give a face the proportions that an artist might."""

from functools import partial

import numpy as np
from scipy.interpolate import CubicSpline

from limner.geometry.crop import Crop
from limner.markup import FEATURES, N_POINTS

_INDEX = np.arange(N_POINTS)
_EYES = [_INDEX[FEATURES[name]] for name in ("left_eye", "right_eye")]
_BROWS = [_INDEX[FEATURES[name]] for name in ("left_brow", "right_brow")]
_NOSE, _MOUTH = _INDEX[FEATURES["nose"]], _INDEX[FEATURES["mouth"]]
_CHIN = _INDEX[7:10]
# Each half of the jaw, and the bridge of the nose.
_UNMARKED = (_INDEX[:9], _INDEX[8:17], _INDEX[27:31])

# A step must leave at least this share of the way between any two points.
_CLEARANCE = 0.4
_CARICATURED = 0.4


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    """A random scale, whose logarithm is uniform."""
    return float(low * (high / low) ** rng.random())


def deform(points: np.ndarray, rng: np.random.Generator, *, swell: bool = True) -> np.ndarray:
    """New positions for `(68, 2)` points, to warp the image to by thin-plate spline.

    As in *The Face of Art*, each feature is scaled and shifted on its own, and stops short of its
    neighbours. Beyond the paper, noses grow longer too, and the whole head is stretched by bands.
    With `swell`, some faces get a caricature's mouth, nose or chin as well.
    """
    crop = Crop.around(points)
    shape = crop.to_units(points)

    factor = partial(log_uniform, rng=rng)
    eye_width = factor(0.75, 1.45)
    eye_scale = np.array([eye_width, eye_width * factor(0.75, 1.45)])
    apart, lower, brow_lift = rng.normal(0, (0.012, 0.012, 0.018))
    for side, eye, brow in zip((-1, 1), _EYES, _BROWS, strict=True):
        shift = rng.normal((side * apart, lower), 0.006)
        _move(shape, np.concatenate([eye, brow]), (eye_width**0.5,) * 2, shift)
        _move(shape, brow, (factor(0.85, 1.15), factor(0.7, 1.5)), (0, -brow_lift))
        _move(shape, eye, eye_scale / eye_width**0.5, (0, 0))
    _move(shape, _MOUTH, (factor(0.6, 1.45), factor(0.65, 1.45)), rng.normal(0, (0.01, 0.018)))
    _move(shape, _NOSE, (factor(0.6, 1.6), factor(0.75, 1.3)), rng.normal(0, 0.01, 2))
    if swell and rng.random() < _CARICATURED:
        shape = _swell(shape, rng)
    return crop.to_image(_stretch_head(shape, rng))


def respace(moved: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`moved`, with the jaw's and the bridge's points slid along them to the spacing of `points`.

    People space these by eye, as no feature marks their places; a warp leaves them bunched.
    """
    result = moved.copy()
    for line in _UNMARKED:
        before, after = (_distances_along(shape[line]) for shape in (points, moved))
        result[line] = CubicSpline(after, moved[line])(before * after[-1] / before[-1])
    return result


def _distances_along(line: np.ndarray) -> np.ndarray:
    steps = np.linalg.norm(np.diff(line, axis=0), axis=1) + 1e-6
    return np.concatenate([[0], np.cumsum(steps)])


def _swell(shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Magnify the mouth, nose or chin with all that is round it, as a caricaturist does."""
    for feature, reach in ((_MOUTH, 0.2), (_NOSE, 0.14), (_CHIN, 0.2)):
        if rng.random() < 0.5:
            offsets = shape - shape[feature].mean(axis=0)
            nearness = np.exp(-(offsets**2).sum(axis=1, keepdims=True) / (2 * reach**2))
            shape = shape + offsets * nearness * rng.uniform(-0.2, 0.8, 2)
    return shape


def _move(shape: np.ndarray, feature: np.ndarray, scale: object, shift: object) -> None:
    """Scale and shift a feature in place: fully, by half, or not at all, as there is room."""
    outside = np.ones(N_POINTS, bool)
    outside[feature] = False
    own = shape[feature]
    step = (own - own.sum(axis=0) / len(own)) * (np.asarray(scale) - 1) + np.asarray(shift)
    gaps = shape[outside].view(complex).T - own.view(complex)
    closing = ((step.view(complex) * gaps.conj()).real / (np.abs(gaps) ** 2 + 1e-9)).max()
    for share in (1.0, 0.5):
        if share * closing < 1 - _CLEARANCE:
            shape[feature] = own + share * step
            return


def _stretch_head(shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each level of the head its own height and width. It cannot fold."""
    strength = rng.uniform(0.3, 1.3)
    levels = np.linspace(0, 1, 5)
    heights = np.exp(rng.normal(0, 0.2 * strength, 4) + rng.normal(0.04, 0.1 * strength))
    widths = np.exp(np.cumsum(rng.normal(0, 0.11 * strength, 5)))
    lean = np.cumsum(rng.normal(0, 0.012 * strength, 5))
    x, y = shape[:, 0] - 0.5, shape[:, 1]
    # Wide or narrow cheeks, round features that keep their size.
    x = x * (1 + rng.uniform(-0.3, 0.6) * strength * np.abs(x))
    return np.column_stack(
        [
            0.5 + x * np.interp(y, levels, widths / widths[2]) + np.interp(y, levels, lean),
            np.interp(y, levels, np.concatenate([[0], np.cumsum(heights / 4)])),
        ]
    )
