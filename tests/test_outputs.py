import errno
import os
import shutil
from pathlib import Path

import pytest

from limner.errors import UsageError
from limner.outputs import Outputs, is_own_output


@pytest.fixture(autouse=True, params=["attributes", "notes in the cache"])
def folder(request, tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOTSUP, "not supported")

    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path / "cache"))
    if request.param != "attributes":
        monkeypatch.setattr(os, "setxattr", unsupported)
        monkeypatch.setattr(os, "getxattr", unsupported)


def contents():
    return {str(path): path.read_text() for path in Path().rglob("*") if path.is_file()}


def test_its_own_file_is_replaced_and_nothing_is_left_beside_it():
    for text in ("first", "again", "first"):
        Outputs().write("out/a.csv", text)
        assert contents() == {"out/a.csv": text}
    Path("out").rename("moved")
    Outputs().write("moved/a.csv", "last")
    assert contents() == {"moved/a.csv": "last"}


@pytest.mark.parametrize("how", ["made", "edited", "edited in secret", "kept under a new name"])
def test_a_users_file_gives_way_only_to_force(how):
    path = Path("a.csv")
    if how.startswith("edited"):
        Outputs().write(path, "ours")
        before = path.stat()
    if how.startswith("kept"):
        Outputs().write("b.csv", "mine")
        shutil.move("b.csv", path)
    path.write_text("mine")
    if how.endswith("secret"):
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(UsageError, match="--force"):
        Outputs().write(path, "new")
    assert contents() == {"a.csv": "mine"}
    Outputs(force=True).write(path, "new")
    assert is_own_output(path)


def test_an_empty_file_has_nothing_to_lose():
    Path("a.csv").touch()
    Outputs().write("a.csv", "new")
    assert contents() == {"a.csv": "new"}


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_never_replaced_under_any_name(link):
    Outputs().write("in.png", "ours")
    link(Path("link.png"), "in.png")
    with pytest.raises(UsageError, match="is an input"):
        Outputs(force=True, inputs=["in.png", "gone.png"]).write("link.png", "new")
    outputs = Outputs(force=True)
    outputs.check("link.png")
    with pytest.raises(UsageError, match="is an input"):
        outputs.protect(["in.png"])


def test_only_an_ordinary_file_is_replaced():
    os.mkfifo("pipe")
    for path, kind in ((".", "a folder"), ("pipe", "not an ordinary file")):
        with pytest.raises(UsageError, match=kind):
            Outputs(force=True).write(path, "new")


def test_stale_files_go_and_the_users_stay():
    for name in ("stale", "current", "edited", "input"):
        Outputs().write(name, "ours")
    for name in ("edited", "notes"):
        Path(name).write_text("mine")
    outputs = Outputs(force=True, inputs=["input"])
    outputs.write("current", "new")
    assert outputs.remove_stale(sorted(Path().iterdir())) == [Path("edited"), Path("notes")]
    assert set(contents()) == {"current", "edited", "input", "notes"}
