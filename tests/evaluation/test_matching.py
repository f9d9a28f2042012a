from pathlib import Path

import numpy as np
import pytest

from limner.errors import UsageError
from limner.evaluation.finder import FinderScore, choose_category
from limner.evaluation.matching import finds, full_box, match_faces
from limner.face import Face
from limner.formats.coco import LabelledBox
from limner.geometry.crop import rotation
from limner.geometry.mean_face import mean_face

HEAD = (100, 100, 180, 200)


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ((125, 135, 155, 165), True),
        ((126, 136, 155, 165), False),
        ((60, 70, 220, 230), True),
        ((60, 70, 221, 230), False),
        ((151, 120, 211, 180), False),
    ],
)
def test_the_head_rule(box, expected):
    assert finds(box, HEAD) is expected


def test_a_few_points_give_the_whole_box():
    points = 200 * mean_face() @ rotation(0.5)
    few = np.where(np.isin(np.arange(68), [30, 36, 45])[:, None], points, np.nan)
    assert full_box(few) == pytest.approx(Face(points).box, abs=1e-3)


def test_a_found_face_answers_only_its_nearest_label():
    left, right, far, found = (Face(100 * mean_face() + (x, 0)) for x in (0, 30, 400, 20))
    assert match_faces([left, right, far], [found]) == [None, found, None]


def test_a_face_in_an_ignored_region_is_neither_found_nor_false():
    labels = [
        LabelledBox(HEAD, "head", False),
        LabelledBox((0, 0, 50, 50), "head", False),
        LabelledBox((300, 0, 900, 400), "head", True),
    ]
    score = FinderScore()
    score.add(Path("a.jpg"), labels, [HEAD, (400, 10, 420, 30), (0, 500, 50, 550)])
    score.add(Path("b.jpg"), [], [])
    summary = score.summary()
    assert (summary["heads"], summary["heads_found"], summary["false_per_100"]) == (2, 50, 50)


def test_person_boxes_are_not_heads():
    face, person, dog = (LabelledBox(HEAD, name, False) for name in ("Face", "person", "dog"))
    assert choose_category({"a": [face, person]}, None) == {"a": [face]}
    assert choose_category({"a": [face, person]}, "person") == {"a": [person]}
    with pytest.raises(UsageError, match="dog, person"):
        choose_category({"a": [dog, person]}, None)
