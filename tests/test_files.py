import pytest

from limner.errors import MissingExtraError, UsageError, needs_extra
from limner.files import atomic_path, refuse_overwriting, write_atomically


def test_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    write_atomically(tmp_path / "a.txt", "old")
    with pytest.raises(OSError, match="full"), atomic_path(tmp_path / "a.txt") as temporary:
        temporary.write_text("half")
        raise OSError("full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "old"}


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "in.png").touch()
    (tmp_path / "link.png").symlink_to("in.png")
    with pytest.raises(UsageError, match="is an input"):
        refuse_overwriting(tmp_path / "link.png", [tmp_path / "in.png"])


def test_missing_extra_says_what_to_install():
    with pytest.raises(MissingExtraError, match=r"\[train\]"), needs_extra("train", "Training"):
        import no_such_module  # noqa: F401
