import copy
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import limner
from limner.detection.bundle import NETWORKS, Bundle, shipped_bundle
from limner.detection.detector import Candidate, get_detector
from limner.detection.finder import Proposal, same_face
from limner.detection.networks import OnnxNetwork
from limner.detection.regions import HAIR, SKIN
from limner.errors import UsageError
from limner.evaluation.metrics import nme
from limner.formats.pts import write_pts
from limner.geometry.crop import Crop
from limner.models import MODELS
from limner.outputs import Outputs
from limner.training.data.face_samples import FaceSamples, Source
from limner.training.data.library import HEAD_MESH, NEEDED, PHOTOS, SCENES, Library
from limner.training.data.pictures import UNKNOWN, Mark, TrainingImage
from limner.training.networks import examples, labelling, loop, parsing, recipe, slimming, trainer
from limner.training.networks.architectures import DESIGNS, Deployed, build
from limner.training.networks.checkpoints import read_tensors, write_tensors
from limner.training.networks.export import export, import_network, unfold_norms
from limner.training.networks.trainer import Trainer

SMALL = replace(DESIGNS["fast"], size=64)


@pytest.fixture
def face(astronaut):
    return limner.detect(astronaut)[0]


@pytest.fixture
def samples(astronaut, face):
    picture = TrainingImage("astronaut", astronaut, [Mark(Crop.around(face.points), face.points)])
    return FaceSamples(64, [Source([(picture, picture.faces[0])], 1, 0.5)], [picture], negatives=0)


def fresh(design=SMALL):
    torch.manual_seed(0)
    return build(design)


@pytest.mark.parametrize("options", [{}, {"loss": "l2"}, {"spatial_transformer": True}], ids=str)
def test_training_lowers_the_error(samples, tmp_path, options):
    network = fresh(replace(SMALL, **options))
    batch = samples.batch(8, np.random.default_rng(99))

    def error():
        points = Deployed(network)(torch.from_numpy(batch["image"]))["points"].detach().numpy()
        return np.linalg.norm(points - batch["points"], axis=2).mean()

    before = error()
    loop.fit(network, samples, loop.Schedule(320, 4, 5e-3), tmp_path / "checkpoint")
    assert error() < 0.75 * before


def test_a_resumed_run_ends_as_an_unbroken_one(samples, tmp_path, monkeypatch):
    schedule, checkpoint = loop.Schedule(16, 4, 1e-3), tmp_path / "checkpoint"
    unbroken, resumed = fresh(), fresh()
    loop.fit(unbroken, samples, schedule, checkpoint)

    class Dying:
        styles, left = samples.styles, 2

        def batch(self, count, rng):
            if not self.left:
                raise KeyboardInterrupt
            self.left -= 1
            return samples.batch(count, rng)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        loop.fit(fresh(), Dying(), schedule, checkpoint)
    with pytest.raises(UsageError, match="other settings"):
        loop.fit(fresh(), samples, replace(schedule, seed=1), checkpoint)
    # As it would be without fields of the design, which then have their defaults.
    tensors, notes = read_tensors(checkpoint)
    del notes["settings"]["design"]["margin"], notes["settings"]["design"]["head"]
    write_tensors(checkpoint, {name: values.clone() for name, values in tensors.items()}, **notes)
    # It has two batches left in it, so it would die again if it began anew.
    loop.fit(resumed, Dying(), schedule, checkpoint)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


@pytest.mark.parametrize("name", ["accurate", "fast"])
def test_a_shipped_model_comes_back_to_torch(astronaut, face, name):
    shipped = OnnxNetwork(MODELS / f"{name}.onnx", "landmarks", 1)
    cut = Crop.around(face.points).cut(astronaut, shipped.size)
    points = Deployed(import_network(shipped.path))(torch.from_numpy(cut[None]))["points"]
    assert nme(points[0].detach().numpy(), shipped.run([cut])[0][1]) < 1


def test_an_exported_cnn_keeps_its_points_and_comes_back_again(samples, tmp_path):
    network, path = import_network(MODELS / "fast.onnx"), tmp_path / "again.onnx"
    images = replace(samples, size=128).batch(6, np.random.default_rng(0))["image"]

    def points(network):
        return Deployed(network)(torch.from_numpy(images))["points"].detach().numpy()

    expected = points(network)
    export(network, path, list(images))
    exported = np.array([found[1] for found in OnnxNetwork(path, "landmarks", 1).run(images)])
    assert nme(exported, expected).mean() < 1
    assert nme(points(import_network(path)), expected).mean() < 0.2


def test_labelling_sorts_proposals_into_faces_and_mistakes(astronaut, face):
    image = TrainingImage("astronaut", astronaut, complete=False)
    detector, helmet = get_detector(), Proposal(Crop(400, 420, 150), 0.2)
    sightings = labelling.sight(detector, image)
    wrong = Candidate(detector, astronaut, helmet)
    sightings.append(labelling.Sighting(image, wrong, *wrong.verified[:2], None))
    labelling.relabel(image, sightings)
    (mark,) = image.faces
    assert nme(mark.points, face.points) < 2
    assert 0 < mark.doubt.mean() < labelling.TRUSTED
    assert helmet.crop in image.mistakes


def test_a_survey_looks_at_boxes_and_passes_over_faces_with_points(astronaut, face):
    boxed = Mark(Crop(400, 420, 150))
    marks = [Mark(Crop.around(face.points), face.points), boxed]
    sightings = labelling.survey(get_detector(), TrainingImage("astronaut", astronaut, marks))
    assert boxed.crop in [one.crop for one in sightings]
    assert not any(same_face(one.crop, marks[0].crop) for one in sightings)


def test_a_teachers_regions_land_on_the_head(astronaut, face):
    image = TrainingImage("astronaut", astronaut, [Mark(Crop.around(face.points))])
    parsing.label_regions(shipped_bundle().network("regions"), image)
    x, y = face.nose_tip.astype(int)
    assert [image.regions[row, x] for row in (y, 45, 500)] == [SKIN, HAIR, UNKNOWN]


def test_slimming_keeps_more_of_the_features_than_a_plain_cut(samples, monkeypatch):
    whole, samples = import_network(MODELS / "accurate.onnx"), replace(samples, size=182)
    del whole.features.backbone.blocks[2:]
    whole.design = replace(whole.design, depth=2)
    monkeypatch.setattr(slimming, "_HIDDEN", 1)
    images = loop.some_inputs(samples, 12)
    narrow = slimming.slim(whole, images[:8])

    @torch.no_grad()
    def gap(network):
        features = (one.eval().features(images[8:])[0] for one in (network, whole))
        return torch.dist(*features).item()

    cut = copy.deepcopy(whole)
    for block in cut.features.backbone.blocks:
        block.mlp.fc2.weight.data[:, 384:] = 0
    assert narrow.features.backbone.blocks[0].mlp.fc1.out_features == 384
    assert gap(narrow) < 0.75 * gap(cut)


def test_unfolded_norms_give_the_same_points_while_training(samples):
    network = import_network(MODELS / "fast.onnx")
    images = replace(samples, size=128).batch(8, np.random.default_rng(0))["image"]
    before = Deployed(network)(torch.from_numpy(images))["points"]
    unfold_norms(network, images)
    after = Deployed(network).train()(torch.from_numpy(images))["points"]
    assert (after - before).abs().mean() < 0.003


def test_fine_tuning_learns_the_users_own_convention(astronaut, face, cli, tmp_path):
    truth = face.points.copy()
    truth[17:27, 1] -= 7
    limner.write_image(tmp_path / "mine/a.png", astronaut)
    write_pts(tmp_path / "mine/a.pts", limner.Face(truth))
    model = tmp_path / "mine.onnx"
    status, _, _ = cli(
        "train", "finetune", tmp_path / "mine", "-o", model, "--model", "fast", "--samples", 400
    )
    assert status == 0
    (tuned,) = limner.detect(astronaut, model=model)
    assert np.abs(tuned.points - truth)[17:27, 1].mean() < 3.5


def test_the_whole_recipe_runs_on_a_few_pictures(data, tmp_path, astronaut, monkeypatch):
    counts = {PHOTOS: 40, "styles/train": 16, "painted-heads/train": 8}
    for folder in NEEDED:
        target = tmp_path / "data" / folder
        target.mkdir(parents=True)
        for image in sorted((data / folder).rglob("*.webp"))[: counts.get(folder, 2)]:
            for path in (image, image.with_suffix(".pts"), image.with_suffix(".mask.png")):
                if path.exists():
                    shutil.copyfile(path, target / path.name)
        if folder in SCENES:
            boxes = json.loads((data / folder / "boxes.json").read_text())
            boxes["images"] = [i for i in boxes["images"] if (target / i["file_name"]).exists()]
            kept = {image["id"] for image in boxes["images"]}
            boxes["annotations"] = [a for a in boxes["annotations"] if a["image_id"] in kept]
            (target / "boxes.json").write_text(json.dumps(boxes))
    shutil.copyfile(data / HEAD_MESH, tmp_path / "data" / HEAD_MESH)
    # Each export takes seconds, so one round does, with the small network in both places.
    start = tmp_path / "start"
    start.mkdir()
    for name, source in (("finder", "finder"), ("fast", "fast"), ("accurate", "fast")):
        shutil.copyfile(MODELS / f"{source}.onnx", start / f"{name}.onnx")
    slim = Trainer.slim
    monkeypatch.setattr(
        Trainer,
        "slim",
        lambda run, name, _, *rest: slim(run, name, MODELS / "accurate.onnx", *rest),
    )
    steps = {name: recipe.SCHEDULES[name] for name in ("finder-1", "fast-4")}
    monkeypatch.setattr(recipe, "SCHEDULES", steps)
    monkeypatch.setattr(trainer, "_CALIBRATION", 4)
    monkeypatch.setattr(examples, "is_set_aside", lambda image: image.pixels.sum() % 2 == 1)
    designs = {**DESIGNS, "verifier": replace(DESIGNS["verifier"], depth=2)}
    designs["regions-teacher"] = replace(DESIGNS["regions-teacher"], depth=1)
    library, folder = Library(tmp_path / "data", scale=1e-9), tmp_path / "run"
    recipe.Recipe(library, Trainer(folder, scale=1e-9), start, designs).finish(Outputs())
    assert {"labels-4.npz", "shapes.npz", "head.npz"} <= {path.name for path in folder.iterdir()}
    bundle = Bundle.load(folder)
    assert all(bundle.files[role].parent == folder for role in (*NETWORKS, "shapes"))
    assert bundle.models["fast"].checks != shipped_bundle().models["fast"].checks
    (face,) = limner.detect(astronaut, model=folder, boxes=[(180, 85, 270, 175)])
    assert nme(face.points, limner.detect(astronaut)[0].points) < 5
