"""A run's folder, in which each step of training leaves a file and is skipped if that exists."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from limner.training.networks.architectures import Design, Module, build, load_pretrained
from limner.training.networks.checkpoints import load_network, save_network
from limner.training.networks.export import export, import_network, unfold_norms
from limner.training.networks.loop import Samples, Schedule, fit, some_inputs
from limner.training.networks.slimming import slim

_NORM_SAMPLES, _CALIBRATION, _SLIMMING = 64, 128, 480


@dataclass(frozen=True)
class Trainer:
    """Trains networks into `folder`.

    Attributes:
        backbones: a folder of pretrained weights, to use instead of the Hugging Face hub.
        scale: the share of each schedule's samples to train on.
    """

    folder: Path
    backbones: Path | None = None
    scale: float = 1.0
    seed: int = 0

    def train(
        self,
        name: str,
        design: Design,
        schedule: Schedule,
        samples: Callable[[], Samples],
        start: Callable[[], Path] | None = None,
    ) -> Path:
        """Train from the weights or the ONNX file at `start`, or else from the backbone."""
        path = self.folder / f"{name}.safetensors"
        if not path.exists():
            count = max(round(schedule.samples * self.scale), 1)
            # A shortened run still needs its steps.
            batch = min(schedule.batch, max(count // 250, 2))
            seed = schedule.seed + 100 * self.seed
            schedule = replace(schedule, samples=count, batch=batch, seed=seed)
            first, mix = start and start(), samples()
            torch.manual_seed(seed)
            network = self._first_weights(design, first, mix)
            fit(network, mix, schedule, path.with_suffix(".checkpoint"))
            save_network(network, path)
        return path

    def slim(self, name: str, whole: Path, samples: Callable[[], Samples]) -> Path:
        """A narrower transformer, which answers `samples` as the ONNX file at `whole` does."""
        path = self.folder / f"{name}.safetensors"
        if not path.exists():
            images = some_inputs(samples(), max(round(_SLIMMING * self.scale), 2))
            save_network(slim(import_network(whole), images), path)
        return path

    def export(self, trained: Path, samples: Callable[[], Samples] | None = None) -> Path:
        """Those weights as an ONNX file. A CNN's ranges are measured on `samples`."""
        path = trained.with_suffix(".onnx")
        if not path.exists():
            network, images = load_network(trained), []
            if samples and not network.design.depth:
                images = list(samples().batch(_CALIBRATION, np.random.default_rng(0))["image"])
            export(network, path, images)
        return path

    def _first_weights(self, design: Design, first: Path | None, mix: Samples) -> Module:
        network = build(design)
        if not first:
            load_pretrained(network, self.backbones)
            return network
        is_exported = first.suffix == ".onnx"
        earlier = import_network(first) if is_exported else load_network(first)
        network.load_state_dict(earlier.state_dict())
        if is_exported and not design.depth:
            unfold_norms(network, mix.batch(_NORM_SAMPLES, np.random.default_rng(0))["image"])
        return network
