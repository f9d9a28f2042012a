"""Faces and records as plain JSON values, rounded the same way in every format."""

import json
import math
from typing import Any

import numpy as np

from limner.face import Face
from limner.formats.parsing import make_face, whole
from limner.formats.record import Record

DECIMALS = 3

dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def listed(values: np.ndarray) -> list[Any]:
    """Rounded nested lists, with None for NaN."""
    rounded = values.astype(float).round(DECIMALS) + 0.0  # adding 0 turns -0.0 into 0.0
    missing = np.isnan(rounded)
    return (np.where(missing, np.array(None), rounded) if missing.any() else rounded).tolist()


def face_fields(face: Face) -> dict[str, Any]:
    """A face as in JSON Lines. What is derived comes from the rounded points, as on rereading."""
    rounded = Face(face.points.astype(float).round(DECIMALS))
    tilt, turn = (
        None if math.isnan(a) else round(a, 1) + 0.0 for a in (rounded.tilt, rounded.turn)
    )
    return {
        "box": [round(edge, DECIMALS) + 0.0 for edge in rounded.box],
        "score": round(float(face.score), DECIMALS),
        "tilt": tilt,
        "turn": turn,
        "points": listed(face.points),
        "confidence": listed(face.confidence),
    }


def face_from(fields: dict[str, Any]) -> Face:
    """The inverse of `face_fields`."""
    return make_face(fields["points"], fields.get("confidence"), fields.get("score"))


def image_fields(record: Record) -> dict[str, Any]:
    """What is known of a record, but for its faces."""
    names = ("image", "page", "canvas", "manifest", "width", "height", "error")
    fields = {name: value for name in names if (value := getattr(record, name)) is not None}
    return {**fields, "checked": True} if record.checked else fields


def record_from(fields: dict[str, Any], faces: list[Face]) -> Record:
    """The inverse of `image_fields`. Unknown fields are passed over."""
    if not isinstance(image := fields["image"], str) or not image:
        raise ValueError("the image has no name")
    width, height, page = (whole(fields.get(name)) for name in ("width", "height", "page"))
    error, canvas, manifest = (
        str(value) if (value := fields.get(name)) else None
        for name in ("error", "canvas", "manifest")
    )
    checked = str(fields.get("checked")).lower() == "true"
    return Record(image, faces, width, height, error, page, canvas, manifest, checked)
