"""Every format by name: the one way to read and write records."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from limner.errors import FormatError, ImageError, UsageError
from limner.files import StrPath, atomic_path
from limner.formats import coco, csv, dlib, iiif, jsonl
from limner.formats.folder import common_root, label_files, write_folder
from limner.formats.folder import record_files as record_files
from limner.formats.ljson import is_checked, read_ljson
from limner.formats.names import is_url, locate, relative_name
from limner.formats.pts import read_pts
from limner.formats.record import Record
from limner.formats.sidecar import image_of, is_ljson, read_faces, sidecar_paths
from limner.images import image_size


@dataclass(frozen=True)
class Format:
    """A format's suffixes, and whether it is written as a folder with files for each image."""

    suffixes: tuple[str, ...]
    folder: bool = False


FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson")),
    "csv": Format((".csv", ".tsv", ".xlsx")),
    "pts": Format((".pts",), folder=True),
    "ljson": Format((".ljson",), folder=True),
    "coco": Format((".json",)),
    "dlib": Format((".xml",)),
    "iiif": Format((), folder=True),
    "manifest": Format(()),
}
_READERS: dict[str, Callable[[Path], Iterator[Record]]] = {
    "jsonl": jsonl.read_jsonl,
    "csv": csv.read_csv,
    "coco": coco.read_coco,
    "dlib": dlib.read_dlib,
    "iiif": iiif.read_iiif,
    "manifest": iiif.read_iiif,
}
# What tells the formats apart in a file's first 64 kB, most telling first.
_SIGNS = {
    "iiif": r'iiif\.io/api/presentation/\d/context|"AnnotationPage"',
    "coco": r'"(?:images|annotations|categories|image_id)"\s*:',
    "jsonl": r'"(?:image|faces)"\s*:',
    "ljson": r'"(?:landmarks|groups)"\s*:',
    "dlib": r"<dataset",
    "pts": r"n_points\s*:",
    "csv": r"(?i)\bx_?0\b",
}


def format_named_by(path: Path) -> str | None:
    """The format that a path's suffix stands for."""
    return next((name for name, f in FORMATS.items() if path.suffix.lower() in f.suffixes), None)


def format_of(path: StrPath) -> str | None:
    """A file's format: by its suffix or, where that is `.json` or unknown, by its content."""
    path = Path(path)
    named = format_named_by(path)
    if named in (None, "coco") and path.is_file():
        with path.open("rb") as file:
            start = file.read(1 << 16).replace(b"\0", b"").decode("latin-1")
        return next((name for name, sign in _SIGNS.items() if re.search(sign, start)), named)
    return named


def check_format(format: str) -> Format:
    """The format of this name."""
    if format not in FORMATS:
        raise UsageError(f"there is no format {format!r}: choose one of {', '.join(FORMATS)}")
    return FORMATS[format]


def read_records(
    path: StrPath, format: str | None = None, *, origin: int = 1, images: StrPath | None = None
) -> Iterator[Record]:
    """The records in a file, or in a folder of files for each image.

    The paths of their images are as seen from the current folder.

    Args:
        origin: the coordinate of the first pixel in a `.pts` file.
        images: the folder that the images' names start from, if it is not the file's own.
    """
    path = Path(path)
    if path.is_dir():
        return _read_folder(path, Path(images or path), origin)
    format = format or format_of(path)
    if format is None:
        raise FormatError(f"{path}: not a label file in any of {', '.join(FORMATS)}")
    check_format(format)
    if format in ("pts", "ljson"):
        image, page = image_of(Path(images, path.name) if images else path)
        faces = read_ljson(path) if format == "ljson" else [read_pts(path, origin=origin)]
        checked = format == "ljson" and is_checked(path)
        return iter([Record(image, faces, page=page, checked=checked)])
    here, beside = Path(), path.parent
    # limner's own results name images as its command line did.
    folders = [here, beside] if format in ("jsonl", "iiif", "manifest") else [beside, here]
    folders += [beside / "images", beside / "..", beside / ".." / "images"]
    folders = [Path(images)] if images else folders
    return (replace(r, image=locate(r.image, *folders)) for r in _READERS[format](path))


def _read_folder(folder: Path, images: Path, origin: int) -> Iterator[Record]:
    """By the labels, not the images, so that none is lost when its image is elsewhere."""
    read: set[Path] = set()
    for file in label_files(folder):
        if file.suffix.lower() == ".json":
            if format_of(file) == "iiif":
                yield from read_records(file, "iiif", images=None if images == folder else images)
        elif file not in read:
            home = images / file.relative_to(folder)
            image, page = image_of(home)
            paths = sidecar_paths(image, page=page, folder=file.parent)
            if file not in paths:
                if paths and is_ljson(paths[0]):  # a correction outranks it
                    continue
                image, page, paths = str(home.with_suffix("")), None, [file]
            read.update(paths)
            checked = is_ljson(file) and is_checked(file)
            yield Record(image, read_faces(paths, origin), page=page, checked=checked)


def write_records(
    records: Iterable[Record],
    path: StrPath,
    format: str,
    *,
    root: StrPath | None = None,
    force: bool = False,
    base_url: str = iiif.DEFAULT_BASE_URL,
) -> None:
    """Write records, one at a time: to one file, which is replaced atomically, or to a folder.

    Args:
        root: for a folder: the one whose layout is mirrored. Without it, the records are first
            gathered, to find the deepest folder that holds all their images.
        force: for a folder: replace files that exist and differ.
        base_url: for IIIF: the address at which the current folder is served.
    """
    path = Path(path)
    if format in ("coco", "iiif", "manifest"):
        records = map(sized, records)
    if check_format(format).folder:
        if root is None:
            root = common_root(records := list(records))
        mirrored = None if root is None else Path(root)
        return write_folder(records, path, format, root=mirrored, force=force, base_url=base_url)

    def from_file(record: Record) -> Record:
        if format == "csv" and Path(record.image).is_absolute():
            return record
        return replace(record, image=relative_name(record.image, path.parent))

    named = map(from_file, records) if format in ("csv", "coco", "dlib") else records
    write_file(named, path, format, address=str(path), base_url=base_url)


def write_file(
    records: Iterable[Record],
    path: Path,
    format: str,
    *,
    address: str,
    base_url: str = iiif.DEFAULT_BASE_URL,
) -> None:
    """Write a format of one file, with the images' names as they are.

    Args:
        address: the path by which a manifest names itself.
    """
    if format == "csv":
        return csv.write_csv(records, path)
    with atomic_path(path) as new, new.open("w", encoding="utf-8", newline="\n") as file:
        if format == "jsonl":
            jsonl.write_jsonl(records, file)
        elif format == "coco":
            coco.write_coco(records, file, path.parent)
        elif format == "dlib":
            dlib.write_dlib(records, file)
        else:
            iiif.write_manifest(records, file, address, base_url)


def sized(record: Record) -> Record:
    """The record, with the size from its image's header if it had none."""
    if record.width is None and record.error is None and not is_url(record.image):
        with suppress(ImageError):
            width, height = image_size(record.image, page=record.page or 0)
            return replace(record, width=width, height=height)
    return record
