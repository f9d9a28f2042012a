import os

import numpy as np
import pytest

from limner import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_value_is_computed_once_for_each_key():
    assert cache.cached_bytes("kind", (1,), lambda: b"first") == b"first"
    assert cache.cached_bytes("kind", (1,), lambda: b"second") == b"first"
    assert cache.cached_bytes("kind", (2,), lambda: b"third") == b"third"


def test_a_damaged_entry_is_computed_again(folder):
    cache.cached_array("kind", (1,), lambda: np.arange(5))
    (entry,) = (path for path in folder.rglob("*") if path.is_file())
    entry.write_bytes(entry.read_bytes()[:-3])
    assert cache.cached_array("kind", (1,), lambda: np.arange(3)).tolist() == [0, 1, 2]


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file where the folder should be")
    assert cache.cached_bytes("kind", (1,), lambda: b"value") == b"value"


def test_a_large_file_is_hashed_again_after_an_edit_that_keeps_its_size_and_date(tmp_path):
    path = tmp_path / "scan.tif"
    path.write_bytes(bytes(cache.LARGE_FILE))
    before, status = cache.content_digest(path), path.stat()
    (edited := tmp_path / "edited").write_bytes(b"1" + bytes(cache.LARGE_FILE - 1))
    edited.replace(path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert cache.content_digest(path) != before
