"""Results outlive the drive that their images lie on."""

import io
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("no_processes")


@pytest.fixture
def drive(scans):
    """`scans`, which stays, and `drive`, which the returned function unmounts."""
    scans(1)
    shutil.copytree("scans", "drive/east")

    def unmount():
        shutil.rmtree("drive/east")

    return unmount


@pytest.mark.parametrize("name", ["done.csv", "done.jsonl"])
@pytest.mark.parametrize(
    "inputs",
    [
        ["drive"],
        ["drive/east"],
        ["drive/**/*.jpg"],
        ["drive/east/00.jpg"],
        ["scans", "drive"],
        ["drive/east", "scans"],
        ["scans", "drive/*/*.jpg"],
        ["scans/00.jpg", "drive/east/00.jpg"],
    ],
    ids=" ".join,
)
def test_inputs_that_have_gone_empty_nothing(drive, detect, inputs, name):
    assert detect(*inputs, "-o", name)[0] == 0
    before = Path(name).read_text()
    drive()
    status, _, message = detect(*inputs, "-o", name)
    assert (status, "not mounted" in message, Path(name).read_text()) == (2, True, before)

    # Once the user has agreed, the same command asks no more.
    forced = detect(*inputs, "-o", name, "--force")[0]
    assert Path(name).read_text() != before
    assert detect(*inputs, "-o", name)[0] == forced < 2


@pytest.mark.parametrize("output", [["done.csv"], ["done", "--format", "ljson"]])
@pytest.mark.parametrize("given", ["empty", "mistyped", "-"])
def test_other_inputs_without_an_image_empty_nothing(drive, detect, monkeypatch, given, output):
    Path("empty").mkdir()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    detect("scans", "-o", *output)
    assert detect(given, "-o", *output)[0] == 2
    assert "1 done earlier" in detect("scans", "-o", *output)[2]


def test_an_input_that_never_had_images_or_a_deleted_image_stops_no_run(scans, detect):
    scans(2)
    Path("inbox").mkdir()
    command = ["scans/00.jpg", "scans/01.jpg", "inbox", "-o", "done.jsonl"]
    assert [detect(*command)[0] for _ in range(2)] == [0, 0]
    Path("scans/01.jpg").unlink()
    assert detect(*command)[0] == 1
    assert '"error"' in Path("done.jsonl").read_text().splitlines()[1]
