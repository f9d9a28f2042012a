import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import limner
from limner.pose import Pose, head_model
from limner.shape.frontal import mirror
from limner.shape.natural import natural_face
from limner.shape.proportions import PROPORTIONS, proportions_of
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.posed_heads import marked_points, random_shape

HEAD = head_model().mean
# For each measure: the points that are moved, the axis, and the points that stay where they are.
CHANGES = {
    "elongation": (np.s_[:], 1, [27]),
    "face_length": (np.s_[8:9], 1, [27]),
    "face_width": (np.s_[:17], 0, [8]),
    "jaw_width": (np.r_[3:14], 0, [8]),
    "chin_length": (np.s_[6:11], 1, [57]),
    "brow_height": (np.s_[17:27], 1, [36, 39]),
    "eye_width": (np.s_[36:42], 0, [36, 39]),
    "eye_opening": (np.s_[36:48], 1, [36, 39]),
    "eye_spacing": (np.r_[39, 42], 0, [27]),
    "nose_length": (np.s_[28:36], 1, [27]),
    "nose_width": (np.s_[31:36], 0, [33]),
    "philtrum_length": (np.s_[50:53], 1, [33]),
    "mouth_width": (np.s_[48:], 0, [51]),
    "lip_thickness": (np.s_[48:], 1, [62]),
}


def seen(head, *pose):
    return head @ Pose(*pose).rotation()[:2].T


def change(before, after):
    before, after = (100 + proportions_of(faces).mean(axis=0) for faces in (before, after))
    return dict(zip(PROPORTIONS, 100 * (after / before - 1), strict=True))


@pytest.mark.parametrize("turn", [0, 50])
@pytest.mark.parametrize("measure", PROPORTIONS)
def test_each_measure_recovers_a_known_change(measure, turn):
    (moved, axis, fixed), head = CHANGES[measure], HEAD.copy()
    head[moved, axis] += 0.2 * (head[moved, axis] - HEAD[fixed, axis].mean())
    if measure == "eye_width":
        head[42:48, :2] = mirror(head[:, :2])[42:48]
    found = change(seen(HEAD, turn, 13, 0), seen(head, turn, 13, 0))
    assert found[measure] == pytest.approx(20, abs=4 if turn else 2.6)


def test_a_turn_of_50_degrees_changes_no_measure_of_rendered_heads(data):
    mesh, random = HeadMesh.load(data / "head.npz"), np.random.default_rng(5)
    shapes = [random_shape(mesh, random, calm=True) for _ in range(60)]
    frontal, turned = (
        np.array(
            [marked_points(mesh, s, Pose(turn * (-1) ** n, 5, 0)) for n, s in enumerate(shapes)]
        )
        for turn in (0.01, 50)
    )
    assert max(map(abs, change(frontal, turned).values())) < 2


@given(st.floats(-52, 52), st.floats(-10, 25), st.floats(-180, 180))
def test_no_pose_changes_the_features(turn, nod, tilt):
    found = change(seen(HEAD, 0, 13, 0), seen(HEAD, turn, nod, tilt))
    assert max(abs(found[name]) for name in list(PROPORTIONS)[4:]) < 2


@pytest.mark.parametrize("turn", [-88, 75])
def test_a_profile_counts_for_heights_alone_and_its_hidden_points_for_nothing(turn):
    face = limner.Face(20 * seen(HEAD, turn, 13, 10))
    found = change(seen(HEAD, 0, 13, 0), face)
    widths = {name for name, each in PROPORTIONS.items() if each.axis == 0 or each.over}
    assert {name for name, value in found.items() if np.isnan(value)} == widths
    assert np.nanmax(np.abs(list(found.values()))) < 2
    scattered = limner.Face(face.points + 50 * ~face.visible[:, None], visible=face.visible)
    assert proportions_of(scattered) == pytest.approx(proportions_of(face), nan_ok=True)


def test_a_detectors_drift_is_learnt_and_spares_a_persons_points():
    wide = HEAD.copy()
    wide[31:36, 0] *= 1.2
    unsure = np.full(68, 0.9)
    frontal = [limner.Face(seen(HEAD, 0, 13, 0), unsure)] * 4
    turned = [limner.Face(seen(wide, turn, 13, 0), unsure) for turn in (50, -50, 50, -50)]
    natural = natural_face().with_drift(frontal, turned)
    front, detected, marked = (
        np.ptp(natural.frontal(faces).points[:, 31:36, 0], axis=1)
        for faces in (frontal, turned, [face.points for face in turned])
    )
    assert detected == pytest.approx(front, rel=0.01)
    assert marked == pytest.approx(1.2 * front, rel=0.03)


def test_faces_at_rest_are_natural(data):
    photos = limner.read_collection(sorted((data / "neutral").iterdir())[::5])
    departures = {found.measure: found for found in limner.Artist.fit(photos).departures()}
    assert abs(departures["mouth_width"].percent) < 3
    assert not any(found.is_clear for found in departures.values())
    assert proportions_of(natural_face().points) == pytest.approx(0, abs=1)
