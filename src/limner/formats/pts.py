"""iBUG `.pts`: one face, whose first pixel is (1, 1).

The format has room for nothing else, and its many readers count its lines. So an image's size and
its faces' scores go into a hidden file of notes, which holds only while the points are unchanged.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from limner.face import Face
from limner.files import StrPath, write_atomically
from limner.formats.frames import as_shown, as_stored, ignored_orientation, lies_in, size_of
from limner.formats.parsing import DECIMALS, checksum_of, make_face, parse_numbers, reading
from limner.formats.plain import dumps, face_from, face_marks, rounded, stored_fields, stored_from
from limner.formats.record import Record, StoredRecord
from limner.markup import N_POINTS

_OWN_LAYOUT = re.compile(rb"version: 1\nn_points: 68\n\{\n(?:\S+\.\d{3} \S+\.\d{3}\n)+\}\n")
_LAYOUT = re.compile(r"(?P<header>[^{]*)\{(?P<points>[^}]*)\}(?P<rest>.*)", re.DOTALL)


def read_pts(path: StrPath, *, origin: int = 1) -> Face:
    """Read a face. Files that count pixels from 0 look the same: give them `origin=0`."""
    points = _points(path, origin)
    with reading(path):
        return make_face(points)


def read_pts_files(paths: Sequence[Path], stem: str, image: str, origin: int) -> Record:
    """The record of an image whose faces are in these files, called after `stem`."""
    notes: dict[str, Any] = {}
    with reading(notes_path(stem)):
        if notes_path(stem).exists():
            notes = json.loads(notes_path(stem).read_bytes())
        marks = {each["checksum"]: each for each in notes.get("faces", ())}
    faces, is_noted = [], False
    for path in paths:
        points = _points(path, origin)
        with reading(path):
            own = marks.get(checksum_of(points), {})
            faces.append(face_from({**own, "points": points}))
        is_noted |= bool(own)
    if is_noted:
        with reading(notes_path(stem)):
            return stored_from(notes, image, faces)
    record = StoredRecord(image, faces)
    return Record(image, faces) if _is_already_turned(record, paths[0]) else record


def _is_already_turned(record: StoredRecord, path: Path) -> bool:
    """Whether these are the points on the image as shown, which limner 0.1 wrote without notes.

    They are, if they have its layout, and stand upright only as long as they are not turned.
    """
    if ignored_orientation(record.image) == 1 or not (size := size_of(record.image)):
        return False
    as_read, turned = (abs(each.faces[0].tilt) for each in (record, as_shown(record, size)))
    fits = lies_in(Record(record.image, record.faces), size)
    return as_read < 45 < turned and fits and bool(_OWN_LAYOUT.fullmatch(path.read_bytes()))


def _points(path: StrPath, origin: int) -> np.ndarray:
    data = Path(path).read_bytes()
    with reading(path):
        layout = _LAYOUT.match(data.decode(json.detect_encoding(data), "replace"))
        if layout is None:
            raise ValueError("no points between { and }: it is cut short, or no .pts file")
        if "{" in layout["rest"]:
            raise ValueError("a .pts file holds one face: put the second in NAME_2.pts")
        cells: list[str] = []
        for line in layout["points"].splitlines():
            pair = line.replace(", ", " ").replace(";", " ").split()
            if len(pair) == 1:
                pair = pair[0].split(",")
            if len(pair) not in (0, 2):
                raise ValueError(f'"{line.strip():.40}" is not an x and a y')
            cells += pair
        return parse_numbers(cells).reshape(-1, 2) - origin


def pts_text(face: Face, *, origin: int = 1) -> str:
    """The content of a `.pts` file. A missing point is `nan nan`."""
    points = rounded(face.points) + origin
    rows = "".join(f"{x:.{DECIMALS}f} {y:.{DECIMALS}f}\n" for x, y in points.tolist())
    return f"version: 1\nn_points: {N_POINTS}\n{{\n{rows}}}\n"


def pts_name(stem: str, number: int) -> str:
    """The file of the face with this number, from 1."""
    return f"{stem}_{number}.pts" if number > 1 else f"{stem}.pts"


def notes_path(stem: str) -> Path:
    """The hidden file that holds what the `.pts` files of `stem` have no room for."""
    first = Path(pts_name(stem, 1))
    return first.with_name(f".{first.name}.limner")


def pts_texts(record: Record, stem: str) -> dict[Path, str]:
    """The path and content of a file for each face; and of the notes, if they would say more."""
    stored = as_stored(record)
    files = {Path(pts_name(stem, n)): pts_text(face) for n, face in enumerate(stored.faces, 1)}
    if any(face.status != "labelled" or stored.orientation != 1 for face in stored.faces):
        marks = [{**face_marks(f), "checksum": checksum_of(f.points)} for f in stored.faces]
        files[notes_path(stem)] = dumps({**stored_fields(stored), "faces": marks}) + "\n"
    return files


def write_pts(path: StrPath, face: Face, *, origin: int = 1) -> None:
    """Write a face, atomically."""
    write_atomically(path, pts_text(face, origin=origin))
