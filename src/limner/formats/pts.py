"""iBUG `.pts`: one face, 1-based."""

from pathlib import Path

import numpy as np

from limner.face import Face
from limner.files import StrPath, write_atomically


def read_pts(path: StrPath, *, origin: int = 1) -> Face:
    text = Path(path).read_text()
    return Face(np.array(text.partition("{")[2].partition("}")[0].split(), float).reshape(-1, 2) - origin)


def write_pts(path: StrPath, face: Face, *, origin: int = 1) -> None:
    rows = "".join(f"{x + origin:.3f} {y + origin:.3f}\n" for x, y in face.points.tolist())
    write_atomically(path, f"version: 1\nn_points: 68\n{{\n{rows}}}\n")
