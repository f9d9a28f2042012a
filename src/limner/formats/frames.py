"""Points that belong to their image: in the frame that a viewer shows, and at its present size."""

import os
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from limner.errors import ImageError
from limner.face import Face
from limner.formats.record import Record, StoredRecord
from limner.images import View, container_of, image_size, read_reduced, stored_orientation
from limner.images.reading import UPRIGHT
from limner.markup import MIRROR

Size = tuple[int, int]

# Only in these does a decoder leave the EXIF orientation to its caller.
_UNTURNED = ("JPEG", "PNG", "WebP")
_UNDOING = {6: 8, 8: 6}


def size_of(image: str, page: int | None = None) -> Size | None:
    """The `(width, height)` that a viewer shows; None if the image cannot be read from disk."""
    with suppress(ImageError):
        return image_size(image, page=page or 0) if _is_file(image) else None
    return None


def ignored_orientation(image: str) -> int:
    """The EXIF orientation that a viewer applies to an image, and that dlib and menpo do not."""
    if not _is_file(image):
        return 1
    with suppress(ImageError, OSError), Path(image).open("rb") as file:
        if container_of(file.read(32)) in _UNTURNED:
            return stored_orientation(image)
    return 1


def _is_file(image: str) -> bool:
    """A web address is not fetched for its size, and a pipe can be read only once."""
    return os.path.isfile(image)  # noqa: PTH113


def sized(record: Record) -> Record:
    """The record, with the size from its image's header if it had none."""
    if record.size is None and not record.error and (size := size_of(record.image, record.page)):
        return replace(record, width=size[0], height=size[1])
    return record


def as_stored(record: Record) -> StoredRecord:
    """A record as dlib and menpo need it: on the pixels as they are stored."""
    record, orientation = sized(record), ignored_orientation(record.image)
    turned = _turned(record, _UNDOING.get(orientation, orientation), record.size)
    return StoredRecord(**_values(turned), orientation=orientation)


def as_shown(record: Record, size: Size | None = None) -> Record:
    """The inverse of `as_stored`, for an image of this size; any other record is left as it is."""
    if not isinstance(record, StoredRecord):
        return record
    # Since the file was written, the turn may have gone from the tag into the pixels.
    present = ignored_orientation(record.image) if size else 1
    orientation = record.orientation if present == 1 else present
    shown = Record(**_values(record))
    if size and not record.size:
        return _turned(shown, orientation, size[::-1] if _transposes(orientation) else size)
    return _turned(shown, orientation, record.size)


def fitted(record: Record) -> Record:
    """A record of a file, with its points on its image as that is now. If that is absent, as read.

    Raises:
        ValueError: the points cannot be this image's.
    """
    size = None if record.error or record.canvas else size_of(record.image, record.page)
    record = as_shown(record, size)
    if size is None or size == record.size:
        return record
    if record.size is None:
        if not all(_inside(face, size).any() for face in record.faces):
            raise ValueError(
                f"the labels of {record.image} do not fit it: they lie outside its "
                f"{size[0]} x {size[1]} pixels"
            )
        return replace(record, width=size[0], height=size[1])
    if not _same_shape(size, record.size):
        raise ValueError(
            f"the points were placed on a picture of {record.width} x {record.height}, and "
            f"{record.image} is {size[0]} x {size[1]}: it has been cut, turned or replaced"
        )
    faces = list(map(View.between(record.size, size).to_full, record.faces))
    return replace(record, faces=faces, width=size[0], height=size[1])


def lies_in(record: Record, size: Size) -> bool:
    """Whether an image of this size would hold most of each face."""
    return all(_inside(face, size).mean() > 0.75 for face in as_shown(record, size).faces)


def same_picture(first: str, second: str) -> bool:
    """Whether two images show the same thing, whatever their sizes and tones."""
    try:
        views = [read_reduced(image, max_pixels=1 << 16) for image in (first, second)]
    except ImageError:
        return False
    small = [Image.fromarray(view.pixels).convert("F").resize((24, 24)) for view in views]
    one, other = (np.subtract(grey, np.mean(grey)) for grey in map(np.asarray, small))
    agree = ((one - other) ** 2).mean() <= 1 or np.vdot(one, other) > 0.9 * (
        np.linalg.norm(one) * np.linalg.norm(other)
    )
    return bool(agree) and _same_shape(*((view.width, view.height) for view in views))


def _same_shape(size: Size, other: Size) -> bool:
    """Whether one size is the other scaled, give or take a pixel of the smaller."""
    return abs(size[0] * other[1] - size[1] * other[0]) <= max(sum(size), sum(other))


def _inside(face: Face, size: Size) -> np.ndarray:
    """For each point that the face has, whether it is in the image."""
    points = face.points[~np.isnan(face.points[:, 0])]
    return ((points >= -1) & (points <= size)).all(axis=1)


def _transposes(orientation: int) -> bool:
    return orientation in UPRIGHT and UPRIGHT[orientation][0]


def _turned(record: Record, orientation: int, size: Size | None) -> Record:
    """The record once its image, of this size, is turned as an EXIF orientation says."""
    if orientation not in UPRIGHT or size is None:
        return record
    transpose, *mirrors = UPRIGHT[orientation]
    width, height = size[::-1] if transpose else size
    # Left and right are the image's, so a mirror exchanges the points' numbers.
    order = MIRROR if sum(UPRIGHT[orientation]) % 2 else slice(None)

    def turn(face: Face) -> Face:
        points = (face.points[:, ::-1] if transpose else face.points).astype(float)
        points = np.where(mirrors, np.array([width - 1, height - 1]) - points, points)
        marks = face.confidence[order], face.score, face.visible[order], face.status
        return Face(points[order], *marks)

    turned = replace(record, faces=list(map(turn, record.faces)))
    return replace(turned, width=width, height=height) if record.size else turned


def _values(record: Record) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(Record)}
