"""Drawn faces with exact labels: huge eyes, dot noses and line mouths, which no data set has."""

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from limner.face import bounding_box
from limner.geometry.crop import Crop
from limner.markup import FEATURES
from limner.training.data.deform import deform

SIZE = 320
_SUBPIXEL_BITS = 4

Colour = tuple[float, ...]


def draw_cartoon(
    points: np.ndarray, background: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A cartoon in the pose of a real face's `(68, 2)` points: its image and its own points."""
    shape = deform(points, rng)
    shape = Crop.around(shape, margin=2.0).to_units(shape) * SIZE + (0, 0.05 * SIZE)
    pen = _Pen(cv2.resize(background, (SIZE, SIZE)), rng)
    _enlarge_eyes(shape, rng)
    _draw_head(pen, shape, rng)
    for brow in ("left_brow", "right_brow"):
        pen.line(_curve(shape[FEATURES[brow]]), pen.weight * rng.uniform(1, 2.5))
    _draw_eyes(pen, shape, rng)
    _draw_nose(pen, shape, rng)
    _draw_mouth(pen, shape, rng)
    return pen.canvas, shape.astype(np.float32)


class _Pen:
    """A canvas, with one cartoon's ink and palette."""

    def __init__(self, canvas: np.ndarray, rng: np.random.Generator) -> None:
        self.canvas, self.rng = canvas, rng
        self.monochrome = rng.random() < 0.3
        self.weight = rng.uniform(1, 3.5)
        self.ink = self.colour((30, 25, 25), 15)
        self.skin = self.colour(np.array([250, 215, 185]) * rng.uniform(0.6, 1.1), 18)
        if rng.random() < 0.6:
            canvas[:] = self.colour((215, 215, 215), 50)

    def colour(self, mean: object, spread: float) -> Colour:
        values = np.clip(self.rng.normal(np.asarray(mean), spread), 0, 255)
        return (min(1.2 * values.mean(), 255),) * 3 if self.monochrome else tuple(values.tolist())

    def line(self, path: np.ndarray, weight: float | None = None) -> None:
        width = max(round(weight or self.weight), 1)
        cv2.polylines(
            self.canvas, _fixed(path), False, self.ink, width, cv2.LINE_AA, _SUBPIXEL_BITS
        )

    def fill(self, path: np.ndarray, colour: Colour, *, outlined: bool = False) -> None:
        cv2.fillPoly(self.canvas, _fixed(path), colour, cv2.LINE_AA, _SUBPIXEL_BITS)
        if outlined:
            self.line(np.vstack([path, path[:1]]))


def _fixed(path: np.ndarray) -> list[np.ndarray]:
    return [np.round(path * 2**_SUBPIXEL_BITS).astype(np.int32)]


def _curve(points: np.ndarray) -> np.ndarray:
    return CubicSpline(np.linspace(0, 1, len(points)), points)(np.linspace(0, 1, 6 * len(points)))


def _arc(centre: object, radii: object, start: float = 0, stop: float = 2) -> np.ndarray:
    """Part of an ellipse; angles are in half turns."""
    angles = np.linspace(start, stop, 28) * np.pi
    return np.asarray(centre) + np.column_stack([np.cos(angles), np.sin(angles)]) * radii


def _enlarge_eyes(shape: np.ndarray, rng: np.random.Generator) -> None:
    growth, roundness, slant = rng.uniform(0.9, 1.7), rng.uniform(0.3, 1.0), rng.normal(0, 0.12)
    drop, brow_gap = rng.uniform(0, 0.3), rng.uniform(4, 16)
    eyes = [shape[FEATURES[name]] for name in ("left_eye", "right_eye")]
    brows = [shape[FEATURES[name]] for name in ("left_brow", "right_brow")]
    centres = [eye.mean(axis=0) for eye in eyes]
    halves = [growth * abs(eye[3, 0] - eye[0, 0]) / 2 for eye in eyes]
    height = roundness * min(max(halves), 0.6 * (shape[33, 1] - centres[0][1]))
    outline = np.array([(-1, 0), (-0.4, -1), (0.4, -1), (1, 0), (0.4, 0.85), (-0.4, 0.85)])
    for side, eye, brow, centre, half in zip((-1, 1), eyes, brows, centres, halves, strict=True):
        room = min(centre[0] - shape[0, 0], shape[16, 0] - centre[0])
        half = max(min(half, 0.42 * (centres[1][0] - centres[0][0]), 0.95 * room), 3)
        eye[:] = centre + outline * (half, height) + (0, drop * height)
        eye[:, 1] += side * slant * half * outline[:, 0]
        brow[:, 1] -= max(brow[1:4, 1].max() + brow_gap - eye[:, 1].min(), 0)


def _draw_head(pen: _Pen, shape: np.ndarray, rng: np.random.Generator) -> None:
    jaw = _curve(shape[FEATURES["jaw"]])
    x0, y0, x1, y1 = bounding_box(shape)
    middle, half = (shape[0] + shape[16]) / 2, (shape[16, 0] - shape[0, 0]) / 2
    crown = middle[1] - y0 + rng.uniform(0.25, 0.5) * (y1 - y0)
    hair = pen.colour(rng.uniform(10, 230, 3) * rng.uniform(0.2, 1), 5)
    if rng.random() < 0.7:
        radii = (half * rng.uniform(1.05, 1.45), crown * rng.uniform(1, 1.5))
        pen.fill(_arc(middle, radii), hair, outlined=True)
    neck = rng.uniform(0.25, 0.6) * half
    pen.fill(_arc((middle[0], y1), (neck, 70)), pen.skin, outlined=True)
    clothes = pen.colour((128, 128, 128), 70)
    pen.fill(_arc((middle[0], y1 + 75), (x1 - x0, rng.uniform(40, 60))), clothes, outlined=True)
    if rng.random() < 0.6:
        for ear in shape[[1, 15]]:
            pen.fill(_arc(ear, (0.17 * half, 0.27 * half)), pen.skin, outlined=True)
    scalp = _arc(middle, (half, crown), 0, -1)
    pen.fill(np.vstack([jaw, scalp]), pen.skin, outlined=rng.random() < 0.9)
    if rng.random() < 0.8:
        locks = rng.integers(5, 16)
        tips = y0 + rng.uniform(-25, 15) - rng.uniform(0, 35, locks) * (np.arange(locks) % 2)
        fringe = np.column_stack([np.linspace(shape[0, 0], shape[16, 0], locks), tips])
        pen.fill(np.vstack([scalp, fringe]), hair, outlined=True)


def _draw_eyes(pen: _Pen, shape: np.ndarray, rng: np.random.Generator) -> None:
    iris, white = pen.colour(rng.uniform(20, 180, 3), 5), pen.colour((248, 248, 248), 5)
    size, gaze, lashes = rng.uniform(0.3, 1.2), rng.normal(0, 0.15, 2), rng.uniform(1, 2.8)
    lower_lid = rng.random() < 0.7
    for name in ("left_eye", "right_eye"):
        eye = shape[FEATURES[name]]
        upper, lower = _curve(eye[:4]), _curve(eye[[3, 4, 5, 0]])
        lids, radii = np.vstack([upper, lower]), np.ptp(eye, axis=0) / 2
        inside = np.zeros((SIZE, SIZE), np.uint8)
        cv2.fillPoly(inside, _fixed(lids), (1,), shift=_SUBPIXEL_BITS)
        pen.fill(lids, white)
        around = pen.canvas.copy()
        centre = eye.mean(axis=0) + gaze * radii
        reach = size * np.array([min(0.65 * radii[0], 1.1 * radii[1]), radii[1]])
        pen.fill(_arc(centre, reach), iris)
        pen.fill(_arc(centre, reach / 2), pen.ink)
        pen.fill(_arc(centre - reach / 2.5, reach / 4), white)
        np.copyto(pen.canvas, around, where=inside[..., None] == 0)
        pen.line(upper, pen.weight * lashes)
        pen.line(lower if lower_lid else lower[8:16])


def _draw_nose(pen: _Pen, shape: np.ndarray, rng: np.random.Generator) -> None:
    kind = rng.integers(4)
    if kind < 2:
        shape[31:36] = shape[30] + (shape[31:36] - shape[30]) * rng.uniform(0.35, 0.6)
    if kind == 0:
        pen.fill(_arc((shape[30] + shape[33]) / 2, rng.uniform(1.5, 4, 2)), pen.ink)
    elif kind == 1:
        pen.line(shape[[29, 30, 33]] + [(0, 0), (rng.normal(0, 3), 0), (0, 0)])
    elif kind == 2:
        pen.line(_curve(shape[31:36]))
    else:
        wing = rng.choice([31, 35])
        bridge = shape[27:30] + 0.45 * (shape[wing] - shape[33]) * (1, 0)
        pen.line(_curve(np.vstack([bridge, shape[wing]])))
        pen.line(_curve(shape[31:36]))


def _draw_mouth(pen: _Pen, shape: np.ndarray, rng: np.random.Generator) -> None:
    if rng.random() < 0.3:
        lips = np.vstack([_curve(shape[48:55]), _curve(shape[[*range(54, 60), 48]])])
        pen.fill(lips, pen.colour((200, 60, 70), 30), outlined=rng.random() < 0.6)
    else:
        # No lips: the outer points close in on the line that is drawn.
        along = np.linspace(0, 1, 7)
        if rng.random() < 0.6:
            shape[61:64] = shape[67:64:-1] = (shape[61:64] + shape[67:64:-1]) / 2
        shape[[60, 64]] = shape[[48, 54]]
        places = (0, 1 / 3, 1 / 2, 2 / 3, 1)
        thickness = np.outer(np.sin(np.pi * along), (0, pen.weight / 2 + 1))
        shape[48:55] = CubicSpline(places, shape[60:65])(along) - thickness
        shape[55:60] = (CubicSpline(places, shape[[64, 65, 66, 67, 60]])(along) + thickness)[1:-1]
    opening = np.vstack([_curve(shape[60:65]), _curve(shape[[64, 65, 66, 67, 60]])])
    inside = (245, 245, 245) if rng.random() < 0.4 else (120, 35, 45)
    pen.fill(opening, pen.colour(inside, 15), outlined=True)
