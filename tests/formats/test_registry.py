import csv
import json
import os
import re
import shutil
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from limner.errors import FormatError, LimnerError, UsageError
from limner.face import Face
from limner.formats.jsonl import from_line, to_line
from limner.formats.record import Record
from limner.formats.registry import FORMATS, READABLE, format_of, read_records, write_records

ONE_FILE = [name for name, format in FORMATS.items() if not format.folder]
points = arrays(np.float32, (68, 2), elements=st.floats(-500, 40_000, width=32))
shares = st.floats(0, 1, width=32)
faces = st.builds(Face, points, arrays(np.float32, 68, elements=shares), shares)
names = st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn", "Z"), exclude_characters="/\\"))


@pytest.mark.parametrize("format", FORMATS)
def test_round_trip(format, records):
    write_records(records, "out/labels", format)
    back = list(read_records("out/labels", images="scans" if format in ("pts", "ljson") else None))
    expected = [record for record in records if record.faces or format != "pts"]
    assert [record.image for record in back] == [record.image for record in expected]
    for read, written in zip(back, expected, strict=True):
        for got, face in zip(read.faces, written.faces, strict=True):
            assert got.points == pytest.approx(face.points, abs=0.5 if format == "dlib" else 1e-4)
            assert got.confidence == pytest.approx(face.confidence)
            assert (got.score, got.status) == (face.score, face.status)
            assert np.array_equal(got.visible, face.visible)


@pytest.mark.parametrize("format", FORMATS)
@given(face=faces, missing=st.sets(st.integers(0, 67), max_size=20), name=names)
def test_any_face_and_name_survive(format, face, missing, name):
    face = replace(face, points=face.points.copy())
    face.points[list(missing)] = np.nan
    with tempfile.TemporaryDirectory() as folder:
        image = f"={name[:30]}.jpg"
        output = Path(folder, "labels")
        write_records([Record(f"{folder}/{image}", [face], 9, 9)], output, format)
        (record,) = read_records(output)
    assert Path(record.image).name in (image, image.removesuffix(".jpg"))
    tolerance = 0.5 if format == "dlib" else 0.005
    np.testing.assert_allclose(record.faces[0].points, face.points, atol=tolerance)


@given(st.lists(faces, max_size=2), st.text(min_size=1))
def test_a_line_is_the_same_after_rereading(faces, name):
    line = to_line(Record(name, faces, 3, 4, page=0, canvas="https://example.org/c"))
    assert line.isascii()
    assert line.startswith('{"image"')
    assert to_line(from_line(line)) == line


def test_the_fields_of_a_line(face):
    line = json.loads(to_line(Record("a.jpg", [face], 160, 120)))
    assert list(line) == ["image", "width", "height", "faces"]
    names = "box score tilt turn nod points confidence visible status checksum"
    assert " ".join(line["faces"][0]) == names
    assert line["faces"][0]["box"] == pytest.approx(face.box)
    assert json.loads(to_line(Record("a.jpg", error="cut"))) == {"image": "a.jpg", "error": "cut"}


@pytest.mark.parametrize("format", ONE_FILE)
def test_a_failed_image_is_never_taken_for_one_without_faces(format, records):
    write_records([Record("bad.jpg", error="cut short"), *records], "labels", format)
    errors = [record.error for record in read_records("labels") if "bad" in record.image]
    assert errors == (["cut short"] if format in ("jsonl", "csv") else [])


@pytest.mark.parametrize("format", FORMATS)
def test_pages_and_the_checked_mark_survive(format, records):
    record = replace(records[0], page=2, checked=True)
    write_records([record], "labels", format)
    (back,) = read_records("labels", images="scans/a" if format in ("pts", "ljson") else None)
    assert (back.image, back.page, back.checked) == (record.image, 2, True)


@pytest.mark.parametrize("format", ["jsonl", "csv", "coco", "dlib"])
def test_labels_move_with_their_images(format, records, tmp_path, monkeypatch):
    write_records(records, "out/labels", format)
    Path("moved").mkdir()
    for folder in "out", "scans":
        shutil.move(folder, "moved")
    assert all(Path(record.image).is_file() for record in read_records("moved/out/labels"))


@pytest.mark.parametrize("format", FORMATS)
def test_a_name_that_is_not_unicode_leads_back_to_its_file(format, records):
    os.rename(records[0].image, name := os.fsdecode(b"scans/C\xe9zanne.jpg"))  # noqa: PTH104
    output = "scans" if FORMATS[format].folder else "labels"
    write_records([replace(records[0], image=name), records[2]], output, format)
    assert [record.image for record in read_records(output)] == [name, records[2].image]
    if not FORMATS[format].folder:
        Path(output).read_text("utf-8")


@pytest.mark.parametrize("format", FORMATS)
def test_metadata_survives(format, records):
    metadata = {"title": '=Tête <d"homme> & co', "width": "80 cm"}
    write_records([records[2], replace(records[0], metadata=metadata)], "labels", format)
    back = sorted(read_records("labels"), key=lambda record: len(record.faces))
    assert [record.metadata for record in back] == [{}, metadata]
    assert back[1].width == 160


@pytest.mark.parametrize("format", [name for name in FORMATS if name not in ("iiif", "manifest")])
def test_moving_a_point_in_a_text_editor_makes_the_face_a_persons(format, records, face):
    write_records([replace(records[0], faces=[face])], "labels", format)
    path = max(Path("labels").iterdir()) if FORMATS[format].folder else Path("labels")
    x = float(face.points[20, 0])
    old = {"pts": f"{x + 1:.3f}", "dlib": f'"20" x="{round(x)}'}.get(format, f"{round(x, 2)}")
    assert next(read_records("labels")).faces[0].status == "detected"
    path.write_text(path.read_text("utf-8").replace(old, old[:-1] + str(9 - int(old[-1]))), "utf-8")
    assert next(read_records("labels")).faces[0].status == "labelled"


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "pts"])
def test_every_format_with_room_states_the_pose(format, records, face):
    write_records(records[2:], path := Path("labels"), format)
    text = (max(path.iterdir()) if path.is_dir() else path).read_text("utf-8")
    written = records[2].faces[0]
    written = replace(written, points=written.points.round()) if format == "dlib" else written
    for name, angle in written.pose._asdict().items():
        if format == "csv":
            stated = next(csv.DictReader(text.splitlines()))[name]
        else:
            stated = re.search(rf'{name}(?:":|=")([-\d.]+)', text)[1]
        assert float(stated) == pytest.approx(angle, abs=0.06)


def test_names_lead_through_a_linked_output_folder(records):
    Path("deep/down").mkdir(parents=True)
    Path("link").symlink_to("deep/down")
    write_records(records, "link/labels.xml", "dlib")
    assert all(Path(record.image).is_file() for record in read_records("link/labels.xml"))


def test_names_from_another_system(records):
    line = to_line(replace(records[0], image="scans\\a\\Ce\u0301zanne (1).jpg"))
    Path("windows.jsonl").write_text(f"\r\n{line}\r\n", encoding="utf-16")
    assert [record.image for record in read_records("windows.jsonl")] == [records[0].image]


@pytest.mark.parametrize("format", ONE_FILE)
def test_writing_takes_constant_memory(format, face, tmp_path):
    def peak(count):
        tracemalloc.start()
        records = (Record(f"{number}.jpg", [face], 9, 9) for number in range(count))
        write_records(records, tmp_path / "labels", format)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(100) + 60_000 > peak(300)


@pytest.mark.parametrize("format", ONE_FILE)
def test_a_failure_leaves_the_old_file(format, records):
    def failing():
        yield records[0]
        raise OSError("No space left on device")

    Path("labels").write_text("old")
    with pytest.raises(OSError, match="space"):
        write_records(failing(), "labels", format)
    assert Path("labels").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["labels", "scans"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_cut_short_is_refused_by_name(format, records):
    write_records(records[2:], "labels", format)
    path = max(Path("labels").iterdir()) if FORMATS[format].folder else Path("labels")
    assert format_of(path) == ("iiif" if format == "manifest" else format)
    path.write_bytes(path.read_bytes()[:-700])
    with pytest.raises(FormatError, match="labels"):
        list(read_records(path))


@pytest.mark.parametrize("format", READABLE)
@pytest.mark.parametrize(
    "content", [b"\xff\xfe\0", b"[]", b"null", b'{"version": 3}', b"<a/>", b"[" * 5000, b"{}"]
)
def test_nonsense_is_a_format_error(format, content, tmp_path):
    (tmp_path / "labels").write_bytes(content)
    with pytest.raises(FormatError, match="labels"):
        list(read_records(tmp_path / "labels", format))


def test_a_folder_keeps_other_peoples_files(records, face):
    write_records(records, "scans", "pts")
    write_records(records, "scans", "pts")
    fewer = [replace(records[0], faces=[face])]
    with pytest.raises(LimnerError, match=r"_2\.pts exists"):
        write_records(fewer, "scans/a", "pts")
    write_records(fewer, "scans/a", "pts", force=True)
    assert [path.name for path in Path("scans/a").glob("*.pts")] == ["Cézanne (1).pts"]


def test_images_of_one_stem_get_files_of_their_own(face, tmp_path):
    names = ["x.jpg", "x.tif", "x_2.jpg", "https://example.org/x.jpg", "https://example.com/x.jpg"]
    images = [name if ":" in name else str(tmp_path / name) for name in names]
    write_records([Record(image, [face, face]) for image in images], tmp_path / "out", "pts")
    assert len(list((tmp_path / "out").glob("*.pts"))) == 10
    with pytest.raises(UsageError, match="listed twice"):
        write_records([Record(images[0], [face])] * 3, tmp_path / "again", "ljson")
