"""CSV: a row for each face, with OpenFace's `x_0..x_67, y_0..y_67`."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from limner.face import STATUSES, Face
from limner.files import printable
from limner.formats.locating import each_located
from limner.formats.numbering import WFLW_POINTS
from limner.formats.parsing import make_face, parse_numbers, reading
from limner.formats.plain import dumps, face_fields, image_fields, record_from
from limner.formats.record import Record
from limner.formats.sidecar import images_called
from limner.formats.table import Row, header_key, read_table, write_table
from limner.formats.target import LabelTarget
from limner.markup import N_POINTS


def _numbered(*prefixes: str, count: int = N_POINTS) -> list[str]:
    return [f"{prefix}_{index}" for prefix in prefixes for index in range(count)]


_POINTS, _MARKS = _numbered("x", "y"), _numbered("confidence", "visible")
_EDGES = ["left", "top", "right", "bottom"]
_TEXTS = ["image", "canvas", "manifest", "checked", "error", "status", "frame"]
_SIZES, _SCORES = ["width", "height", "page"], ["score", "success", "checksum"]
# A new column goes at the end, where it moves no other.
_COLUMNS = [
    "image", "width", "height", "face", "score", "tilt", "turn", *_EDGES, *_POINTS,
    *_numbered("confidence"), "page", "canvas", "manifest", "checked", "error",
    "nod", "status", *_numbered("visible"), "checksum",
]  # fmt: skip
_TAKEN = frozenset(map(header_key, [*_COLUMNS, "frame", "success"]))
_PREFIX = "metadata_"
_OTHER_NAMES = {
    "image": (
        "file",
        "filename",
        "filepath",
        "path",
        "imagename",
        "imagepath",
        "imagefile",
        "name",
    ),
    "score": ("confidence",),
}
_SUMS = frozenset({"total", "totals", "grandtotal", "sum", "average", "mean"})


def read_csv(path: Path, images: Path | None) -> Iterator[Record]:
    """The images in order of their first rows. A row without points says "no face"."""
    found: dict[tuple[object, ...], tuple[Record, list[Face]]] = {}
    columns: dict[str, str] = {}
    sample: list[str] = []
    for row in read_table(path, required=_POINTS):
        with reading(f"{path}, line {row.line}"):
            if not columns:
                points = _point_columns(row)
                columns = _columns(row, points)
                numeric = [*_SIZES, *_SCORES, *_MARKS, *points]
                last_point = max(list(row).index(columns[name]) for name in points)
                # In another tool's table, the other columns are more likely measures than titles.
                described = [h for h in row if "checksum" in row and header_key(h) not in _TAKEN]
            cells = {name: row[header] for name, header in columns.items()}
            if "image" not in cells:
                cells["image"] = _image_of(path, cells)
            if header_key(cells["image"]) in _SUMS:
                raise ValueError(f'"{cells["image"]}" is no image: remove the row of totals')
            if row.length <= last_point and cells["x_0"]:
                raise ValueError("the row is cut short")
            # The first face shows which decimal mark the file has, where a row alone does not.
            sample = sample or [cells[name] for name in _POINTS[:16] if cells[name]]
            numbers = parse_numbers([cells.get(name) or "nan" for name in numeric] + sample)
            sizes = {n: None if np.isnan(v) else v for n, v in zip(_SIZES, numbers, strict=False)}
            metadata = {h.removeprefix(_PREFIX): row[h] for h in described if row[h]}
            own = _faces(numbers[len(_SIZES) : len(numeric)], cells.get("status"))
            record = record_from({**cells, **sizes, "metadata": metadata}, own)
            _, faces = found.setdefault((record.image, record.page, record.canvas), (record, []))
            faces += record.faces
    records = (replace(record, faces=faces) for record, faces in found.values())
    return each_located(records, path, images)


def _point_columns(row: Row) -> list[str]:
    keys = set(map(header_key, row))
    count = next(index for index in range(len(keys) + 1) if f"x{index}" not in keys)
    if count not in (N_POINTS, WFLW_POINTS):
        raise ValueError(
            f"it has a column x_{count - 1}; limner needs the {N_POINTS} iBUG points, "
            f"or WFLW's {WFLW_POINTS}"
        )
    return _numbered("x", "y", count=count)


def _columns(row: Row, points: list[str]) -> dict[str, str]:
    """The header of each column that limner reads. An exact name wins: OpenFace has X_0 too."""
    headers = {header_key(header): header for header in reversed(row)}
    columns = {}
    for name in (*_TEXTS, *_SIZES, *_SCORES, *points, *_MARKS * (points == _POINTS)):
        keys = (header_key(name), *_OTHER_NAMES.get(name, ()))
        if header := name if name in row else next((headers[k] for k in keys if k in headers), ""):
            columns[name] = header
    return columns


def _image_of(path: Path, cells: dict[str, str]) -> str:
    """OpenFace names no image, but calls the table after it."""
    if "frame" in cells:
        raise ValueError("these are frames of a video: add an image column that names their files")
    if image := next(images_called(str(path.with_suffix(""))), None):
        return Path(image).name
    raise ValueError(f"it has no image column, and no image called {path.stem} lies beside it")


def _faces(numbers: np.ndarray, status: str | None) -> list[Face]:
    ends = np.cumsum([len(_SCORES), N_POINTS, N_POINTS])
    (score, success, checksum), confidence, visible, points = np.split(numbers, ends)
    if success == 0 or np.isnan(points).all():
        return []
    face = make_face(
        points.reshape(2, -1).T,
        None if np.isnan(confidence).all() else np.where(np.isnan(confidence), 1, confidence),
        score,
        visible=None if np.isnan(visible).all() else visible != 0,
        status=status if status in STATUSES else None,  # a catalogue may have a status of its own
        checksum=None if np.isnan(checksum) else checksum,
    )
    return [face]


def write_csv(records: Iterable[Record], to: LabelTarget) -> None:
    """Write a row for each face, and one for each image that has none."""
    described: dict[str, None] = {}
    # The rows wait until all the metadata's columns are known.
    to.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile("w+", dir=to.path.parent) as waiting:
        for record in records:
            if not Path(record.image).is_absolute():
                record = replace(record, image=to.name(record.image))
            described |= dict.fromkeys(metadata := _metadata(record))
            waiting.writelines(dumps([metadata, row]) + "\n" for row in _rows(record))
        waiting.seek(0)
        rows = (
            [image, *map(metadata.get, described), *rest]
            for metadata, (image, *rest) in map(json.loads, waiting)
        )
        write_table(to.path, [_COLUMNS[0], *described, *_COLUMNS[1:]], rows)


def to_columns(
    records: Record | Iterable[Record] | Iterable[Face], *, points: bool = True
) -> dict[str, list[Any]]:
    """Records as a table by columns, for `pandas.DataFrame(...)` or `polars.DataFrame(...)`.

    The rows and columns are those of limner's CSV: a row for each face, and one without points for
    an image that has none. An empty cell is None.

    Args:
        records: as `detect_many` and `read_records` give them; or the faces of one image.
        points: with False, leave out the 272 columns of single points.
    """
    given: list[Any] = [records] if isinstance(records, Record) else list(records)
    if given and isinstance(given[0], Face):
        given = [Record("", given)]
    rows = [(_metadata(record), row) for record in given for row in _rows(record)]
    left_out = {"checksum", *([] if points else _POINTS + _MARKS)}
    table = {n: [row[i] for _, row in rows] for i, n in enumerate(_COLUMNS) if n not in left_out}
    names = dict.fromkeys(name for metadata, _ in rows for name in metadata)
    described = {name: [metadata.get(name) for metadata, _ in rows] for name in names}
    return {"image": table["image"], **described, **table}


def _metadata(record: Record) -> dict[str, str]:
    """By column. A catalogue's own "width" must not pass for the image's."""
    cells = record.metadata.items()
    return {_PREFIX * (header_key(name) in _TAKEN) + name: cell for name, cell in cells}


def _rows(record: Record) -> Iterator[list[Any]]:
    image = {**image_fields(record), "image": printable(record.image)}
    for number, face in enumerate(map(face_fields, record.faces), 1):
        xs, ys = zip(*face["points"], strict=True)
        values = (*face["box"], *xs, *ys, *face["confidence"], *map(int, face["visible"]))
        each = dict(zip([*_EDGES, *_POINTS, *_MARKS], values, strict=True))
        yield list(map({**image, **face, **each, "face": number}.get, _COLUMNS))
    if not record.faces:
        yield list(map(image.get, _COLUMNS))
