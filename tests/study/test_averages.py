from dataclasses import replace

import cv2
import numpy as np
import pytest

import limner
from limner.errors import UsageError
from limner.geometry.warp import look_up
from limner.pose import head_pose
from limner.shape.frontal import mirror
from limner.shape.natural import natural_face
from limner.study.average_portrait import Averager
from limner.study.averages import average_of


@pytest.mark.parametrize("size", [200, 400])
def test_eyes_and_mouths_land_on_each_other(study, size):
    """The drawn lines stay dark only where those of all the works coincide."""
    average = limner.average(study.collection, size=size)
    assert (average.shape, average.dtype) == ((size, size, 3), np.uint8)
    points = Averager.fit(np.array([s.face.points for s in study.sitters]), size).points.astype(
        np.float32
    )
    assert look_up(average, points[None, 36:]).mean() < 0.5 * np.median(average)


def test_a_face_and_its_mirror_image_average_to_the_face(tmp_path, paint):
    points = paint(tmp_path / "a.png").points.astype(float)
    points[27:36, 0] += 6
    pixels = cv2.imread(str(tmp_path / "a.png"))
    pair = [(pixels, points), (pixels[:, ::-1].copy(), mirror(points) + np.array([159, 0]))]
    averager = Averager.fit(np.array([shape for _, shape in pair]), 128)
    first, second = (averager.warp(*face)[0].astype(int) for face in pair)
    assert np.abs(first - second).mean() < 0.5
    assert abs(head_pose(averager.points).turn) > 3


def test_what_lies_beyond_an_image_does_not_darken_the_average():
    points = natural_face().points * 100
    averager = Averager.fit(points[None], 64)
    average = averager.average([averager.warp(np.full((100, 100, 3), 200, np.uint8), points)])
    assert np.abs(average.astype(int) - 200).max() <= 1


def test_a_hidden_point_does_not_steer_the_warp(study):
    first, *others = study.collection.groups["Longnose"]
    visible, moved = np.ones(68, bool), first.face.points.copy()
    visible[48:], moved[48:] = False, moved[48:] + 5
    averages = [
        average_of(
            [replace(first, face=limner.Face(points, visible=visible)), *others],
            400,
            one_side=False,
            refine=False,
        )
        for points in (first.face.points, moved)
    ]
    assert np.abs(averages[0].astype(int) - averages[1]).mean() < 0.5


def test_an_absurd_size_is_refused(study):
    with pytest.raises(UsageError, match="size must be from 16"):
        limner.average(study.collection, size=10**6)


def test_refining_makes_up_for_points_that_are_a_little_off(astronaut):
    points, random = natural_face().points * 130 + (160, 65), np.random.default_rng(0)
    plain = Averager.fit(points[None], 160, one_side=False)
    faces = [(astronaut, points + random.normal(0, 2, 2)) for _ in range(12)]
    exact = plain.warp(astronaut, np.mean([shape for _, shape in faces], axis=0))[0].astype(float)
    blurred, refined = (
        np.abs(averager.average(averager.warp(*face) for face in faces) - exact)[
            60:115, 55:105
        ].mean()
        for averager in (plain, plain.guided_by(faces))
    )
    assert refined < 0.7 * blurred
