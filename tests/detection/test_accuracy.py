"""The shipped models against the evaluation data: the least that the model card promises."""

import pytest

import limner


@pytest.mark.parametrize(("model", "most"), [("accurate", 3.75), ("fast", 4.45)])
def test_artistic_faces_from_true_boxes(data, model, most):
    summary = limner.evaluate(data / "artistic-faces", model=model).summary()
    assert summary["nme"] < most
    assert summary["confidence_correlation"] < -0.6


@pytest.mark.parametrize(("folder", "least"), [("artistic-faces", 90), ("caricatures", 68)])
def test_art_is_found_and_marked_unaided(data, folder, least):
    assert limner.evaluate(data / folder, unaided=True).summary()["usable"] >= least


@pytest.mark.parametrize(("folder", "most"), [("caricatures", 6.2), ("300w/indoor", 3.85)])
def test_caricatures_and_hard_photos_from_true_boxes(data, folder, most):
    assert limner.evaluate(data / folder).nme < most


def test_photos_unaided(data):
    assert limner.evaluate(data / "300w/common", unaided=True).summary()["nme"] < 2.95


@pytest.mark.parametrize(("model", "least", "most"), [("accurate", 85, 3.5), ("fast", 75, 5)])
def test_painted_heads_are_found_and_little_else(data, model, least, most):
    heads = limner.evaluate_finder(data / "painted-heads/test", model=model).summary()
    empty = limner.evaluate_finder(data / "styles/test", model=model, no_faces=True).summary()
    assert heads["heads_found"] >= least
    assert empty["false_per_100"] <= most
