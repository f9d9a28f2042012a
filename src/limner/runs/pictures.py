"""Overlays and aligned crops. Each is signed, so that no other picture is ever replaced."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from limner.collection.signed import is_edited, is_signed, signed
from limner.drawing.overlay import draw_faces
from limner.errors import UsageError
from limner.face import Face
from limner.files import write_atomically
from limner.formats.record import Record
from limner.formats.sidecar import paged
from limner.geometry.alignment import DEFAULT_SIZES, align_face, template_crop
from limner.geometry.crop import Crop
from limner.images import View, encode_image
from limner.outputs import Outputs
from limner.runs.settings import Settings

# Without a template. It is wider than the networks' crop: a data set wants the forehead too.
CROP_MARGIN, CROP_SIZE = 1.7, 256


def write_pictures(record: Record, image: View, name: str, settings: Settings) -> Iterator[Path]:
    """Write what the settings ask for, and yield each path."""
    name = paged(name, record.page)
    if settings.draw:
        faces = [image.from_full(face) for face in record.faces]
        overlay = draw_faces(image.pixels, faces, numbered=True)
        yield _write(Path(settings.draw, f"{name}.jpg"), overlay, record.image, settings.force)
    if settings.crops:
        paths = (Path(settings.crops, f"{name}_{number}.jpg") for number in count(1))
        for face, path in zip(record.faces, paths, strict=False):
            yield _write(path, _crop(image, face, settings), record.image, settings.force)
        # The image may have shown more faces to an earlier run.
        while is_signed(path := next(paths)):
            if not is_edited(path):
                path.unlink()


def _crop(image: View, face: Face, settings: Settings) -> np.ndarray:
    if template := settings.template:
        size = settings.crop_size or DEFAULT_SIZES[template]
        share = Crop.around(face.points).side / template_crop(face, template, size).side
        view = image.closeup(face, round(size * share))
        return align_face(view.pixels, view.from_full(face), template, size)[0]
    size = settings.crop_size or CROP_SIZE
    view = image.closeup(face, size)
    return Crop.around(view.from_full(face).points, margin=CROP_MARGIN).cut(view.pixels, size)


def _write(path: Path, pixels: np.ndarray, source: str, force: bool) -> Path:
    """`force` is needed to start a run again, which is no reason to replace a user's picture."""
    if path.exists():
        if not is_signed(path):
            raise UsageError(f"{path} exists, and limner did not write it: choose another folder")
        Outputs(force=force or not is_edited(path), inputs=[source]).check(path)
    write_atomically(path, signed(encode_image(pixels, ".jpg")))
    return path
