"""Training the parser of regions.

The photos with masks are few and alike. A large teacher learns from them, and labels paintings
and other photos for the small network that is shipped.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from scipy.special import softmax

from limner.detection.networks import Network, OnnxNetwork
from limner.detection.regions import WIDER
from limner.geometry.crop import MARGIN, Crop
from limner.progress import track
from limner.training.data import mixes
from limner.training.data.library import Library
from limner.training.data.pictures import UNKNOWN, Mark, TrainingImage
from limner.training.data.region_samples import RegionSamples
from limner.training.networks.architectures import Design
from limner.training.networks.loop import Samples, Schedule
from limner.training.networks.trainer import Trainer

SCHEDULES = {
    "regions-teacher": Schedule(9_000, 8, 2e-3, block_rate=1.2e-4, frozen=7),
    "regions-student": Schedule(150_000, 24, 2e-3),
    "regions-final": Schedule(66_000, 16, 1.1e-3, seed=1),
    "regions-decoys": Schedule(70_000, 16, 7e-4, frozen=1, seed=2),
}
# The parser learns most of what it knows on smaller crops, in half the time.
_FIRST_SIZE = 160
# The teacher's chance for a region, below which a pixel gets no label.
_SURE = 0.65


def train_parser(library: Library, trainer: Trainer, designs: Mapping[str, Design]) -> Path:
    """Train the teacher and then the parser, and return the parser's ONNX file."""

    def mix(images: Library, design: Design, taught: float = 1.0) -> RegionSamples:
        return mixes.region_samples(images, design.size, design.margin, taught=taught)

    def train(
        name: str,
        design: Design,
        samples: Callable[[], Samples],
        start: Callable[[], Path] | None = None,
    ) -> Path:
        return trainer.train(name, design, SCHEDULES[name], samples, start)

    @cache
    def parsed() -> Library:
        design = designs["regions-teacher"]
        teacher = trainer.export(train("regions-teacher", design, partial(mix, library, design)))
        images = library.with_own_labels()
        _label_all(OnnxNetwork(teacher, "regions", 1), images)
        return images

    full, small = designs["regions"], replace(designs["regions"], size=_FIRST_SIZE)
    student = train("regions-student", small, lambda: mix(parsed(), small))

    def last_mix() -> RegionSamples:
        # The teacher's outlines are coarse, so people's masks have the last word.
        return mix(parsed(), full, taught=0.35)

    def with_decoys() -> Samples:
        return replace(last_mix(), decoys=0.4)

    final = train("regions-final", full, last_mix, start=lambda: student)
    return trainer.export(train("regions-decoys", full, with_decoys, start=lambda: final), last_mix)


def _label_all(teacher: Network, library: Library) -> None:
    images = [one for name, (_, most) in mixes.MODEL_PARSED.items() for one in library[name][:most]]
    for image in track(images, "Parsing", total=len(images)):
        label_regions(teacher, image)


def label_regions(teacher: Network, image: TrainingImage) -> None:
    """Give `image` the regions round its first face, and leave it that face alone."""
    height, width = image.pixels.shape[:2]
    # The sitters have no labels, and fill the middle of their photos.
    image.faces = image.faces[:1] or [Mark(Crop(width / 2, 0.55 * height, 0.6 * width))]
    face = image.faces[0].crop
    close = replace(face, side=face.side * teacher.margin / MARGIN)
    has_more = max(height, width) > 1.25 * close.side
    image.regions = np.full((height, width), UNKNOWN, np.uint8)
    for crop in (replace(close, side=WIDER * close.side), close) if has_more else (close,):
        ((logits,),) = teacher.run([crop.cut(image.pixels, teacher.size)])
        chances = softmax(cv2.resize(cv2.merge(list(logits)), (teacher.size,) * 2), axis=2)
        labels = np.where(chances.max(axis=2) > _SURE, chances.argmax(axis=2), UNKNOWN)
        cv2.warpAffine(
            labels.astype(np.uint8), crop.matrix(teacher.size), (width, height), image.regions,
            cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT,
        )  # fmt: skip
