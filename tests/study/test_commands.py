import csv
import json
import os
import re
import shutil

import pytest

import limner
from limner.images import image_size
from limner.outputs import is_own_output
from limner.study import sheets

MAGIC = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


def test_fit_saves_a_model_and_describes_it(cli, works, tmp_path):
    status, out, _ = cli(
        "artist", "fit", works, "--where", "artist=longnose", "-o", tmp_path / "a.json"
    )
    assert status == 0
    assert re.match(r"Longnose, from 6 faces:\n  nose \d\d% longer than natural \(95%", out)
    assert limner.Artist.load(tmp_path / "a.json").n_faces == 6


def test_list_names_the_built_in_models(cli):
    status, out, _ = cli("artist", "list")
    assert (status, len(out.splitlines())) == (0, 32)
    assert "modigliani" in out


@pytest.mark.parametrize("format", MAGIC)
def test_plot_takes_names_and_folders(cli, works, tmp_path, format):
    output = tmp_path / f"plot.{format}"
    status, out, _ = cli("artist", "plot", "modigliani", works, "--points", 5, "-o", output)
    assert (status, out.count(" faces:")) == (0, 4)
    assert output.read_bytes().startswith(MAGIC[format])


def test_plot_draws_any_measure_against_the_dates(cli, works, tmp_path):
    measure = limner.SIGNATURE_NAMES[3]
    status, out, _ = cli("artist", "plot", works, "--measure", measure, "-o", tmp_path / "t.svg")
    assert status == 0
    assert f"Longnose, 1900 to 1915: {measure} changes by" in out
    assert "All works" not in out
    assert measure in (tmp_path / "t.svg").read_text()


def test_signature_writes_what_the_function_gives(cli, paint, tmp_path):
    faces = [paint(tmp_path / folder / "1.png", seed=seed) for seed, folder in enumerate("AB")]
    assert cli("signature", tmp_path, "-o", tmp_path / "s.csv")[0] == 0
    header, *rows = csv.reader((tmp_path / "s.csv").read_text().splitlines())
    assert header == ["file", "face", "artist", *limner.SIGNATURE_NAMES]
    assert [row[:3] for row in rows] == [["A/1.png", "1", "A"], ["B/1.png", "1", "B"]]
    assert list(map(float, rows[1][3:])) == pytest.approx(
        limner.signature(faces[1].points), rel=0.01, abs=0.001
    )


def test_a_damaged_image_is_named_and_the_average_goes_on(cli, works, tmp_path):
    shutil.copytree(works / "Longnose", folder := tmp_path / "works")
    (folder / "0.png").write_bytes((folder / "0.png").read_bytes()[:2000])
    status, _, err = cli("average", folder, "-o", tmp_path / "a.png", "--size", 100)
    assert status == 1
    assert "left out 0.png" in err
    assert image_size(tmp_path / "a.png") == (100, 100)


def test_similar_prints_its_accuracy_and_a_warning(cli, works, tmp_path):
    arguments = ("similar", works / "whose.png", "--in", works, "--no-texture")
    status, out, _ = cli(*arguments, "-o", tmp_path / "sheet.png", "--figure", tmp_path / "a.svg")
    assert status == 0
    assert out.startswith("Verdict: like the works filed under Lowmouth.")
    assert "Outsiders (18)" in (tmp_path / "a.svg").read_text()
    assert "Cross-validated accuracy on this collection: 100% of 18" in out
    assert "not proof" in out
    assert image_size(tmp_path / "sheet.png")[0] > 1000
    assert json.loads(cli(*arguments, "--json")[1])["ranking"][0]["group"] == "Lowmouth"


def test_study_groups_by_any_column_and_saves_figures(cli, works, tmp_path):
    options = ("--by", "decade", "--figures", "svg", "--no-texture")
    status, _, err = cli("study", works, "-o", tmp_path / "r.html", *options)
    assert status == 0
    assert "Texture is left out" in err
    assert "1910s" in (tmp_path / "r-files/spreads.svg").read_text()

    (tmp_path / "r-files/notes.txt").write_text("mine")
    assert cli("study", works / "Longnose", "-o", tmp_path / "r.html", "--no-texture")[0] == 0
    names = {path.name for path in (tmp_path / "r-files").iterdir()}
    assert {"works.csv", "notes.txt"} <= names
    assert not names & {"spreads.svg", "contrasts.csv", "distances.csv"}


def test_a_file_name_that_is_not_unicode_does_not_end_a_study(cli, paint, tmp_path):
    paint(tmp_path / "works" / os.fsdecode(b"C\xe9zanne") / os.fsdecode(b"t\xeate.png"))
    assert cli("study", tmp_path / "works", "-o", tmp_path / "r.html", "--no-texture")[0] == 0
    assert r"C\xe9zanne/t\xeate.png" in (tmp_path / "r-files/works.csv").read_text()


def test_signature_names_an_image_that_detection_failed_on(cli, paint, tmp_path):
    good = limner.Record(str(tmp_path / "a.png"), [paint(tmp_path / "a.png")], 160, 160)
    (tmp_path / "b.png").write_text("no image")
    bad = limner.Record(str(tmp_path / "b.png"), [], error="it is damaged")
    limner.write_records([good, bad], tmp_path / "r.jsonl")
    status, _, err = cli("signature", tmp_path / "r.jsonl", "-o", tmp_path / "s.csv")
    assert status == 1
    assert "left out b.png: it is damaged" in err


def test_compare_takes_one_group_or_two(cli, works, tmp_path):
    status, out, _ = cli("compare", works, "--groups", "longnose", "Highbrow", "--json")
    nose = json.loads(out)["measures"]["nose_length"]
    assert (status, nose["clear"]) == (0, True)
    assert nose["interval"][0] < nose["difference"] < nose["interval"][1]
    assert cli("compare", "--groups", "longnose", "Highbrow", works, "--json")[1] == out
    out = cli("compare", works, "--groups", "Longnose", "-o", tmp_path / "c.svg")[1]
    assert re.search(r"Longnose, beside the others: nose \d\d% longer \(95% interval", out)
    assert "natural" not in out
    assert "the others (12)" in (tmp_path / "c.svg").read_text()


def test_repeats_lists_an_exact_copy_and_draws_it(cli, works, tmp_path):
    shutil.copytree(works / "Longnose", folder := tmp_path / "works")
    for suffix in (".png", ".ljson"):
        shutil.copy(folder / f"0{suffix}", folder / f"copy{suffix}")
    assert cli("repeats", folder, "-o", tmp_path / "p.csv", "--sheet", tmp_path / "p.png")[0] == 0
    assert (tmp_path / "p.csv").read_text().splitlines() == [
        "first,first_face,second,second_face,mirrored,likeness",
        "0.png,1,copy.png,1,False,1.0",
    ]
    assert image_size(tmp_path / "p.png")[0] > 600


def test_sheet_sorts_and_filters(cli, works, tmp_path, monkeypatch):
    labels, draw = [], sheets.contact_sheet
    monkeypatch.setattr(
        sheets, "contact_sheet", lambda *a, **k: labels.extend(a[1]) or draw(*a, **k)
    )
    chosen = ("--where", "artist=Longnose", "--where", "artist=Lowmouth")
    assert cli("sheet", works, "--sort", "nose_length", *chosen, "-o", tmp_path / "s.png")[0] == 0
    assert [label.split()[1] for label in labels] == ["Lowmouth"] * 6 + ["Longnose"] * 6


@pytest.mark.parametrize(
    "arguments",
    [
        "average {0}/Longnose --size 32 -o {1}.png",
        "signature {0} -o {1}.csv",
        "artist fit {0} -o {1}.json",
        "artist plot modigliani -o {1}.svg",
        "similar {0}/whose.png --in {0} --no-texture -o {1}.png",
        "study {0}/whose.png --no-texture -o {1}.html",
        "compare {0} --groups Longnose -o {1}.svg",
        "repeats {0} -o {1}.csv",
        "sheet {0} --sort turn -o {1}.png",
    ],
)
def test_a_users_file_is_replaced_only_by_force(cli, works, tmp_path, arguments):
    words = [word.format(works, tmp_path / "mine") for word in arguments.split()]
    (output := tmp_path / words[-1]).write_text("mine")
    status, _, err = cli(*words)
    assert (status, output.read_text(), "--force" in err) == (2, "mine", True)
    assert cli(*words, "--force")[0] == 0
    assert is_own_output(output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("average {0} --force -o {0}/whose.png", "is an input"),
        ("average {0} --where artist=Longnose --force -o {0}/whose.png", "is an input"),
        ("signature {0} --force -o {0}/metadata.csv", "is an input"),
        ("artist fit {0} -o {0}/whose.ljson", "ends in .json"),
        ("artist fit {0} --where Longnose -o {1}/a.json", "COLUMN=VALUE"),
        ("artist plot modigliani -o {1}/plot.doc", ".png, .svg or .pdf"),
        ("artist plot modigliani --points 7 -o {1}/plot.png", "68 or 5"),
        ("artist plot modigliani --measure turn -o {1}/plot.png", "holds no dates"),
        ("artist plot {0} --measure nose_lenght -o {1}/plot.png", "Try nose_length"),
        ("artist plot {0}/Longnose --measure turn -o {1}/plot.png", "no work has a date"),
        ("study {0} -o {1}", "such as report.html"),
        ("study {0} --by school -o {1}/r.html", "no column 'school'"),
        ("similar {0}/whose.png --face 2 --in {0}", "no face 2"),
        ("compare {0} --groups Titian", "there are: Highbrow, Longnose, Lowmouth"),
        ("compare {0} --groups Longnose longnose", "two different groups"),
        ("compare {0} --groups Longnose --adjust-for artist", "alone tells these groups apart"),
        ("compare {0} --groups Longnose --adjust-for sex", "no column 'sex'"),
        ("sheet {0} --sort nose -o {1}/s.png", "no measure 'nose'"),
    ],
)
def test_wrong_usage_is_explained(cli, works, tmp_path, arguments, message):
    status, _, err = cli(*(word.format(works, tmp_path) for word in arguments.split()))
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert message in err
