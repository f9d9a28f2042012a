import csv
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import limner
from limner.api.running import run_detection
from limner.errors import UsageError
from limner.models import SAMPLES


@pytest.fixture(autouse=True)
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    shutil.copy(SAMPLES / "renoir.jpg", "scans/a.jpg")


def run(*arguments, **options):
    return run_detection(*arguments, model="fast", **options)


def test_a_run_that_is_stopped_goes_on(cli):
    def stop(summary):
        raise InterruptedError(summary.images)

    with pytest.raises(InterruptedError, match="1"):
        run(Path("scans"), Path("f.csv"), progress=stop)
    Path("scans/b.jpg").write_text("words")
    Path("scans/c.nef").touch()
    summary = run(iter(["scans"]), "f.csv", workers=1)
    assert (summary.images, summary.faces, summary.reused) == (2, 1, 1)
    assert (len(summary.problems), "b.jpg" in summary.problems[0]) == (1, True)
    assert (len(summary.notes), "c.nef" in summary.notes[0]) == (1, True)
    assert "1 done earlier" in cli("detect", "scans", "-o", "f.csv", "--model", "fast")[2]


def test_a_corrected_table_reaches_the_results_and_measures_nothing_again():
    for title, reused in (("Jeane", 0), ("Jeanne", 1)):
        Path("works.csv").write_text(f"File,Painter,Title\na,Renoir,{title}\nlost.jpg,,")
        summary = run("scans", "f.csv", metadata="works.csv")
        with Path("f.csv").open(encoding="utf-8-sig") as file:
            (row,) = csv.DictReader(file)
        assert (row["artist"], row["title"], summary.reused) == ("Renoir", title, reused)
        assert summary.notes == ["row 3: there is no image lost.jpg"]
    for _ in range(2):
        run("scans", "f.jsonl", metadata="works.csv")
    assert next(limner.read_records("f.jsonl")).metadata["title"] == "Jeanne"
    with pytest.raises(UsageError, match="is an input"):
        run("scans", "works.csv", metadata="works.csv", force=True)


def test_xlsx_is_a_workbook_and_its_own():
    assert [run("scans", "f.xlsx").reused for _ in range(2)] == [0, 1]
    header, row = openpyxl.load_workbook("f.xlsx").active.values
    x = limner.detect("scans/a.jpg", model="fast")[0].points[0, 0]
    assert row[header.index("x_0")] == pytest.approx(x, abs=1e-3)


@pytest.mark.parametrize(("template", "size"), [("arcface", None), ("ffhq", 128)])
def test_crops_follow_a_template(template, size):
    run("scans", "f.jsonl", crops="crops")
    run("scans", "f.jsonl", crops="crops", template=template, crop_size=size)
    (face,) = limner.detect("scans/a.jpg", model="fast")
    expected, _ = limner.align("scans/a.jpg", face, template=template, size=size)
    crop = limner.read_image("crops/a_1.jpg")
    assert crop.shape == (size or 112, size or 112, 3)
    assert np.abs(crop.astype(int) - expected).mean() < 2


def test_results_in_another_folder_lead_to_their_own_images(monkeypatch):
    run("scans", "out/f.jsonl")
    shutil.copytree("scans", "other/scans")
    monkeypatch.chdir("other")
    assert Path(next(limner.read_records("../out/f.jsonl")).image).samefile("../scans/a.jpg")


@pytest.mark.parametrize(
    "options",
    [
        {"format": "yaml"},
        {"engine": "spark"},
        {"template": "ffhq"},
        {"template": "celeba", "crops": "crops"},
        {"min_score": -1},
        {"workers": 0},
        {"inputs": [np.zeros((9, 9, 3), np.uint8)]},
        {"inputs": b"\xff\xd8"},
    ],
)
def test_wrong_usage_writes_nothing(options):
    with pytest.raises(UsageError):
        run(**{"inputs": "scans", "output": "f.jsonl", **options})
    assert [path.name for path in Path().iterdir()] == ["scans"]
