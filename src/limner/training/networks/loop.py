"""The training loop: seeded, resumable, and on a GPU when there is one."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from timm.layers import Attention, DropPath
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from limner.errors import LimnerError, UsageError
from limner.parallel import available_cores
from limner.progress import track
from limner.training.data.face_samples import Arrays
from limner.training.data.pictures import TrainingImage
from limner.training.data.texture import restyle, vary
from limner.training.networks.architectures import (
    PIXEL_MEAN,
    PIXEL_SCALE,
    Design,
    Module,
)
from limner.training.networks.checkpoints import read_tensors, write_tensors
from limner.training.networks.losses import losses

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300
_STYLE_SIDE = 320
_WARM_UP = 0.04


class Samples(Protocol):
    """A source of training batches."""

    @property
    def styles(self) -> list[TrainingImage]:
        """The artworks for the fast artistic texture."""

    def batch(self, count: int, rng: np.random.Generator) -> Arrays:
        """One batch, which depends on `rng` alone."""


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train. The rate warms up, then falls linearly to nothing.

    Attributes:
        rate: AdamW's peak learning rate; for a transformer, that of the head.
        block_rate: the rate of a transformer's top block; each block below has 0.87 of the next.
        frozen: how many of the backbone's first blocks stay as they are, with the stem.
        keep_statistics: leave the batch norms' means and variances as they are.
        minutes: finish by then, with the whole fall of the rate, even if samples are left.
    """

    samples: int
    batch: int
    rate: float
    block_rate: float = 0.0
    frozen: int = 0
    keep_statistics: bool = False
    minutes: float = math.inf
    seed: int = 0


def best_device() -> torch.device:
    """A CUDA GPU if there is one, else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16, where the hardware has it."""
    native = (
        torch.cuda.is_bf16_supported
        if device.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native())


def fit(network: Module, samples: Samples, schedule: Schedule, checkpoint: Path) -> None:
    """Train `network` in place, going on from `checkpoint` if it exists, and remove that after."""
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    for layer in network.modules():
        if schedule.keep_statistics and isinstance(layer, torch.nn.BatchNorm2d):
            layer.eval()
    if schedule.frozen and not network.design.depth:
        backbone = network.features.backbone
        for part in (backbone.conv_stem, backbone.bn1, backbone.blocks[: schedule.frozen]):
            part.requires_grad_(False).eval()
    optimiser = _optimiser(network, schedule)
    settings = {"design": asdict(network.design), **asdict(schedule)}
    first, spent = _resume(checkpoint, network, optimiser, settings)
    if device.type == "cuda":
        _tune_for_gpu(network)
    else:
        _tune_for_cpu(network)
    styles = _style_bank(samples.styles, device)
    steps = math.ceil(schedule.samples / schedule.batch)
    started = saved = time.monotonic()
    seen, terms = first * schedule.batch, {}
    batches = _batches(samples, schedule, range(first, steps), device)
    for step, batch in enumerate(track(batches, checkpoint.stem, total=steps - first), first):
        elapsed = spent + time.monotonic() - started
        done = max(step / steps, elapsed / (60 * schedule.minutes))
        if done >= 1:
            break
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min((step + 1) / min(_WARM_UP * steps + 1, 150), 1 - done)
        torch.manual_seed(schedule.seed << 32 | step)
        terms = _learn(network, optimiser, _augment(batch, styles), batch)
        seen += schedule.batch
        if step % 500 == 0:
            _report(f"{checkpoint.stem}: {seen} samples, {elapsed:.0f} s", terms)
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            _save(checkpoint, network, optimiser, settings=settings, step=step + 1, spent=elapsed)
            saved = time.monotonic()
    _report(f"{checkpoint.stem}: done after {seen} samples", terms)
    network.eval()
    checkpoint.unlink(missing_ok=True)


def some_inputs(samples: Samples, count: int) -> Tensor:
    """`count` images as `fit` would show them to a network, on the CPU."""
    cpu = torch.device("cpu")
    torch.manual_seed(0)
    (batch,) = _batches(samples, Schedule(count, count, 0), range(1), cpu)
    return _augment(batch, _style_bank(samples.styles, cpu))


def _learn(
    network: Module,
    optimiser: torch.optim.Optimizer,
    images: Tensor,
    truth: dict[str, Tensor],
) -> dict[str, Tensor]:
    with mixed_precision(images.device):
        raw = network(images)
    terms = losses(network.design, raw, truth)
    optimiser.zero_grad()
    torch.stack(list(terms.values())).sum().backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
    optimiser.step()
    return terms


def _report(heading: str, terms: dict[str, Tensor]) -> None:
    values = {name: term.item() for name, term in terms.items()}
    if not all(map(math.isfinite, values.values())):
        raise LimnerError(f"{heading}: training diverged; try a lower learning rate")
    log.info("%s: %s", heading, ", ".join(f"{name} {value:.3f}" for name, value in values.items()))


def _optimiser(network: Module, schedule: Schedule) -> torch.optim.AdamW:
    depth = network.design.depth
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        rate = schedule.rate
        if depth and ".backbone." in name:
            block = int(name.split(".")[3]) if ".blocks." in name else -1
            rate = schedule.block_rate * 0.87 ** (depth - 1 - block)
            parameter.requires_grad_(not schedule.frozen or block >= schedule.frozen)
        if parameter.requires_grad:
            groups.setdefault((rate, 0.05 if parameter.ndim in (2, 4) else 0.0), []).append(
                parameter
            )
    for block in network.features.backbone.blocks[schedule.frozen :] if depth else ():
        block.drop_path1 = block.drop_path2 = DropPath(0.08)
    return torch.optim.AdamW(
        [
            {"params": parameters, "peak": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ],
        betas=(0.9, 0.98),
        fused=True,
    )


def _tune_for_gpu(network: Module) -> None:
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    # Compiling is only for speed, so a machine without a compiler trains all the same.
    torch._dynamo.config.suppress_errors = True
    for block in network.features.backbone.blocks if network.design.depth else ():
        block.compile()


def _tune_for_cpu(network: Module) -> None:
    """Go round two kernels whose backward pass is several times slower in bfloat16."""
    for layer in network.modules():
        if isinstance(layer, Attention):
            layer.fused_attn = False  # type: ignore[misc]
        elif isinstance(layer, torch.nn.Conv2d) and layer.groups > 1:
            layer.__class__ = _FloatConvolution


class _FloatConvolution(torch.nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


class _Batches(Dataset):
    def __init__(self, samples: Samples, schedule: Schedule) -> None:
        self.samples, self.schedule = samples, schedule

    def __getitem__(self, step: int) -> Arrays:
        rng = np.random.default_rng([self.schedule.seed, step])
        batch = self.samples.batch(self.schedule.batch, rng)
        return {**batch, "restyle": np.flatnonzero(batch["restyle"])}


def _batches(
    samples: Samples, schedule: Schedule, steps: range, device: torch.device
) -> Iterator[dict[str, Tensor]]:
    on_gpu = device.type == "cuda"
    loader = DataLoader(
        _Batches(samples, schedule),
        batch_size=None,
        sampler=steps,
        num_workers=min(available_cores(), 10) if on_gpu else 0,
        pin_memory=on_gpu,
        worker_init_fn=_one_thread,
    )
    for batch in loader:
        yield {name: values.to(device, non_blocking=True) for name, values in batch.items()}


def _one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)
    threadpool_limits(1)


def _style_bank(styles: list[TrainingImage], device: torch.device) -> Tensor:
    resized = [cv2.resize(style.pixels, (_STYLE_SIDE, _STYLE_SIDE)) for style in styles]
    bank = np.array(resized, np.uint8).reshape(-1, _STYLE_SIDE, _STYLE_SIDE, 3)
    return torch.from_numpy(bank).to(device).permute(0, 3, 1, 2)


def _augment(batch: dict[str, Tensor], styles: Tensor) -> Tensor:
    images = batch["image"].permute(0, 3, 1, 2).contiguous() / 255
    chosen, size = batch["restyle"], images.shape[-1]
    if len(chosen) and len(styles):
        top, left = torch.randint(_STYLE_SIDE - size + 1, (2,)).tolist()
        works = torch.randint(len(styles), chosen.shape, device=styles.device)
        patches = styles[:, :, top : top + size, left : left + size][works].contiguous()
        images[chosen] = restyle(images[chosen], patches / 255)
    images = (vary(images) * 255 - PIXEL_MEAN) / PIXEL_SCALE
    return images.contiguous(memory_format=torch.channels_last)


def _save(
    path: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer, **notes: object
) -> None:
    moments = {
        f"optimiser/{index}/{name}": value
        for index, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
    }
    write_tensors(path, {**network.state_dict(), **moments}, **notes)


def _resume(
    path: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer, settings: dict
) -> tuple[int, float]:
    """Load the checkpoint, if any; returns the next step and the seconds spent so far."""
    if not path.exists():
        return 0, 0.0
    tensors, notes = read_tensors(path)
    saved_with = notes.get("settings", {"design": settings["design"]})
    # Through `Design`, which gives a field that the file lacks its default.
    if saved_with | {"design": asdict(Design(**saved_with["design"]))} != settings:
        raise UsageError(f"{path} is from a run with other settings: repeat those, or delete it")
    network.load_state_dict({key: tensors.pop(key) for key in network.state_dict()})
    saved = optimiser.state_dict()
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    for key, value in tensors.items():
        _, index, name = key.split("/")
        if value.ndim:  # The fused step takes a moment to lie in memory as its parameter does.
            value = torch.empty_like(parameters[int(index)]).copy_(value)
        saved["state"].setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(saved)
    return notes["step"], notes["spent"]
