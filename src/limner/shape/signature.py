"""The geometric signature: 99 ratios between the features of a face.

*The Face of Art* gives their number, their kinds and the formulas of the first 80. The list itself
and its order are ours.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from limner import markup
from limner.errors import UsageError
from limner.face import bounding_box, head_tilt
from limner.geometry.crop import rotation
from limner.markup import FEATURES, NOSE_TIP
from limner.shape.frontal import Faces, completed, is_one_face, points_and_visibility, shows_enough

# No length counts as less than this share of the face's size: a closed eye has no height.
SHORTEST = 0.01

_PLACED = ("mouth", "left_eye", "right_eye", "left_brow", "right_brow")
_SPANS = {
    "eye_gap": (markup.LEFT_EYE_INNER, markup.RIGHT_EYE_INNER),
    "left_eye_span": (markup.LEFT_EYE_OUTER, markup.LEFT_EYE_INNER),
    "right_eye_span": (markup.RIGHT_EYE_INNER, markup.RIGHT_EYE_OUTER),
    "nostril_span": (markup.LEFT_NOSTRIL, markup.RIGHT_NOSTRIL),
    "lip_span": (markup.LEFT_MOUTH_CORNER, markup.RIGHT_MOUTH_CORNER),
    "lip_height": (markup.UPPER_LIP_TOP, markup.LOWER_LIP_BOTTOM),
    "nose_length": (markup.NOSE_ROOT, markup.NOSE_BASE),
    "nose_to_chin": (markup.NOSE_BASE, markup.CHIN),
    "cheek_span": (markup.LEFT_TEMPLE, markup.RIGHT_TEMPLE),
}
# The neoclassical canons, each with the factor that makes its ideal 1.
_CANONS = (
    ("nose_length", "nose_to_chin", 1), ("eye_gap", "nostril_span", 1), ("eye_gap", "eye_span", 1),
    ("lip_span", "nostril_span", 1.5), ("cheek_span", "nostril_span", 4),
)  # fmt: skip
_GOLDEN = (
    ("eye_centres", "eye_gap"), ("eye_centres", "nostril_span"), ("lip_span", "eye_gap"),
    ("lips_to_chin", "eye_gap"), ("lips_to_chin", "nostril_span"), ("eye_gap", "eye_span"),
    ("eye_gap", "lip_height"), ("nostril_span", "eye_span"), ("nostril_span", "lip_height"),
    ("eye_span", "nose_to_lips"), ("lip_height", "nose_to_lips"), ("nose_to_chin", "lips_to_chin"),
    ("nostril_span", "nose_to_lips"), ("lip_span", "nostril_span"),
)  # fmt: skip


def _ratios() -> Iterator[tuple[str, str, str, float]]:
    """Each value's kind, numerator, denominator, and a factor of the denominator."""
    for feature in FEATURES:
        yield "aspect", f"{feature}_height", f"{feature}_width", 1
    for first, second in combinations(FEATURES, 2):
        for upper, lower in (("height", "height"), ("width", "width"), ("height", "width")):
            yield "pair", f"{first}_{upper}", f"{second}_{lower}", 1
    for feature in _PLACED:
        yield "place", f"{feature}_across", "face_width", 1
        yield "place", f"{feature}_down", "face_height", 1
    for upper, lower, factor in _CANONS:
        yield "canon", upper, lower, factor
    for upper, lower in _GOLDEN:
        yield "golden", upper, lower, 1


_RATIOS = tuple(_ratios())
SIGNATURE_NAMES = tuple(f"{kind}:{upper}/{lower}" for kind, upper, lower, _ in _RATIOS)


def signature(points: Faces) -> np.ndarray:
    """The `(99,)` signature of a face or its `(68, 2)` points, or `(N, 99)` of many.

    The values are named by `SIGNATURE_NAMES`. They do not change with a face's place, size or tilt.
    One that needs a point which is missing or not visible is NaN.
    """
    faces, visible = points_and_visibility(points)
    if not all(map(shows_enough, faces, visible)):
        raise UsageError("a signature needs a dozen visible points, spread over an area")
    faces = completed(faces, visible)
    level = np.array([face @ rotation(head_tilt(face)) for face in faces]).reshape(faces.shape)
    values = ratios(level, visible[..., None])
    return values[0] if is_one_face(points) else values


def ratios(faces: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The `(N, 99)` signatures of `(N, 68, 2)` level faces, from the coordinates that are shown."""
    least = SHORTEST * np.ptp(faces, axis=1).max(axis=1)
    lengths = _lengths(np.where(shown, faces, np.nan), least)
    values = [lengths[upper] / (factor * lengths[lower]) for _, upper, lower, factor in _RATIOS]
    return np.stack(values, axis=-1)


def is_measurable(points: np.ndarray) -> bool:
    """Whether `(68, 2)` points are all there, and have both width and height."""
    x0, y0, x1, y1 = bounding_box(points)
    return bool(np.isfinite(points).all()) and x1 > x0 and y1 > y0


def _lengths(faces: np.ndarray, least: np.ndarray) -> dict[str, np.ndarray]:
    """The `(N,)` named lengths of `(N, 68, 2)` level faces."""

    def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.linalg.norm(end - start, axis=-1)

    point = faces.transpose(1, 0, 2)
    lengths = {name: between(point[start], point[end]) for name, (start, end) in _SPANS.items()}
    for name, indices in {**FEATURES, "face": slice(None)}.items():
        lengths[f"{name}_width"], lengths[f"{name}_height"] = np.ptp(point[indices], axis=0).T
    centres = {name: point[FEATURES[name]].mean(axis=0) for name in _PLACED}
    lips = (point[markup.UPPER_LIP_BOTTOM] + point[markup.LOWER_LIP_TOP]) / 2
    lengths["eye_span"] = (lengths["left_eye_span"] + lengths["right_eye_span"]) / 2
    lengths["eye_centres"] = between(centres["left_eye"], centres["right_eye"])
    lengths["nose_to_lips"] = between(point[markup.NOSE_BASE], lips)
    lengths["lips_to_chin"] = between(lips, point[markup.CHIN])
    lengths = {name: np.maximum(length, least) for name, length in lengths.items()}
    for name, centre in centres.items():
        lengths[f"{name}_across"], lengths[f"{name}_down"] = np.abs(centre - point[NOSE_TIP]).T
    return lengths
