"""JSON Lines: limner's own results, one image a line."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from limner.errors import FormatError
from limner.formats.locating import located
from limner.formats.names import is_url, relative_name
from limner.formats.parsing import reading
from limner.formats.plain import dumps, face_fields, face_from, image_fields, record_from
from limner.formats.record import Record
from limner.formats.target import LabelTarget

_NAME_STARTS = len('{"image":')


def to_line(record: Record) -> str:
    """One line of ASCII, without its line end."""
    fields = image_fields(record)
    if record.error is None:
        fields["faces"] = [face_fields(face) for face in record.faces]
    return dumps(fields)


def rebased(lines: str, folder: Path) -> str:
    """Whole lines as they belong in a file in `folder`.

    Images are named from the current folder, as on the command line. If the file lies elsewhere,
    a line says how to get from there to here, under "base".
    """
    if not (way := relative_name("_", folder).removesuffix("_")):
        return lines

    def with_base(line: str) -> str:
        name, _ = json.JSONDecoder().raw_decode(line, _NAME_STARTS)
        is_relative = not (is_url(name) or os.path.isabs(name))  # noqa: PTH117
        return f'{line[:-1]},"base":{dumps(way)}}}\n' if is_relative else line + "\n"

    return "".join(map(with_base, lines.splitlines()))


def from_line(line: str | bytes) -> Record:
    """The inverse of `to_line`."""
    with reading("a line of results"):
        return _record(json.loads(line))


def read_jsonl(path: Path, images: Path | None) -> Iterator[Record]:
    """The records, one at a time."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))  # PowerShell's `>` writes UTF-16
    with path.open(encoding=encoding, errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if line.startswith("["):
                raise FormatError(f"{path}: a JSON array, not lines: `jq -c '.[]'` converts it")
            if not line.isspace():
                with reading(f"{path}, line {number}"):
                    record = _record(fields := json.loads(line))
                    record = located(record, path, images, as_typed=True, base=fields.get("base"))
                yield record


def write_jsonl(records: Iterable[Record], to: LabelTarget) -> None:
    """Write one line for each record."""
    with to.open() as file:
        file.writelines(rebased(to_line(record) + "\n", to.path.parent) for record in records)


def _record(fields: Any) -> Record:
    if not isinstance(fields, dict):
        raise ValueError("each line must be one JSON object")
    faces = () if fields.get("error") else fields["faces"]
    return record_from(fields, [face_from(face) for face in faces])
