"""The one rule for what a command writes: its name, whether it may replace a file, and how.

An output never replaces an input. Without `force`, it replaces only an empty file, or one that
limner wrote under that name and that nobody has changed since.

limner knows its own files by a mark, the hash of their name and content. The mark is an extended
attribute of the file or, where the system has none, a note in the cache folder, so nothing is left
beside the outputs. A file that has lost its mark counts as the user's.
"""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from limner.cache import cache_folder
from limner.errors import UsageError
from limner.files import StrPath, absolute, atomic_path

_ATTRIBUTE = "user.limner.output"


class Outputs:
    """The files that one command writes. Threads may share it.

    Args:
        force: replace files that limner did not write, or that were edited.
        inputs: files that are never replaced, under any name.
    """

    def __init__(self, *, force: bool = False, inputs: Iterable[StrPath] = ()) -> None:
        self.force = force
        self._inputs: set[tuple[int, int]] = set()
        self._planned: set[Path] = set()
        self.protect(inputs)

    def protect(self, inputs: Iterable[StrPath]) -> None:
        """Add inputs; raise if one of them was checked as an output."""
        self._inputs.update(filter(None, map(_identity, inputs)))
        for path in list(self._planned):
            self._refuse_input(path)

    def check(self, *paths: StrPath) -> None:
        """Raise a `UsageError` unless all these files may be written: call it before long work."""
        for path in map(Path, paths):
            self._planned.add(path)
            if _identity(path) is None:
                continue
            if not path.is_file():
                kind = "a folder" if path.is_dir() else "not an ordinary file"
                raise UsageError(f"{path} is {kind}: name the file to write")
            self._refuse_input(path)
            if not (self.force or path.stat().st_size == 0 or is_own_output(path)):
                raise UsageError(
                    f"{path} exists, and is not as limner wrote it: choose another path, or add "
                    "--force to replace it"
                )

    @contextmanager
    def writing(self, path: StrPath) -> Iterator[Path]:
        """Yield a hidden path with the same suffix; what is written to it then replaces `path`."""
        self.check(path)
        with atomic_path(path) as temporary:
            yield temporary
            _mark(temporary, Path(path).name)

    def write(self, path: StrPath, content: str | bytes) -> None:
        """Write bytes, or text as UTF-8."""
        with self.writing(path) as temporary:
            temporary.write_bytes(content.encode() if isinstance(content, str) else content)

    def remove_stale(self, paths: Iterable[StrPath]) -> list[Path]:
        """Of `paths`, delete what an earlier command wrote and this one has not checked or written.

        Returns the files that are kept since they are the user's. `force` does not change that.
        """
        current = {_identity(path) for path in self._planned} | self._inputs
        kept = []
        for path in [Path(path) for path in paths if _identity(path) not in current]:
            if is_own_output(path):
                path.unlink()
            elif path.is_file():
                kept.append(path)
        return kept

    def _refuse_input(self, path: Path) -> None:
        if _identity(path) in self._inputs:
            raise UsageError(f"{path} is an input: choose another output path")


def is_own_output(path: StrPath) -> bool:
    """Whether a file is just as `Outputs` wrote it. A file without a mark is not read."""
    # Every image of a collection is asked about, and strings are quicker than paths.
    name = os.path.basename(path)  # noqa: PTH119
    with suppress(OSError):
        if sys.platform == "linux":
            with suppress(OSError):
                return os.getxattr(path, _ATTRIBUTE) == _fingerprint(path, name)
        if os.access(notes := _notes(path, name), os.F_OK):
            return _fingerprint(path, name) in Path(notes).read_bytes().split()
    return False


def mirrored_names(image: StrPath, root: Path | None) -> Iterator[Path]:
    """The names, less a suffix, that an image's results may take in an output folder; best first.

    They lie at the place that the image has below `root`. Its own suffix joins the name where two
    images would otherwise share one.
    """
    path = absolute(image)
    place = path.parent.relative_to(root if root and root in path.parents else path.anchor)
    yield place / path.stem
    yield place / path.name
    yield from (place / f"{path.name}-{number}" for number in count(2))


def _mark(path: Path, name: str) -> None:
    """Mark `path`, which is about to take this name. Where that fails, `force` is needed later."""
    fingerprint = _fingerprint(path, name)
    if sys.platform == "linux":
        with suppress(OSError):
            return os.setxattr(path, _ATTRIBUTE, fingerprint)
    with suppress(OSError):
        notes = Path(_notes(path, name))
        notes.parent.mkdir(parents=True, exist_ok=True)
        with notes.open("a+b") as file:
            file.seek(0)
            if fingerprint not in file.read().split():
                file.write(fingerprint + b"\n")


def _notes(path: StrPath, name: str) -> str:
    """The file that lists the marks of all outputs of this name and size."""
    size = os.path.getsize(path)  # noqa: PTH202
    key = hashlib.sha256(b"%d %b" % (size, os.fsencode(name))).hexdigest()
    return f"{cache_folder()}/outputs/{key[:2]}/{key[2:40]}"


def _fingerprint(path: StrPath, name: str) -> bytes:
    with Path(path).open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name) + b"\0"))
    return digest.hexdigest()[:32].encode()


def _identity(path: StrPath) -> tuple[int, int] | None:
    """What all the names of one file share; None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
