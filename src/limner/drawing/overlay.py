"""Faces drawn over their image."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from limner.face import Face
from limner.markup import EDGES

# From doubtful to sure. Vermilion and cyan stay apart for colour-blind eyes, and in grey.
_CONFIDENCE = (0.2, 0.45, 0.7)
_COLOURS = np.array([(255, 72, 40), (255, 196, 40), (110, 245, 255)])
_HIDDEN = (206, 170, 255)
_CASING = (8, 12, 24)
_DOTS_FROM = 56
_LARGEST_LAYER = 4096


def confidence_colours(confidence: np.ndarray) -> np.ndarray:
    """The `(..., 3)` RGB in which confidences are drawn."""
    channels = [np.interp(confidence, _CONFIDENCE, channel) for channel in _COLOURS.T]
    return np.stack(channels, axis=-1).round().astype(np.uint8)


def draw_faces(pixels: np.ndarray, faces: Sequence[Face], *, numbered: bool = False) -> np.ndarray:
    """A copy of an RGB image with the faces' outlines and points, coloured by confidence.

    Strokes are sized to each face, and cased in a dark edge that keeps them visible on light art.
    A point that is not `visible` is a violet ring, which no line reaches.

    Args:
        numbered: where there are several faces, number them from 1, in the order given.
    """
    canvas = pixels.copy()
    placed = {n: face for n, face in enumerate(faces, 1) if np.isfinite(face.points).any()}
    for face in placed.values():
        _draw(canvas, face)
    if numbered and len(faces) > 1:
        for number, face in placed.items():
            _number(canvas, face, number)
    return canvas


def _draw(canvas: np.ndarray, face: Face) -> None:
    height, width = canvas.shape[:2]
    x0, y0, x1, y1 = face.box
    size = min(max(x1 - x0, y1 - y0), 1.5 * max(width, height))
    # A giant image is seen from afar, so its small faces need wider lines.
    line = max(size / 150, min(max(width, height) / 900, size / 45), 0.9)
    dot = 1.45 * line if size >= _DOTS_FROM else 0
    casing = max(0.45 * line, 0.5)
    reach = int(2 * line + casing) + 2
    left, top = max(int(x0) - reach, 0), max(int(y0) - reach, 0)
    region = canvas[top : max(int(y1) + reach + 1, 0), left : max(int(x1) + reach + 1, 0)]
    if not region.size:
        return
    # Pillow does not anti-alias, so the strokes are drawn larger and averaged down.
    zoom = int(np.clip(_LARGEST_LAYER // max(region.shape[:2]), 1, max(round(6 / line), 2)))
    layer = Image.new("RGBa", (region.shape[1] * zoom, region.shape[0] * zoom))
    points = (face.points - (left, top) + 0.5) * zoom - 0.5
    pen = ImageDraw.Draw(layer)
    dark = np.tile(np.array([*_CASING, 170]), (len(points), 1))
    bright = np.column_stack([confidence_colours(face.confidence), np.full(len(points), 255)])
    hidden = points[np.isfinite(points).all(axis=1) & ~face.visible].round().tolist()
    radius = max(dot, 0.6 * line) * zoom
    for ink, grown in ((*_CASING, 170), 0.5 * casing * zoom), ((*_HIDDEN, 255), 0):
        for place in hidden:
            wall = round(0.5 * line * zoom + 2 * grown)
            pen.circle(place, round(radius + grown), outline=ink, width=max(wall, 1))
    points[~face.visible] = np.nan
    _stroke(pen, points, dark, (line + 2 * casing) * zoom, dot and (dot + casing) * zoom)
    _stroke(pen, points, bright, line * zoom, dot * zoom)
    strokes = layer.reduce(zoom).convert("RGBA")
    ground = Image.fromarray(region)
    ground.paste(strokes, mask=strokes)
    region[:] = np.asarray(ground)


def _stroke(
    pen: ImageDraw.ImageDraw, points: np.ndarray, inks: np.ndarray, width: float, radius: float
) -> None:
    """Each point's ink covers its dot and the nearer half of the lines that meet there."""
    placed = np.isfinite(points).all(axis=1).tolist()
    places, colours = points.round().tolist(), [tuple(ink) for ink in inks.tolist()]
    for start, end in EDGES:
        if placed[start] and placed[end]:
            (x0, y0), (x1, y1) = places[start], places[end]
            pen.line((x0, y0, x1, y1), colours[start], round(width))
            if colours[end] != colours[start]:
                pen.line(((x0 + x1) / 2, (y0 + y1) / 2, x1, y1), colours[end], round(width))
    for place, colour in compress(zip(places, colours, strict=True), placed):
        pen.circle(place, round(max(radius, width / 2 - 0.5)), colour)


def _number(canvas: np.ndarray, face: Face, number: int) -> None:
    """A dark tag above the face's left corner, kept inside the image."""
    height, width = canvas.shape[:2]
    x0, y0, x1, y1 = face.box
    if x1 < 0 or y1 < 0 or x0 >= width or y0 >= height:
        return
    longer = max(width, height)
    side = round(max(min(max(x1 - x0, y1 - y0) / 6, longer / 24), longer / 70, 12))
    font, text = ImageFont.load_default(0.85 * side), str(number)
    tag = Image.new("RGB", (max(side, round(font.getlength(text) + side / 3)), side), _CASING)
    ImageDraw.Draw(tag).text((tag.width / 2, side / 2), text, "white", font, anchor="mm")
    left = max(min(round(x0), width - tag.width), 0)
    top = max(round(y0 - 1.25 * side), 0)
    region = canvas[top : top + side, left : left + tag.width]
    region[:] = np.asarray(tag)[: region.shape[0], : region.shape[1]]
