"""The files of one image's faces in any format, with the image called by its bare name."""

from pathlib import Path
from tempfile import TemporaryDirectory

from limner.formats import coco, csv, dlib, iiif, jsonl
from limner.formats.record import Record
from limner.formats.registry import check_format, record_files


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
        if format == "csv":
            csv.write_csv([record], path)
        else:
            with path.open("w", encoding="utf-8", newline="\n") as file:
                if format == "jsonl":
                    jsonl.write_jsonl([record], file)
                elif format == "coco":
                    coco.write_coco([record], file, path.parent)
                elif format == "dlib":
                    dlib.write_dlib([record], file)
                else:
                    iiif.write_manifest([record], file, name, iiif.DEFAULT_BASE_URL)
        return {name: path.read_bytes()}
