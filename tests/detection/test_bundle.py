"""What a model does hangs on its contents, and never on where its file lies."""

import json
import shutil

import numpy as np
import onnx
import pytest

import limner
from limner.detection.bundle import MANIFEST, Bundle, shipped_bundle
from limner.detection.detector import get_detector
from limner.detection.scoring import Check, score
from limner.errors import ModelError, UsageError
from limner.geometry.shape_model import save_shape_models
from limner.models import MODELS
from limner.training.networks.shapes import fit_shape_models


@pytest.mark.parametrize("name", ["accurate", "fast", "cpr"])
def test_a_copy_of_a_model_is_that_model(astronaut, tmp_path, name):
    shipped = get_detector(name)
    copy = get_detector(str(shutil.copyfile(shipped.path, tmp_path / f"mine{shipped.path.suffix}")))
    assert copy.fingerprint == shipped.fingerprint
    ((one,), (other,)) = copy.detect(astronaut), shipped.detect(astronaut)
    assert one.score == other.score
    np.testing.assert_array_equal(one.points, other.points)


def test_whatever_changes_the_results_changes_the_fingerprint(tmp_path):
    model = onnx.load(MODELS / "fast.onnx")
    model.doc_string = "mine"
    onnx.save(model, tmp_path / "mine.onnx")
    detectors = [
        *map(get_detector, ("accurate", "fast", "cpr", str(tmp_path / "mine.onnx"))),
        get_detector(fit="E"),
        get_detector(min_score=0.4),
    ]
    assert len({detector.fingerprint for detector in detectors}) == len(detectors)
    assert get_detector(threads=2).fingerprint == get_detector().fingerprint


@pytest.fixture
def folder(tmp_path):
    """As the release's `limner train networks` left it: no manifest and no verifier."""
    for name in ("finder.onnx", "fast.onnx", "accurate.onnx", "shapes.npz"):
        shutil.copyfile(MODELS / name, tmp_path / name)
    return tmp_path


def test_a_folder_without_a_manifest_opens_and_its_own_shapes_count(astronaut, folder):
    assert get_detector(str(folder)).fingerprint == get_detector().fingerprint
    (before,) = limner.detect(astronaut, model=folder)
    odd = before.points * (1, 2) + np.random.default_rng(0).normal(0, 0.01, (40, 68, 2))
    save_shape_models(folder / "shapes.npz", fit_shape_models(odd))
    assert get_detector(str(folder)).fingerprint != get_detector().fingerprint
    assert np.abs(limner.detect(astronaut, model=folder)[0].points - before.points).max() > 0.5


def test_a_manifest_is_read_back_and_obeyed(astronaut, folder):
    (folder / MANIFEST).write_text(shipped_bundle().manifest())
    assert Bundle.load(folder).models == shipped_bundle().models
    manifest = json.loads(shipped_bundle().manifest())
    manifest["models"]["accurate"]["checks"] = [{"weights": {}, "bias": 1}]
    (folder / MANIFEST).write_text(json.dumps(manifest))
    assert limner.detect(astronaut, model=folder)[0].score == pytest.approx(0.731, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"version": 1}', "damaged"),
        ('{"version": 9}', "newer"),
    ],
)
def test_a_bad_manifest_is_named(folder, text, cause):
    (folder / MANIFEST).write_text(text)
    with pytest.raises(ModelError, match=f"{MANIFEST}.*{cause}"):
        get_detector(str(folder))


def test_a_folder_without_models_is_refused(tmp_path):
    with pytest.raises(ModelError, match=r"accurate\.onnx"):
        get_detector(str(tmp_path))


@pytest.mark.parametrize("least", [-0.1, 1.5, float("nan"), "high"])
def test_min_score_is_a_chance(least):
    with pytest.raises(UsageError, match="min_score"):
        get_detector(min_score=least)


@pytest.mark.parametrize(
    ("cheap", "asked", "expected"), [(-3, 1, None), (-1, 2, 0.881), (5, 1, 0.993)]
)
def test_a_costly_check_is_made_only_in_doubt(cheap, asked, expected):
    checks, names = [Check({"cheap": 1}, 0, hope=2, sure=4), Check({"costly": 1}, 0)], []

    def evidence(name):
        names.append(name)
        return cheap if name == "cheap" else 2

    assert score(checks, evidence, 0.5) == pytest.approx(expected, abs=1e-3)
    assert len(names) == asked
