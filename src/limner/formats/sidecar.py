"""Landmark files that lie beside an image: `scan.ljson`, or `scan.pts`, `scan_2.pts` and so on.

Where that name could be another image's too, the image's whole name is used: `scan.tif.ljson`.
A page after the first adds its number: `book.page2.ljson`.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from limner.face import Face
from limner.files import StrPath
from limner.formats.ljson import read_ljson
from limner.formats.pts import read_pts
from limner.images import IMAGE_SUFFIXES

_IMAGE_ENDINGS = sorted(IMAGE_SUFFIXES) + sorted(map(str.upper, IMAGE_SUFFIXES))
# A wrong face is removed by deleting its file, so the numbers may have gaps.
_LONGEST_GAP = 8


def read_sidecar(image: StrPath, *, page: int | None = None, origin: int = 1) -> list[Face] | None:
    """The faces in the landmark files beside an image; None if it has no such file."""
    paths = sidecar_paths(image, page=page)
    return read_faces(paths, origin) if paths else None


def read_faces(paths: Sequence[Path], origin: int) -> list[Face]:
    """The faces in one `.ljson` file, or in `.pts` files."""
    if is_ljson(paths[0]):
        return read_ljson(paths[0])
    return [read_pts(path, origin=origin) for path in paths]


def is_ljson(path: Path) -> bool:
    """Whether one of `sidecar_paths` is LJSON."""
    return path.suffix.lower() == ".ljson"


def sidecar_paths(
    image: StrPath, *, page: int | None = None, folder: Path | None = None
) -> list[Path]:
    """An image's one `.ljson` file, else its `.pts` files in order: beside it, or in `folder`."""
    name = os.fspath(image)
    short = os.path.splitext(name)[0]  # noqa: PTH122
    beside = [paged(stem, page) for stem in dict.fromkeys((name, short))]
    stems = [str(folder / Path(stem).name) for stem in beside] if folder else beside
    for stem in stems:
        if ljson := _existing(stem, ".ljson"):
            return [ljson]
    for stem, image_stem in zip(stems, beside, strict=True):
        if paths := list(pts_files(stem, image_stem)):
            return paths
    return []


def ljson_path(image: StrPath, *, page: int | None = None) -> Path:
    """Where to save corrections, so that `read_sidecar` finds them for this image and no other."""
    image = Path(image)
    whole_name = _existing(paged(str(image), page), ".ljson")
    return whole_name or image.with_name(paged(own_stem(image), page) + ".ljson")


def image_of(sidecar: Path) -> tuple[str, int | None]:
    """The image and page that a landmark file belongs to; its own stem, if there is no image."""
    stem = str(sidecar.with_suffix(""))
    stems = [stem, re.sub(r"_\d+$", "", stem)] if sidecar.suffix.lower() == ".pts" else [stem]
    for each in stems:
        name, *page = re.split(r"\.page([1-9]\d*)$", each)
        named_whole = Path(name).suffix.lower() in IMAGE_SUFFIXES
        if image := name if named_whole else next(images_called(name), None):
            return image, int(page[0]) - 1 if page else None
    return stem, None


def own_stem(image: Path, pts_count: int = 0) -> str:
    """The name, less its suffix, of an image's landmark files: one that no neighbour claims."""
    if image.suffix.lower() not in IMAGE_SUFFIXES:
        return image.name
    short = str(image.with_name(image.stem))
    twin = any(not image.exists() or not image.samefile(other) for other in images_called(short))
    numbered = (any(images_called(f"{short}_{n}")) for n in range(2, pts_count + 1))
    return image.name if twin or any(numbered) else image.stem


def paged(stem: str, page: int | None) -> str:
    """The stem of the files of a 0-based page."""
    return f"{stem}.page{page + 1}" if page else stem


def pts_name(stem: str, number: int) -> str:
    """The file of the face with this number, from 1."""
    return f"{stem}_{number}.pts" if number > 1 else f"{stem}.pts"


def pts_files(stem: str, image_stem: str) -> Iterator[Path]:
    """The `.pts` files of `stem`. `stem_2.pts` is not one if there is an image `image_stem_2`."""
    if first := _existing(stem, ".pts"):
        yield first
    number = last = 1
    while number <= last + _LONGEST_GAP:
        path = _existing(f"{stem}_{number}", ".pts")
        if path and not any(images_called(f"{image_stem}_{number}")):
            yield path
            last = number
        number += 1


def _existing(stem: str, suffix: str) -> Path | None:
    for name in stem + suffix, stem + suffix.upper():
        if os.access(name, os.F_OK):
            return Path(name)
    return None


def images_called(stem: str) -> Iterator[str]:
    """The images whose path, less its suffix, is `stem`."""
    return (stem + ending for ending in _IMAGE_ENDINGS if os.access(stem + ending, os.F_OK))
