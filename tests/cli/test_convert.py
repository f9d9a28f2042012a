import shutil
from pathlib import Path
from typing import get_args

import numpy as np
import openpyxl
import pytest

from limner.formats import FormatName
from limner.formats.pts import read_pts
from limner.formats.registry import FORMATS, read_records


@pytest.fixture(autouse=True)
def labelled(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/deep").mkdir(parents=True)
    for path in [*(data / "caricatures").glob("10.*"), *(data / "caricatures").glob("42.*")]:
        shutil.copyfile(path, Path("in/deep", path.name))


def test_the_command_offers_every_format():
    assert list(get_args(FormatName)) == list(FORMATS)


def test_through_every_format_and_back(cli):
    steps = [
        ("in", "a.jsonl"),
        ("a.jsonl", "out/a.csv"),
        ("out/a.csv", "a.json"),
        ("a.json", "pages", "--format", "iiif"),
        ("pages", "manifest.json", "--format", "manifest"),
        ("manifest.json", "menpo", "--format", "ljson"),
        ("menpo", "a.xml", "--images", "in/deep"),
        ("a.xml", "back", "--format", "PTS"),
    ]
    for source, output, *options in steps:
        status, out, err = cli("convert", source, "-o", output, *options)
        assert (status, out) == (0, "")
        assert err.endswith("faces 2, images 2.\n")
    assert np.array_equal(read_pts("back/42.pts").points, read_pts("in/deep/42.pts").points.round())


def test_a_folder_is_mirrored_and_the_origin_can_be_changed(cli):
    assert cli("convert", "in", "-o", "out", "--format", "pts", "--origin", 0)[0] == 0
    assert read_pts("out/deep/42.pts").points == pytest.approx(
        read_pts("in/deep/42.pts").points + 1
    )


def test_a_folder_of_our_own_files_is_replaced_until_one_is_edited(cli):
    command = ("convert", "in", "-o", "out", "--format", "pts", "--origin")
    assert cli(*command, 0)[0] == cli(*command, 1)[0] == 0
    Path("out/deep/42.pts").write_text("mine")
    assert cli(*command, 1)[0] == 2
    assert Path("out/deep/42.pts").read_text() == "mine"


def test_a_workbook_with_titles_and_artists(cli):
    Path("works.csv").write_text("file,Title,Artist\n42.jpg,=Man,Daumier\n7.jpg,Gone,Nadar\n")
    status, _, err = cli("convert", "in", "-o", "faces.xlsx", "--metadata", "works.csv")
    assert status == 0
    assert "7.jpg" in err
    assert "10.jpg has no row" in err
    header, *rows = openpyxl.load_workbook("faces.xlsx").active.values
    row = dict(zip(header, rows[1], strict=True))
    assert (row["image"], row["title"], row["artist"]) == ("in/deep/42.jpg", "=Man", "Daumier")
    assert row["x_0"] == pytest.approx(read_pts("in/deep/42.pts").points[0, 0], abs=1e-3)
    assert [record.metadata.get("title") for record in read_records("faces.xlsx")] == [None, "=Man"]
    assert cli("convert", "in", "-o", "works.csv", "--metadata", "works.csv", "--force")[0] == 2


def test_labels_without_their_images_are_kept_and_counted(cli):
    Path("in/deep/10.jpg").unlink()
    assert "Images not found: 1" in cli("convert", "in", "-o", "a.csv")[2]
    assert len(list(read_records("a.csv"))) == 2


def test_a_file_is_replaced_only_by_force_and_an_input_never(cli):
    Path("a.csv").write_text("mine")
    assert cli("convert", "in", "-o", "a.csv")[0] == 2
    assert Path("a.csv").read_text() == "mine"
    assert cli("convert", "in", "-o", "a.csv", "--force")[0] == 0
    assert cli("convert", "in", "-o", "a.csv")[0] == 0
    assert cli("convert", "a.csv", "-o", "a.csv", "--force")[0] == 2
    before = Path("in/deep/42.pts").read_bytes()
    for source, output in ("in", "in"), ("in/deep/42.pts", "in/deep"):
        assert cli("convert", source, "-o", output, "--format", "pts", "--force")[0] == 2
    assert Path("in/deep/42.pts").read_bytes() == before


@pytest.mark.parametrize("format", ["csv", "ljson"])
def test_one_bad_file_stops_all_writing(format, cli):
    Path("in/deep/42.pts").write_text("{")
    status, _, err = cli("convert", "in", "-o", "out", "--format", format)
    assert status == 1
    assert "42.pts" in err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["nowhere", "-o", "a.csv"], 2, "no such file"),
        (["in", "-o", "out"], 2, "choose a format"),
        (["in", "-o", "in", "--format", "csv"], 2, "is a folder"),
        (["in", "-o", "in/deep/10.jpg", "--format", "csv", "--force"], 2, "no name for"),
        (["in", "-o", "a.xlsx", "--format", "coco"], 2, "no name for"),
        (["in", "-o", "a.pts"], 2, "folder"),
        (["in", "-o", "a.csv", "--images", "nowhere"], 2, "no such folder"),
        (["in/deep/10.jpg", "-o", "a.csv"], 1, "not a label file"),
    ],
)
def test_refusals(arguments, status, message, cli):
    result = cli("convert", *arguments)
    assert result[0] == status
    assert message in result[2]
