"""Results that are costly to compute, kept in the user's cache folder under a hash of their inputs.

The cache only saves time: a damaged entry is computed again, and a folder that cannot be written is
done without.
"""

import hashlib
import io
import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import platformdirs

from limner.files import write_atomically

LARGE_FILE = 4_000_000
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def cache_folder() -> Path:
    """`$LIMNER_CACHE`, or else the system's place for a user's caches."""
    return _folder(*map(os.environ.get, ("LIMNER_CACHE", "XDG_CACHE_HOME", "HOME")))


@lru_cache(maxsize=1)
def _folder(chosen: str | None, *_settings: str | None) -> Path:
    """It is asked for with every image, and the system's place is slow to find."""
    return Path(chosen or platformdirs.user_cache_dir("limner", False))


def content_digest(path: Path) -> str:
    """The hash of a file's bytes. A large file is read again only once it has been touched."""

    def read() -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    status = path.stat()
    if status.st_size < LARGE_FILE:
        return read().hex()
    stamp = (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return cached_bytes("digests", (str(path.resolve()), *stamp), read).hex()


def cached_bytes(kind: str, key: tuple[object, ...], compute: Callable[[], bytes]) -> bytes:
    """What `compute` returned when it was first called for this `kind` and `key`."""
    name = hashlib.sha256(repr(key).encode()).hexdigest()
    path = cache_folder() / f"{kind}/{name[:2]}/{name[2:40]}"
    with suppress(OSError):
        stored = path.read_bytes()
        checksum, value = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
        if checksum == hashlib.sha256(value).digest():
            return value
    value = compute()
    with suppress(OSError):
        write_atomically(path, hashlib.sha256(value).digest() + value)
    return value


def cached_array(
    kind: str, key: tuple[object, ...], compute: Callable[[], np.ndarray]
) -> np.ndarray:
    """`cached_bytes`, for an array."""

    def as_bytes() -> bytes:
        buffer = io.BytesIO()
        np.save(buffer, compute())
        return buffer.getvalue()

    return np.load(io.BytesIO(cached_bytes(kind, key, as_bytes)))
