import csv
import json
import re
import shutil

import pytest

import limner
from limner.images import image_size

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
    assert (status, len(out.splitlines())) == (0, 19)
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
    assert f"All works, 1900 to 1917: {measure} changes by" in out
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
    status, out, _ = cli(*arguments, "-o", tmp_path / "sheet.png")
    assert status == 0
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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("average {0} -o {0}/whose.png", "is an input"),
        ("average {0} --where artist=Longnose -o {0}/whose.png", "is an input"),
        ("signature {0} -o {0}/metadata.csv", "is an input"),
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
    ],
)
def test_wrong_usage_is_explained(cli, works, tmp_path, arguments, message):
    status, _, err = cli(*(word.format(works, tmp_path) for word in arguments.split()))
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert message in err
