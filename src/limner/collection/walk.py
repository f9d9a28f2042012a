"""The one way to walk files, folders and globs."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from limner.files import StrPath
from limner.images import IMAGE_SUFFIXES, container_of

Inputs = StrPath | Iterable[StrPath]

# Folders in which operating systems and network drives keep thumbnails and deleted files.
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
# Never opened to look inside: landmark files, which are many; a run's journal, whose lock would be
# lost on closing it; and camera raw files, which start like a TIFF and show only a thumbnail.
_OTHER_SUFFIXES = frozenset({
    ".json", ".ljson", ".pts", ".xmp", ".db",
    ".3fr", ".arw", ".cr2", ".dng", ".fff", ".iiq", ".nef", ".pef",
})  # fmt: skip


def find_images(inputs: Inputs, *, skip: Iterable[StrPath] = ()) -> Iterator[Path]:
    """The images among files, folders and globs, lazily and in a fixed order.

    A folder is searched to any depth, in order of name; hidden files and files that are not images
    are passed over. A file that is named outright is always yielded, even if it is missing, as is a
    folder that cannot be listed: reading it then gives an error that names it.

    Args:
        skip: folders that a search stays out of, such as those being written.
    """
    return map(Path, find_image_names(inputs, skip=skip))


def find_image_names(inputs: Inputs, *, skip: Iterable[StrPath] = ()) -> Iterator[str]:
    """`find_images`, as strings, which are several times quicker to make."""
    closed = {os.path.realpath(folder) for folder in skip}
    for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = as_path(given)
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            yield from _search(str(path), closed)
        elif matches := _expand(path):
            yield from _among(matches, closed)
        else:
            yield str(path)


def as_path(given: StrPath) -> Path:
    """An input as a path; `~/` is expanded, since a quoted glob hides it from the shell."""
    return Path(given).expanduser() if str(given).startswith("~/") else Path(given)


def folder_of(given: StrPath) -> Path:
    """The deepest folder that holds all that an input stands for."""
    path = as_path(given)
    return next(filter(os.path.isdir, (path, *path.parents)), Path())


def _expand(path: Path) -> list[str]:
    """What a glob matches. The name of a file that exists, brackets and all, is no glob."""
    if not glob.has_magic(str(path)) or os.path.lexists(path):
        return []
    folder = folder_of(path)
    pattern = str(path.relative_to(folder))
    found = glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    wanted = (name for name in found if _SYSTEM_FOLDERS.isdisjoint(Path(name).parts))
    return [str(match) for match in sorted(folder / name for name in wanted)]


def _among(matches: list[str], closed: Collection[str]) -> Iterator[str]:
    """The images among a glob's matches, each once: `**` matches folders and their files too."""
    written = tuple(folder + os.sep for folder in closed)
    searched = None
    for match in matches:
        if searched and match.startswith(searched):
            continue
        if written and (os.path.realpath(match) + os.sep).startswith(written):
            continue
        if Path(match).is_dir():
            searched = "" if match == "." else match + os.sep
            yield from _search(match, closed)
            if not searched:
                return
        elif is_image(match):
            yield match


def _search(folder: str, closed: Collection[str]) -> Iterator[str]:
    prefix = "" if folder == "." else folder.rstrip(os.sep) + os.sep
    # The folders above are closed too, so that a link back to one of them ends the descent.
    closed = {*closed, os.path.realpath(folder)}
    names, folders = [], set()
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and entry.name not in _SYSTEM_FOLDERS:
                    names.append(entry.name)
                    if _is_folder(entry):
                        folders.add(entry.name)
    except OSError:
        yield folder
        return
    names.sort()
    for name in names:
        path = prefix + name
        if name in folders:
            if os.path.realpath(path) not in closed:
                yield from _search(path, closed)
        elif is_image(path):
            yield path


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False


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
