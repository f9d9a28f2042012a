"""What goes wrong around a command ends it with one line, never a traceback."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import limner
from limner.errors import LibraryError
from limner.models import SAMPLES
from limner.runs import worker

DLL = "DLL load failed while importing onnxruntime_pybind11_state: The module could not be found."
# The command, with something done when a module is first imported.
WITH_HOOK = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Hook:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {action}
sys.meta_path.insert(0, Hook())
from limner.cli import main
main()
"""
CTRL_C = "signal.raise_signal(signal.SIGINT)"
# As a compiled module reports it.
DISGUISED = f"exec('try: {CTRL_C}\\nexcept BaseException: raise ImportError(\"failed\")')"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    limner.write_image("a.png", np.zeros((40, 40, 3), np.uint8))


def detect_with(module, action):
    code = WITH_HOOK.format(module=module, action=action)
    done = subprocess.run([sys.executable, "-c", code, "detect", "a.png"], capture_output=True)
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize(
    ("module", "action"), [("typer", CTRL_C), ("limner.cli.detect", CTRL_C), ("numpy", DISGUISED)]
)
def test_ctrl_c_during_start_up(module, action):
    assert detect_with(module, action) == (130, "")


@pytest.mark.parametrize("module", ["numpy", "onnxruntime"])
def test_a_missing_visual_cpp_runtime(module):
    status, message = detect_with(module, f"raise ImportError({DLL!r})")
    assert (status, message.count("\n"), "Visual C++ runtime" in message) == (1, 1, True)


def test_a_detector_that_cannot_load_is_a_limner_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "limner.detection.detector", None)
    with pytest.raises(LibraryError, match="install limner again"):
        limner.detect("a.png")


@pytest.mark.parametrize("arguments", [["--version"], ["detect", "a.png", "--model", "fast"]])
def test_a_full_disk_behind_standard_output(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "limner", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert re.fullmatch(
        "limner: cannot write standard output.*: No space left on device\n", done.stderr
    )


def test_on_windows_ctrl_c_does_not_reach_the_workers(monkeypatch):
    def start(*_, **options):
        raise InterruptedError(options.get("creationflags"))

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    with monkeypatch.context() as windows, pytest.raises(InterruptedError, match="512"):
        windows.setattr(sys, "platform", "win32")
        worker.Worker(worker.Settings()).run([worker.Job("a.png")])


def test_a_name_cannot_steer_the_terminal(cli):
    assert "\x1b" not in cli("detect", "\x1b[2Jgone.jpg", "--model", "fast")[2]


@pytest.fixture
def latin_1():
    """A collection in which a folder's name and a file's are not valid UTF-8."""
    folder = Path("col", os.fsdecode(b"C\xe9zanne"))
    folder.mkdir(parents=True)
    for name, sample in zip(
        (b"caf\xe9.jpg", b"b.jpg"), sorted(SAMPLES.glob("*.jpg")), strict=False
    ):
        (folder / os.fsdecode(name)).write_bytes(sample.read_bytes())
    return folder / os.fsdecode(b"caf\xe9.jpg")


@pytest.mark.parametrize(
    "command",
    [
        "study col -o out.html --no-texture",
        "signature col -o out.csv",
        "artist fit col -o out.json",
        "sheet col --sort elongation -o out.png",
    ],
)
def test_a_latin_1_name_ends_no_command(cli, latin_1, command):
    status, _, message = cli(*command.split(), "--model", "fast")
    assert status == 0, message


@pytest.mark.parametrize("name", ["f.csv", "f.xlsx", "f.xml", "f.jsonl"])
def test_a_latin_1_name_is_found_again_from_its_results(cli, latin_1, name):
    assert cli("detect", latin_1, "-o", name, "--model", "fast")[0] == 0
    assert cli("convert", name, "-o", "back.jsonl")[0] == 0
    (record,) = limner.read_records("back.jsonl")
    assert latin_1.samefile(record.image)


def test_the_encoding_of_a_table_that_is_not_unicode_is_told_once(cli):
    Path("works.csv").write_bytes("file,artist\na.png,Cézanne\n".encode("cp1252"))
    _, out, message = cli("detect", "a.png", "--metadata", "works.csv", "--model", "fast")
    assert (message.count("not Unicode"), "C\\u00e9zanne" in out) == (1, True)
