"""The shipped models on real images: a test for each kind of face that users bring."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import skimage.data

import limner
from limner.detection.networks import OnnxNetwork
from limner.errors import ModelError, UsageError
from limner.evaluation.metrics import nme
from limner.geometry.crop import Crop
from limner.markup import FEATURES
from limner.models import MODELS

both_models = pytest.mark.parametrize("model", ["accurate", "fast"])


@both_models
def test_the_astronaut_has_her_eyes_where_they_are(astronaut, model):
    (face,) = limner.detect(astronaut, model=model)
    eyes = [face.points[FEATURES[eye]].mean(axis=0) for eye in ("left_eye", "right_eye")]
    np.testing.assert_allclose(eyes, [(204, 101), (247, 104)], atol=3)
    assert face.score > 0.9
    assert face.confidence.mean() > 0.7


@both_models
@pytest.mark.parametrize("name", ["coffee", "brick", "rocket", "text"])
def test_no_face(name, model):
    assert limner.detect(getattr(skimage.data, name)(), model=model) == []


@both_models
@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 1), (40, 40)])
def test_odd_sizes(shape, model):
    assert limner.detect(np.full((*shape, 3), 200, np.uint8), model=model) == []


@both_models
@pytest.mark.parametrize("degrees", [-135, -90, -50, 30, 90, 180])
def test_a_tilted_head_is_found_and_followed(astronaut, model, degrees):
    (upright,) = limner.detect(astronaut, model=model)
    turn = cv2.getRotationMatrix2D((240, 200), degrees, 1)
    image = cv2.warpAffine(astronaut, turn, (512, 512))
    expected = limner.Face(cv2.transform(upright.points[None], turn)[0])
    for boxes in (None, [expected.box]):
        (face,) = limner.detect(image, model=model, boxes=boxes)
        assert nme(face.points, expected.points) < 3
        assert abs((face.tilt - upright.tilt + degrees + 180) % 360 - 180) < 3


@both_models
@pytest.mark.parametrize("margin", [1.15, 0.85])
def test_a_face_that_fills_or_overflows_the_frame(astronaut, model, margin):
    (whole,) = limner.detect(astronaut, model=model)
    crop = Crop.from_box(whole.box, margin=margin)
    (face,) = limner.detect(crop.cut(astronaut, 900), model=model)
    expected = crop.to_units(whole.points) * 900 - 0.5
    assert nme(face.points[17:], expected[17:], by="box-diagonal") < 3
    outside = ((expected < -30) | (expected > 930)).any(axis=1)
    assert (face.confidence[outside] < 0.3).all()
    assert not face.visible[outside].any()


@both_models
def test_small_faces_in_a_crowd(astronaut, model):
    head = cv2.resize(astronaut[20:260, 105:345], (80, 80), interpolation=cv2.INTER_AREA)
    assert len(limner.detect(np.tile(head, (10, 10, 1)), model=model)) == 100


@both_models
def test_largest_first_and_sorted_before_cutting(astronaut, model):
    image = np.hstack([astronaut, cv2.resize(astronaut[:256, 96:352], (512, 512))])
    large, small = limner.detect(image, model=model)
    assert large.box[0] > 512 > small.box[2]
    assert [face.box for face in limner.detect(image, model=model, max_faces=1)] == [large.box]


@both_models
def test_hidden_points_lose_their_confidence(astronaut, model):
    (clear,) = limner.detect(astronaut, model=model)
    hidden = astronaut.copy()
    hidden[130:200, 160:290] = skimage.data.coffee()[300:370, 20:150]
    (face,) = limner.detect(hidden, model=model)
    mouth, eye = FEATURES["mouth"], FEATURES["left_eye"]
    assert face.confidence[mouth].mean() < 0.3 < 0.7 < clear.confidence[mouth].mean()
    assert face.confidence[eye].mean() > 0.7
    assert clear.visible.all() and face.visible[eye].all() and face.visible[mouth].mean() < 0.15


@both_models
def test_a_profile_is_found_and_its_far_eye_hidden(data, model):
    from limner.collection.labelled import read_labelled

    labelled = list(read_labelled(data / "profiles/test"))[:80]
    # The eye that has labels is the near one.
    paths = [path for path, (face,) in labelled if np.isfinite(face.left_eye).all()][:20]
    found = [face for path in paths for face in limner.detect(path, model=model, max_faces=1)]
    assert len(found) >= 18
    assert np.median([face.turn for face in found]) > 65
    near, far = FEATURES["left_eye"], FEATURES["right_eye"]
    assert np.mean([face.visible[near] for face in found]) > 0.9
    assert np.mean([face.visible[far] for face in found]) < 0.22
    assert np.mean([face.confidence[far] for face in found]) < 0.15


@both_models
@pytest.mark.parametrize(
    "change",
    [lambda p: 255 - p.mean(axis=2), lambda p: 120 + 0.12 * p, lambda p: 0.1 * p],
    ids=["negative", "faded", "dark"],
)
def test_a_poor_print_gives_the_same_face(astronaut, model, change):
    (good,) = limner.detect(astronaut, model=model)
    (poor,) = limner.detect(change(astronaut).astype(np.uint8), model=model)
    assert nme(poor.points, good.points) < 5


@both_models
def test_a_lower_threshold_adds_faces_and_takes_none_away(data, model):
    counts = np.zeros(3)
    for path in sorted((data / "world/test/cartoons").glob("*.webp"))[:6]:
        found = [limner.detect(path, model=model, min_score=least) for least in (0.9, 0.5, 0.1)]
        for fewer, more, least in zip(found, found[1:], (0.9, 0.5), strict=False):
            assert all(face.score >= least for face in fewer)
            assert {face.box for face in fewer} <= {face.box for face in more}
        counts += [len(faces) for faces in found]
    assert counts[0] < counts[1] < counts[2]


@both_models
def test_a_forehead_is_no_second_face(data, model):
    for number in (4711, 4713, 4720, 4763, 4775, 4778, 4784, 4819):
        (face,) = limner.detect(data / f"parsing/test/{number}.webp", model=model)
        assert abs(face.tilt) < 20


def test_utamaros_courtesan_is_found(data):
    path = data / "artworks/people/kitagawa-utamaro_courtesan-karakot.webp"
    (face, *_) = limner.detect(path)
    np.testing.assert_allclose(face.box, (165, 141, 246, 231), atol=10)
    assert face.visible.mean() > 0.7


@both_models
def test_every_face_on_a_long_scroll(astronaut, model):
    scroll = np.full((400, 30_000, 3), 200, np.uint8)
    head = cv2.resize(astronaut[20:260, 105:345], (160, 160), interpolation=cv2.INTER_AREA)
    for left in range(500, 30_000, 4500):
        scroll[100:260, left : left + 160] = head
    assert len(limner.detect(scroll, model=model)) == 7


@both_models
@pytest.mark.parametrize(
    "box", [(140, 30, 310, 215), (195, 95, 255, 160), (150, -40, 330, 190), (190, 70, 290, 170)]
)
def test_any_box_gives_nearly_the_same_points(astronaut, model, box):
    (found,) = limner.detect(astronaut, model=model)
    (face,) = limner.detect(astronaut, model=model, boxes=[box])
    assert nme(face.points, found.points) < 2


@pytest.mark.parametrize(("model", "share"), [("accurate", 0.5), ("fast", 0.65)])
def test_points_follow_an_exaggerated_nose_and_eyes(astronaut, model, share):
    image = cv2.resize(astronaut[:256, 96:352], (512, 512))
    (face,) = limner.detect(image, model=model)
    target = face.points.copy()
    for name, scale in (("nose", (1.5, 1.1)), ("left_eye", (1.4, 1.8)), ("right_eye", (1.4, 1.8))):
        feature = target[FEATURES[name]]
        feature += (feature - feature.mean(axis=0)) * (np.array(scale) - 1)
    (found,) = limner.detect(limner.warp(image, face.points, target), model=model)
    missed, moved = (
        np.linalg.norm(one.points - target, axis=1)[31:48].mean() for one in (found, face)
    )
    assert missed < share * moved


@both_models
def test_threads_give_the_same_result(astronaut, model):
    (alone,) = limner.detect(astronaut, model=model, threads=1)
    with ThreadPoolExecutor(4) as pool:
        for (face,) in pool.map(lambda _: limner.detect(astronaut, model=model), range(8)):
            np.testing.assert_array_equal(face.points, alone.points)


def test_heat_maps_peak_at_the_points(astronaut):
    (face,) = limner.detect(astronaut)
    heat = limner.heatmaps(astronaut, face)
    side = heat.maps.shape[-1]
    rows, columns = np.divmod(heat.maps.reshape(68, -1).argmax(axis=1), side)
    peaks = heat.crop.to_image((np.column_stack([columns, rows]) + 0.5) / side)
    assert np.linalg.norm(peaks - face.points, axis=1).mean() < heat.crop.side / side


def test_a_bad_model_is_named_and_the_next_run_recovers(astronaut, tmp_path):
    path, good = tmp_path / "mine.onnx", (MODELS / "fast.onnx").read_bytes()
    with pytest.raises(ModelError, match=r"mine\.onnx"):
        limner.detect(astronaut, model=path)
    for bad in (b"", good[:5000], (MODELS / "finder.onnx").read_bytes()):
        path.write_bytes(bad)
        with pytest.raises(ModelError, match=r"mine\.onnx"):
            limner.detect(astronaut, model=path)
    path.write_bytes(good)
    assert len(limner.detect(astronaut, model=path)) == 1
    with pytest.raises(UsageError, match="accurate, fast, cpr"):
        limner.detect(astronaut, model="quick")


def test_a_model_from_the_future_is_refused(astronaut, tmp_path):
    model = onnx.load(MODELS / "fast.onnx")
    kept = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, {**kept, "limner.version": "9"})
    onnx.save(model, tmp_path / "9.onnx")
    with pytest.raises(ModelError, match="newer"):
        limner.detect(astronaut, model=tmp_path / "9.onnx")


@pytest.mark.parametrize("starts", [True, False])
def test_a_gpu_provider_is_asked_first_and_one_that_fails_is_done_without(monkeypatch, starts):
    asked, open_session = [], onnxruntime.InferenceSession
    gpu, cpu = "CUDAExecutionProvider", "CPUExecutionProvider"

    def session(path, options, providers, **settings):
        asked.append(providers)
        if gpu in providers and not starts:
            raise RuntimeError("no driver")
        return open_session(path, options, [cpu], **settings)

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [gpu, cpu])
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    assert OnnxNetwork(MODELS / "fast.onnx", "landmarks", 1).size == 128
    assert asked == ([[gpu, cpu]] if starts else [[gpu, cpu], [cpu]])


def test_detection_needs_no_network_home_or_heavy_library():
    program = """
import socket, sys
socket.socket = None
import limner
from limner.models import SAMPLES
assert len(limner.detect(SAMPLES / "renoir.jpg")) == 1
assert not {"torch", "numba", "scipy", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], env={"HOME": "/dev/null/home"}, check=True)


def test_demo(cli, tmp_path):
    status, output, _ = cli("demo", "-o", tmp_path)
    assert status == 0
    assert str(tmp_path) in output
    records = list(limner.read_records(tmp_path / "faces.jsonl"))
    assert [len(record.faces) for record in records] == [1] * len(records)
    assert len(list(tmp_path.glob("*.jpg"))) == len(records) >= 3
