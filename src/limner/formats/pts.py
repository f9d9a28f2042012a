"""iBUG `.pts`: one face, whose first pixel is (1, 1)."""

import json
import re
from pathlib import Path

from limner.face import Face
from limner.files import StrPath, write_atomically
from limner.formats.parsing import make_face, parse_numbers, reading
from limner.formats.plain import DECIMALS
from limner.markup import N_POINTS

_LAYOUT = re.compile(r"(?P<header>[^{]*)\{(?P<points>[^}]*)\}(?P<rest>.*)", re.DOTALL)


def read_pts(path: StrPath, *, origin: int = 1) -> Face:
    """Read a face. Files that count pixels from 0 look the same: give them `origin=0`."""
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
        return make_face(parse_numbers(cells).reshape(-1, 2) - origin)


def pts_text(face: Face, *, origin: int = 1) -> str:
    """The content of a `.pts` file. A missing point is `nan nan`."""
    points = face.points.astype(float) + origin
    rows = "".join(f"{x:.{DECIMALS}f} {y:.{DECIMALS}f}\n" for x, y in points.tolist())
    return f"version: 1\nn_points: {N_POINTS}\n{{\n{rows}}}\n"


def write_pts(path: StrPath, face: Face, *, origin: int = 1) -> None:
    """Write a face, atomically."""
    write_atomically(path, pts_text(face, origin=origin))
