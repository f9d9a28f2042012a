import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import limner
from limner.detection.detector import Detector
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.images import read_image, write_image


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, astronaut):
    monkeypatch.chdir(tmp_path)
    write_image("me.png", astronaut)


def parse(out):
    return [json.loads(line) for line in out.splitlines()]


def test_a_line_for_each_input_in_order(cli, astronaut, monkeypatch):
    write_image("blank.png", np.zeros((30, 40, 3), np.uint8))
    Path("torn.png").write_bytes(Path("me.png").read_bytes()[:3000])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"gone.jpg\nblank.png\n")))
    status, out, err = cli("detect", "torn.png", "-", "m*.png")
    torn, gone, blank, me = parse(out)

    assert status == 1
    assert (set(torn), set(gone)) == ({"image", "error"}, {"image", "error"})
    assert "torn.png" in torn["error"]
    assert "gone.jpg" in err
    assert blank == {"image": "blank.png", "width": 40, "height": 30, "faces": []}
    face, expected = me["faces"][0], limner.detect(astronaut)[0]
    assert set(face) >= {"box", "score", "tilt", "turn", "nod", "points", "confidence", "visible"}
    assert np.array(face["points"]) == pytest.approx(expected.points, abs=1e-3)


def test_every_page_of_a_tiff(cli, astronaut):
    pages = [Image.new("RGB", (60, 80)), Image.fromarray(astronaut)]
    pages[0].save("book.tif", save_all=True, append_images=pages[1:])
    status, out, _ = cli("detect", "book.tif", "--draw", "drawn")
    assert status == 0
    assert [(line["page"], bool(line["faces"])) for line in parse(out)] == [(0, False), (1, True)]
    assert read_image("drawn/book.jpg").shape == (80, 60, 3)
    assert read_image("drawn/book.page2.jpg").shape == astronaut.shape


def test_crops_are_upright_and_the_tilt_is_reported(cli, monkeypatch):
    points = Crop(300, 200, 150, np.radians(40)).to_image(mean_face())
    monkeypatch.setattr(Detector, "detect", lambda *_, **__: [limner.Face(points)])
    image = np.zeros((400, 600, 3), np.uint8)
    for channel, corner in ((0, 36), (2, 45)):
        x, y = points[corner].round().astype(int)
        image[y - 3 : y + 4, x - 3 : x + 4, channel] = 255
    write_image("eyes.png", image)

    (line,) = parse(cli("detect", "eyes.png", "--crops", "crops", "--crop-size", 200)[1])
    assert (line["faces"][0]["tilt"], line["faces"][0]["turn"]) == pytest.approx((40, 0), abs=0.2)
    crop = read_image("crops/eyes_1.jpg")
    left, right = (np.argwhere(crop[..., channel] > 128).mean(0) for channel in (0, 2))
    assert crop.shape == (200, 200, 3)
    assert left[0] == pytest.approx(right[0], abs=1.5)
    assert (left[1] + right[1]) / 2 == pytest.approx(99.5, abs=1.5)
    assert left[0] < 100
    assert left[1] < 80


def test_odd_names_on_an_ascii_console():
    names = [os.fsdecode(b"caf\xe9.png"), "肖像 [1].png"]
    Path("scans").mkdir()
    Path("me.png").rename(f"scans/{names[0]}")
    Path("scans", names[1]).write_text("words")
    ascii_only = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "limner", "detect", "scans", "--draw", "drawn"]
    done = subprocess.run(command, capture_output=True, env=os.environ | ascii_only)
    assert (done.returncode, b"Traceback" in done.stderr) == (1, False)
    assert [line["image"] for line in parse(done.stdout)] == [f"scans/{name}" for name in names]
    assert Path("drawn", names[0]).with_suffix(".jpg").exists()


def test_one_image_loads_nothing_heavy():
    code = "import sys, limner.cli\ntry: limner.cli.main()\nfinally: print(*sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", code, "detect", "me.png"], text=True)
    loaded = set(out.splitlines()[-1].split())
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "scipy", "numba", "matplotlib", "httpx", "ray", "sklearn"}


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["me.png", "--format", "csv"],
        ["me.png", "--format", "yaml", "-o", "out"],
        ["me.png", "-o", "."],
        ["me.png", "-o", "me.pts"],
        ["me.png", "--workers", 0],
        ["me.png", "--model", "quick"],
        ["me.png", "me.png", "--model", "quick"],
        ["me.png", "--fit", "snug"],
        ["me.png", "--draw", "me.png"],
        ["me.png", "--draw", "out", "--crops", "out"],
    ],
)
def test_wrong_usage_writes_nothing(cli, arguments):
    assert cli("detect", *arguments)[:2] == (2, "")
    assert [path.name for path in Path().iterdir()] == ["me.png"]
