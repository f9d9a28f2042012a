import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import cv2
import numpy as np
import pytest

import limner
from limner.collection.labelled import read_labelled
from limner.detection import cpr
from limner.detection.cpr_channels import LENGTH, SIZE, face_channels
from limner.errors import ModelError
from limner.evaluation.metrics import nme, rank_correlation
from limner.geometry.crop import Crop
from limner.models import MODELS

CROP = Crop(224, 129, 125)


@pytest.fixture(scope="module")
def cascade():
    return cpr.Cascade.load(MODELS / "cpr.npz")


def test_a_probe_reads_between_its_landmarks_in_the_turned_frame():
    shape = np.zeros(136, np.float32)
    shape[2:6] = np.array([10.5, 20.5, 50.5, 100.5]) / SIZE
    probes = np.array(
        [(1, 2, 0, 0.25, 0, 0), (1, 2, 0, 0, 8 / SIZE, 0), (1, 2, 0, 9, 0, 0)], cpr.PROBE
    )
    values, read = np.empty(3, np.uint32), []
    for coordinate in np.indices((SIZE, SIZE), np.uint8)[::-1]:
        quarter_turn = np.float32(0), np.float32(1)
        cpr.read(coordinate.ravel(), shape, quarter_turn, *cpr.unpack_probes(probes), values)
        read.append(values.tolist())
    assert list(zip(*read, strict=True)) == [(20, 40), (10, 28), (127, 127)]


def test_channels_hardly_change_with_exposure(astronaut):
    usual, dim = (face_channels(p, CROP) for p in (astronaut, astronaut // 2 + 40))
    assert usual.shape == (LENGTH,)
    assert np.abs(usual - dim.astype(int)).mean() < 3


@pytest.mark.parametrize(("folder", "limit"), [("300w/indoor", 6.0), ("sketches", 3.5)])
def test_accuracy_and_confidence_on_unseen_faces(cascade, data, folder, limit):
    errors, confidences = [], []
    for path, (face, *_) in read_labelled(data / folder):
        points, confidence = cascade.locate(limner.read_image(path), Crop.from_box(face.box))
        errors.append(nme(points, face.points))
        confidences.append(confidence.mean())
    assert np.mean(errors) < limit
    assert rank_correlation(np.array(errors), np.array(confidences)) < -0.3


@pytest.mark.parametrize(
    "crop",
    [Crop(224, 129, 165), Crop(224, 129, 100), Crop(238, 118, 125), Crop(224, 129, 125, 0.6)],
)
def test_a_poor_crop_gives_nearly_the_same_points(cascade, astronaut, crop):
    assert nme(cascade.locate(astronaut, crop)[0], cascade.locate(astronaut, CROP)[0]) < 2.5


def test_confidence_is_low_where_there_is_no_face(cascade, astronaut):
    noise = cv2.resize(
        np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8), (512, 512)
    )
    assert cascade.locate(astronaut, CROP)[1].mean() > 0.7
    assert cascade.locate(noise, CROP)[1].mean() < 0.4


@pytest.mark.parametrize("crop", [Crop(-900, -900, 50), Crop(5, 5, 1.3), Crop(0, 0, 1e5)])
def test_any_crop_gives_finite_points(cascade, astronaut, crop):
    points, confidence = cascade.locate(astronaut, crop)
    assert np.isfinite(points).all()
    assert ((confidence >= 0) & (confidence <= 1)).all()


def test_threads_agree(cascade, astronaut):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cascade.locate(astronaut, CROP)[0], range(16)))
    assert all((points == results[0]).all() for points in results)


def test_detect_gives_the_faces_of_the_default_model(astronaut):
    (usual,), (own,) = limner.detect(astronaut), limner.detect(astronaut, model="cpr")
    assert nme(own.points, usual.points) < 5


def test_damaged_files_are_named(cascade, tmp_path):
    whole = (MODELS / "cpr.npz").read_bytes()
    flipped = whole[:90_000] + bytes(64) + whole[90_064:]
    for name, content in (("empty", b""), ("cut", whole[:9999]), ("flipped", flipped)):
        (tmp_path / name).write_bytes(content)
    arrays = {field.name: np.copy(getattr(cascade, field.name)) for field in fields(cascade)}
    arrays["probes"]["first"][3, 7] = 68
    np.savez(tmp_path / "stray.npz", kind=cpr.KIND, **arrays)
    for name in ("empty", "cut", "flipped", "stray.npz", "missing"):
        with pytest.raises(ModelError, match=name):
            cpr.Cascade.load(tmp_path / name)


def test_code_compiles_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "adding.py").write_text(
        "from limner.compiled import compiled\nprint(compiled(lambda a: a + 1)(1))"
    )
    # A file in a folder's place stops even the superuser.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [sys.executable, tmp_path / "adding.py"]
    assert subprocess.check_output(command, env=os.environ | homes).strip() == b"2"


def test_other_commands_do_not_import_numba():
    code = "import sys, limner.cli, limner.api.detection, limner.detection.detector\n"
    code += "limner.cli.build_app(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
