"""Faces and records as plain JSON values, rounded the same way in every format."""

import json
import math
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from limner.face import Face, bounding_box
from limner.formats.parsing import DECIMALS, checksum_of, make_face, whole
from limner.formats.record import Record, StoredRecord
from limner.pose import head_pose

_STORED_VERSION = 2

dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def rounded(values: np.ndarray) -> np.ndarray:
    """The values as a file gives them."""
    return values.astype(float).round(DECIMALS) + 0.0  # adding 0 turns -0.0 into 0.0


def listed(values: np.ndarray) -> list[Any]:
    """Rounded nested lists, with None for NaN."""
    numbers = rounded(values)
    if math.isnan(numbers.sum()):
        numbers = np.where(np.isnan(numbers), np.array(None), numbers)
    return numbers.tolist()


def face_fields(face: Face) -> dict[str, Any]:
    """A face as in JSON Lines. What is derived comes from the rounded points, as on rereading."""
    points = rounded(face.points).astype(np.float32)
    turn, nod, tilt = (None if math.isnan(a) else round(a, 1) + 0.0 for a in head_pose(points))
    marks = face_marks(face)
    return {
        "box": [round(edge, DECIMALS) + 0.0 for edge in bounding_box(points)],
        "score": marks.pop("score"),
        "tilt": tilt,
        "turn": turn,
        "nod": nod,
        "points": listed(face.points),
        **marks,
    }


def face_marks(face: Face) -> dict[str, Any]:
    """The fields of a face that do not follow from its points."""
    marks = {
        "score": round(float(face.score), DECIMALS),
        "confidence": listed(face.confidence),
        "visible": face.visible.tolist(),
        "status": face.status,
    }
    return {**marks, "checksum": checksum_of(face.points)} if face.status == "detected" else marks


def face_from(fields: dict[str, Any]) -> Face:
    """The inverse of `face_fields`."""
    names = ("confidence", "score", "visible", "status", "checksum")
    return make_face(fields["points"], **{name: fields.get(name) for name in names})


def image_fields(record: Record) -> dict[str, Any]:
    """What is known of a record, but for its faces."""
    names = ("image", "page", "canvas", "manifest", "width", "height", "error")
    fields = {name: value for name in names if (value := getattr(record, name)) is not None}
    more = {"checked": record.checked, "metadata": dict(record.metadata), "iiif": record.iiif}
    return fields | {name: value for name, value in more.items() if value}


def record_from(fields: dict[str, Any], faces: list[Face]) -> Record:
    """The inverse of `image_fields`. Unknown fields are passed over."""
    if not isinstance(image := fields["image"], str) or not image:
        raise ValueError("the image has no name")
    width, height, page = (whole(fields.get(name)) for name in ("width", "height", "page"))
    error, canvas, manifest = (
        str(value) if (value := fields.get(name)) else None
        for name in ("error", "canvas", "manifest")
    )
    if checked := str(fields.get("checked")).lower() == "true":
        faces = [replace(face, status="checked") for face in faces]
    row, iiif = (v if isinstance(v := fields.get(n), dict) else None for n in ("metadata", "iiif"))
    metadata = {name: str(cell) for name, cell in (row or {}).items() if cell is not None}
    return Record(
        image, faces, width, height, error, page, canvas, manifest, checked, metadata, iiif
    )


def stored_fields(record: StoredRecord) -> dict[str, Any]:
    """What a landmark file beside an image says of that image."""
    fields = {**image_fields(record), "image": PurePath(record.image).name}
    fields.pop("iiif", None)
    return {"version": _STORED_VERSION, **fields, "orientation": record.orientation}


def stored_from(fields: dict[str, Any], image: str, faces: list[Face]) -> StoredRecord:
    """The inverse of `stored_fields`, for a file that now lies beside `image`."""
    if float(fields.get("version", _STORED_VERSION)) > _STORED_VERSION:
        raise ValueError("it was written by a newer limner")
    record = record_from({**fields, "image": image}, faces)
    orientation = whole(fields.get("orientation")) or 1
    return StoredRecord(**vars(record), orientation=orientation, made_for=fields.get("image"))
