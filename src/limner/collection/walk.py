"""The one way to walk files, folders and globs."""

import glob
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path

from limner.files import StrPath, printable
from limner.images import IMAGE_SUFFIXES, container_of, unread_kind

Inputs = StrPath | Iterable[StrPath]

# Folders in which operating systems and network drives keep thumbnails and deleted files.
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
# Never opened to look inside: landmark files, which are many, and a run's journal, whose lock
# would be lost on closing it.
_OTHER_SUFFIXES = frozenset({".json", ".ljson", ".pts", ".xmp", ".db"})
_MOST_NAMED = 3
_OWN = "pictures that limner made"


def find_images(inputs: Inputs, *, skip: Iterable[StrPath] = ()) -> Iterator[Path]:
    """The images among files, folders and globs, as a new `Walk` gives them."""
    return map(Path, chain.from_iterable(map(Walk(skip=skip).images, each_input(inputs))))


def each_input(inputs: Inputs) -> Iterable[StrPath]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else inputs


class Walk:
    """Lists images, lazily and in a fixed order, and each once however many inputs lead to it.

    A folder is searched to any depth, in order of name; hidden files and files that are not images
    are passed over. A file that is named outright is given even if it is missing, as is a folder
    that cannot be listed: reading it then gives an error that names it.

    Args:
        skip: folders that a search stays out of, such as those being written.
        is_own: tells limner's own pictures, which are passed over unless an input holds no others.
        repeat_named: give a file again when it is named again, for one result a name.
    """

    def __init__(
        self,
        *,
        skip: Iterable[StrPath] = (),
        is_own: Callable[[str], bool] = lambda _: False,
        repeat_named: bool = False,
    ) -> None:
        self._skipped = {os.path.realpath(path) for path in skip}
        self._is_own = is_own
        self._repeat_named, self._named = repeat_named, set[int]()
        self._real = lru_cache(maxsize=256)(os.path.realpath)
        self._given: set[int] = set()
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)

    def images(self, given: StrPath) -> Iterator[str]:
        """The images that one input adds; as strings, which are quicker to make than paths."""
        path = as_path(given)
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            return self._without_own(self._search(str(path), set()))
        if matches := self._expand(path):
            return self._without_own(self._among(matches))
        key = self._key(str(path))
        if key in self._given and key not in self._named:
            return iter(())
        self._given.add(key)
        if self._repeat_named:
            self._named.add(key)
        return iter([str(path)])

    def pass_over_own(self, path: str) -> None:
        """Note one of limner's own pictures as left out."""
        self._pass_over(_OWN, path)

    def notes(self) -> list[str]:
        """A line for each kind of file that was passed over."""
        lines = []
        for kind, count in self._counts.items():
            names = ", ".join(map(printable, self._examples[kind]))
            more = f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
            lines.append(f"passed over {kind} ({count:,}): {names}{more}")
        return lines

    def _pass_over(self, kind: str, path: str) -> None:
        self._counts[kind] += 1
        if self._counts[kind] <= _MOST_NAMED:
            self._examples[kind].append(path)

    def _key(self, path: str) -> int:
        """A link to a file is an image of its own; a link to its folder does not make it one."""
        folder, name = os.path.split(path)
        return hash(("\0" in folder or self._real(folder), name))

    def _is_new(self, path: str) -> bool:
        key = self._key(path)
        new = key not in self._given
        self._given.add(key)
        return new

    def _without_own(self, paths: Iterable[str]) -> Iterator[str]:
        own, others = [], False
        for path in paths:
            if self._is_own(path):
                own.append(path)
                continue
            others = True
            if self._is_new(path):
                yield path
        if others:
            for path in dict.fromkeys(own):
                self.pass_over_own(path)
        else:
            yield from filter(self._is_new, own)

    def _is_wanted(self, path: str) -> bool:
        if kind := unread_kind(path):
            if self._is_new(path):
                self._pass_over(f"{kind} files, which limner does not read", path)
            return False
        if is_image(path):
            return True
        # It may stand for a folder on a drive that is not mounted.
        if os.path.islink(path) and not os.path.exists(path) and self._is_new(path):  # noqa: PTH110, PTH114
            self._pass_over("links that lead nowhere", path)
        return False

    def _among(self, matches: Iterable[str]) -> Iterator[str]:
        inside = tuple(folder + os.sep for folder in self._skipped)
        searched: set[str] = set()
        for match in matches:
            if inside and (os.path.realpath(match) + os.sep).startswith(inside):
                continue
            if Path(match).is_dir():
                yield from self._search(match, searched)
            elif self._is_wanted(match):
                yield match

    def _search(self, top: str, searched: set[str]) -> Iterator[str]:
        for path, is_folder in self._descend(top, os.path.realpath(top), searched):
            if is_folder is None or (not is_folder and self._is_wanted(path)):
                yield path

    def _descend(self, folder: str, top: str, seen: set[str]) -> Iterator[tuple[str, bool | None]]:
        """Each path below a folder, and whether it is a folder; None for one that is closed."""
        real = os.path.realpath(folder)
        if real in seen:
            return
        seen.add(real)
        try:
            names, folders = _listing(folder)
        except OSError:
            yield folder, None
            return
        prefix = "" if folder == "." else folder.rstrip(os.sep) + os.sep
        for name in names:
            path = prefix + name
            if name not in folders:
                yield path, False
            elif self._enters(Path(path), Path(real), Path(top)):
                yield path, True
                yield from self._descend(path, top, seen)

    def _enters(self, folder: Path, parent: Path, top: Path) -> bool:
        """A link is not followed upwards, nor to a folder that is reached by its own name."""
        target = Path(os.path.realpath(folder))
        if str(target) in self._skipped:
            return False
        if target == parent / folder.name:
            return True
        reached = target.is_relative_to(top) and all(map(_is_shown, target.relative_to(top).parts))
        return not (reached or parent.is_relative_to(target) or top.is_relative_to(target))

    def _expand(self, path: Path) -> list[str]:
        """What a glob matches. The name of a file that exists, brackets and all, is no glob."""
        if not glob.has_magic(str(path)) or os.path.lexists(path):
            return []
        folder = folder_of(path)
        return list(map(str, sorted(self._matches(folder, path.relative_to(folder).parts))))

    def _matches(self, start: Path, pattern: Sequence[str]) -> Iterator[Path]:
        """Unlike in the standard library's glob, `**` does not follow links round in circles."""
        if not pattern or pattern == ("**",):
            yield start
            return
        if pattern[0] == "**":
            below = self._descend(str(start), os.path.realpath(start), set())
            found = [start, *(Path(path) for path, is_folder in below if is_folder)]
        elif glob.has_magic(pattern[0]):
            names = glob.iglob(pattern[0], root_dir=start)  # noqa: PTH207
            found = [start / name for name in names if name not in _SYSTEM_FOLDERS]
            here = Path(os.path.realpath(start))
            # As in a search, a link is not followed upwards, nor to another match.
            known = {here, *here.parents, *(here / path.name for path in found)}
            found = [
                path
                for path in found
                if not (path.is_symlink() and path.is_dir() and path.resolve() in known)
            ]
        else:
            found = list(filter(os.path.lexists, [start / pattern[0]]))
        for path in found:
            yield from self._matches(path, pattern[1:])


def as_path(given: StrPath) -> Path:
    """An input as a path; `~/` is expanded, since a quoted glob hides it from the shell."""
    return Path(given).expanduser() if str(given).startswith("~/") else Path(given)


def folder_of(given: StrPath) -> Path:
    """The deepest folder that holds all that an input stands for."""
    path = as_path(given)
    return next(filter(os.path.isdir, (path, *path.parents)), Path())


def is_image(path: str) -> bool:
    """By its suffix or, where that says nothing, by its first bytes."""
    suffix = path[path.rfind(".") :].lower()
    if suffix in IMAGE_SUFFIXES:
        return True
    try:
        if suffix in _OTHER_SUFFIXES or not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return container_of(file.read(32)) is not None
    except OSError:
        return False


def _listing(folder: str) -> tuple[list[str], set[str]]:
    """A folder's names in order, and those of them that are folders."""
    names, folders = [], set()
    with os.scandir(folder) as entries:
        for entry in entries:
            if _is_shown(entry.name):
                names.append(entry.name)
                with suppress(OSError):  # a link to itself
                    if entry.is_dir():
                        folders.add(entry.name)
    return sorted(names), folders


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name not in _SYSTEM_FOLDERS
