"""Converting landmarks between formats."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from limner.errors import FormatError, LimnerError, UsageError
from limner.files import StrPath, refuse_overwriting
from limner.formats.folder import common_root, label_files
from limner.formats.iiif import DEFAULT_BASE_URL
from limner.formats.names import is_url
from limner.formats.record import Record
from limner.formats.registry import (
    FORMATS,
    check_format,
    format_named_by,
    format_of,
    read_records,
    sized,
    write_records,
)
from limner.images import IMAGE_SUFFIXES
from limner.progress import track


@dataclass
class Conversion:
    """What `convert` read.

    Attributes:
        failed: images that have an error instead of faces; only JSON Lines and CSV list them.
        absent: images that were not found on this machine. Their faces are written all the same.
    """

    format: str
    images: int = 0
    faces: int = 0
    failed: int = 0
    absent: int = 0


def convert(
    source: StrPath,
    output: StrPath,
    format: str | None = None,
    *,
    images: StrPath | None = None,
    origin: int = 1,
    force: bool = False,
    base_url: str = DEFAULT_BASE_URL,
) -> Conversion:
    """Write the landmarks in `source` in another format. Nothing is written unless all is read.

    Args:
        source: a label file, or a folder of `.pts`, `.ljson` or IIIF annotation files.
        output: a file; for "pts", "ljson" and "iiif", a folder.
        format: "jsonl", "csv", "pts", "ljson", "coco", "dlib", "iiif" or "manifest"; by default,
            the one that the output's suffix names.
        images: the folder of the images, if the labels lie elsewhere.
        origin: the coordinate of the first pixel in `.pts` files that are read.
        force: replace files that exist.
        base_url: for IIIF, the address at which the current folder is served.
    """
    source, output = Path(source), Path(output)
    format = format or format_named_by(output)
    if format is None:
        raise UsageError(f"choose a format for {output}: one of {', '.join(FORMATS)}")
    _check(source, output, format, force)
    if origin not in (0, 1):
        raise UsageError(f"origin is 0 or 1, not {origin}")
    if images is not None and not Path(images).is_dir():
        raise UsageError(f"{images}: no such folder")
    if not is_url(base_url):
        raise UsageError(f"the base URL must start with http:// or https://, not {base_url}")
    done = Conversion(format)

    def records() -> Iterator[Record]:
        return read_records(source, origin=origin, images=images)

    def counted() -> Iterator[Record]:
        for record in track(map(sized, records()), "Converting"):
            done.images += 1
            done.faces += len(record.faces)
            done.failed += record.error is not None
            done.absent += not (record.error or is_url(record.image) or _is_there(record.image))
            yield record
        if not done.images:
            raise FormatError(f"{source} holds no landmarks")

    root = None
    if FORMATS[format].folder:
        root = common_root(records())  # also finds any fault before a file is written
        given = Path(images or source)
        if root and given.is_dir() and root.is_relative_to(given.absolute()):
            root = given
    write_records(counted(), output, format, root=root, force=force, base_url=base_url)
    return done


def _is_there(image: str) -> bool:
    try:
        return Path(image).exists()
    except (OSError, ValueError):
        return False


def _check(source: Path, output: Path, format: str, force: bool) -> None:
    if not source.exists():
        raise UsageError(f"{source}: no such file or folder")
    if check_format(format).folder:
        if output.is_file() or (format_named_by(output) and not output.exists()):
            raise UsageError(f"{output} names a file, and {format} is written to a folder")
        # Beside the input, files of its own format would take its place.
        home, files = (
            (source, label_files(source)) if source.is_dir() else (source.parent, [source])
        )
        if output.exists() and output.samefile(home) and format in map(format_of, files):
            raise UsageError(f"{output} holds the input's own files: choose another folder")
        return
    if output.is_dir():
        raise UsageError(f"{output} is a folder, and the {format} format is written to one file")
    if output.suffix.lower() in (".xlsx", ".tsv", ".pts", ".ljson", *IMAGE_SUFFIXES):
        raise UsageError(f"{output} is no name for a {format} file")
    refuse_overwriting(output, [source])
    if output.exists() and not force:
        raise LimnerError(f"{output} exists: --force replaces it")
