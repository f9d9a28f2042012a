"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from limner.errors import UsageError

StrPath = str | os.PathLike[str]


def absolute(path: StrPath) -> Path:
    """`path` from the root, without `..`; unlike `Path.resolve`, links keep their names."""
    return Path(os.path.abspath(path))  # noqa: PTH100


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a hidden path to write to; it takes the place of `path` if the block succeeds.

    The temporary path keeps the suffix, for libraries that choose a format by it.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".limner-{secrets.token_hex(6)}{target.suffix}")
    try:
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8."""
    with atomic_path(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def refuse_overwriting(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `output` is one of `inputs`, under any name."""
    target = Path(output)
    if target.exists() and any(Path(path).exists() and target.samefile(path) for path in inputs):
        raise UsageError(f"{output} is an input: choose another output path")
