"""menpo's LJSON: a group for each face, with points as `[y, x]`.

menpo passes over keys that it does not know. So each group holds the fields of a face in JSON
Lines, and the key `limner` at the top says which image the points were placed on.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from limner.face import Face
from limner.files import StrPath, write_atomically
from limner.formats.frames import as_stored
from limner.formats.numbering import WFLW_POINTS
from limner.formats.parsing import reading
from limner.formats.plain import (
    dumps,
    face_fields,
    face_from,
    record_from,
    stored_fields,
    stored_from,
)
from limner.formats.record import Record
from limner.markup import EDGES, FEATURES, N_POINTS, indices

_LABELS = [{"label": name, "mask": indices(part)} for name, part in FEATURES.items()]


def read_ljson(path: StrPath) -> list[Face]:
    """The faces in a file, just as it gives them."""
    return list(read_ljson_record(Path(path), str(path)).faces)


def read_ljson_record(path: Path, image: str) -> Record:
    """The record of an image whose faces are in this file, of version 2 or 3.

    Faces go by the names of their groups. Other groups, such as boxes or pupils, are left out.
    """
    with reading(path):
        content = json.loads(path.read_bytes())
        if float(content["version"]) == 2:
            groups = [content]
        elif float(content["version"]) == 3:
            groups = [content["groups"][name] for name in sorted(content["groups"], key=_by_number)]
        else:
            raise ValueError(f"LJSON version {content['version']} is not read: only 2 and 3 are")
        faces = [_face(group) for group in [*filter(_is_face, groups)] or groups]
        fields = {**content.get("limner", {}), "checked": content.get("checked")}
        # Without its key, limner's scores show a file that was written for the image as shown.
        if "limner" not in content and any("confidence" in group for group in groups):
            return record_from({**fields, "image": image}, faces)
        return stored_from(fields, image, faces)


def ljson_text(record: Record) -> str:
    """The content of a version 3 file. With no faces, it says that the image shows none."""
    stored = as_stored(record)
    return _text(stored.faces, record.checked, limner=stored_fields(stored))


def write_ljson(path: StrPath, faces: Sequence[Face], *, checked: bool = False) -> None:
    """Write faces just as they are, and nothing of their image, atomically."""
    write_atomically(path, _text(faces, checked))


def _text(faces: Sequence[Face], checked: bool, **more: dict[str, Any]) -> str:
    groups = {f"face_{number}": _group(face) for number, face in enumerate(faces, 1)}
    checked |= bool(faces) and all(face.status == "checked" for face in faces)
    mark = {"checked": True} if checked else {}
    return dumps({"version": 3, **mark, **more, "groups": groups}) + "\n"


def _group(face: Face) -> dict[str, Any]:
    fields = face_fields(face)
    del fields["box"]
    landmarks = {"points": [point[::-1] for point in fields.pop("points")], "connectivity": EDGES}
    mark = {"checked": True} if face.status == "checked" else {}
    return {"landmarks": landmarks, "labels": _LABELS, **fields, **mark}


def _is_face(group: dict[str, Any]) -> bool:
    return len(group["landmarks"]["points"]) in (N_POINTS, WFLW_POINTS)


def _face(group: dict[str, Any]) -> Face:
    points = [point[::-1] if point else (None, None) for point in group["landmarks"]["points"]]
    mark = {"status": "checked"} if group.get("checked") is True else {}
    return face_from({**group, **mark, "points": points})


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
