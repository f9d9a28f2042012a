import json
from pathlib import Path

import numpy as np
import pytest

from limner.errors import FormatError
from limner.face import Face
from limner.formats.ljson import read_ljson, write_ljson
from limner.formats.pts import pts_text, read_pts, write_pts
from limner.formats.registry import read_records
from limner.formats.sidecar import ljson_path, read_sidecar


@pytest.fixture
def lay(tmp_path, monkeypatch):
    """Make files in the current folder; each landmark file's points hold its place in the list."""
    monkeypatch.chdir(tmp_path)

    def make(*names):
        for number, name in enumerate(names):
            face = Face(np.full((68, 2), number))
            if name.lower().endswith(".pts"):
                write_pts(name, face)
            elif name.endswith(".ljson"):
                write_ljson(name, [face])
            else:
                Path(name).touch()

    return make


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["other.pts"], None),
        (["a.pts", "a_2.pts", "a_3.pts"], [0, 1, 2]),
        (["a_2.pts", "a_5.PTS"], [0, 1]),
        (["a.pts", "a_2.pts", "a_3.pts", "a_2.PNG"], [0, 2]),
        (["a.pts", "a.ljson"], [1]),
        (["a.ljson", "a.jpg.ljson", "a.tif.ljson"], [1]),
        (["a.page2.ljson"], None),
    ],
)
def test_which_files_are_an_images(names, expected, lay):
    lay(*names, "a.jpg")
    faces = read_sidecar("a.jpg")
    assert (faces and [face.points[0, 0] for face in faces]) == expected


def test_corrections_reach_one_image_and_one_page(lay):
    lay("a.jpg", "a.tif", "b.tif")
    assert ljson_path("b.tif") == Path("b.ljson")
    write_ljson(ljson_path("a.tif", page=1), [])
    assert read_sidecar("a.tif", page=1) == []
    assert read_sidecar("a.tif") is None
    assert read_sidecar("a.jpg", page=1) is None


def test_a_folder_is_read_whole_without_its_images(lay):
    lay("a.pts", "a_2.pts", "a_40.pts", "b.ljson", "b.pts", "c_2.pts", "._a.pts")
    found = {record.image: len(record.faces) for record in read_records(".")}
    assert found == {"a": 2, "a_40": 1, "b": 1, "c_2": 1}


def test_pts_counts_from_one(face, tmp_path):
    write_pts(path := tmp_path / "a.pts", face)
    assert [*map(float, path.read_text().splitlines()[3].split())] == pytest.approx(
        face.points[0] + 1
    )
    assert read_pts(path, origin=0).points == pytest.approx(face.points + 1)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.replace(" ", ",").encode(),
        lambda text: text.replace(" ", ", ").encode(),
        lambda text: text.replace("0 ", " ").replace(".", ",").encode(),
    ],
)
def test_pts_as_people_save_it(save, face, tmp_path):
    (tmp_path / "a.pts").write_bytes(save(pts_text(face)))
    assert read_pts(tmp_path / "a.pts").points == pytest.approx(face.points)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ("1 2\n" * 39, "39 points"),
        ("1 2 3\n" * 68, "not an x and a y"),
        ("1 x\n" * 68, '"x" is not a number'),
        ("1 inf\n" * 68, "far outside"),
        ("nan nan\n" * 68, "none of its points"),
        ("1 2\n" * 68 + "}\n{", "holds one face"),
    ],
    ids=lambda text: text[:8],
)
def test_bad_pts(points, message, tmp_path):
    (tmp_path / "a.pts").write_text(f"{{\n{points}}}")
    with pytest.raises(FormatError, match=rf"a\.pts: .*{message}"):
        read_pts(tmp_path / "a.pts")


def test_ljson_2_has_y_first_and_null_for_missing(face, tmp_path):
    points = [[None, None], *face.points[1:, ::-1].tolist()]
    content = {"version": 2, "labels": [], "landmarks": {"points": points}}
    (tmp_path / "a.ljson").write_text(json.dumps(content), "utf-8-sig")
    (read,) = read_ljson(tmp_path / "a.ljson")
    assert np.isnan(read.points[0]).all()
    assert np.array_equal(read.points[1:], face.points[1:])
    assert read.status == "labelled"


def test_ljson_3_keeps_its_order_when_sorted_and_passes_over_boxes(tmp_path):
    path = tmp_path / "a.ljson"
    write_ljson(path, [Face(np.full((68, 2), number)) for number in range(11)], checked=True)
    content = json.loads(path.read_text())
    content["groups"]["box"] = {"labels": [], "landmarks": {"points": [[0, 0]] * 4}}
    path.write_text(json.dumps(content, sort_keys=True))
    assert [face.points[0, 0] for face in read_ljson(path)] == list(range(11))
    assert {face.status for face in read_ljson(path)} == {"checked"}


def test_the_published_files_are_read(data):
    records = list(read_records(data / "artistic-faces"))
    assert len(records) == 80
    assert all(Path(record.image).is_file() for record in records)
    assert np.median([abs(record.faces[0].tilt) for record in records]) < 15
