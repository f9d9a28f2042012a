"""What CVAT and Label Studio export, WFLW's points, and points that go by their names."""

import json
from pathlib import Path

import numpy as np
import pytest

from limner.collection.labelled import read_labelled
from limner.errors import FormatError
from limner.formats.registry import read_records
from limner.images import write_image
from limner.markup import FEATURES, indices

BY_FEATURE = [f"{name}_{n}" for name, part in FEATURES.items() for n in range(len(indices(part)))]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lay(image, labels, content):
    write_image(image, np.zeros((120, 160, 3), np.uint8))
    Path(labels).parent.mkdir(parents=True, exist_ok=True)
    Path(labels).write_text(content if isinstance(content, str) else json.dumps(content))
    return labels


def coco(names, points):
    keypoints = np.column_stack([points, np.full(len(points), 2)]).ravel().tolist()
    return {
        "categories": [{"id": 3, "name": "face", "keypoints": names}],
        "images": [{"id": 1, "file_name": "a.png", "width": 160, "height": 120}],
        "annotations": [{"image_id": 1, "category_id": 3, "keypoints": keypoints}],
    }


def only_face(labels):
    ((image, (face,)),) = read_labelled(labels)
    assert image.is_file()
    return face


@pytest.mark.parametrize("pattern", ["{}", "kpt-{}", "point {} (ibug)"])
@pytest.mark.parametrize("first", [0, 1])
def test_coco_points_go_by_their_names_in_cvats_folders(pattern, first, face):
    order = sorted(range(68), key=lambda index: str(index + first))
    content = coco([pattern.format(index + first) for index in order], face.points[order])
    labels = lay("x/images/my_set/a.png", "x/annotations/person_keypoints_my_set.json", content)
    write_image("a.png", np.zeros((120, 160, 3), np.uint8))
    assert only_face(labels).points == pytest.approx(face.points)
    assert [record.image for record in read_records("x")] == ["x/images/my_set/a.png"]


def test_names_without_an_order_must_make_a_face(face):
    assert only_face(lay("a.png", "a.json", coco(BY_FEATURE, face.points))).box == face.box
    order = np.argsort(BY_FEATURE)
    with pytest.raises(FormatError, match="make no face in that order"):
        only_face(lay("a.png", "a.json", coco(sorted(BY_FEATURE), face.points[order])))


@pytest.mark.parametrize("shape", ["skeleton", "points"])
def test_cvats_xml(shape, face):
    places = [f"{x:.2f},{y:.2f}" for x, y in face.points]
    parts = sorted(
        f'<points label="{n + 1}" outside="{n == 5:d}" occluded="{n == 6:d}" points="{place}"/>'
        for n, place in enumerate(places)
    )
    body = {
        "skeleton": f'<skeleton label="face">{"".join(parts)}</skeleton>',
        "points": f'<points label="face" points="{";".join(places)}"/>',
    }
    xml = f"""<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>
    <image id="0" name="a.png" subset="Train" width="160" height="120">{body[shape]}</image>
    <image id="1" name="b.png" width="9" height="9"><box label="hat"/></image></annotations>"""
    read = only_face(lay("images/Train/a.png", "annotations.xml", xml))
    assert read.points[6:] == pytest.approx(face.points[6:])
    assert np.flatnonzero(~read.visible).tolist() == ([5, 6] if shape == "skeleton" else [])
    with pytest.raises(FormatError, match="CVAT XML has no skeleton"):
        only_face(lay("a.png", "annotations.xml", xml.replace(body[shape], "<box/>")))


@pytest.mark.parametrize("minimal", [False, True])
def test_label_studios_json(minimal, face):
    size = {"original_width": 160, "original_height": 120}
    values = [
        {"x": x / 1.6, "y": y / 1.2, "width": 0.3, "keypointlabels": [str(n)]}
        for n, (x, y) in enumerate(face.points.tolist())
    ][::-1]
    data = {"img": "/data/upload/3/0a1b2c3d-a.png"}
    result = [{**size, "from_name": "kp", "value": value} for value in values]
    task = {"id": 1, "annotations": [{"result": result}], "data": data}
    task = {**data, "kp": [value | size for value in values]} if minimal else task
    assert only_face(lay("a.png", "a.json", [task])).points == pytest.approx(face.points)


def test_label_studios_boxes_are_refused_in_its_own_words():
    result = [{"from_name": "box", "value": {"x": 1, "y": 1, "rectanglelabels": ["face"]}}]
    tasks = [{"annotations": [{"result": result}], "data": {"image": "a.png"}}]
    with pytest.raises(FormatError, match="Label Studio's JSON: it has no key points"):
        only_face(lay("a.png", "a.json", tasks))


@pytest.mark.parametrize("format", ["list", "pts", "ljson", "coco", "csv", "dlib"])
def test_wflws_98_points_become_the_68(format):
    points = np.column_stack([np.arange(98), np.full(98, 7)])
    numbers = " ".join(map(str, points.ravel()))
    pts = "".join(f"{x + 1} {y + 1}\n" for x, y in points)
    parts = "".join(f'<part name="{x}" x="{x}" y="{y}"/>' for x, y in points)
    header = ",".join(f"{axis}_{n}" for n in range(98) for axis in "xy")
    name, content = {
        "list": ("notes/list/test.txt", f"{numbers} 1 2 3 4 0 0 0 0 0 0 a.png\n"),
        "pts": ("a.pts", f"version: 1\nn_points: 98\n{{\n{pts}}}"),
        "ljson": ("a.ljson", {"version": 2, "landmarks": {"points": points[:, ::-1].tolist()}}),
        "coco": ("a.json", coco([], points)),
        "csv": ("a.csv", f"image,{header}\na.png,{numbers.replace(' ', ',')}"),
        "dlib": ("a.xml", f'<dataset><image file="a.png"><box>{parts}</box></image></dataset>'),
    }[format]
    face = only_face(lay("WFLW_images/a.png" if format == "list" else "a.png", name, content))
    taken = face.points[:, 0].tolist()
    assert taken[:36] == [*range(0, 33, 2), *range(33, 38), *range(42, 47), *range(51, 60)]
    assert taken[36:43] == pytest.approx([60, 61.33, 62.67, 64, 65.33, 66.67, 68], abs=0.01)
    assert taken[48:] == list(range(76, 96))
    assert face.points[:, 1] == pytest.approx(7)
