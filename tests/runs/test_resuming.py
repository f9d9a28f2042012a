import json
import os
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from limner.formats.registry import read_records
from limner.formats.sidecar import read_sidecar
from limner.runs.journal import open_journal

pytestmark = pytest.mark.usefixtures("no_processes")
OUT = Path("out.jsonl")


def names_in(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def save_pair(path):
    """Two faces, side by side."""
    one = np.array(Image.open("scans/00.jpg"))
    Image.fromarray(np.hstack([one, one])).save(path)


def test_only_what_changed_or_failed_is_done_again(scans, detect):
    scans(5)
    Path("scans/03.jpg").write_bytes(b"not yet")
    assert detect("scans", "-o", OUT)[0] == 1

    shutil.copy("scans/00.jpg", "scans/03.jpg")
    shutil.copy("scans/00.jpg", "scans/000.jpg")
    before = Path("scans/01.jpg").stat()
    save_pair("scans/01.jpg")
    os.utime("scans/01.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("scans/04.jpg").unlink()
    status, _, summary = detect("scans", "-o", OUT)
    assert (status, "2 done earlier" in summary) == (0, True)
    assert OUT.read_text() == detect("scans")[1]


@pytest.mark.parametrize("keep", [0, 3, 0.5, -1])
def test_a_file_cut_anywhere_is_made_whole(scans, detect, keep):
    scans(3)
    detect("scans", "-o", OUT)
    whole = OUT.read_bytes()
    OUT.write_bytes(whole[: len(whole) // 2 if keep == 0.5 else keep])
    assert "3 done earlier" in detect("scans", "-o", OUT)[2]
    assert OUT.read_bytes() == whole


@pytest.mark.parametrize(
    "other", [("--model", "accurate"), ("--max-faces", 1), ("--min-score", 0.2)]
)
def test_settings_are_never_mixed(scans, detect, other):
    scans(2)
    detect("scans", "-o", OUT)
    first = OUT.read_text()
    status, _, message = detect("scans", "-o", OUT, *other)
    assert (status, other[0] in message, OUT.read_text()) == (2, True, first)
    assert "earlier" not in detect("scans", "-o", OUT, *other, "--force")[2]
    assert OUT.read_text() == detect("scans", *other)[1]

    OUT.unlink()
    assert detect("scans", "-o", OUT)[0] == 0
    assert OUT.read_text() == first


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("ran_before", [False, True])
def test_a_file_that_is_not_its_own_is_kept(scans, detect, name, ran_before):
    scans(2)
    if ran_before:
        detect("scans", "-o", name)
    with Path(name).open("a") as file:
        file.write("my notes")
    mine = Path(name).read_text()
    assert detect("scans", "-o", name)[0] == 2
    assert Path(name).read_text() == mine
    assert detect("scans", "-o", name, "--force")[0] == 0
    assert "my notes" not in Path(name).read_text()


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: lines[1:],
        lambda lines: lines[::-1],
        lambda lines: [*lines[:-1], lines[-1].replace('"score":', '"score": ').rstrip()],
    ],
    ids=["a line deleted", "sorted", "the last line changed, and its end dropped"],
)
def test_edits_that_leave_whole_lines_are_kept_too(scans, detect, edit):
    scans(3)
    detect("scans", "-o", OUT)
    OUT.write_text(mine := "".join(edit(OUT.read_text().splitlines(keepends=True))))
    assert (detect("scans", "-o", OUT)[0], OUT.read_text()) == (2, mine)


def test_no_input_is_replaced_even_by_force(scans, detect):
    scans(2)
    shutil.copy("scans/00.jpg", "scans/bare")
    before = {name: Path("scans", name).read_bytes() for name in names_in("scans")}
    for arguments in (
        ["scans", "-o", "scans/00.jpg"],
        ["scans", "-o", "scans/bare"],
        ["scans", "--draw", "scans"],
        ["scans/00.jpg", "--crops", "scans/../scans"],
    ):
        assert detect(*arguments, "--force")[0] == 2
    assert {name: Path("scans", name).read_bytes() for name in names_in("scans")} == before


def test_a_journal_is_one_runs_alone_and_nothing_else_passes_for_one(scans, detect):
    scans(1)
    with open_journal(Path("out.jsonl.run.db")):
        assert "another run" in detect("scans", "-o", OUT)[2]
    Path("text.jsonl.run.db").write_text("my notes" * 100)
    sqlite3.connect("base.jsonl.run.db").execute("CREATE TABLE mine (x)").connection.close()
    for name in ("text.jsonl", "base.jsonl"):
        before = Path(f"{name}.run.db").read_bytes()
        assert detect("scans", "-o", name, "--force")[0] == 2
        assert Path(f"{name}.run.db").read_bytes() == before


@pytest.mark.parametrize("format", ["csv", "coco", "dlib", "pts", "ljson", "iiif"])
def test_every_format_holds_the_results_and_follows_a_change(scans, detect, format):
    scans(2)
    save_pair("scans/01.jpg")
    command = ["scans", "-o", "new/labels", "--format", format]
    for counts in ([1, 2], [1, 1]):
        assert detect(*command)[0] == 0
        records = list(read_records("new/labels", None if Path("new/labels").is_dir() else format))
        assert [len(record.faces) for record in records] == counts
        expected = json.loads(detect("scans/00.jpg")[1])["faces"][0]["points"]
        assert records[0].faces[0].points == pytest.approx(np.array(expected), abs=0.501)
        shutil.copy("scans/00.jpg", "scans/01.jpg")
    detect(*command)
    assert "2 done earlier" in detect(*command)[2]


@pytest.mark.parametrize("format", ["pts", "ljson"])
def test_a_persons_landmarks_give_way_only_to_force(scans, detect, format):
    scans(3)
    detect("scans/02.jpg", "-o", "elsewhere", "--format", "pts")
    shutil.copy("elsewhere/02.pts", "scans/00.pts")
    corrected = read_sidecar("scans/00.jpg")[0].points
    command = ["scans", "-o", "scans", "--format", format]
    status, _, message = detect(*command)
    assert (status, "00.pts" in message) == (1, True)
    assert np.array_equal(read_sidecar("scans/00.jpg")[0].points, corrected)
    assert len(read_sidecar("scans/01.jpg")) == 1

    assert detect(*command, "--force")[0] == 0
    assert not np.array_equal(read_sidecar("scans/00.jpg")[0].points, corrected)


def test_images_with_like_names_keep_their_own_outputs(scans, detect):
    scans(1)
    for name in ("in/x/a.jpg", "in/y/a.jpg", "in/y/a.png", "in/y/A.JPG", "in/y/b.jpg"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        save_pair(name)
    shutil.copy("scans/00.jpg", "in/y/b_2.jpg")
    command = ["in/x", "in/y", "-o", "in", "--format", "pts", "--draw", "d", "--crops", "c"]
    assert detect(*command)[0] == 0
    assert len({name.lower() for name in names_in("d")}) == 6
    assert len({name.lower() for name in names_in("c")}) == 11
    images = [name for name in names_in("in") if ".pts" not in name]
    assert [len(read_sidecar(Path("in", name))) for name in images] == [2, 2, 2, 2, 2, 1]


def test_pictures_are_kept_up_to_date_and_replace_no_others(scans, detect):
    scans(3)
    save_pair("scans/01.jpg")
    command = ["scans", "-o", OUT, "--draw", "scans/drawn", "--crops", "crops"]
    detect("scans", "-o", OUT)
    assert detect(*command)[0] == 0
    assert names_in("crops") == ["00_1.jpg", "01_1.jpg", "01_2.jpg", "02_1.jpg"]

    shutil.copy("scans/00.jpg", "scans/01.jpg")
    Path("scans/drawn/00.jpg").unlink()
    assert "3 images, 1 done earlier" in detect(*command)[2]
    assert names_in("scans/drawn") == ["00.jpg", "01.jpg", "02.jpg"]
    assert names_in("crops") == ["00_1.jpg", "01_1.jpg", "02_1.jpg"]

    shutil.copy("scans/02.jpg", "crops/02_1.jpg")
    assert detect("scans/02.jpg", "--crops", "crops", "--force")[0] == 1
    assert Path("crops/02_1.jpg").read_bytes() == Path("scans/02.jpg").read_bytes()


def test_an_overlay_that_was_drawn_on_gives_way_only_to_force(scans, detect):
    scans(1)
    detect("scans", "--draw", "drawn")
    overlay = Path("drawn/00.jpg")
    ours = overlay.read_bytes()
    # Like most editors, Pillow keeps the comment.
    Image.open(overlay).rotate(90).save(overlay)
    mine = overlay.read_bytes()
    assert b"limner" in mine
    assert (detect("scans", "--draw", "drawn")[0], overlay.read_bytes()) == (1, mine)
    assert (detect("scans", "--draw", "drawn", "--force")[0], overlay.read_bytes()) == (0, ours)


def test_earlier_pictures_among_the_inputs_are_not_measured(scans, detect):
    scans(1)
    detect("scans", "--draw", "scans/drawn", "--crops", "scans/crops")
    _, out, message = detect("scans")
    assert (out.count("\n"), "that limner made (2)" in message) == (1, True)
    Path("scans/east").mkdir()
    shutil.move("scans/00.jpg", "scans/east")
    assert detect("scans/east", "scans")[1].count("\n") == 1
    assert detect("scans/crops")[1].count("\n") == 1


def test_an_image_that_two_inputs_lead_to_has_one_face(scans, detect):
    scans(1)
    detect("scans/00.jpg", "scans", "./scans/*", "-o", "out.csv")
    assert [len(record.faces) for record in read_records("out.csv")] == [1]
