"""The one way to walk files, folders and globs."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from limner.files import StrPath
from limner.images import IMAGE_SUFFIXES

Inputs = StrPath | Iterable[StrPath]

# Folders in which operating systems and network drives keep thumbnails and deleted files.
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
# Never opened to look inside: landmark files, which are many, and camera raw files, which
# start like a TIFF and show only a thumbnail.
_OTHER_SUFFIXES = frozenset({
    ".json", ".ljson", ".pts", ".xmp",
    ".3fr", ".arw", ".cr2", ".dng", ".fff", ".iiq", ".nef", ".pef",
})  # fmt: skip
_IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP|\0\0\0\x0cjP  "
    rb"|\xff\x4f\xff\x51|BM.{4}\0{4}|.{4}ftyp(?:avi[fs]|hei[cx]|mif1)",
    re.DOTALL,
)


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
        path = Path(given).expanduser() if str(given).startswith("~/") else Path(given)
        if path.is_dir():
            yield from _search(str(path), closed)
        elif matches := _expand(path):
            yield from _among(matches, closed)
        else:
            yield str(path)


def _expand(path: Path) -> list[str]:
    """What a glob matches. The name of a file that exists, brackets and all, is no glob."""
    if not glob.has_magic(str(path)) or path.exists():
        return []
    folder = next(parent for parent in path.parents if parent.exists())
    pattern = str(path.relative_to(folder))
    found = glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [str(match) for match in sorted(folder / name for name in found)]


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
        elif _is_image(match):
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
        elif _is_image(path):
            yield path


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False


def _is_image(path: str) -> bool:
    """By its suffix or, where that says nothing, by its first bytes."""
    suffix = path[path.rfind(".") :].lower()
    if suffix in IMAGE_SUFFIXES:
        return True
    try:
        if suffix in _OTHER_SUFFIXES or not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return _IMAGE_START.match(file.read(16)) is not None
    except OSError:
        return False
