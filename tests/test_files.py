import errno
from pathlib import Path

import pytest

from limner.errors import MissingExtraError, WriteError, needs_extra
from limner.files import atomic_path, write_atomically


def test_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    write_atomically(tmp_path / "a.txt", "old")
    with pytest.raises(OSError, match="full"), atomic_path(tmp_path / "a.txt") as temporary:
        temporary.write_text("half")
        raise OSError("full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}


def test_a_full_disk_names_the_path(tmp_path):
    with (
        pytest.raises(WriteError) as caught,
        atomic_path(tmp_path / "a.csv") as outer,
        atomic_path(outer),
        Path("/dev/full").open("wb", buffering=0) as full,
    ):
        full.write(b"a")
    assert str(caught.value) == f"cannot write {tmp_path}/a.csv: No space left on device"
    assert caught.value.errno == errno.ENOSPC


def test_an_error_of_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="gone"), atomic_path(tmp_path / "a.csv"):
        (tmp_path / "gone").read_text()


def test_a_file_that_excel_holds_is_explained(tmp_path, monkeypatch):
    def locked(source, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(source), 5, str(target))

    write_atomically(tmp_path / "a.csv", "old")
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(WriteError, match=r"a\.csv: .* open in another program"):
        write_atomically(tmp_path / "a.csv", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_missing_extra_says_what_to_install():
    with pytest.raises(MissingExtraError, match=r"\[train\]"), needs_extra("train", "Training"):
        import no_such_module  # noqa: F401
