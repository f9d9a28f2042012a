"""Every command that writes keeps the user's files, and replaces its own."""

import shutil
from pathlib import Path

import pytest
import typer

from limner import Face, detect, write_image
from limner.cli import build_app
from limner.formats.ljson import write_ljson
from limner.models import SAMPLES

FAST = "--model fast"
# Each command as it is typed. Training is too slow to do here: only its refusal is tried.
COMMANDS = [
    "demo -o out",
    f"detect col/A/0.jpg -o out.jsonl {FAST}",
    f"detect col/A/0.jpg -o out.xlsx {FAST}",
    f"detect col/A/0.jpg -o out --format pts {FAST}",
    "convert col -o out.csv",
    "convert col -o out.json",
    "convert col/A -o out --format pts",
    f"evaluate col/A -o out {FAST}",
    "artist fit col/A -o out.json",
    "artist plot goya -o out.svg",
    "average col/A -o out.png --size 32 --no-refine",
    "signature col -o out.csv",
    "similar col/A/0.jpg --in col -o out.png --no-texture",
    "study col -o out.html --no-texture",
    "compare col --groups A B -o out.png",
    "repeats col -o out.csv --sheet out.png",
    "sheet col --sort elongation -o out.png",
    "stylize col/A/0.jpg --artist goya -o out.png",
    "stylize col/A/0.jpg col/A/1.jpg --artist goya -o out",
    "sketch col/A/0.jpg -o out --style edges --landmarks",
    "augment col/A -o out --texture none --copies 1 --sheet",
]
TRAINING = {
    "train edges col -o out.npz": "out.npz",
    "train cpr col -o out.npz": "out.npz",
    "train finetune col -o out.onnx": "out.onnx",
    "train networks col -o out": "out/accurate.onnx",
    "train ablation col -o out --variant basic": "out/basic.onnx",
}


def every(group, words=()):
    for name, command in getattr(group, "commands", {}).items():
        yield " ".join((*words, name)), {name for each in command.params for name in each.opts}
        yield from every(command, (*words, name))


OPTIONS = dict(every(typer.main.get_command(build_app())))


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """Two painters' works, small and with landmark files, so that nothing need be detected."""
    from limner.images import read_reduced

    root = tmp_path_factory.mktemp("works")
    samples = [
        read_reduced(path, max_pixels=40_000).pixels for path in sorted(SAMPLES.glob("*.jpg"))
    ]
    for number in range(10):
        pixels = samples[number % len(samples)][number:]
        write_image(path := root / "AB"[number // 5] / f"{number % 5}.jpg", pixels)
        write_ljson(path.with_suffix(".ljson"), [Face(detect(path, model="fast")[0].points)])
    return root


@pytest.fixture(autouse=True)
def desk(collection, tmp_path, monkeypatch):
    shutil.copytree(collection, tmp_path / "col")
    monkeypatch.chdir(tmp_path)


def written():
    files = (path for path in sorted(Path().rglob("*")) if path.is_file())
    return [path for path in files if path.parts[0] != "col" and path.suffix != ".db"]


def test_no_command_is_missing_here():
    for name, options in OPTIONS.items():
        if "--output" in options:
            assert any(line.startswith(name) for line in (*COMMANDS, *TRAINING)), name
            assert "--force" in options, name


def test_every_command_that_detects_takes_a_threshold():
    detecting = [name for name, options in OPTIONS.items() if "--model" in options]
    lacking = [name for name in detecting if "--min-score" not in OPTIONS[name]]
    assert lacking == ["train finetune"]


@pytest.mark.parametrize("line", COMMANDS)
def test_its_own_files_are_replaced_and_the_users_kept(cli, line):
    command = line.split()
    for _ in range(2):
        status, _, message = cli(*command)
        assert status == 0, message
    files = [path for path in written() if not path.name.startswith(".")]
    assert files

    # Once edited they are the user's: the command refuses, or finds its work done.
    edited = {path: path.read_bytes() + b" " for path in files}
    for path, content in edited.items():
        path.write_bytes(content)
    status, _, message = cli(*command)
    assert {path: path.read_bytes() for path in files} == edited
    assert status == 0 or "--force" in message

    status, _, message = cli(*command, "--force")
    assert status == 0, message
    assert any(path.read_bytes() != edited[path] for path in files)


@pytest.mark.parametrize(("line", "output"), TRAINING.items())
def test_training_refuses_before_it_starts(cli, line, output):
    Path(output).parent.mkdir(exist_ok=True)
    Path(output).write_text("mine")
    status, _, message = cli(*line.split())
    assert (status, "--force" in message, Path(output).read_text()) == (2, True, "mine")


@pytest.mark.parametrize(
    "line",
    [
        "average col -o col/A/0.jpg",
        "sheet col --sort elongation -o col/A/0.jpg",
        "similar col/A/0.jpg --in col/B -o col/A/0.jpg",
        "similar col/A/0.jpg --in col -o col/B/1.jpg",
        "signature col -o col/metadata.csv",
        "repeats col -o col/metadata.csv",
        "convert col/labels.csv -o col/labels.csv",
        "stylize col/A/0.jpg --artist goya -o col/A/0.jpg",
        "stylize col/A/0.jpg --artist col/B -o col/B/1.jpg",
        "sketch col/A -o col/A --suffix jpg",
    ],
)
def test_not_even_force_replaces_an_input(cli, line):
    Path("col/metadata.csv").write_text("file,title\nA/0.jpg,Girl\n")
    if line.startswith("convert"):
        cli("convert", "col", "-o", "col/labels.csv")
    before = {path: path.read_bytes() for path in Path("col").rglob("*.*")}
    status, _, message = cli(*line.split(), "--force")
    assert (status, "is an input" in message) == (2, True), message
    assert {path: path.read_bytes() for path in Path("col").rglob("*.*")} == before


@pytest.mark.parametrize(
    "line",
    [
        "average col/A -o col/A/average.png --size 32",
        "sketch col/A -o col/A --style edges",
        "sketch col/A/0.*g -o col/A --style edges",
    ],
)
def test_results_among_the_inputs_are_not_inputs_next_time(cli, line):
    def run():
        status, _, message = cli(*line.split())
        assert status == 0, message
        return {path: path.read_bytes() for path in Path("col").rglob("*.png")}

    assert run() == run()
