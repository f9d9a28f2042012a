import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from limner.errors import UsageError
from limner.evaluation import metrics


@pytest.fixture
def truth():
    """Outer corners 100 apart, eye centres 75 apart, and a box of 300 x 400."""
    points = np.full((68, 2), 150.0)
    points[[0, 1]] = (0, 0), (300, 400)
    points[36:42, 0], points[42:48, 0] = (
        (100, 110, 115, 125, 115, 110),
        (175, 185, 190, 200, 190, 185),
    )
    return points


@pytest.mark.parametrize(
    ("by", "expected"), [("inter-ocular", 5), ("inter-pupil", 500 / 75), ("box-diagonal", 1)]
)
def test_each_normaliser(truth, by, expected):
    assert metrics.nme(truth + np.array([3, 4]), truth, by=by) == pytest.approx(expected)


def test_an_unknown_normaliser_lists_the_known(truth):
    with pytest.raises(UsageError, match="inter-pupil"):
        metrics.nme(truth, truth, by="nose")


@pytest.mark.filterwarnings("error")
def test_missing_points_do_not_count(truth):
    predicted = truth + np.array([3, 4])
    predicted[5] = 9999
    truth[5] = np.nan
    assert metrics.nme(predicted, truth) == pytest.approx(5)
    truth[36] = np.nan
    assert np.isnan(metrics.nme(predicted, truth))


def test_a_missed_face_is_a_failure_with_no_area():
    errors = np.array([0, 4, 8, 9, np.inf])
    assert metrics.auc(errors) == pytest.approx(1.5 / 5)
    assert metrics.failure_rate(errors) == 40


def test_the_interval_is_near_that_of_the_normal_law():
    errors = np.random.default_rng(0).normal(5, 1, 400)
    expected = stats.norm.interval(0.95, errors.mean(), stats.sem(errors))
    assert metrics.bootstrap_interval(errors) == pytest.approx(expected, abs=0.01)


@given(st.integers(0, 1000))
def test_rank_correlation_agrees_with_scipy_on_ties(seed):
    first, second = np.random.default_rng(seed).integers(6, size=(2, 30))
    expected = stats.spearmanr(first, second).statistic
    assert metrics.rank_correlation(first, second) == pytest.approx(expected)


def test_kl_divergence_of_known_gaussians():
    cross = np.sqrt(1.5) * np.array([[[1, 0]], [[-1, 0]], [[0, 1]], [[0, -1]]])  # unit covariance
    assert metrics.kl_divergence(cross, cross) == pytest.approx(0)
    assert metrics.kl_divergence(cross, cross + np.array([2, 0])) == pytest.approx(2, abs=1e-3)
    assert metrics.kl_divergence(cross, 2 * cross) == pytest.approx(np.log(4) - 0.75, abs=1e-3)
    assert np.isnan(metrics.kl_divergence(cross[:2], cross[:2]))
