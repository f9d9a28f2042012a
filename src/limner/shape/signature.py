"""The geometric signature: 99 ratios between the features of a face.

*The Face of Art* gives their number, their kinds and the formulas of the first 80. The list itself
and its order are ours.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from limner.errors import UsageError
from limner.face import bounding_box, head_tilt
from limner.geometry.crop import rotation
from limner.markup import FEATURES, N_POINTS, NOSE_TIP

# No length counts as less than this share of the face's size: a closed eye has no height.
SHORTEST = 0.01

_PLACED = ("mouth", "left_eye", "right_eye", "left_brow", "right_brow")
_SPANS = {
    "eye_gap": (39, 42),
    "nostril_span": (31, 35),
    "lip_span": (48, 54),
    "lip_height": (51, 57),
    "nose_length": (27, 33),
    "nose_to_chin": (33, 8),
    "cheek_span": (0, 16),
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


def signature(points: ArrayLike) -> np.ndarray:
    """The `(99,)` signature of `(68, 2)` points, or `(N, 99)` of `(N, 68, 2)`.

    The values are named by `SIGNATURE_NAMES`. They do not change with a face's place, size or tilt.
    """
    shapes = np.asarray(points, dtype=np.float64)
    if shapes.shape[-2:] != (N_POINTS, 2):
        raise UsageError(f"points must have shape (68, 2) or (N, 68, 2), not {shapes.shape}")
    faces = shapes.reshape(-1, N_POINTS, 2)
    if not all(map(is_measurable, faces)):
        raise UsageError("a signature needs all 68 points, spread over an area")
    level = np.array([face @ rotation(head_tilt(face)) for face in faces]).reshape(faces.shape)
    lengths = _lengths(level)
    values = [lengths[upper] / (factor * lengths[lower]) for _, upper, lower, factor in _RATIOS]
    return np.stack(values, axis=-1).reshape(*shapes.shape[:-2], len(_RATIOS))


def is_measurable(points: np.ndarray) -> bool:
    """Whether `(68, 2)` points are all there, and have both width and height."""
    x0, y0, x1, y1 = bounding_box(points)
    return bool(np.isfinite(points).all()) and x1 > x0 and y1 > y0


def _lengths(faces: np.ndarray) -> dict[str, np.ndarray]:
    """The `(N,)` named lengths of `(N, 68, 2)` level faces."""

    def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return np.linalg.norm(end - start, axis=-1)

    point = faces.transpose(1, 0, 2)
    lengths = {name: between(point[start], point[end]) for name, (start, end) in _SPANS.items()}
    for name, indices in {**FEATURES, "face": slice(None)}.items():
        lengths[f"{name}_width"], lengths[f"{name}_height"] = np.ptp(point[indices], axis=0).T
    centres = {name: point[FEATURES[name]].mean(axis=0) for name in _PLACED}
    lips = (point[62] + point[66]) / 2
    lengths["eye_span"] = (between(point[36], point[39]) + between(point[42], point[45])) / 2
    lengths["eye_centres"] = between(centres["left_eye"], centres["right_eye"])
    lengths["nose_to_lips"] = between(point[33], lips)
    lengths["lips_to_chin"] = between(lips, point[8])
    least = SHORTEST * np.maximum(lengths["face_width"], lengths["face_height"])
    lengths = {name: np.maximum(length, least) for name, length in lengths.items()}
    for name, centre in centres.items():
        lengths[f"{name}_across"], lengths[f"{name}_down"] = np.abs(centre - point[NOSE_TIP]).T
    return lengths
