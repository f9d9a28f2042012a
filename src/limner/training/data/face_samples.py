"""Batches for the landmark networks: jittered, deformed and partly hidden faces, and non-faces."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import TypeVar

import cv2
import numpy as np

from limner.detection.finder import same_face
from limner.geometry.crop import MARGIN, OUTSIDE, Crop, halve
from limner.geometry.spline import Spline
from limner.markup import MIRROR, N_POINTS
from limner.pose import facing
from limner.training.data.deform import deform, respace
from limner.training.data.pictures import Mark, TrainingImage, inside

Arrays = dict[str, np.ndarray]
T = TypeVar("T")

# The spline is evaluated on this many cells a side, and interpolated between them.
_GRID = 26


@dataclass(frozen=True)
class Source:
    """Faces to draw from, and their share of the samples.

    Attributes:
        texture: the share of them that get the fast artistic texture.
        points: learn from their points; if not, only that they are faces.
    """

    faces: list[tuple[TrainingImage, Mark]]
    share: float
    texture: float = 0.0
    points: bool = True


@dataclass(frozen=True)
class FaceSamples:
    """Makes batches of `size` px crops.

    Attributes:
        styles: works without people, for texture and occluders; may be empty.
        scenes: pictures whose background gives negatives.
        mistakes: crops that a finder took for faces.
        negatives: the share of samples that are not faces.
        geometry: the share of faces that are deformed.
        rough: the share of crops that are as far off as a user's box may be.
        hidden: the share of crops that are partly covered or cut off.
        margin: the network's, as in `Design`.
    """

    size: int
    sources: list[Source]
    styles: list[TrainingImage]
    scenes: list[TrainingImage] = field(default_factory=list)
    mistakes: list[tuple[TrainingImage, Crop]] = field(default_factory=list)
    negatives: float = 0.12
    geometry: float = 0.6
    rough: float = 0.15
    hidden: float = 0.2
    margin: float = MARGIN

    def batch(self, count: int, rng: np.random.Generator) -> Arrays:
        """`image`, `restyle` (whether to give it artistic texture) and the losses' targets."""
        batch: Arrays = {
            "image": np.empty((count, self.size, self.size, 3), np.uint8),
            "points": np.full((count, N_POINTS, 2), 0.5, np.float32),
            **{name: np.zeros((count, N_POINTS), np.float32) for name in ("doubt", "visible")},
            "labelled": np.zeros((count, 1), np.float32),
            "face": np.zeros(count, np.float32),
            "restyle": np.zeros(count, bool),
        }
        for row in range(count):
            source = pick_source(self.sources, rng)
            picture, mark = pick(source.faces, rng)
            pixels, textured = picture.pixels, rng.random() < source.texture
            if rng.random() < self.negatives:
                sample: dict = {"image": self._non_face(pixels, mark, rng)}
            elif source.points and mark.points is not None:
                sample = self._labelled_face(pixels, mark.points, mark.doubt, rng)
            else:
                sample = {"image": self._jitter(mark.crop, rng).cut(pixels, self.size), "face": 1}
            self._degrade(sample, rng)
            if rng.random() < 0.5:
                _mirror(sample)
            for name, value in {**sample, "restyle": textured}.items():
                batch[name][row] = value
        return batch

    def _jitter(self, crop: Crop, rng: np.random.Generator) -> Crop:
        # The tighter the crop, the less it may stray before points fall outside.
        room = (self.margin - 0.9) / (MARGIN - 0.9)
        close = (0.028 * room, 0.08 * room, 0.13 * room)
        shift, zoom, tilt = (0.07, 0.24, 0.36) if rng.random() < self.rough else close
        dx, dy, growth, turn = rng.standard_normal(4).clip(-2.2, 2.2).tolist()
        side = crop.side * self.margin / MARGIN * math.exp(zoom * (growth + 0.3))
        return Crop(
            crop.x + shift * dx * side, crop.y + shift * dy * side, side, crop.tilt + tilt * turn
        )

    def _labelled_face(
        self, pixels: np.ndarray, points: np.ndarray, doubt: np.ndarray, rng: np.random.Generator
    ) -> dict:
        if rng.random() < self.geometry:
            moved = deform(points, rng)
            crop = self._jitter(Crop.around(moved), rng)
            image = self._warped_cut(pixels, Spline.fit(moved, points, smoothing=1e-4), crop)
            # A profile's far jaw doubles back, so its spacing means nothing.
            moved = respace(moved, points) if facing(points).all() else moved
        else:
            moved, crop = points, self._jitter(Crop.around(points), rng)
            image = crop.cut(pixels, self.size)
        units = crop.to_units(moved)
        in_view = (points >= 0) & (points < pixels.shape[1::-1]) & (units > 0) & (units < 1)
        visible = in_view.all(axis=1).astype(np.float32)
        return {
            "image": image, "points": units, "doubt": doubt, "visible": visible,
            "labelled": 1, "face": 1,
        }  # fmt: skip

    def _warped_cut(self, pixels: np.ndarray, to_source: Spline, crop: Crop) -> np.ndarray:
        # One more cell on each side, as resizing does not extrapolate.
        cell = math.ceil(self.size / _GRID)
        cells = math.ceil(self.size / cell) + 2
        line = (np.arange(cells) - 0.5) * cell / self.size
        grid = to_source(crop.to_image(np.stack(np.meshgrid(line, line), axis=-1)))
        while crop.side > 1.6 * self.size:
            pixels, grid = halve(pixels), (grid - 0.5) / 2
            crop = Crop(crop.x, crop.y, crop.side / 2)
        dense = cv2.resize(grid.astype(np.float32), None, fx=cell, fy=cell)
        dense = dense[cell : cell + self.size, cell : cell + self.size]
        return cv2.remap(pixels, dense, None, cv2.INTER_LINEAR, borderValue=OUTSIDE)

    def _non_face(self, pixels: np.ndarray, mark: Mark, rng: np.random.Generator) -> np.ndarray:
        kind = rng.random()
        if kind < 0.55 and self.mistakes:
            picture, crop = pick(self.mistakes, rng)
            return self._jitter(crop, rng).cut(picture.pixels, self.size)
        if kind < 0.8 and self.scenes:
            picture = pick(self.scenes, rng)
            crop = random_crop(picture.pixels, rng)
            wary = replace(crop, side=1.2 * crop.side)
            faces = (*(face.crop for face in picture.faces), *picture.unsure)
            if not any(same_face(wary, face) for face in faces) and not any(
                inside(crop, box) for box in picture.unexplained_people()
            ):
                return crop.cut(picture.pixels, self.size)
        if kind > 0.89 and mark.points is not None:
            # Or a face that is upside down would be given upright points.
            fallen = replace(mark.crop, tilt=mark.crop.tilt + rng.normal(math.pi, 0.4))
            return self._jitter(fallen, rng).cut(pixels, self.size)
        # A detail of a face is not a face.
        x, y = mark.crop.to_image(rng.uniform(0.05, 0.95, 2)).tolist()
        detail = Crop(x, y, mark.crop.side * rng.uniform(0.15, 0.36), rng.normal(0, 0.6))
        return detail.cut(pixels, self.size)

    def _degrade(self, sample: dict, rng: np.random.Generator) -> None:
        """Hide a part of the crop, or lower its resolution."""
        image, kind = sample["image"], rng.random() / self.hidden
        if kind < 1:
            mask = np.zeros(image.shape[:2], np.uint8)
            angle = rng.uniform(0, 2 * math.pi)
            if kind < 0.65 and self.styles:
                cover = random_view(self.styles, self.size, rng)
                outline = (rng.uniform(0.1, 0.9, 2), rng.uniform(0.15, 0.7, 2))
            else:
                # The edge of the image cuts through the face.
                cover = np.full_like(image, OUTSIDE[0] if rng.random() < 0.7 else rng.integers(256))
                outward = np.array([math.cos(angle), math.sin(angle)])
                outline = (0.5 + outward * rng.uniform(1.05, 1.4), np.array([2.0, 3.0]))
            centre, axes = ((part * self.size).tolist() for part in outline)
            shape = (centre, axes, math.degrees(angle))
            if kind < 0.35:
                cv2.ellipse(mask, shape, (1,), -1)
            else:
                cv2.fillConvexPoly(mask, cv2.boxPoints(shape).astype(np.int32), (1,))
            cv2.copyTo(cover, mask, image)
            if "points" in sample:
                x, y = (sample["points"] * self.size).clip(0, self.size - 1).astype(int).T
                sample["visible"] *= 1 - mask[y, x]
        if rng.random() < 0.1:
            small = cv2.resize(
                image, (int(rng.integers(24, 80)),) * 2, interpolation=cv2.INTER_AREA
            )
            sample["image"] = cv2.resize(small, image.shape[:2])


def _mirror(sample: dict) -> None:
    sample["image"] = cv2.flip(sample["image"], 1)
    if "points" in sample:
        sample["points"] = sample["points"] * (-1, 1) + (1, 0)
        for name in ("points", "doubt", "visible"):
            sample[name] = sample[name][MIRROR]


def pick(items: list[T], rng: np.random.Generator) -> T:
    """One of `items`, at random."""
    return items[int(rng.random() * len(items))]


def choose(items: Sequence[T], shares: Sequence[float], rng: np.random.Generator) -> T:
    """One of `items`, in proportion to their shares."""
    totals = list(accumulate(shares))
    return items[bisect(totals, rng.random() * totals[-1])]


def pick_source(sources: list[Source], rng: np.random.Generator) -> Source:
    """One of the sources that have faces, by its share."""
    return choose(sources, [source.share * bool(source.faces) for source in sources], rng)


def random_crop(pixels: np.ndarray, rng: np.random.Generator) -> Crop:
    """A square of any size and tilt from anywhere in an image."""
    height, width = pixels.shape[:2]
    side = min(height, width) * 0.1 ** rng.random()
    x, y = (0.3 * side + rng.random() * (length - 0.6 * side) for length in (width, height))
    return Crop(x, y, side, rng.normal(0, 0.5))


def random_view(pictures: list[TrainingImage], size: int, rng: np.random.Generator) -> np.ndarray:
    """A random crop of one of `pictures`."""
    pixels = pick(pictures, rng).pixels
    return random_crop(pixels, rng).cut(pixels, size)
