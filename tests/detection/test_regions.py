import cv2
import numpy as np
import pytest

import limner
from limner.face import Face
from limner.markup import LEFT_EYE, NOSE_TIP
from limner.training.data.pictures import read_mask


def names_at(labels, *places):
    return [limner.REGIONS[labels[round(y), round(x)]] for x, y in places]


def test_a_head_and_the_body_far_below_it(astronaut):
    face = limner.detect(astronaut)[0]
    labels = limner.parse(astronaut, faces=[face])
    assert labels.shape == (512, 512) and labels.dtype == np.uint8
    places = (
        face.points[NOSE_TIP],
        face.points[LEFT_EYE].mean(axis=0),
        (185, 55),
        (190, 420),
        (480, 60),
    )
    assert names_at(labels, *places) == ["skin", "eyes", "hair", "clothes", "background"]


def test_every_face_of_a_group_at_any_size_and_any_way_up(astronaut):
    points = limner.detect(astronaut)[0].points
    group = cv2.resize(np.hstack([astronaut, astronaut[::-1, ::-1]]), None, fx=4, fy=4)
    faces = [Face(4 * points), Face(4 * ((1023, 511) - points))]
    labels = limner.parse(group, faces=faces)
    assert labels.shape == group.shape[:2]
    assert names_at(labels, *(face.points[NOSE_TIP] for face in faces)) == ["skin", "skin"]


def test_a_black_margin_above_the_head_is_no_hat(astronaut):
    boxed = astronaut[:300, 100:350].copy()
    boxed[:40] = 0
    labels = limner.parse(boxed)
    assert not labels[:36].any()
    assert names_at(labels, (120, 55)) == ["hair"]


def test_without_a_face_all_is_background():
    assert not limner.parse(np.full((40, 50, 3), 128, np.uint8)).any()


@pytest.mark.parametrize(
    ("name", "least"), [("background", 0.89), ("skin", 0.9), ("hair", 0.86), ("clothes", 0.635)]
)
def test_overlap_with_peoples_masks(parsed, name, least):
    found, true = parsed == limner.REGIONS.index(name)
    assert (found & true).sum() / (found | true).sum() > least


@pytest.fixture(scope="module")
def parsed(data):
    photos = sorted((data / "parsing/test").glob("*.webp"))
    return np.array([(limner.parse(photo), read_mask(photo)) for photo in photos]).swapaxes(0, 1)
