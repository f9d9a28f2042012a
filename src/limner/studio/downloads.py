"""The files of one image's faces in any format, with the image called by its bare name."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from limner.formats.record import Record
from limner.formats.registry import check_format
from limner.formats.target import LabelTarget

# Their points follow the pixels as stored, so their writers look at the image's EXIF orientation.
_NEED_THE_IMAGE = ("ljson", "pts", "dlib")


def files_of(record: Record, source: Path | bytes, format: str) -> dict[str, bytes]:
    """The content of each file, by its name. `source` is the record's image."""
    kind, image = check_format(format), Path(record.image)
    with TemporaryDirectory() as folder:
        if format in _NEED_THE_IMAGE:
            if isinstance(source, bytes):
                Path(folder, image.name).write_bytes(source)
                source = Path(folder, image.name)
            record = replace(record, image=str(source))
        if kind.write is None:
            files = kind.files_of(record, Path(image.stem)).items()
            return {path.name: text.encode() for path, text in files if path.name[0] != "."}
        name = image.stem + next(iter(kind.suffixes), "-manifest.json")
        path = Path(folder, "download")
        kind.write([record], LabelTarget(path, address=name, image=image.name))
        return {name: path.read_bytes()}
