"""Batches for the parser: heads with their regions, in other skins, clothes, hats and places."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from limner.detection.regions import BACKGROUND, BROWS, CLOTHES, HAIR, HAT, LIPS, SKIN
from limner.geometry.crop import MARGIN, OUTSIDE, Crop
from limner.training.data.deform import log_uniform
from limner.training.data.face_samples import Arrays, Source, pick, pick_source, random_view
from limner.training.data.pictures import UNKNOWN, TrainingImage


@dataclass(frozen=True)
class RegionSamples:
    """Makes batches of `size` px crops, with labels at half that size.

    Attributes:
        sources: faces in pictures that have `regions`.
        styles: works without people, for backgrounds and cloth.
        decoys: the share of heads that get something behind them which may pass for hair or a hat.
    """

    size: int
    margin: float
    sources: list[Source]
    styles: list[TrainingImage]
    decoys: float = 0.0

    def batch(self, count: int, rng: np.random.Generator) -> Arrays:
        """`image`, `restyle` (whether to give it artistic texture) and `regions`."""
        samples = [self._sample(rng) for _ in range(count)]
        return {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}

    def _sample(self, rng: np.random.Generator) -> Arrays:
        source = pick_source(self.sources, rng)
        image, labels = self._head(source, 0, rng)
        if rng.random() < 0.12:
            # So that it learns that hair ends.
            above = labels[: self.size // 3]
            above[above == UNKNOWN] = BACKGROUND
            self._cover(image, labels == BACKGROUND, rng)
        if rng.random() < 0.06:
            # Someone else, beside and behind the sitter.
            other, theirs = self._head(source, rng.choice([-1, 1]) * rng.uniform(0.3, 0.55), rng)
            behind = np.isin(labels, (BACKGROUND, UNKNOWN)) & (theirs != BACKGROUND)
            image[behind], labels[behind] = other[behind], theirs[behind]
        if self.decoys and rng.random() < self.decoys:
            (self._add_margin if rng.random() < 0.25 else self._add_shadow)(image, labels, rng)
        if rng.random() < 0.5:
            image, labels = cv2.flip(image, 1), cv2.flip(labels, 1)
        half = cv2.resize(labels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST_EXACT)
        return {"image": image, "regions": half, "restyle": np.array(rng.random() < source.texture)}

    def _head(
        self, source: Source, aside: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        picture, mark = pick(source.faces, rng)
        assert picture.regions is not None
        side = mark.crop.side * self.margin / MARGIN * log_uniform(0.8, 1.15, rng)
        if rng.random() < 0.15:
            side *= 1.45
        x, y = rng.normal((mark.crop.x + aside * side, mark.crop.y), 0.025 * side).tolist()
        crop = Crop(x, y, side, mark.crop.tilt + rng.normal(0, 0.1))
        matrix = crop.matrix(self.size)
        # Close photos are drawn out at their borders, so that the crop's rim is learnt too.
        border = cv2.BORDER_REPLICATE if rng.random() < 0.4 else cv2.BORDER_CONSTANT

        def cut(values: np.ndarray, kernel: int, outside: tuple[int, ...]) -> np.ndarray:
            flags, shape = kernel | cv2.WARP_INVERSE_MAP, (self.size, self.size)
            return cv2.warpAffine(values, matrix, shape, None, flags, border, outside)

        smooth = cv2.GaussianBlur(picture.pixels, (0, 0), 0.35 * side / self.size)
        image = cut(smooth, cv2.INTER_LINEAR, OUTSIDE)
        labels = cut(picture.regions, cv2.INTER_NEAREST, (UNKNOWN,))
        self._recolour(image, labels, rng)
        if rng.random() < 0.07:
            self._cover(image, (labels == CLOTHES) | (labels == HAT), rng)
        if rng.random() < 0.05 and not aside:
            self._add_hat(image, labels, mark.crop.side / MARGIN / side, rng)
        return image, labels

    def _add_margin(self, image: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        """A plain band along the top or a side, as a mount or a padded photo has."""
        angle = -math.pi / 2 * rng.choice([0, 1, 1, 2]) + rng.normal(0, 0.1)
        offsets = np.linspace(-0.5, 0.5, self.size, dtype=np.float32)
        outward = offsets * math.cos(angle) + offsets[:, None] * math.sin(angle)
        band = outward > rng.uniform(0.2, 0.45)
        image[band] = pick([0, 0, 0, 255, rng.integers(256, size=3)], rng)
        labels[band] = BACKGROUND

    def _add_shadow(self, image: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        """A doorway, a pole or a whole wall behind the head, in about the colour of the hair."""
        upper = labels[: self.size // 2]
        upper[upper == UNKNOWN] = BACKGROUND
        centre = (self.size * rng.uniform(0.15, 0.85, 2)).tolist()
        sides = self.size * log_uniform(0.08, 2.5, rng), self.size * rng.uniform(0.6, 2)
        corners = cv2.boxPoints((centre, sides, rng.normal(0, 25))).astype(np.int32)
        shape = cv2.fillConvexPoly(np.zeros_like(labels), corners, (1,))
        view = random_view(self.styles, self.size, rng).astype(np.float32)
        hair = np.array(cv2.mean(image, (labels == HAIR).view(np.uint8))[:3])
        hair *= rng.uniform(0.3, 1.4)
        view = (view - cv2.mean(view)[:3]) * rng.uniform(0, 0.6) + hair + rng.normal(0, 6, 3)
        # A little wider than the mask, or a rim of the old background would give the outline away.
        behind = cv2.dilate((labels == BACKGROUND).view(np.uint8), np.ones((3, 3)))
        _blend(image, view.clip(0, 255), behind * shape)

    def _recolour(self, image: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        """Few of the photos have dark skin or grey hair."""
        if rng.random() < 0.18:
            gain = rng.uniform(0.3, 0.8) ** np.array([0.85, 1.05, 1.15])
            _blend(image, image * gain, np.isin(labels, (SKIN, BROWS, LIPS)))
        if rng.random() < 0.07:
            grey = (image.mean(axis=2, keepdims=True) / 255) ** rng.uniform(0.35, 1)
            _blend(image, grey * rng.uniform(215, 255, 3), labels == HAIR)

    def _cover(self, image: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> None:
        view = random_view(self.styles, self.size, rng)
        plain = rng.uniform(0, 0.9)
        _blend(image, (1 - plain) * view + plain * view.mean(axis=(0, 1)), mask)

    def _add_hat(
        self, image: np.ndarray, labels: np.ndarray, face: float, rng: np.random.Generator
    ) -> None:
        """A crown and a brim above the brows, for a face that is this share of the crop."""
        unit, mask = face * self.size, np.zeros(labels.shape, np.uint8)
        centre = (self.size / 2, self.size / 2 - unit * rng.uniform(0.62, 0.85))
        angle, middle = rng.normal(0, 9), tuple(map(round, centre))
        crown = (math.ceil(unit * rng.uniform(0.55, 0.8)), math.ceil(unit * rng.uniform(0.5, 0.9)))
        cv2.ellipse(mask, middle, crown, angle, 180, 360, (1,), -1)
        brim = (unit * rng.uniform(1.1, 2.2), unit * rng.uniform(0.1, 0.3))
        cv2.ellipse(mask, (centre, brim, angle), (1,), -1)
        self._cover(image, mask > 0, rng)
        labels[mask > 0] = HAT


def _blend(image: np.ndarray, other: np.ndarray, mask: np.ndarray) -> None:
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0.7)
    image[:] = cv2.blendLinear(other.astype(np.uint8), image, alpha, 1 - alpha)
