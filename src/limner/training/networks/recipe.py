"""The recipe that makes every shipped network from the data folders."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from limner.training.data import mixes
from limner.training.data.pictures import (
    ART,
    PHOTOS,
    SCENES,
    STYLES,
    Library,
    is_held_out,
    load_labelled,
    load_labels,
    load_library,
    save_labels,
)
from limner.training.networks import labelling
from limner.training.networks.architectures import DESIGNS, Design, build, load_pretrained
from limner.training.networks.checkpoints import load_network, save_network
from limner.training.networks.export import export
from limner.training.networks.loop import Samples, Schedule, fit
from limner.training.networks.shapes import train_shapes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """How much to train. With no `rounds` of teaching, the art keeps the labels it came with."""

    rounds: int
    schedules: dict[str, Schedule]


PLANS = {
    "short": Plan(
        0,
        {
            "draft-finder": Schedule(62_000, 8, 3e-3),
            "accurate": Schedule(400_000, 192, 2e-3, block_rate=3e-4),
            "polished": Schedule(94_000, 24, 6e-4, block_rate=8e-5, frozen=2, seed=5),
            "fast": Schedule(700_000, 384, 4e-3),
            "finder": Schedule(175_000, 96, 3e-3, seed=1),
        },
    ),
    "long": Plan(
        2,
        {
            "draft-finder": Schedule(200_000, 64, 3e-3),
            "teacher-1": Schedule(110_000, 48, 1.5e-3, block_rate=1.2e-4, frozen=3),
            "teacher-2": Schedule(130_000, 48, 1e-3, block_rate=1e-4, frozen=3, seed=1),
            "accurate": Schedule(3_000_000, 192, 2e-3, block_rate=3e-4),
            "polished": Schedule(400_000, 96, 1e-3, block_rate=1.5e-4, frozen=2, seed=5),
            "fast": Schedule(6_000_000, 384, 4e-3),
            "finder": Schedule(1_500_000, 96, 3e-3, seed=1),
        },
    ),
}
CARTOONS = 1500
CLOSE_MARGIN = 1.16
_CALIBRATION = 128
_LABELLED = (*ART, *SCENES, STYLES)
_COMPLETE = ("wider", STYLES)


@dataclass
class Recipe:
    """One run of the recipe. Each step leaves a file in `folder`, and is skipped if that exists.

    Attributes:
        copies: a labelled folder of stylised photos, as `limner augment` makes.
        backbones: a folder of pretrained weights, to use instead of the Hugging Face hub.
        scale: the share of each schedule's samples to train on.
    """

    data: Path
    folder: Path
    plan: Plan
    copies: Path | None = None
    backbones: Path | None = None
    scale: float = 1.0
    seed: int = 0
    designs: dict[str, Design] = field(default_factory=DESIGNS.copy)

    @cached_property
    def library(self) -> Library:
        library = load_library(self.data)
        library[mixes.COPIES] = load_labelled(self.copies, skip=is_held_out) if self.copies else []
        mixes.add_cartoons(library, max(round(CARTOONS * min(self.scale, 1)), 1))
        return library

    def draft_finder(self) -> Path:
        """A finder that knows only the labels that came with the data."""
        return self.train(
            "draft-finder", self.designs["finder"], lambda: mixes.scene_samples(self.library)
        )

    def proposals(self) -> Path:
        """The labels that came with the data, and all that the draft finder takes for a face."""
        path = self.folder / "proposals.npz"
        if not path.exists():
            finder = labelling.TorchNetwork(load_network(self.draft_finder()))
            for folder in (*SCENES, STYLES):
                labelling.propose_faces(finder, self.library[folder])
            save_labels(self.library, _LABELLED, path)
        return path

    def teacher(self, round_: int) -> Path:
        """The first teacher learns from people's points; the second also from the first's."""
        design = self.designs["teacher"]

        def samples() -> Samples:
            if round_ == 1:
                return mixes.face_samples(self.library, design.size, art_points=False)
            return mixes.face_samples(self._labelled_by(round_ - 1), design.size)

        start = (lambda: self.teacher(round_ - 1)) if round_ > 1 else None
        return self.train(f"teacher-{round_}", design, samples, start)

    def labels(self, round_: int) -> Path:
        """That round's teacher's points on all the art, and its verdicts on the proposals.

        Round 0 has no teacher: it only notes the finder's mistakes where the labels are complete.
        """
        path = self.folder / f"labels-{round_}.npz"
        if not path.exists():
            proposals = self.proposals()
            teacher = round_ and labelling.TorchNetwork(load_network(self.teacher(round_)))
            load_labels(self.library, proposals)
            for folder in _LABELLED:
                pictures = self.library[folder]
                if teacher:
                    labelling.label(teacher, pictures, peopled=folder != STYLES)
                elif folder in _COMPLETE:
                    labelling.take_labels_as_complete(pictures)
                marks = [mark for _, mark in mixes.faces_in(pictures)]
                pointed = sum(mark.points is not None for mark in marks)
                log.info("%s: %d faces, %d with points", folder, len(marks), pointed)
            save_labels(self.library, _LABELLED, path)
        return path

    def student(self, name: str) -> Path:
        """The "accurate" or the "fast" landmark network."""
        design = self.designs[name]

        def samples() -> Samples:
            mix = mixes.face_samples(self._labelled_by(self.plan.rounds), design.size)
            # The small network takes the first look, from whatever box it is given.
            return replace(mix, rough=0.25) if name == "fast" else mix

        return self.train(name, design, samples)

    def polished(self) -> Path:
        """The "accurate" network, trained on with closer crops."""
        design = replace(self.designs["accurate"], margin=CLOSE_MARGIN)

        def samples() -> Samples:
            mixes.add_sketches(self.library)
            return mixes.polishing_samples(self._labelled_by(self.plan.rounds), design)

        return self.train("polished", design, samples, lambda: self.student("accurate"))

    def finder(self) -> Path:
        """The draft finder, trained on with its own mistakes and any faces the teacher added."""
        return self.train(
            "finder",
            self.designs["finder"],
            lambda: mixes.scene_samples(self._labelled_by(self.plan.rounds)),
            self.draft_finder,
        )

    def finish(self) -> None:
        """Run every step, and write the models that the package ships into the folder."""
        steps = {"accurate": self.polished(), "fast": self.student("fast"), "finder": self.finder()}
        for name, trained in steps.items():
            export(load_network(trained), self.folder / f"{name}.onnx", self._calibration(name))
        library = self._labelled_by(self.plan.rounds)
        natural, art = (
            np.array(
                [
                    mark.points
                    for folder in folders
                    for _, mark in mixes.faces_in(library[folder])
                    if mark.points is not None
                ]
            )
            for folders in (PHOTOS[:1], ART)
        )
        train_shapes(natural, art, self.folder)

    def _calibration(self, name: str) -> list[np.ndarray]:
        library, size = self._labelled_by(self.plan.rounds), self.designs[name].size
        samples = mixes.face_samples(library, size) if size else mixes.scene_samples(library)
        return list(samples.batch(_CALIBRATION, np.random.default_rng(self.seed))["image"])

    def _labelled_by(self, round_: int) -> Library:
        load_labels(self.library, self.labels(round_))
        return self.library

    def train(
        self,
        name: str,
        design: Design,
        samples: Callable[[], Samples],
        start: Callable[[], Path] | None = None,
    ) -> Path:
        """Train on the schedule of `name`, from `start` or else from the pretrained backbone."""
        path = self.folder / f"{name}.safetensors"
        if not path.exists():
            schedule = self.plan.schedules[name]
            count = max(round(schedule.samples * self.scale), 1)
            # A shortened run still needs its thousand steps.
            batch = min(schedule.batch, max(count // 1000, 8))
            seed = schedule.seed + 2 * self.seed
            schedule = replace(schedule, samples=count, batch=batch, seed=seed)
            first, mix = start and start(), samples()
            torch.manual_seed(schedule.seed)
            network = load_network(first) if first else build(design)
            network.design = design
            if not first:
                load_pretrained(network, self.backbones)
            fit(network, mix, schedule, path.with_suffix(".checkpoint"))
            save_network(network, path)
        return path
