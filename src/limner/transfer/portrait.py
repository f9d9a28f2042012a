"""What guides a texture transfer: an image's regions, features, and places on its faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.geometry.resizing import resize, resize_points, side
from limner.geometry.spline import Spline
from limner.geometry.warp import pixel_grid
from limner.markup import FEATURES, OUTLINES
from limner.transfer.regions import face_outline, find_regions, outline_mask
from limner.transfer.tones import blur, to_tones

Window = tuple[slice, slice]

_EYES = (FEATURES["left_eye"], FEATURES["right_eye"])
_LIPS, _INSIDE_MOUTH = slice(48, 60), slice(60, 68)
# Eyelids and inner lips open and shut, so they say little about where the skin round them lies.
STEADY_POINTS = np.r_[0:36, 36, 39, 42, 45, 48:60]


@dataclass(frozen=True, eq=False)
class FaceMaps:
    """Maps of one face, each the size of its `window` in the image. Masks are soft, in 0..1.

    Attributes:
        points, size: the face's landmarks in the window, and its length in pixels.
        places: `(h, w, 2)`, where each pixel lies on the mean face, in its units.
        face, lips, whites: masks; `whites` are the eyes and the inside of the mouth.
    """

    window: Window
    points: np.ndarray
    size: float
    places: np.ndarray
    face: np.ndarray
    lips: np.ndarray
    whites: np.ndarray


@dataclass(frozen=True, eq=False)
class Portrait:
    """An image as `tones`, its `(H, W, 4)` regions, its faces, and all of their `features`."""

    tones: np.ndarray
    regions: np.ndarray
    faces: list[FaceMaps]
    features: np.ndarray

    @classmethod
    def of(
        cls, pixels: np.ndarray, faces: Sequence[np.ndarray], shape: tuple[int, ...]
    ) -> "Portrait":
        """From RGB pixels and the `(68, 2)` points of each face, resized to `shape`."""
        tones = to_tones(resize(pixels, shape, sharp=True))
        faces = [resize_points(points, pixels.shape, shape) for points in faces]
        maps = [found for points in faces if (found := _face_maps(shape, points))]
        return cls(tones, find_regions(tones, faces), maps, feature_mask(shape, faces))


def face_size(points: np.ndarray) -> float:
    """The longer side of a face's upright box."""
    return Crop.around(points, margin=1).side


def face_window(shape: tuple[int, ...], points: np.ndarray, reach: float) -> Window | None:
    """The part of an image within `reach` face sizes of a face's centre, if there is any."""
    crop = Crop.around(points, margin=reach)
    rows, columns = (
        slice(max(int(centre - crop.side), 0), min(int(centre + crop.side) + 1, length))
        for centre, length in ((crop.y, shape[0]), (crop.x, shape[1]))
    )
    return (rows, columns) if rows.start < rows.stop and columns.start < columns.stop else None


def frame_painting(
    painting: np.ndarray,
    painted_faces: Sequence[np.ndarray],
    shape: tuple[int, ...],
    faces: Sequence[np.ndarray],
    *,
    reach: float = 1.5,
    most_growth: float = np.inf,
) -> tuple[np.ndarray, list[np.ndarray], float]:
    """The part of a painting that serves a photo of this shape, its faces, and its growth.

    Grown by that factor, its face is as large as the photo's, and so its strokes suit that face;
    the part then spans at most `reach` times the photo's side. Its outermost rim is left out: that
    is often a frame, or the scanner's bed.
    """
    size = np.array(painting.shape[1::-1])
    growth, centre = side(shape) / side(painting.shape), size / 2
    if faces and painted_faces:
        matching = face_size(faces[0]) / face_size(painted_faces[0])
        growth, centre = min(max(matching, 0.8 * growth), 8 * growth), painted_faces[0].mean(axis=0)
    growth = min(growth, most_growth)
    rim = size // 64
    span = np.clip(round(reach * side(shape) / growth), 1, size - 2 * rim)
    left, top = np.clip(centre - span / 2, rim, size - rim - span).astype(int)
    part = painting[top : top + span[1], left : left + span[0]]
    return part, [points - (left, top) for points in painted_faces], growth


def feature_mask(shape: tuple[int, ...], faces: Sequence[np.ndarray]) -> np.ndarray:
    """How much each pixel matters to a likeness: 1 on eyes and mouth, 0 away from any feature."""
    mask = np.zeros(shape[:2], np.float32)
    for points in faces:
        if window := face_window(shape, points, 0.85):
            features = _features(*_inside(window, points), face_size(points))
            np.maximum(mask[window], features, out=mask[window])
    return mask


def _inside(window: Window, points: np.ndarray) -> tuple[tuple[int, int], np.ndarray]:
    """A window's shape, and the points as seen from its corner."""
    rows, columns = window
    shape = (rows.stop - rows.start, columns.stop - columns.start)
    return shape, points - (columns.start, rows.start)


def _face_maps(shape: tuple[int, ...], points: np.ndarray) -> FaceMaps | None:
    """The maps of a face in an image of this shape; None if the face lies outside it."""
    if not (window := face_window(shape, points, 0.85)):
        return None
    (shape, points), size = _inside(window, points), face_size(points)
    nodes = pixel_grid(*((np.arange(40) + 0.5) * length / 40 - 0.5 for length in shape[::-1]))
    to_mean = Spline.fit(points[STEADY_POINTS], mean_face()[STEADY_POINTS], smoothing=1e-2)

    def soft(outlines: list[np.ndarray], softness: float) -> np.ndarray:
        return blur(outline_mask(shape, outlines), softness * size)

    eyes = [points[eye] for eye in _EYES]
    return FaceMaps(
        window,
        points,
        size,
        places=resize(to_mean(nodes).astype(np.float32), shape),
        face=soft([face_outline(points)], 0.04),
        lips=soft([points[_LIPS]], 0.008),
        whites=soft([*eyes, points[_INSIDE_MOUTH]], 0.005),
    )


def _features(shape: tuple[int, ...], points: np.ndarray, size: float) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    jaw, left_brow, right_brow, bridge, nostrils, left_eye, right_eye, lips, _ = OUTLINES
    for lines, width, level, filled in (
        ((jaw, bridge), 0.05, 110, False),
        ((left_brow, right_brow), 0.08, 140, False),
        (((30, *nostrils, 30),), 0.08, 190, True),
        ((lips,), 0.05, 235, True),
        ((left_eye, right_eye), 0.08, 255, True),
    ):
        paths = [np.rint(points[list(line)]).astype(np.int32) for line in lines]
        cv2.polylines(mask, paths, False, level, min(max(round(width * size), 1), 1000))
        if filled:
            cv2.fillPoly(mask, paths, level)
    return blur(mask * np.float32(1 / 255), 0.015 * size)
