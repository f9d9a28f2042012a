"""Heads as busts, coins, reliefs, paintings and flat drawings, with exact points and regions."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from limner.detection.regions import REGIONS
from limner.markup import FEATURES
from limner.pose import Pose
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.posed_heads import (
    FAR,
    SIZE,
    Hairline,
    PosedHead,
    pose_head,
    random_shape,
)

Medium = Literal["bust", "coin", "relief", "painting", "drawing"]

_REGION = {name: index for index, name in enumerate(REGIONS)}
# Pixels to a centimetre on the chart of the face, seen from the front, on which features are drawn.
_CHART_SCALE, _CHART_SIZE = 16, 320
_METALS = np.array([
    (150, 125, 90), (110, 90, 65), (125, 115, 85), (190, 190, 190), (215, 175, 85), (75, 85, 70),
    (70, 62, 58), (170, 115, 80),
], np.float32)  # fmt: skip
_STONES = np.array([(235, 230, 220), (200, 170, 130), (150, 145, 140), (175, 105, 70)], np.float32)
_Y, _X = np.mgrid[:SIZE, :SIZE].astype(np.float32)


@dataclass(frozen=True, eq=False)
class RenderedHead:
    """RGB `pixels`, `(68, 2)` `points`, and each pixel's index into `REGIONS`."""

    pixels: np.ndarray
    points: np.ndarray
    regions: np.ndarray
    pose: Pose


def random_pose(medium: Medium, rng: np.random.Generator) -> Pose:
    """Coins and reliefs are mostly strict profiles; the others take any pose."""
    profiles = {"coin": 0.95, "relief": 0.7}.get(medium, 0.3)
    if rng.random() < profiles:
        return Pose(rng.choice([-1, 1]) * rng.normal(89, 3.5), rng.normal(0, 2.5), 0)
    return Pose(rng.uniform(-100, 100), rng.normal(2, 14), 0)


def render_head(
    mesh: HeadMesh,
    medium: Medium,
    pose: Pose,
    rng: np.random.Generator,
    *,
    backdrop: np.ndarray | None = None,
    vertices: np.ndarray | None = None,
) -> RenderedHead:
    """A random person, or these `vertices`, before a plain ground or a `SIZE` px `backdrop`."""
    hairline = Hairline(rng.uniform(-11.5, -7.5), rng.uniform(1, 9), rng.uniform(0.3, 2.2))
    shape = random_shape(mesh, rng) if vertices is None else vertices
    head = pose_head(mesh, shape, pose, hairline if rng.random() < 0.82 else None)
    ground = np.full((SIZE, SIZE, 3), rng.uniform(10, 255) * rng.uniform(0.85, 1, 3), np.float32)
    if backdrop is not None:
        ground += rng.uniform(0.2, 1) * (backdrop - ground)
    figure = _Figure(mesh, head, medium, rng)
    if medium in ("painting", "drawing"):
        pixels = figure.painted(ground, flat=medium == "drawing")
    else:
        pixels = figure.carved(ground, medium)
    pixels = _blur(pixels, rng.uniform(0.5, 1.0)).clip(0, 255).astype(np.uint8)
    return RenderedHead(pixels, figure.points.astype(np.float32), figure.regions, pose)


def _blur(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values.astype(np.float32), (0, 0), sigma)


def _noise(grain: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of about unit spread, with blobs `grain` pixels across."""
    coarse = rng.standard_normal((math.ceil(SIZE / grain) + 1,) * 2, np.float32)
    return cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)


def _curve(points: np.ndarray) -> np.ndarray:
    return CubicSpline(np.linspace(0, 1, len(points)), points)(np.linspace(0, 1, 16))


def _mask(size: int, lines: list[np.ndarray], weight: float = 0) -> np.ndarray:
    """Lines of this weight; or with none, their insides."""
    canvas = np.zeros((size, size), np.uint8)
    fixed = [(16 * line).astype(np.int32) for line in lines]
    if weight:
        cv2.polylines(canvas, fixed, False, (1,), max(round(weight), 1), shift=4)
    else:
        cv2.fillPoly(canvas, fixed, (1,), shift=4)
    return canvas


class _Figure:
    """A posed head, with its regions and the lines of its features."""

    def __init__(
        self, mesh: HeadMesh, head: PosedHead, medium: Medium, rng: np.random.Generator
    ) -> None:
        self.head, self.rng, self.points = head, rng, head.points.copy()
        x, y, z = np.moveaxis(head.places, -1, 0)
        # Coins and some busts end at the neck.
        self.solid = (head.depth < FAR) & (y < rng.uniform(11, 22) - 0.35 * z)
        self.regions = self.solid * np.uint8(_REGION["skin"])
        self._draw_features(mesh)
        ragged = rng.uniform(0.05, 0.5) * _noise(7, rng)
        if head.hairline:
            self._set("hair", self.solid & (head.hairline.depth_within(head.places) > ragged))
        chin_strap = (y > np.interp(np.abs(x), (2, 4, 7), (1.7, 2.2, -2)) + ragged) & (z < -2.6)
        self.beard = chin_strap & (y < 8.6 + ragged) & (self.regions == _REGION["skin"])
        self.beard &= rng.random() < (0.5 if medium == "coin" else 0.22)
        band = y - rng.uniform(-0.1, 0.7) * (z + 8) - rng.uniform(-11.5, -8)
        if rng.random() < (0.7 if medium == "coin" else 0.25):
            wreath = medium == "coin" or rng.random() < 0.3
            self._set("hat", self.solid & (band < 0) & (band > (-2 if wreath else -30)))
        if rng.random() < 0.6:
            self._set("clothes", self.solid & (y > rng.uniform(9.5, 13) - 0.4 * z))
        if abs(head.pose.turn) > 75 and medium in ("coin", "relief", "drawing"):
            self._enlarge_profile_eye()

    def _set(self, region: str, mask: np.ndarray) -> None:
        self.regions[mask] = _REGION[region]

    def _draw_features(self, mesh: HeadMesh) -> None:
        """Drawn on a chart of the face, so that whatever hides the face hides them too."""
        head, rng = self.head, self.rng
        chart = mesh.neutral[mesh.landmarks, :2] * _CHART_SCALE + _CHART_SIZE / 2
        lookup = head.places[..., :2] * _CHART_SCALE + _CHART_SIZE / 2
        front = self.solid & (head.places[..., 2] < -6)

        def seen(lines: list[np.ndarray], weight: float = 0) -> np.ndarray:
            drawn = _mask(_CHART_SIZE, lines, weight)
            return front & (cv2.remap(drawn, lookup, None, cv2.INTER_NEAREST) > 0)

        brows = [_curve(chart[FEATURES[name]]) for name in ("left_brow", "right_brow")]
        eyes = [chart[FEATURES[name]] for name in ("left_eye", "right_eye")]
        mouth = chart[FEATURES["mouth"]]
        self._set("brows", seen([brow + np.array([0, 2]) for brow in brows], rng.uniform(2, 9)))
        self._set("lips", seen([mouth[:12]]))
        self._set("mouth", head.parts["mouth socket"] | head.parts["teeth"])
        self._set("eyes", head.parts["sclera"] | head.parts["iris"])
        gaze = rng.normal(0, (3, 1.5))
        irises = [np.tile(eye.mean(axis=0) + gaze, (2, 1)) for eye in eyes]
        self.iris = seen(irises, rng.uniform(15, 22)) & (self.regions == _REGION["eyes"])
        self.lines = seen([_curve(eye[:4]) for eye in eyes], rng.uniform(2, 5))
        self.lines |= seen([_curve(mouth[12:17]), _curve(chart[FEATURES["nose"]][4:])], 2.5)

    def _enlarge_profile_eye(self) -> None:
        """The eye seen from the front in a face seen from the side, as in much ancient art."""
        rng, side = self.rng, np.sign(self.head.pose.turn)
        if rng.random() < 0.3:
            return
        eye = self.points[FEATURES["left_eye" if side > 0 else "right_eye"]]
        width = self.head.scale * rng.uniform(1.7, 3.3)
        tip = eye[(side * eye[:, 0]).argmax(), 0]
        centre = np.array([tip - side * width / 2, eye[:, 1].mean()])
        opening = width * rng.uniform(0.15, 0.28)
        eye[:, 0] = centre[0] + width / 6 * np.array([-3, -1, 1, 3, 1, -1])
        eye[:, 1] = centre[1] + opening * np.array([0, -1, -1, 0, 0.7, 0.7])
        lids = np.vstack([_curve(eye[:4]), _curve(eye[[3, 4, 5, 0]])])
        old = np.hypot(_X - centre[0], _Y - centre[1]) < 0.7 * width
        self._set("skin", old & (self.regions == _REGION["eyes"]))
        inside = _mask(SIZE, [lids]) > 0
        self._set("eyes", inside)
        self.iris = inside & (np.hypot(_X - centre[0] - side, _Y - centre[1]) < 0.9 * opening)
        self.lines = self.lines & ~old | (_mask(SIZE, [lids], rng.uniform(1, 2.4)) > 0)

    def _is(self, *names: str) -> np.ndarray:
        return np.isin(self.regions, [_REGION[name] for name in names])

    def _locks(self) -> np.ndarray:
        """Strands or curls, between -1 and 1."""
        rng = self.rng
        if rng.random() < 0.4:
            return np.tanh(_noise(rng.uniform(3, 8), rng))
        angle, wave = (
            rng.uniform(0, math.pi),
            rng.uniform(0.5, 5) * _noise(rng.uniform(14, 40), rng),
        )
        return np.sin((_X * math.cos(angle) + _Y * math.sin(angle)) * rng.uniform(0.7, 1.6) + wave)

    def _light(self, height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The diffuse light and the gloss on a surface of this height, in centimetres."""
        down, across = np.gradient(_blur(height, 0.8) * self.head.scale)
        x, y = self.rng.normal((0, -0.5), (0.7, 0.45)).tolist()
        facing = (1 - x * across - y * down) / np.sqrt(1 + across**2 + down**2)
        diffuse = (facing / math.hypot(x, y, 1)).clip(0, 1)
        return diffuse, diffuse**14

    def _height(self) -> np.ndarray:
        """Towards the viewer, from a plane through the ears."""
        return np.where(self.solid, (2 - self.head.depth).clip(0.3), 0)

    def carved(self, ground: np.ndarray, medium: Medium) -> np.ndarray:
        """In one material: in the round, or flattened with its fine detail kept."""
        rng, height = self.rng, self._height()
        if medium != "bust":
            fine = (height - _blur(height, rng.uniform(3, 8))).clip(-0.7, 0.7) * self.solid
            rim = _blur(self.solid, rng.uniform(0.8, 2.5))
            height = rng.uniform(0.03, 0.16) * height + rng.uniform(0.3, 0.9) * fine + 0.4 * rim
        for mask in (self._is("hair") | self.beard, self._is("hat"), self._is("clothes")):
            height = height + mask * (0.1 + rng.uniform(0.04, 0.16) * self._locks())
        cut = rng.uniform(0.03, 0.22)
        ridges = self._is("brows") + rng.choice([-1, 1]) * self.lines + 0.7 * self._is("lips")
        height = height + cut * (ridges + rng.uniform(-1, 1) * self.iris)
        shown = self.solid if medium == "bust" else np.ones_like(self.solid)
        if medium == "coin":
            shown, legend = self._flan()
            height = height + 0.3 * legend * ~self.solid + 0.8 * _blur(shown, 2)
        wear = rng.uniform(0, 1.7) if medium == "coin" else rng.uniform(0, 0.7)
        height = _blur(height, 0.3 + wear) + rng.uniform(0, 0.025) * _noise(rng.uniform(2, 6), rng)
        diffuse, gloss = self._light(height)
        hollows = (height - _blur(height, 4)).clip(-0.3, 0.2) * rng.uniform(-0.4, 2)
        colours = _METALS if medium == "coin" or rng.random() < 0.35 else _STONES
        colour = colours[rng.integers(len(colours))] * rng.uniform(0.9, 1.1, 3)
        stains = sum(_noise(grain, rng) * rng.uniform(0, 0.07) for grain in (2, 9, 40))
        ambient = rng.uniform(0.15, 0.6)
        light = ambient + (1.15 - ambient) * diffuse + hollows + stains
        surface = light[..., None] * colour + rng.uniform(0, 70) * gloss[..., None]
        if medium == "coin" and rng.random() < 0.6:
            ground = np.full_like(ground, rng.choice([255, 255, 20]))
        return np.where(shown[..., None], surface, ground)

    def _flan(self) -> tuple[np.ndarray, np.ndarray]:
        """A coin's disc, and its ring of letters and beads."""
        rng, middle = self.rng, SIZE / 2
        radius = middle * rng.uniform(0.95, 1.15)
        strip = np.zeros((round(radius), 900), np.uint8)
        letters = "".join(rng.choice(list("IMPCAESVGNTOXFDL"), 60))
        cv2.putText(strip, letters, (0, 28), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.7, 1), (1,), 3)
        strip[5:8, ::5] = strip[5:8, 1::5] = 1
        reach = np.hypot(_X - middle, _Y - middle)
        around = (np.arctan2(middle - _X, _Y - middle) / math.tau % 1 * 899).astype(np.float32)
        legend = cv2.remap(strip, around, np.float32(radius) - reach, cv2.INTER_NEAREST)
        return reach < radius + 2 * _noise(50, rng), _blur(legend, 1)

    def painted(self, ground: np.ndarray, *, flat: bool) -> np.ndarray:
        """In colours: shaded, or `flat` with outlines."""
        rng = self.rng
        skin = np.array([250, 215, 185]) * rng.uniform(0.3, 1.03) ** np.array([0.85, 1.1, 1.25])
        if flat and rng.random() < 0.2:
            skin = rng.uniform(20, 250, 3)
        hair = rng.uniform(10, 220) * rng.uniform(0.2, 1) * rng.uniform((0.9, 0.6, 0.4), 1)
        ink = rng.uniform(0, 60, 3) if skin.mean() > 60 else rng.uniform(150, 240, 3)
        palette = rng.uniform(10, 245, (len(REGIONS), 3))
        for name, colour in (
            ("skin", skin), ("hair", hair), ("brows", (hair + ink) / 2), ("mouth", (70, 25, 30)),
            ("eyes", (skin + 490) / 3), ("lips", skin * (0.9, *[rng.uniform(0.4, 0.9)] * 2)),
        ):  # fmt: skip
            palette[_REGION[name]] = colour
        pixels = palette.astype(np.float32)[self.regions]
        pixels[self.beard] = hair
        if flat and rng.random() < 0.3:  # Ink on bare paper.
            ground = np.full_like(ground, rng.uniform(190, 250) * np.array([1, 0.97, 0.88]))
            pixels[~self._is("brows", "hair" if rng.random() < 0.5 else "mouth")] = ground[0, 0]
            ink = rng.uniform(0, 70, 3)
        textured = self._is("hair", "hat", "clothes") | self.beard
        pixels += (textured * self._locks() * rng.uniform(0, 35))[..., None]
        pixels[self.iris] = (ink + rng.uniform(0, 110, 3)) / 2
        height = self._height()
        shading = rng.uniform(-0.3, 0.3) if flat else rng.uniform(0.45, 0.85)
        pixels *= (1 + max(shading, 0) * (self._light(height)[0] - 0.85))[..., None]
        pixels = np.where(self.solid[..., None], pixels, ground)
        lines = self.lines.astype(np.float32)
        if flat:
            near = np.ones((2, 2) if rng.random() < 0.6 else (3, 3), np.uint8)
            steps = cv2.morphologyEx(height.astype(np.float32), cv2.MORPH_GRADIENT, near)
            borders = cv2.morphologyEx(self.regions, cv2.MORPH_GRADIENT, near) > 0
            jumps = (steps / len(near) - rng.uniform(0.12, 0.25)) * 6
            lines = np.maximum(lines, np.maximum(borders * rng.uniform(0.4, 1), jumps.clip(0, 1)))
        return pixels + (lines * rng.uniform(0.6, 1))[..., None] * (ink - pixels)
