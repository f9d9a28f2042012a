"""Converting landmarks between formats."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from limner.errors import FormatError, UsageError
from limner.files import StrPath
from limner.formats import FormatName
from limner.formats.folder import common_root, label_files, write_folder
from limner.formats.names import is_url
from limner.formats.record import Record
from limner.formats.registry import (
    Format,
    choose_format,
    exported_files,
    format_named_by,
    format_of,
    read_records,
    read_unfitted,
)
from limner.formats.target import DEFAULT_BASE_URL, LabelTarget
from limner.images import IMAGE_SUFFIXES
from limner.outputs import Outputs
from limner.progress import track

# Other programs go by these, and would misread a file of another format.
_TELLING_SUFFIXES = (".xlsx", ".xls", ".ods", ".tsv", ".pts", ".ljson", *IMAGE_SUFFIXES)


@dataclass
class Conversion:
    """What `convert` read.

    Attributes:
        failed: images that have an error instead of faces; only JSON Lines and CSV list them.
        absent: images that were not found on this machine. Their faces are written all the same.
        mismatches: a line for each row of the metadata without an image, or image without a row.
    """

    format: str
    images: int = 0
    faces: int = 0
    failed: int = 0
    absent: int = 0
    mismatches: list[str] = field(default_factory=list)


def convert(
    source: StrPath,
    output: StrPath,
    format: FormatName | None = None,
    *,
    images: StrPath | None = None,
    metadata: StrPath | None = None,
    origin: int = 1,
    force: bool = False,
    base_url: str = DEFAULT_BASE_URL,
) -> Conversion:
    """Write the landmarks in `source` in another format. Nothing is written unless all is read.

    Args:
        source: a label file, or a folder of `.pts`, `.ljson` or IIIF annotation files.
        output: a file; for "pts", "ljson" and "iiif", a folder.
        format: by default, the one that the output's suffix names.
        images: the folder of the images, if the labels lie elsewhere.
        metadata: a table with a row for each image, whose cells go with its faces.
        origin: the coordinate of the first pixel in `.pts` files that are read.
        force: replace files that limner did not write, or that were edited.
        base_url: for IIIF, the address at which the current folder is served.
    """
    source, output = Path(source), Path(output)
    chosen = choose_format(output, format)
    _check(source, output, chosen)
    if origin not in (0, 1):
        raise UsageError(f"origin is 0 or 1, not {origin}")
    if images is not None and not Path(images).is_dir():
        raise UsageError(f"{images}: no such folder")
    if not is_url(base_url):
        raise UsageError(f"the base URL must start with http:// or https://, not {base_url}")
    inputs = [source, *exported_files(source), *filter(None, [metadata])]
    outputs = Outputs(force=force, inputs=inputs)
    done = Conversion(chosen.name)
    if not chosen.folder:
        outputs.check(output)
    rows: dict[str, dict[str, str]] = {}
    if metadata is not None:
        from limner.collection.works import described_images

        named = read_unfitted(source, origin=origin, images=images)
        rows, done.mismatches = described_images((record.image for record in named), metadata)

    def records() -> Iterator[Record]:
        for record in read_records(source, origin=origin, images=images):
            yield replace(record, metadata={**record.metadata, **rows.get(record.image, {})})

    def counted() -> Iterator[Record]:
        for record in track(records(), "Converting"):
            done.images += 1
            done.faces += len(record.faces)
            done.failed += record.error is not None
            is_local = not (record.error or is_url(record.image))
            done.absent += is_local and not os.path.exists(record.image)  # noqa: PTH110
            yield record
        if not done.images:
            raise FormatError(f"{source} holds no landmarks")

    if chosen.write:
        with outputs.writing(output) as path:
            chosen.write(counted(), LabelTarget(path, base_url, str(output)))
        return done
    root = common_root(records())  # also finds any fault before a file is written
    given = Path(images or source)
    if root and given.is_dir() and root.is_relative_to(given.absolute()):
        root = given
    files_of = partial(chosen.files_of, base_url=base_url)
    write_folder(counted(), output, files_of, root, chosen.name == "pts", outputs, outputs.write)
    return done


def _check(source: Path, output: Path, format: Format) -> None:
    if not source.exists():
        raise UsageError(f"{source}: no such file or folder")
    suffix = output.suffix.lower()
    if format.folder:
        if output.is_file() or (format_named_by(output) and not output.exists()):
            raise UsageError(f"{output} names a file, and {format.name} is written to a folder")
        # Beside the input, files of its own format would take its place.
        home, files = (
            (source, label_files(source)) if source.is_dir() else (source.parent, [source])
        )
        if output.exists() and output.samefile(home) and format.name in map(format_of, files):
            raise UsageError(f"{output} holds the input's own files: choose another folder")
    elif output.is_dir():
        raise UsageError(f"{output} is a folder, and {format.name} is written to one file")
    elif suffix in _TELLING_SUFFIXES and suffix not in format.suffixes:
        raise UsageError(f"{output} is no name for a {format.name} file")
