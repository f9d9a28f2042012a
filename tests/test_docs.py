"""Every example in the docs runs as written, a page's blocks in order."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import skimage.data

from limner import write_image

DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted(DOCS.glob("*.md")) if BLOCK.search(page.read_text("utf-8"))]
PAINTERS = {"Modigliani": "Amedeo_Modigliani", "Raphael": "Raphael", "Rembrandt": "Rembrandt"}


@pytest.fixture
def desk(tmp_path, data, monkeypatch):
    """A folder with the files that the examples name."""
    for name in ("me.jpg", "portrait.jpg"):
        write_image(tmp_path / name, skimage.data.astronaut()[:320, 64:384])
    shutil.copyfile(DOCS.parent / "src/limner/samples/renoir.jpg", tmp_path / "jeanne.jpg")
    shutil.copytree(DOCS.parent / "src/limner/samples", tmp_path / "scans")
    folders = {
        **{f"collections/{name}": f"collections/{folder}" for name, folder in PAINTERS.items()},
        "labelled": "300w/common",
    }
    for name, source in folders.items():
        (tmp_path / name).mkdir(parents=True)
        for path in sorted((data / source).iterdir())[:6]:
            shutil.copyfile(path, tmp_path / name / path.name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, desk):
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"
