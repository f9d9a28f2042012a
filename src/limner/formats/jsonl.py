"""JSON Lines: limner's own results, one image a line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from limner.errors import FormatError
from limner.formats.parsing import reading
from limner.formats.plain import dumps, face_fields, face_from, image_fields, record_from
from limner.formats.record import Record


def to_line(record: Record) -> str:
    """One line of ASCII, without its line end."""
    fields = image_fields(record)
    if record.error is None:
        fields["faces"] = [face_fields(face) for face in record.faces]
    return dumps(fields)


def from_line(line: str | bytes, place: str = "a line of results") -> Record:
    """The inverse of `to_line`; a FormatError names `place`."""
    with reading(place):
        fields = json.loads(line)
        if not isinstance(fields, dict):
            raise ValueError("each line must be one JSON object")
        faces = () if fields.get("error") else fields["faces"]
        return record_from(fields, [face_from(face) for face in faces])


def read_jsonl(path: Path) -> Iterator[Record]:
    """The records, one at a time."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))  # PowerShell's `>` writes UTF-16
    with path.open(encoding=encoding, errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if line.startswith("["):
                raise FormatError(f"{path}: a JSON array, not lines: `jq -c '.[]'` converts it")
            if not line.isspace():
                yield from_line(line, f"{path}, line {number}")


def write_jsonl(records: Iterable[Record], file: TextIO) -> None:
    """Write one line for each record."""
    file.writelines(to_line(record) + "\n" for record in records)
