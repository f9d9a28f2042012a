"""menpo's LJSON: a group for each face, with points as `[y, x]`.

menpo passes over keys that it does not know, so limner keeps `score` and `confidence` in each
group, and `checked` at the top.
"""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from limner.face import Face
from limner.files import StrPath, write_atomically
from limner.formats.parsing import make_face, reading
from limner.formats.plain import DECIMALS, dumps, listed
from limner.markup import FEATURES, N_POINTS, OUTLINES

EDGES = [list(edge) for line in OUTLINES for edge in pairwise(line)]
_LABELS = [{"label": name, "mask": list(range(N_POINTS))[part]} for name, part in FEATURES.items()]
_BOX_CORNERS = 4


def read_ljson(path: StrPath) -> list[Face]:
    """The faces in a file of version 2 or 3, by the names of their groups; boxes are left out."""
    with reading(path):
        content = _load(path)
        if float(content["version"]) == 2:
            return [_face(content)]
        if float(content["version"]) != 3:
            raise ValueError(f"LJSON version {content['version']} is not read: only 2 and 3 are")
        groups = [content["groups"][name] for name in sorted(content["groups"], key=_by_number)]
        faces = [group for group in groups if len(group["landmarks"]["points"]) != _BOX_CORNERS]
        return [_face(group) for group in faces or groups]


def is_checked(path: StrPath) -> bool:
    """Whether a person has marked the file's faces as right."""
    with reading(path):
        return _load(path).get("checked") is True


def ljson_text(faces: Sequence[Face], *, checked: bool = False) -> str:
    """The content of a version 3 file. With no faces, it says that the image shows none."""
    groups = {
        f"face_{number}": {
            "landmarks": {"points": listed(face.points[:, ::-1]), "connectivity": EDGES},
            "labels": _LABELS,
            "score": round(float(face.score), DECIMALS),
            "confidence": listed(face.confidence),
        }
        for number, face in enumerate(faces, 1)
    }
    return dumps({"version": 3, **({"checked": True} if checked else {}), "groups": groups}) + "\n"


def write_ljson(path: StrPath, faces: Sequence[Face], *, checked: bool = False) -> None:
    """Write faces, atomically."""
    write_atomically(path, ljson_text(faces, checked=checked))


def _load(path: StrPath) -> Any:
    return json.loads(Path(path).read_bytes())


def _face(group: dict[str, Any]) -> Face:
    points = [point[::-1] if point else (None, None) for point in group["landmarks"]["points"]]
    return make_face(points, group.get("confidence"), group.get("score"))


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
