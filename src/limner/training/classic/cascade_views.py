"""What a cascade learns from: many differently cut views of photos and their sketches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner.detection.cpr_channels import LENGTH, face_channels
from limner.face import bounding_box, head_tilt
from limner.geometry.crop import Crop, rotation
from limner.geometry.warp import spline_warp
from limner.markup import MIRROR
from limner.parallel import available_cores, map_in_threads
from limner.progress import track
from limner.training.classic.cascade_examples import Example
from limner.training.data.deform import deform

MEMORY = 4_000_000_000  # bytes


@dataclass(frozen=True, eq=False)
class Views:
    """Each view's `channels`, true flat `shapes` in crop units, and `weights`."""

    channels: np.ndarray
    shapes: np.ndarray
    weights: np.ndarray


def make_views(
    examples: Sequence[Example],
    count: int | None = None,
    *,
    deformed: float = 0.0,
    seed: int = 0,
    threads: int | None = None,
) -> Views:
    """`count` views of each example: every other one mirrored, and a share of them `deformed`.

    By default there are as many as fit in `MEMORY`, from 2 to 20.
    """
    count = count or min(max(MEMORY // (LENGTH * len(examples)), 2), 20)
    total = count * len(examples)
    views = Views(
        np.empty((total, LENGTH), np.uint8),
        np.empty((total, examples[0].points.size), np.float32),
        np.repeat([example.weight for example in examples], count),
    )

    def fill(number: int) -> None:
        rng = np.random.default_rng([seed, number])
        for view in range(number * count, (number + 1) * count):
            pixels, points = examples[number].pixels, examples[number].points
            if view % 2:
                pixels = pixels[:, ::-1]
                points = points[MIRROR] * (-1, 1) + (pixels.shape[1] - 1, 0)
            if rng.random() < deformed:
                moved = deform(points, rng)
                pixels, points = spline_warp(pixels, points, moved), moved
            crop = _rough_crop(points, rng)
            views.channels[view] = face_channels(pixels, crop)
            views.shapes[view] = crop.to_units(points).ravel()

    filling = map_in_threads(fill, range(len(examples)), threads or available_cores())
    for _ in track(filling, "Cutting views", total=len(examples)):
        pass
    return views


def _rough_crop(points: np.ndarray, rng: np.random.Generator) -> Crop:
    """A crop as a finder or a user's box gives it: mostly close, sometimes far off."""
    tilt = head_tilt(points) + 0.17 * np.clip(rng.standard_t(4), -4, 4)
    level = Crop.from_box(bounding_box(points @ rotation(tilt)))
    across, down, growth = rng.normal(0, (0.025, 0.025, 0.05)) * min(rng.exponential(), 3)
    x, y = rotation(tilt) @ (level.x + across * level.side, level.y + down * level.side)
    return Crop(x, y, level.side * np.exp(growth), tilt)
