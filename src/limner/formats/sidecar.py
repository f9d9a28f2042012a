"""Landmark files that lie beside an image."""

from itertools import count
from pathlib import Path

from limner.face import Face
from limner.files import StrPath
from limner.formats.ljson import read_ljson
from limner.formats.pts import read_pts


def sidecar_paths(image: StrPath, *, page: int | None = None) -> list[Path]:
    image = Path(image)
    if (ljson := image.with_suffix(".ljson")).is_file():
        return [ljson]
    paths = []
    for n in count(1):
        path = image.with_name(f"{image.stem}_{n}.pts" if n > 1 else f"{image.stem}.pts")
        if not path.is_file() or (n > 1 and path.with_suffix(image.suffix).exists()):
            break
        paths.append(path)
    return paths


def read_sidecar(image: StrPath, *, page: int | None = None, origin: int = 1) -> list[Face] | None:
    paths = sidecar_paths(image, page=page)
    if not paths:
        return None
    if paths[0].suffix == ".ljson":
        return read_ljson(paths[0])
    return [read_pts(path, origin=origin) for path in paths]
