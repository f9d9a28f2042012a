"""Landmark files that lie beside an image: `scan.ljson`, or `scan.pts`, `scan_2.pts` and so on.

Where that name could be another image's too, the image's whole name is used: `scan.tif.ljson`.
A page after the first adds its number: `book.page2.ljson`.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from limner.face import Face
from limner.files import StrPath
from limner.formats.frames import fitted, lies_in, same_picture, size_of
from limner.formats.ljson import read_ljson_record
from limner.formats.parsing import reading
from limner.formats.pts import read_pts_files
from limner.formats.record import Record, StoredRecord
from limner.images import IMAGE_SUFFIXES
from limner.outputs import is_own_output

_IMAGE_ENDINGS = sorted(IMAGE_SUFFIXES) + sorted(map(str.upper, IMAGE_SUFFIXES))
# A wrong face is removed by deleting its file, so the numbers may have gaps.
_LONGEST_GAP = 8


def read_sidecar(image: StrPath, *, page: int | None = None, origin: int = 1) -> list[Face] | None:
    """The faces in the landmark files beside an image; None if it has no such file.

    Raises:
        FormatError: a file cannot be read, or its points were placed on another picture.
    """
    if not (paths := sidecar_paths(image, page=page)):
        return None
    record = read_files(paths, os.fspath(image), page, origin)
    with reading(paths[0]):
        return list(fitted(record).faces)


def read_files(paths: Sequence[Path], image: str, page: int | None, origin: int) -> Record:
    """An image's record in one `.ljson` file, or in `.pts` files, still to be `fitted`."""
    whole, short = (paged(name, page) for name in (Path(image).name, Path(image).stem))
    is_own = re.fullmatch(rf"{re.escape(whole)}(_\d+)?", paths[0].stem)
    record = replace(_read(paths, whole if is_own else short, image, origin), page=page)
    with reading(paths[0]):
        return record if is_own else _among_namesakes(record, paths[0].suffix)


def _read(paths: Sequence[Path], stem: str, image: str, origin: int) -> Record:
    if is_ljson(paths[0]):
        return read_ljson_record(paths[0], image)
    return read_pts_files(paths, str(paths[0].parent / stem), image, origin)


def _among_namesakes(record: Record, suffix: str) -> Record:
    """Settle whose points a file holds, if its name fits `a.jpg` and `a.tif` alike.

    Those of another copy of the same picture are given with that copy's size, to be scaled.
    """
    image = Path(record.image)
    found = images_called(str(image.with_name(image.stem)))
    others = [other for other in found if image.exists() and not image.samefile(other)]
    if not others or not (size := size_of(record.image, record.page)):
        return record
    sizes = {name: own for name in others if (own := size_of(name, record.page))}
    sizes[record.image] = size
    if isinstance(record, StoredRecord) and record.made_for:
        owners = [name for name in sizes if Path(name).suffix == Path(record.made_for).suffix]
    else:
        sizes = {name: own for name, own in sizes.items() if not is_own_output(name)}
        owners = [name for name in sizes if lies_in(replace(record, image=name), sizes[name])]
        # Faces seldom all lie in a picture's top left quarter, so a far smaller copy keeps them.
        far_smaller = all(sizes[name][0] >= 2 * size[0] for name in owners if name != record.image)
        if record.image in owners and far_smaller:
            return record
    if not (rivals := [name for name in owners if name != record.image]):
        return record
    if len({sizes[name] for name in owners}) == 1 and same_picture(rivals[0], record.image):
        return replace(fitted(replace(record, image=rivals[0])), image=record.image)
    rival = Path(rivals[0]).name
    raise ValueError(
        f"its points may be those of {rival}, not of {image.name}: give it its image's whole "
        f"name, as in {paged(rival, record.page)}{suffix}"
    )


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


def may_hold_sidecars(folder: Path) -> bool:
    """One listing, which spares each image of a folder that has none some forty look-ups."""
    try:
        return any(name.lower().endswith((".pts", ".ljson")) for name in os.listdir(folder))  # noqa: PTH208
    except OSError:
        return True


def ljson_path(image: StrPath, *, page: int | None = None) -> Path:
    """Where to save corrections, so that `read_sidecar` finds them for this image and no other."""
    image = Path(image)
    whole_name = _existing(paged(str(image), page), ".ljson")
    return whole_name or image.with_name(paged(own_stem(image), page) + ".ljson")


def image_of(sidecar: Path, folder: Path | None = None) -> tuple[str, int | None]:
    """The image and page of a landmark file, beside it or in `folder`; else the file's own stem."""
    stem = str((folder or sidecar.parent) / sidecar.stem)
    stems = [stem, re.sub(r"_\d+$", "", stem)] if sidecar.suffix.lower() == ".pts" else [stem]
    for each in stems:
        name, *page = re.split(r"\.page([1-9]\d*)$", each)
        named_whole = Path(name).suffix.lower() in IMAGE_SUFFIXES
        if images := [name] if named_whole else list(images_called(name)):
            return _likeliest(images, sidecar), int(page[0]) - 1 if page else None
    return stem, None


def _likeliest(images: list[str], sidecar: Path) -> str:
    """Of images of one stem, the one that the file names; else the smallest."""
    if len(images) == 1:
        return images[0]
    record = _read([sidecar], sidecar.stem, images[0], 1)
    named = Path(getattr(record, "made_for", None) or "").suffix
    return min(images, key=lambda name: (Path(name).suffix != named, size_of(name) or (0, 0)))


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
