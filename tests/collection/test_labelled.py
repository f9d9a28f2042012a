import numpy as np
import pytest

from limner.collection.labelled import read_labelled
from limner.errors import UsageError
from limner.face import Face
from limner.formats.ljson import write_ljson
from limner.formats.pts import write_pts
from limner.formats.record import Record
from limner.formats.registry import write_records
from limner.images import write_image

FACE = Face(np.arange(136).reshape(68, 2))


@pytest.fixture
def folder(tmp_path):
    for name in "abc":
        write_image(tmp_path / f"{name}.png", np.zeros((200, 200, 3), np.uint8))
    return tmp_path


def test_a_folder_gives_only_its_labelled_images(folder):
    write_pts(folder / "a.pts", FACE)
    write_ljson(folder / "c.ljson", [])
    found = [(path.name, len(faces)) for path, faces in read_labelled(folder)]
    assert found == [("a.png", 1), ("c.png", 0)]


@pytest.mark.parametrize(
    ("name", "format"),
    [("l.jsonl", "jsonl"), ("l.csv", "csv"), ("l.json", "coco"), ("l.xml", "dlib")],
)
def test_one_file_in_any_format(folder, name, format):
    records = [Record(str(folder / "b.png"), [FACE]), Record("gone.png", error="missing")]
    write_records(records, folder / name, format)
    ((path, (face,)),) = read_labelled(folder / name)
    assert path.samefile(folder / "b.png")
    assert face.points == pytest.approx(FACE.points)


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UsageError, match="nowhere"):
        list(read_labelled(tmp_path / "nowhere"))
