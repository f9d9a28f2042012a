"""The names of images inside label files, and the paths that they stand for."""

import os
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

_IIIF_REQUEST = re.compile(r"(/[^/]+){3}/(default|native|color|gray)\.\w+$")


def is_url(name: str) -> bool:
    """Whether an image's name is a web address."""
    return name[:8].lower().startswith(("http://", "https://"))


def url_slug(url: str) -> str:
    """The telling part of a web address, in characters that cannot lead out of a folder."""
    last = unquote(_IIIF_REQUEST.sub("", url.partition("?")[0]).rstrip("/").rpartition("/")[2])
    stem = re.sub(r"\.\w{3,4}$", "", last)
    return re.sub(r"[^A-Za-z0-9]+", "-", stem)[-60:].strip("-") or "image"


def locate(name: str, *folders: Path) -> str:
    """The path of a named image: in the first folder that has it, else in the very first."""
    if is_url(name):
        return name
    return find(name, *folders) or os.path.normpath(_joined(folders[0], name))


def find(name: str, *folders: Path) -> str | None:
    r"""The path of a named image, in the first folder that has it.

    A label file may come from another system, whose slashes and accents differ. In a table or in
    XML, a byte that is not text is spelt `\xe9`.
    """
    forward = name.replace("\\", "/")
    raw = re.sub(r"\\x([89a-f][\da-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), name)
    spellings = (name, *(unicodedata.normalize(form, forward) for form in ("NFC", "NFD")), raw)
    for folder in folders:
        for spelling in dict.fromkeys(spellings):
            path = _joined(folder, spelling)
            with suppress(ValueError):  # a name that no file can have
                if os.access(path, os.F_OK):
                    tidy = os.path.normpath(path)  # after a link, ".." leads elsewhere
                    return tidy if tidy == path or _same(tidy, path) else path
    return None


def relative_name(image: str, folder: Path) -> str:
    """How a label file in `folder` names an image, so that the two can be moved together."""
    if is_url(image):
        return image
    parent, name = os.path.split(image)
    return _way(str(Path.cwd() / parent), str(folder.absolute())) + name


@lru_cache(maxsize=256)
def _way(target: str, start: str) -> str:
    try:
        way = os.path.relpath(target, start)
        if not _same(_joined(Path(start), way), target):
            way = os.path.relpath(os.path.realpath(target), os.path.realpath(start))
    except ValueError:  # on another drive
        way = target
    return "" if way == "." else Path(way).as_posix() + "/"


def _joined(folder: Path, name: str) -> str:
    return os.path.join(folder, name).removeprefix("./")  # noqa: PTH118


def _same(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)
