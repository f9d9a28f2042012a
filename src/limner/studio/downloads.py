"""The files of one image's faces in any format, with the image called by its bare name."""

from pathlib import Path
from tempfile import TemporaryDirectory

from limner.formats.record import Record
from limner.formats.registry import check_format, record_files, write_file


def files_of(record: Record, format: str) -> dict[str, bytes]:
    """The content of each file, by its name."""
    kind, stem = check_format(format), Path(record.image).stem
    if kind.folder:
        files = record_files(record, Path(stem), format)
        return {path.name: text.encode() for path, text in files.items()}
    name = stem + next(iter(kind.suffixes), "-manifest.json")
    # `write_records` would name the image by its way from the temporary folder.
    with TemporaryDirectory() as folder:
        path = Path(folder, "download")
        write_file([record], path, format, address=name)
        return {name: path.read_bytes()}
