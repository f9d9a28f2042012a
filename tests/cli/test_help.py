import re
from pathlib import Path

import pytest
import typer

import limner
from limner.cli import COMMANDS, build_app

REFERENCE = (Path(__file__).parents[2] / "docs/reference.md").read_text("utf-8")


def commands(group, words=()):
    for name, command in getattr(group, "commands", {}).items():
        yield (*words, name), command
        yield from commands(command, (*words, name))


EVERY = dict(commands(typer.main.get_command(build_app())))


@pytest.mark.parametrize("words", EVERY, ids=" ".join)
def test_every_option_is_explained(cli, words):
    status, output, _ = cli(*words, "--help")
    assert status == 0
    assert f"limner {' '.join(words)}" in output
    assert [parameter.name for parameter in EVERY[words].params if not parameter.help] == []


def test_version(cli):
    status, output, _ = cli("--version")
    assert status == 0
    assert re.fullmatch(r"limner \d+\.\d+\S*\n", output)


def test_the_reference_has_every_command_and_public_name():
    wanted = [*(f"limner {command}" for command in COMMANDS), *limner.__all__]
    assert [name for name in wanted if not re.search(rf"`{name}[`(]", REFERENCE)] == []
