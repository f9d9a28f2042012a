import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from limner.study import attribution, features
from limner.study.attribution import Accuracy, Classifier
from limner.study.features import Projection
from limner.study.verdicts import Resemblance


def clusters(count, gap, width=10, seed=0):
    random, truth = np.random.default_rng(seed), np.arange(count) % 4
    values = random.normal(size=(count, width)) + gap * np.eye(4, width)[truth]
    return values / np.sqrt(width), truth


def test_held_out_scores_equal_those_of_fits_without_each_work():
    (scores, truth), works = clusters(24, 2), np.arange(24) * 7 % 12
    targets = np.eye(4)[truth]
    held_out = attribution._ridge(scores, targets, works)[1]
    for work in range(12):
        rest = works != work
        direct = Ridge(attribution.PENALTY).fit(scores[rest], targets[rest]).predict(scores[~rest])
        assert held_out[~rest] == pytest.approx(direct - targets[rest].mean(axis=0), abs=1e-5)


def test_probabilities_are_calibrated_on_new_works():
    scores, truth = clusters(400, 1.5, seed=2)
    classifier = Classifier.fit({"a": scores}, truth, np.arange(400), 4)
    new_scores, new_truth = clusters(8000, 1.5, seed=1)
    fresh = Accuracy(classifier.probabilities({"a": new_scores}), new_truth)
    low, high = classifier.accuracy.interval
    assert low < fresh.right < high
    assert fresh.calibration_error < 0.04


def test_noise_is_not_learnt_even_when_every_work_is_there_twice():
    scores, truth = clusters(80, 0, width=200)
    twice = {"a": np.tile(scores, (2, 1))}, np.tile(truth, 2)
    assert Classifier.fit(*twice, np.arange(160), 4).accuracy.right == 1
    honest = Classifier.fit(*twice, np.arange(160) % 80, 4)
    assert honest.accuracy.right < 0.4
    assert honest.held_out.max() < 0.5


def test_a_few_works_all_right_give_no_certainty():
    scores, truth = clusters(8, 50)
    classifier = Classifier.fit({"a": scores}, truth, np.arange(8), 4)
    assert classifier.accuracy.right == 1
    assert classifier.held_out.max() < 0.95


def test_groups_of_one_work_have_no_accuracy():
    scores, truth = clusters(4, 5)
    classifier = Classifier.fit({"a": scores}, truth, np.arange(4), 4)
    assert classifier.accuracy is None
    assert classifier.probabilities({"a": scores}) == pytest.approx(0.25, abs=0.01)


def test_a_blind_guess_names_the_largest_group():
    truth = np.repeat([0, 1], [74, 26])
    accuracy = Accuracy(np.eye(2)[np.zeros(100, int)], truth)
    assert accuracy.chance == accuracy.right == 0.74
    assert accuracy.p > 0.5


def painters(random, count, works):
    centres = random.normal(0, 0.6, (count, 60))
    truth = np.arange(count).repeat(works)
    return {"texture": (centres[truth] + random.normal(size=(len(truth), 60))) / 9}, truth


@pytest.mark.parametrize(("count", "hits"), [(2, 0.45), (6, 0.8), (20, 0.8)])
def test_outsiders_seldom_get_a_verdict_and_insiders_often_do(count, hits):
    random = np.random.default_rng(count)
    evidence, truth = painters(random, count, 20)
    fit = Resemblance.fit(evidence, truth, np.arange(len(truth)), count)
    assert (fit.scores(painters(random, 300, 2)[0]).max(axis=1) > fit.threshold).mean() < 0.1
    assert (fit.held_out[np.arange(len(truth)), truth] > fit.threshold).mean() > hits
    # A linear classifier would grow surer with the distance.
    assert fit.scores({"texture": 8 * evidence["texture"]}).max() < fit.threshold


def test_too_few_outsiders_allow_no_verdict():
    evidence, truth = painters(np.random.default_rng(0), 2, 4)
    assert Resemblance.fit(evidence, truth, np.arange(8), 2).threshold == np.inf


@pytest.mark.parametrize("shape", [(30, 8), (8, 30), (40, 50)])
def test_a_projection_is_a_pca_of_unit_variance(shape, monkeypatch):
    monkeypatch.setattr(features, "MOST_COMPONENTS", 12)
    values = np.random.default_rng(0).normal(size=shape) * 0.7 ** np.arange(shape[1])
    scores, expected = Projection.fit(values)(values), PCA(3).fit_transform(values)
    assert scores.var(axis=0).sum() == pytest.approx(1, abs=1e-3)
    assert np.abs(scores[:, :3] / scores[0, 0]) == pytest.approx(
        np.abs(expected / expected[0, 0]), rel=0.01
    )
