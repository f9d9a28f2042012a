"""The faces that limner makes for training: their labels must be where the picture shows them."""

from itertools import product

import numpy as np
import pytest

import limner
from limner.detection.regions import EYES, LIPS, MOUTH, SKIN
from limner.evaluation.metrics import nme
from limner.markup import JAW, LEFT_EYE, NOSE_TIP, RIGHT_EYE
from limner.pose import Pose, head_model
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.posed_heads import FAR, marked_points, pose_head, random_shape
from limner.training.data.profiles import fill_profile, profile_templates
from limner.training.data.rendered_heads import render_head
from limner.training.data.shut_eyes import eye_opening, shut_eyes


@pytest.fixture(scope="module")
def mesh(data):
    return HeadMesh.load(data / "head.npz")


def test_the_shipped_head_is_the_meshs(mesh):
    np.testing.assert_allclose(mesh.head_model().mean, head_model().mean, atol=1e-5)


@pytest.mark.parametrize(
    ("medium", "turn"),
    [("coin", -88), ("relief", 88), *product(["bust", "painting", "drawing"], [-88, 0, 45])],
)
def test_a_rendered_head_is_found_in_its_pose(mesh, medium, turn):
    rng = np.random.default_rng(3)
    shape = random_shape(mesh, rng, calm=True)
    head = render_head(mesh, medium, Pose(turn, 0, 0), rng, vertices=shape)
    (face,) = limner.detect(head.pixels, boxes=[limner.Face(head.points).box])
    assert nme(face.points, head.points, by="box-diagonal") < 3
    assert face.turn == pytest.approx(turn, abs=12)


def test_regions_lie_under_their_points(mesh):
    head = render_head(
        mesh, "painting", Pose(20, 0, 0), np.random.default_rng(0), vertices=mesh.neutral
    )

    def region(place):
        return head.regions[round(place[1]), round(place[0])]

    assert region(head.points[LEFT_EYE].mean(axis=0)) == EYES
    assert region(head.points[NOSE_TIP]) == SKIN
    assert region(head.points[[51, 62]].mean(axis=0)) in (LIPS, MOUTH)


def test_the_far_jaw_follows_the_outline_of_the_cheek(mesh):
    head = pose_head(mesh, mesh.neutral, Pose(30, 0, 0), None)
    for x, y in np.rint(head.points[12:15]).astype(int):
        assert head.depth[y, x - 2] < FAR == head.depth[y, x + 3]
    front = marked_points(mesh, mesh.neutral, Pose(0, 0, 0))
    np.testing.assert_allclose(front[JAW], mesh.neutral[mesh.landmarks[JAW], :2], atol=0.5)


def test_a_profile_is_filled_in_and_the_filling_is_doubted(mesh):
    pose = Pose(-84, 0, 10)
    whole = 9 * marked_points(mesh, random_shape(mesh, np.random.default_rng(0), calm=True), pose)
    half = np.where(pose.facing()[:, None], whole, np.nan)
    filled, doubt = fill_profile(half, profile_templates(mesh))
    assert nme(filled, whole, by="box-diagonal") < 1
    assert doubt[LEFT_EYE].all() and not doubt[RIGHT_EYE].any()


def test_the_lids_of_shut_eyes_meet(astronaut):
    (face,) = limner.detect(astronaut)
    pixels, points = shut_eyes(astronaut, face.points, np.random.default_rng(0))
    assert eye_opening(points) < 0.01
    assert eye_opening(limner.detect(pixels)[0].points) < 0.1 < 0.25 < eye_opening(face.points)
