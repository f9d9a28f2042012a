import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

import limner
from limner.collection.labelled import read_labelled
from limner.detection.cpr import Cascade
from limner.detection.edge_forest import EdgeForest
from limner.evaluation.metrics import nme
from limner.geometry.crop import Crop
from limner.training.classic.cascade import CascadeRecipe, train_cascade
from limner.training.classic.cascade_examples import joint_examples, read_examples
from limner.training.classic.cascade_views import make_views
from limner.training.classic.ferns import choose_tests, normal_equations, solve_leaves


def discs(seed):
    rng = np.random.default_rng(seed)
    labels = np.zeros((90, 110), np.uint8)
    for label in (1, 2, 3):
        cv2.circle(labels, rng.integers(20, 80, 2).tolist(), 18, label, -1)
    pixels = rng.uniform(20, 235, (4, 3))[labels] + rng.normal(0, 5, (*labels.shape, 3))
    return pixels.clip(0, 255).astype(np.uint8), labels


def test_a_trained_forest_finds_the_outlines_of_new_discs(cli, tmp_path):
    for seed in range(8):
        pixels, labels = discs(seed)
        limner.write_image(tmp_path / f"{seed}.png", pixels)
        Image.fromarray(labels).save(tmp_path / f"{seed}.seg0.png")
    path = tmp_path / "forest.npz"
    assert cli("train", "edges", tmp_path, "-o", path, "--trees", 4, "--patches", 4000)[0] == 0
    pixels, labels = discs(99)
    edges = EdgeForest.load(path).edges(pixels)
    distance = cv2.distanceTransform(255 - cv2.Canny(labels * 80, 1, 1), cv2.DIST_L2, 3)
    assert edges[distance == 0].mean() > 0.3
    assert edges[distance > 4].mean() < 0.03


@pytest.mark.parametrize(
    ("kind", "output", "message"),
    [("edges", "a.npz", "no photo"), ("cpr", "a.npz", "no face"), ("cpr", "a.onnx", ".npz")],
)
def test_wrong_usage_is_explained(cli, tmp_path, kind, output, message):
    status, _, errors = cli("train", kind, tmp_path, "-o", tmp_path / output)
    assert status == 2
    assert message in errors


def test_ferns_find_the_pair_of_pixels_that_matters():
    rng = np.random.default_rng(0)
    values = rng.integers(256, size=(40, 2000), dtype=np.uint8)
    targets = np.outer(values[7].astype(int) - values[23], (1, -2)).astype(np.float32)
    assert set(choose_tests(values, targets, 1, rng)[0][:2]) == {7, 23}


def test_leaves_are_the_weighted_ridge_solution():
    rng = np.random.default_rng(0)
    chosen = rng.integers(32, size=(500, 3), dtype=np.uint8)
    targets, weights = rng.random((500, 2), np.float32), rng.random(500, np.float32)
    design = np.eye(32)[chosen].reshape(500, -1)
    weighted = design.T * weights
    expected = np.linalg.solve(weighted @ design + 2 * np.eye(96), weighted @ targets)
    leaves = solve_leaves(*normal_equations(chosen, targets, weights), 2)
    np.testing.assert_allclose(leaves.reshape(96, 2), expected, atol=1e-4)


@pytest.fixture
def few(data, tmp_path):
    for path in sorted((data / "300w/train").glob("lfpw*"))[:16]:
        shutil.copy(path, tmp_path)
    return tmp_path


@pytest.mark.parametrize(("alpha", "weights"), [(0.4, {0.4, 0.6}), (1, {1}), (0, {1})])
def test_alpha_weighs_photos_against_their_sketches(few, alpha, weights):
    examples = joint_examples([few], alpha=alpha, styles=["edges"])
    assert len(examples) == 8 * len(weights)
    assert {example.weight for example in examples} == weights
    on_paper = [example.weight for example in examples if np.median(example.pixels) > 225]
    assert sum(on_paper) == pytest.approx(8 * (1 - alpha))


@pytest.mark.parametrize("options", [(), ("--paper",)])
def test_the_command_trains_a_cascade_that_beats_its_starts(cli, few, options):
    path = few / "own.npz"
    assert cli("train", "cpr", few, "-o", path, "--stages", 8, "--views", 24, *options)[0] == 0
    cascade, before, after = Cascade.load(path), [], []
    for image, (face,) in read_labelled(few):
        crop = Crop.from_box(face.box)
        before.append(nme(crop.to_image(cascade.starts.mean(axis=0).reshape(68, 2)), face.points))
        after.append(nme(cascade.locate(limner.read_image(image), crop)[0], face.points))
    assert np.mean(after) < 0.5 * np.mean(before)


def test_the_seed_decides_the_cascade_and_threads_do_not(few):
    views = make_views(read_examples([few])[0], 2, deformed=0.5)
    recipe = CascadeRecipe(stages=2, ferns=5, pool=50)
    one, two, other = (
        train_cascade(views, recipe, seed=seed, threads=threads).leaves
        for seed, threads in ((0, 1), (0, 2), (1, 1))
    )
    assert (one == two).all()
    assert (one != other).any()
