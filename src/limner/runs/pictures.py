"""Overlays and aligned crops. Each is signed, so that no other picture is ever replaced."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from limner.drawing.overlay import draw_faces
from limner.errors import LimnerError
from limner.files import refuse_overwriting, write_atomically
from limner.formats.names import is_url
from limner.formats.record import Record
from limner.formats.sidecar import paged
from limner.geometry.crop import Crop
from limner.geometry.view import Opened
from limner.images import encode_image
from limner.runs.settings import Settings

# Wider than the networks' crop: a data set wants the forehead too.
CROP_MARGIN = 1.7

_COMMENT = b"limner detect"
_SIGNATURE = b"\xff\xfe" + (len(_COMMENT) + 2).to_bytes(2) + _COMMENT


def write_pictures(record: Record, opened: Opened, name: str, settings: Settings) -> Iterator[Path]:
    """Write what the settings ask for, and yield each path."""
    name = paged(name, record.page)
    if settings.draw:
        faces = [opened.overview.inward(face) for face in record.faces]
        overlay = draw_faces(opened.overview.pixels, faces)
        yield _write(Path(settings.draw, f"{name}.jpg"), overlay, record.image)
    if settings.crops:
        paths = (Path(settings.crops, f"{name}_{number}.jpg") for number in count(1))
        for face, path in zip(record.faces, paths, strict=False):
            view = opened.closeup(face, settings.crop_size)
            crop = Crop.around(view.inward(face).points, margin=CROP_MARGIN)
            pixels = crop.cut(view.pixels, settings.crop_size)
            yield _write(path, pixels, record.image)
        # The image may have shown more faces to an earlier run.
        while _is_signed(path := next(paths)):
            path.unlink()


def _write(path: Path, pixels: np.ndarray, source: str) -> Path:
    refuse_overwriting(path, [] if is_url(source) else [source])
    if path.exists() and not _is_signed(path):
        raise LimnerError(f"{path} exists, and limner did not write it: choose another folder")
    jpeg = encode_image(pixels, ".jpg")
    # The comment follows the JFIF segment, which must come first.
    end = 4 + int.from_bytes(jpeg[4:6])
    write_atomically(path, jpeg[:end] + _SIGNATURE + jpeg[end:])
    return path


def _is_signed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(64)
