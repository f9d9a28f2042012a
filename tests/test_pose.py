import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner import Face
from limner.markup import LEFT_EYE, MIRROR, NOSE_TIP, RIGHT_EYE
from limner.pose import Pose, facing, head_model, head_pose

poses = st.builds(Pose, st.floats(-110, 110), st.floats(-40, 40), st.floats(-179, 179))


def seen(pose, seed=None):
    head = head_model()
    amounts = np.random.default_rng(seed).normal(0, seed is not None, len(head.modes))
    return 9 * (head.mean + np.tensordot(amounts, head.modes, 1)) @ pose.rotation()[:2].T + 200


@given(poses, st.integers(0, 1000))
def test_any_head_gives_its_pose_back(pose, seed):
    np.testing.assert_allclose(head_pose(seen(pose)), pose, atol=1e-3)
    assert np.abs((np.subtract(head_pose(seen(pose, seed)), pose) + 180) % 360 - 180).max() < 9


def test_the_signs():
    front = seen(Pose(0, 0, 0))[NOSE_TIP]
    assert seen(Pose(30, 0, 0))[NOSE_TIP, 0] > front[0]
    assert seen(Pose(0, 20, 0))[NOSE_TIP, 1] > front[1]
    tilted = seen(Pose(0, 0, 20))
    assert tilted[RIGHT_EYE, 1].mean() > tilted[LEFT_EYE, 1].mean()


@given(poses, st.integers(0, 1000))
def test_a_mirror_image_turns_and_tilts_the_other_way(pose, seed):
    points = seen(pose, seed)
    mirrored = head_pose(points[MIRROR] * (-1, 1))
    np.testing.assert_allclose(mirrored, np.multiply(head_pose(points), (-1, 1, -1)), atol=0.01)


@given(poses, st.integers(0, 1000))
def test_the_quick_look_agrees_with_the_fit(pose, seed):
    points = seen(pose, seed)
    np.testing.assert_array_equal(facing(points), head_pose(points).facing())


def test_a_profile_hides_its_far_eye_and_one_side_tells_its_pose():
    face = Face(seen(Pose(88, 0, 0)))
    assert face.visible[LEFT_EYE].all() and not face.visible[RIGHT_EYE].any()
    assert Face(np.where(face.visible[:, None], face.points, np.nan)).turn == pytest.approx(
        88, abs=1
    )


@pytest.mark.parametrize("value", [np.nan, 7.0])
def test_points_that_tell_nothing_have_no_pose(value):
    assert np.isnan(head_pose(np.full((68, 2), value))).all()
