"""`released/` is a finished run of the first release, on two blank images."""

import shutil
from pathlib import Path

import pytest

from limner.collection.signed import is_signed
from limner.detection.detector import Detector

pytestmark = pytest.mark.usefixtures("no_processes")
COMMAND = ["scans", "-o", "out.jsonl", "--draw", "drawn"]
RELEASED = Path(__file__).with_name("released")


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_with_the_same_weights_it_goes_on(detect, monkeypatch):
    monkeypatch.setattr(Detector, "fingerprint", "2c8cd95485e82e91")
    monkeypatch.setattr("limner.runs.task.load_detector", lambda *_, **__: object.__new__(Detector))
    monkeypatch.setattr(Detector, "detect", lambda *_, **__: [])
    assert detect(*COMMAND)[0] == 0
    assert Path("out.jsonl").read_bytes() == (RELEASED / "out.jsonl").read_bytes()
    assert "2 done earlier" in detect(*COMMAND)[2]


def test_with_new_weights_it_is_kept_until_forced(detect):
    status, _, message = detect(*COMMAND)
    assert (status, "another version of this model" in message) == (2, True)
    assert Path("out.jsonl").read_bytes() == (RELEASED / "out.jsonl").read_bytes()
    assert detect(*COMMAND, "--force")[0] == 0


def test_its_overlays_are_still_known():
    assert (is_signed("drawn/a.jpg"), is_signed("scans/a.png")) == (True, False)
