"""A sketch from a photo and its faces: the edge map, with equalised eyes and mouths on top."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, get_args

import cv2
import numpy as np

from limner.errors import UsageError
from limner.face import Face, bounding_box
from limner.geometry.crop import Crop
from limner.geometry.resizing import resize, scaled
from limner.images import View
from limner.markup import FEATURES
from limner.transfer.pencil import blur_far, draw
from limner.transfer.portrait import Picture
from limner.transfer.stages import Progress, silent

if TYPE_CHECKING:
    from limner.detection.edge_forest import EdgeForest

SketchStyle = Literal["pencil", "paper", "edges", "tonal"]
STYLES = get_args(SketchStyle)
# The forest finds the edges of things about as large as a face of this many pixels.
FACE_SIZE = 220
LARGEST_SIDE = 2000


def synthesise(
    pixels: np.ndarray,
    faces: Sequence[Face],
    *,
    style: str = "pencil",
    shape: tuple[int, int] | None = None,
    forest: "EdgeForest | None" = None,
    rng: np.random.Generator | None = None,
    progress: Progress = silent,
) -> np.ndarray:
    """A grey uint8 sketch, dark on white.

    Args:
        pixels: `(H, W, 3)` RGB uint8.
        faces: the faces in `pixels`.
        style: "pencil" for a drawing; "paper" for the composite of Yang, Zou and Patras (2014),
            whose rectangles show; "edges" for the edge map alone; "tonal" for the edge map with the
            photo's own dark lines and tones, in which no landmark leaves a trace.
        shape: the sketch's `(height, width)`; by default, that of `pixels`.
        forest: in place of the shipped one. The pencil uses a forest only if it is given one.
        rng: for training. It varies the tonal style, and each side of a rectangle: at one distance
            from the points, they would give a model its answers.
    """
    check_style(style)
    shape = shape or pixels.shape[:2]
    faces = [face for face in faces if np.isfinite(face.area)]
    side = _working_side(max(pixels.shape[:2]), faces)
    if style == "pencil":
        return _pencil(pixels, faces, side, shape, forest, progress)
    from limner.detection.edge_forest import shipped_forest

    progress(0.2)
    strength = (forest or shipped_forest()).edges(_fit(pixels, side))
    progress(0.8)
    # Scaled by its strongest edges, but a blank photo's noise is not blown up.
    shade = 1 - np.minimum(strength / max(np.percentile(strength, 99.5), 0.2), 1)
    sketch = resize(np.rint(255 * shade).astype(np.uint8), shape, sharp=True)
    if style == "paper":
        grey = cv2.equalizeHist(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        for face in faces:
            _paste_features(sketch, grey, face.points, rng)
    if style == "tonal":
        sheet = _fit(pixels, min(max(shape), 2 * side))
        tones = _tones(sheet, _moved(faces, pixels, sheet), max(sheet.shape[:2]) / side, rng)
        sketch = cv2.addWeighted(sketch, 0.3, sketch, 0, 0.7 * 255)
        sketch = cv2.multiply(sketch, resize(tones, shape), scale=1 / 255)
    return sketch


def check_style(style: str) -> None:
    """Raise UsageError unless this is one of `STYLES`."""
    if style not in STYLES:
        raise UsageError(f"style must be one of {', '.join(STYLES)}, not {style!r}")


def _pencil(
    pixels: np.ndarray,
    faces: Sequence[Face],
    side: float,
    shape: tuple[int, int],
    forest: "EdgeForest | None",
    progress: Progress,
) -> np.ndarray:
    side = min(side, max(2 * max(shape), 64))  # or a thumbnail's lines would be too thin to see
    finest = max(*shape, 1.5 * min(side, max(shape)))
    sheet = _fit(pixels, np.clip(finest, side, min(3 * side, LARGEST_SIDE)))
    edges = resize(forest.edges(_fit(pixels, side)), sheet.shape, sharp=True) if forest else None
    whole = [face.points for face in _moved(faces, pixels, sheet) if np.isfinite(face.points).all()]
    pen = max(sheet.shape[:2]) / side
    drawing = draw(Picture(sheet, whole), pen=pen, edges=edges, progress=progress)
    return resize(drawing, shape, sharp=True)


def _fit(pixels: np.ndarray, side: float) -> np.ndarray:
    return resize(pixels, scaled(pixels.shape, side / max(pixels.shape[:2])), sharp=True)


def _moved(faces: Sequence[Face], pixels: np.ndarray, sheet: np.ndarray) -> list[Face]:
    return list(map(View.of(pixels).showing(sheet).from_full, faces))


def _working_side(side: int, faces: Sequence[Face]) -> float:
    """The longer side at which to look for edges; so a photo's resolution hardly matters."""
    if not faces:
        return min(max(side, 480), 800)
    face_size = np.sqrt(max(*(face.area for face in faces), 1))
    return float(np.clip(side * FACE_SIZE / face_size, FACE_SIZE, min(max(2 * side, 640), 1400)))


def _tones(
    pixels: np.ndarray, faces: Sequence[Face], pen: float, rng: np.random.Generator | None
) -> np.ndarray:
    """White, but for what is darker than its surroundings or than skin: lids, brows, lips, hair."""
    reach, depth = (rng.uniform(4, 12), rng.uniform(0, 0.7)) if rng else (8, 0.35)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) + 16
    lines = np.minimum(grey / blur_far(grey, reach * pen), 1) ** 2
    skin = grey
    if faces:
        middle = Crop.from_box(max(faces, key=lambda face: face.area).box, margin=0.5)
        skin = middle.cut(grey, 16)
    shade = 1 - depth * (1 - np.minimum(grey / np.median(skin), 1))
    return np.rint(255 * lines * shade).astype(np.uint8)


def _paste_features(
    sketch: np.ndarray, grey: np.ndarray, points: np.ndarray, rng: np.random.Generator | None
) -> None:
    """Replace the rectangles round the eyes and the mouth by those of `grey`."""
    x0, y0, x1, y1 = bounding_box(points)
    outwards = np.array([-1, -1, 1, 1]) * max(x1 - x0, y1 - y0)
    scale = np.tile(np.divide(sketch.shape[::-1], grey.shape[::-1]), 2)
    for name in ("left_eye", "right_eye", "mouth"):
        margins, own = 0.045, points[FEATURES[name]]
        if rng:
            # The edge map has little of the brows, which every sketch shows.
            own = np.vstack([own, points[FEATURES[name.replace("eye", "brow")]]])
        box = (rng.uniform(margins, 0.18, 4) if rng else margins) * outwards + bounding_box(own)
        if np.isfinite(box).all():
            box = np.rint(box + 0.5).clip(0, np.tile(grey.shape[::-1], 2))
            source, target = _window(grey, box), _window(sketch, np.rint(box * scale))
            if source.size and target.size:
                target[:] = resize(source, target.shape, sharp=True)


def _window(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box.astype(int)
    return image[top:bottom, left:right]
