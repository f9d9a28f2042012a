"""Measures of landmark error. Errors are in percent of a length taken from the true points."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from limner.errors import UsageError
from limner.markup import LEFT_EYE, OUTER_EYE_CORNERS, RIGHT_EYE

Normaliser = Literal["inter-ocular", "inter-pupil", "box-diagonal", "box-side"]

FAILURE_LIMIT = 8.0
# The limit by which profiles are judged, whose labels have no second eye to measure from.
_BOX_SIDE_LIMIT = 6.0


def inter_ocular(truth: np.ndarray) -> np.ndarray:
    """The distance between the eyes' outer corners."""
    left, right = OUTER_EYE_CORNERS
    return np.linalg.norm(truth[..., left, :] - truth[..., right, :], axis=-1)


def inter_pupil(truth: np.ndarray) -> np.ndarray:
    """The distance between the eyes' centres; a centre is the mean of the points labelled."""
    left, right = truth[..., LEFT_EYE, :], truth[..., RIGHT_EYE, :]
    return np.linalg.norm(labelled_mean(left, axis=-2) - labelled_mean(right, axis=-2), axis=-1)


def box_diagonal(truth: np.ndarray) -> np.ndarray:
    """The diagonal of the tight box of the points."""
    return np.linalg.norm(_box_sides(truth), axis=-1)


def box_side(truth: np.ndarray) -> np.ndarray:
    """The longer side of the tight box of the points."""
    return _box_sides(truth).max(axis=-1)


def _box_sides(truth: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(truth, -2) - np.fmin.reduce(truth, -2)


NORMALISERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "inter-ocular": inter_ocular,
    "inter-pupil": inter_pupil,
    "box-diagonal": box_diagonal,
    "box-side": box_side,
}


def normaliser(name: str) -> Callable[[np.ndarray], np.ndarray]:
    """The function of `NORMALISERS` with this name."""
    if name not in NORMALISERS:
        raise UsageError(f"by must be one of {', '.join(NORMALISERS)}, not {name!r}")
    return NORMALISERS[name]


def failure_limit(by: str) -> float:
    """The error, in percent of this length, past which a face counts as a failure."""
    return _BOX_SIDE_LIMIT if by == "box-side" else FAILURE_LIMIT


def labelled_mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean of the values that are not NaN; NaN, with no warning, where there are none."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)


def point_errors(
    predicted: np.ndarray, truth: np.ndarray, *, by: str = "inter-ocular"
) -> np.ndarray:
    """The `(..., 68)` errors of `(..., 68, 2)` points, in percent of the length named `by`.

    An error is NaN where either point is missing, and for a face that lacks that length.
    """
    truth = np.asarray(truth, dtype=np.float64)
    length = normaliser(by)(truth)[..., None]
    return 100 * np.linalg.norm(predicted - truth, axis=-1) / np.where(length > 0, length, np.nan)


def nme(predicted: np.ndarray, truth: np.ndarray, *, by: str = "inter-ocular") -> np.ndarray:
    """The normalised mean error of each face, in percent: `(...)` from `(..., 68, 2)` points."""
    return labelled_mean(point_errors(predicted, truth, by=by), axis=-1)


def auc(errors: np.ndarray, limit: float = FAILURE_LIMIT) -> float:
    """The exact area under the cumulative error curve up to `limit`, in 0..1."""
    return float(np.maximum(0, 1 - errors / limit).mean())


def failure_rate(errors: np.ndarray, limit: float = FAILURE_LIMIT) -> float:
    """The percentage of faces whose error is over `limit`. Give a missed face as infinity."""
    return float(100 * (errors > limit).mean())


def bootstrap_interval(errors: np.ndarray) -> tuple[float, float]:
    """The 95% percentile interval of the mean, from 2,000 resamplings of the faces."""
    if not len(errors):
        return math.nan, math.nan
    rng = np.random.default_rng(0)
    means = [errors[rng.integers(len(errors), size=len(errors))].mean() for _ in range(2000)]
    low, high = np.percentile(means, (2.5, 97.5)).tolist()
    return low, high


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's correlation; NaN if either side is constant."""
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: np.ndarray) -> np.ndarray:
    # scipy.stats has this, but takes longer to import than a folder takes to score.
    ordered = np.sort(values)
    return ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")


def kl_divergence(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean over points of KL(true Gaussian || predicted Gaussian), in nats.

    Both arguments are `(M, N, 2)`: M faces in one frame, of which it takes three to span a plane.
    """
    if len(truth) < 3 or not truth.size:
        return math.nan
    (true_mean, true_cov), (mean, cov) = _point_gaussians(truth), _point_gaussians(predicted)
    precision, gap = np.linalg.inv(cov), mean - true_mean
    trace = np.einsum("nij,nji->n", precision, true_cov)
    distance = np.einsum("ni,nij,nj->n", gap, precision, gap)
    volume = np.log(np.linalg.det(cov) / np.linalg.det(true_cov))
    return max(0.0, float((trace + distance - 2 + volume).mean() / 2))


def _point_gaussians(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = shapes.mean(axis=0)
    covariance = np.einsum("mni,mnj->nij", shapes - mean, shapes - mean) / (len(shapes) - 1)
    # One pixel of a 256 px crop: labels are no finer, and it keeps a flat Gaussian invertible.
    return mean, covariance + np.eye(2) / 256**2
