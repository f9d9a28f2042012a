"""Batches for the finder: scenes at any scale and tilt, with more faces pasted in."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from limner.detection.finder import STRIDE
from limner.geometry.crop import MARGIN, Crop
from limner.training.data.deform import log_uniform
from limner.training.data.face_samples import Arrays, Source, choose, pick, pick_source, random_view
from limner.training.data.pictures import Mark, TrainingImage

# Canvases of two sizes, so that the finder does not rely on how far away the border is.
_CANVASES = (160, 256)
# The smallest crop, in pixels of the canvas, that the finder is asked to find.
_SMALLEST = 7 * MARGIN
# How much a cell counts as background where faces may have gone unmarked.
_UNCHECKED = 0.1


@dataclass(frozen=True)
class SceneSamples:
    """Makes batches of scenes, each with as many pixels as `count` canvases of 256 px.

    Attributes:
        scenes: whole pictures, with the share of canvases that each list fills.
        portraits: face crops, to paste or to fill the canvas.
        styles: works without people.
        pasted: the mean number of patches pasted on a large canvas.
        slanted: the share of faces at a tilt that is drawn from all round the circle.
        upright: of the others, the odds of being upright, against 5 of being turned by quarters.
        texture: the share of canvases that get the fast artistic texture.
        tilt_weight: how much a tilt counts, beside the rest of a crop.
    """

    scenes: list[tuple[list[TrainingImage], float]]
    portraits: list[Source]
    styles: list[TrainingImage]
    pasted: float = 1.6
    slanted: float = 0.3
    upright: float = 12
    texture: float = 0.3
    tilt_weight: float = 1.0

    def batch(self, count: int, rng: np.random.Generator) -> Arrays:
        """`image`, `restyle` (whether to give it artistic texture) and the losses' targets."""
        size = _CANVASES[rng.integers(len(_CANVASES))]
        samples = [self._sample(size, rng) for _ in range(count * 256**2 // size**2)]
        return {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}

    def _portrait(self, rng: np.random.Generator) -> tuple[TrainingImage, Mark]:
        return pick(pick_source(self.portraits, rng).faces, rng)

    def _sample(self, size: int, rng: np.random.Generator) -> Arrays:
        canvas = _Canvas(size)
        if rng.random() < 0.16:
            picture, mark = self._portrait(rng)
            side = mark.crop.side / log_uniform(0.3, 1.7, rng)
            x, y = rng.normal((mark.crop.x, mark.crop.y), 0.11 * side).tolist()
            canvas.show(picture, Crop(x, y, side, mark.crop.tilt + self._tilt(rng)))
        else:
            pictures, _ = choose(self.scenes, [share for _, share in self.scenes], rng)
            picture = pick(pictures, rng)
            canvas.show(picture, self._view(picture, size, rng))
            for _ in range(rng.poisson(self.pasted * size / 256)):
                side = log_uniform(1.3 * _SMALLEST, 0.6 * size, rng)
                target = Crop(rng.uniform(0, size), rng.uniform(0, size), side, self._tilt(rng))
                # Patches without a face are pasted too, or the seam would give faces away.
                if rng.random() < 0.25:
                    patch = random_view(self.styles, 96, rng)
                    canvas.paste(patch, Crop(47.5, 47.5, 48), target, rng, None)
                else:
                    picture, mark = self._portrait(rng)
                    canvas.paste(picture.pixels, mark.crop, target, rng, mark)
        targets = canvas.targets(mirror=rng.random() < 0.5)
        targets["frame_weight"][..., 3:] *= self.tilt_weight
        return {**targets, "restyle": np.array(rng.random() < self.texture)}

    def _tilt(self, rng: np.random.Generator) -> float:
        """Any tilt; mostly upright, and often a scan on its side or upside down."""
        if rng.random() < self.slanted:
            return rng.uniform(-math.pi, math.pi)
        return rng.normal(choose((0, -0.5, 0.5, 1), (self.upright, 1, 1, 3), rng) * math.pi, 0.15)

    def _view(self, picture: TrainingImage, size: int, rng: np.random.Generator) -> Crop:
        """The part of a scene to show: more often than not, one with a face or a known mistake."""
        height, width = picture.pixels.shape[:2]
        side = max(height, width) * log_uniform(0.25, 1.15, rng)
        x, y = (
            length / 2 + rng.uniform(-0.5, 0.5) * abs(length - side) for length in (width, height)
        )
        subjects = [mark.crop for mark in picture.faces] or picture.mistakes
        if subjects and rng.random() < 0.6:
            subject = pick(subjects, rng)
            side = min(max(side, subject.side), subject.side * size / (1.2 * _SMALLEST))
            x, y = (np.array([subject.x, subject.y]) + rng.uniform(-0.4, 0.4, 2) * side).tolist()
        return Crop(x, y, side, self._tilt(rng) if rng.random() < 0.6 else 0.0)


@cache
def _soft_disc(size: int) -> np.ndarray:
    line = np.abs(np.linspace(-1, 1, size, dtype=np.float32))
    return np.clip((1 - (line**3 + line[:, None] ** 3) ** (1 / 3)) * 5, 0, 1)


class _Canvas:
    """A scene being put together, and what the finder should say of it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.image: np.ndarray = np.empty((size, size, 3), np.uint8)
        self.faces: list[tuple[Crop, bool]] = []
        self.known: np.ndarray = np.ones((size // STRIDE,) * 2, np.float32)
        centres = (np.arange(size // STRIDE, dtype=np.float32) + 0.5) * STRIDE - 0.5
        self.x, self.y = np.meshgrid(centres, centres)

    def show(self, picture: TrainingImage, view: Crop) -> None:
        """Fill the canvas with a view of a picture."""
        self.image = view.cut(picture.pixels, self.size)

        def on_canvas(crop: Crop) -> Crop:
            x, y = (view.to_units(np.array([crop.x, crop.y])) * self.size - 0.5).tolist()
            return Crop(x, y, crop.side * self.size / view.side, crop.tilt - view.tilt)

        self.faces = [(on_canvas(mark.crop), mark.points is not None) for mark in picture.faces]
        if not picture.complete:
            self.known[:] = _UNCHECKED
            for crop in picture.mistakes:
                self.known[self._distance(on_canvas(crop)) < 1] = 1
        for x0, y0, x1, y1 in picture.unexplained_people():
            corners = view.to_units(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))
            cv2.fillConvexPoly(self.known, (corners * len(self.known)).astype(np.int32), (0,))
        for crop in picture.unsure:
            self.known[self._distance(on_canvas(crop)) < 1] = 0

    def paste(
        self,
        pixels: np.ndarray,
        crop: Crop,
        target: Crop,
        rng: np.random.Generator,
        mark: Mark | None,
    ) -> None:
        """Blend `crop` of `pixels` in at `target`, unless that would cover a face."""
        reach = rng.uniform(1.25, 1.7)
        size = round(reach * target.side)
        if any(
            math.hypot(face.x - target.x, face.y - target.y) < 0.45 * (size + face.side)
            for face, _ in self.faces
        ):
            return
        left, top = round(target.x - size / 2), round(target.y - size / 2)
        view = Crop(crop.x, crop.y, crop.side * size / target.side, crop.tilt - target.tilt)
        region = self.image[max(top, 0) : top + size, max(left, 0) : left + size]
        part = np.s_[max(-top, 0) :, max(-left, 0) :]
        height, width = region.shape[:2]
        patch = view.cut(pixels, size)[part][:height, :width]
        alpha = np.ascontiguousarray(_soft_disc(size)[part][:height, :width])
        region[:] = cv2.blendLinear(patch, region, alpha, 1 - alpha)
        if mark:
            middle = (size - 1) / 2
            pasted = Crop(left + middle, top + middle, target.side, target.tilt)
            self.faces.append((pasted, mark.points is not None))

    def _distance(self, crop: Crop) -> np.ndarray:
        """Each cell's distance from the crop's centre; under 1 it may be taken for the face."""
        return np.hypot(self.x - crop.x, self.y - crop.y) / max(0.25 * crop.side, 1.3 * STRIDE)

    def targets(self, *, mirror: bool) -> Arrays:
        """The image, and for each cell what to predict and how much that counts."""
        if mirror:
            self.image, self.known = cv2.flip(self.image, 1), cv2.flip(self.known, 1)
            self.faces = [
                (Crop(self.size - 1 - crop.x, crop.y, crop.side, -crop.tilt), exact)
                for crop, exact in self.faces
            ]
        centre, weight = np.zeros_like(self.known), self.known
        frames, frame_weight = np.zeros((2, *centre.shape, 5), np.float32)
        distances = [self._distance(crop) for crop, _ in self.faces]
        for distance in distances:
            weight[distance < 1] = 0
        for (crop, exact), distance in zip(self.faces, distances, strict=True):
            cells = distance < 0.56
            if crop.side < _SMALLEST or not cells.any():
                continue
            share = 1 / np.count_nonzero(cells)
            centre[cells], weight[cells] = 1, share
            frames[cells] = (
                0,
                0,
                math.log(crop.side / STRIDE),
                math.cos(crop.tilt),
                math.sin(crop.tilt),
            )
            frames[cells, 0] = (crop.x - self.x[cells]) / crop.side
            frames[cells, 1] = (crop.y - self.y[cells]) / crop.side
            frame_weight[cells] = share if exact else 0.3 * share
        return {
            "image": self.image, "centre": centre, "weight": weight,
            "frames": frames, "frame_weight": frame_weight,
        }  # fmt: skip
