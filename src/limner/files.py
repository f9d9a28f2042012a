"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from limner.errors import WriteError

StrPath = str | os.PathLike[str]


def absolute(path: StrPath) -> Path:
    """`path` from the root, without `..`; unlike `Path.resolve`, links keep their names."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def deepest_folder(folders: Iterable[Path]) -> Path | None:
    """The deepest that holds all these absolute folders; None for none, or on several drives."""
    try:
        return Path(os.path.commonpath(list(set(folders))))
    except ValueError:
        return None


def holds(path: Path, content: str | bytes) -> bool:
    """Whether a file has just these bytes, or this text as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a hidden path to write to; it takes the place of `path` if the block succeeds.

    The temporary path keeps the suffix, for libraries that choose a format by it.
    """
    target = Path(path)
    temporary = target.with_name(f".limner-{secrets.token_hex(6)}{target.suffix}")
    with naming_write_errors(target, temporary):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(target)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise


@contextmanager
def naming_write_errors(path: StrPath, *stand_ins: Path) -> Iterator[None]:
    """Turn the system's error on writing `path` into a `WriteError`; a full disk's names no file.

    An error that names anything but `path`, its folders or its `stand_ins` is left as it is.
    """
    try:
        yield
    except OSError as error:
        named, own = error.filename, (Path(path), *Path(path).parents, *stand_ins)
        if isinstance(named, str | Path) and Path(named) not in own:
            raise
        reason = error.strerror or str(error)
        if isinstance(error, FileExistsError | NotADirectoryError):
            reason = "a file lies where its folder should be"
        elif isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113
            # Windows says no more than "access is denied" of a file that a program holds.
            reason = "it is read-only, or open in another program such as Excel; close it first"
        raise WriteError(error.errno, reason, os.fspath(path)) from error


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8."""
    with atomic_path(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def printable(name: StrPath) -> str:
    r"""A name that any page, table or terminal can hold: a byte that is not text becomes `\xe9`."""
    return re.sub("[\ud800-\udfff]", lambda odd: f"\\x{ord(odd[0]) % 256:02x}", os.fspath(name))
