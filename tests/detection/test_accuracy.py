"""The shipped models against the evaluation data: just under the model card's figures.

Each bound leaves room for a few borderline faces, which another processor's rounding may tip.
"""

from importlib import import_module
from pathlib import Path

import pytest

import limner


@pytest.mark.parametrize(("model", "most"), [("accurate", 3.69), ("fast", 4.33)])
def test_artistic_faces_from_true_boxes(data, model, most):
    summary = limner.evaluate(data / "artistic-faces", model=model).summary()
    assert summary["nme"] < most
    assert summary["confidence_correlation"] < -0.72


@pytest.mark.parametrize(("folder", "least"), [("artistic-faces", 97), ("caricatures", 80)])
def test_art_is_found_and_marked_unaided(data, folder, least):
    assert limner.evaluate(data / folder, unaided=True).summary()["usable"] >= least


@pytest.mark.parametrize(("folder", "most"), [("caricatures", 6.0), ("300w/indoor", 3.9)])
def test_caricatures_and_hard_photos_from_true_boxes(data, folder, most):
    assert limner.evaluate(data / folder).nme < most


def test_photos_unaided(data):
    assert limner.evaluate(data / "300w/common", unaided=True).summary()["nme"] < 2.93


@pytest.mark.parametrize(("model", "least", "most"), [("accurate", 92, 2.8), ("fast", 79, 3.7)])
def test_painted_heads_are_found_and_little_else(data, model, least, most):
    heads = limner.evaluate_finder(data / "painted-heads/test", model=model).summary()
    empty = limner.evaluate_finder(data / "styles/test", model=model, no_faces=True).summary()
    assert heads["heads_found"] >= least
    assert empty["false_per_100"] <= most


@pytest.mark.parametrize(
    ("measure", "ranges"),
    [
        ("coins", [(98, 100), (80, 90)]),
        ("cartoons", [(53, 100)]),
        ("icons", [(83, 100)]),
        ("chinese", [(63, 100)]),
        ("profiles", [(97.5, 100), (0, 3.25)]),
        ("prints", [(97, 100)] * 3),
        ("pose", [(0, 4.3)]),
        ("eyes", [(0, 0.105)]),
    ],
)
def test_the_range_of_art(data, tmp_path, monkeypatch, measure, ranges):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    benchmark = import_module("art_range")
    rows = benchmark.MEASURES[measure](benchmark.Faces(data, "accurate", 0.5, tmp_path))
    for (title, figure), (least, most) in zip(rows, ranges, strict=True):
        assert least <= float(figure.rstrip("%")) <= most, title
