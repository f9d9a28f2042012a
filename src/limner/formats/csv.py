"""CSV: a row for each face, with OpenFace's `x_0..x_67, y_0..y_67`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from limner.face import Face
from limner.formats.parsing import make_face, parse_numbers, reading
from limner.formats.plain import face_fields, image_fields, record_from
from limner.formats.record import Record
from limner.formats.sidecar import images_called
from limner.formats.table import Row, header_key, read_table, write_table
from limner.markup import N_POINTS

_POINTS = [f"{axis}_{index}" for axis in "xy" for index in range(N_POINTS)]
_CONFIDENCE = [f"confidence_{index}" for index in range(N_POINTS)]
_FACE = ["face", "score", "tilt", "turn", "left", "top", "right", "bottom", *_POINTS, *_CONFIDENCE]
_BEFORE, _AFTER = ["image", "width", "height"], ["page", "canvas", "manifest", "checked", "error"]
_NUMBERS = ["width", "height", "page", "score", "success", *_POINTS, *_CONFIDENCE]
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


def read_csv(path: Path) -> Iterator[Record]:
    """The images in order of their first rows. A row without points says "no face"."""
    found: dict[tuple[object, ...], tuple[Record, list[Face]]] = {}
    columns: dict[str, str] = {}
    sample: list[str] = []
    for row in read_table(path, required=_POINTS):
        with reading(f"{path}, line {row.line}"):
            if not columns:
                columns = _columns(row)
                last_point = max(list(row).index(columns[name]) for name in _POINTS)
            cells = {name: row[header] for name, header in columns.items()}
            if "image" not in cells:
                cells["image"] = _image_of(path, cells)
            if header_key(cells["image"]) in _SUMS:
                raise ValueError(f'"{cells["image"]}" is no image: remove the row of totals')
            if row.length <= last_point and cells["x_0"]:
                raise ValueError("the row is cut short")
            # The first face shows which decimal mark the file has, where a row alone does not.
            sample = sample or [cells[name] for name in _POINTS[:16] if cells[name]]
            numbers = parse_numbers([cells.get(name) or "nan" for name in _NUMBERS] + sample)
            sizes = {n: v for n, v in zip(_NUMBERS[:3], numbers, strict=False) if not np.isnan(v)}
            faces: list[Face] = []
            record = record_from({**cells, **dict.fromkeys(_NUMBERS[:3]), **sizes}, faces)
            _, faces = found.setdefault((record.image, record.page, record.canvas), (record, faces))
            faces += _faces(numbers[3 : len(_NUMBERS)])
    return (record for record, _ in found.values())


def _columns(row: Row) -> dict[str, str]:
    """The header of each column that limner reads. An exact name wins: OpenFace has X_0 too."""
    headers = {header_key(header): header for header in reversed(row)}
    columns = {}
    for name in (*_BEFORE, *_AFTER, "score", "frame", "success", *_POINTS, *_CONFIDENCE):
        keys = (header_key(name), *_OTHER_NAMES.get(name, ()))
        if header := name if name in row else next((headers[k] for k in keys if k in headers), ""):
            columns[name] = header
    if "x68" in headers:
        raise ValueError(f"it has a column x_68; limner needs the {N_POINTS} iBUG points")
    return columns


def _image_of(path: Path, cells: dict[str, str]) -> str:
    """OpenFace names no image, but calls the table after it."""
    if "frame" in cells:
        raise ValueError("these are frames of a video: add an image column that names their files")
    if image := next(images_called(str(path.with_suffix(""))), None):
        return Path(image).name
    raise ValueError(f"it has no image column, and no image called {path.stem} lies beside it")


def _faces(numbers: np.ndarray) -> list[Face]:
    (score, success), points, confidence = np.split(numbers, [2, 2 + len(_POINTS)])
    if success == 0 or np.isnan(points).all():
        return []
    return [
        make_face(points.reshape(2, -1).T, np.where(np.isnan(confidence), 1, confidence), score)
    ]


def write_csv(records: Iterable[Record], path: Path) -> None:
    """Write a row for each face, and one for each image that has none."""

    def rows() -> Iterator[list[object]]:
        for record in records:
            fields = image_fields(record)
            before, after = ([fields.get(name) for name in names] for names in (_BEFORE, _AFTER))
            for number, face in enumerate(map(face_fields, record.faces), 1):
                xs, ys = zip(*face["points"], strict=True)
                pose = (face["score"], face["tilt"], face["turn"], *face["box"])
                yield [*before, number, *pose, *xs, *ys, *face["confidence"], *after]
            if not record.faces:
                yield [*before, *[None] * len(_FACE), *after]

    write_table(path, [*_BEFORE, *_FACE, *_AFTER], rows())
