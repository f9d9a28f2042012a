"""menpo's LJSON."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from limner.face import Face
from limner.files import StrPath, write_atomically


def read_ljson(path: StrPath) -> list[Face]:
    data = json.loads(Path(path).read_bytes())
    groups = data["groups"].values() if "groups" in data else [data]
    return [Face(np.array(g["landmarks"]["points"], float)[:, ::-1]) for g in groups]


def write_ljson(path: StrPath, faces: Sequence[Face], *, checked: bool = False) -> None:
    groups = {
        f"face_{n}": {"landmarks": {"points": f.points[:, ::-1].tolist()}, "labels": []}
        for n, f in enumerate(faces, 1)
    }
    write_atomically(path, json.dumps({"version": 3, "groups": groups}))
