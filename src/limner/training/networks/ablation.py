"""The first paper's ablation: equal short runs of the small network on 300-W alone."""

from dataclasses import dataclass, replace
from pathlib import Path

from limner.errors import UsageError
from limner.training.data.face_samples import FaceSamples, Source
from limner.training.data.library import PHOTOS, STYLES, Library
from limner.training.data.mixes import faces_in
from limner.training.data.pictures import is_held_out, load_labelled
from limner.training.networks.architectures import DESIGNS
from limner.training.networks.loop import Schedule
from limner.training.networks.trainer import Trainer

SCHEDULE = Schedule(160_000, 128, 3e-3)


@dataclass(frozen=True)
class Variant:
    """Which of the paper's parts a run uses."""

    geometry: bool = True
    texture: bool = True
    spatial_transformer: bool = False
    loss: str = "softmax"


VARIANTS = {
    "basic": Variant(geometry=False, texture=False),
    "geometry": Variant(texture=False),
    "texture": Variant(geometry=False),
    "both": Variant(),
    "both-transformer": Variant(spatial_transformer=True),
    "both-l2": Variant(loss="l2"),
}


def plan_ablation(names: list[str], copies: list[Path]) -> dict[str, tuple[Variant, Path | None]]:
    """The named variants (or all), and "both" with each folder of `copies` added."""
    if unknown := set(names) - set(VARIANTS):
        raise UsageError(f"no variant {', '.join(unknown)}: choose from {', '.join(VARIANTS)}")
    runs = {name: (VARIANTS[name], None) for name in names or VARIANTS}
    return {**runs, **{f"both-{folder.name}": (Variant(), folder) for folder in copies}}


def train_variant(
    library: Library, trainer: Trainer, name: str, variant: Variant, copies: Path | None
) -> Path:
    """Train one variant; up to a quarter of its samples come from `copies`."""
    design = replace(
        DESIGNS["fast"], spatial_transformer=variant.spatial_transformer, loss=variant.loss
    )

    def samples() -> FaceSamples:
        photos = faces_in(library[PHOTOS])
        extra = load_labelled(copies, skip=is_held_out) if copies else []
        # Or a few copies would be learnt by heart.
        share = min(0.25, 2 * len(extra) / len(photos))
        sources = [
            Source(photos, 1 - share, 0.5 * variant.texture),
            Source(faces_in(extra), share, 0.15),
        ]
        styles, geometry = library[STYLES], 0.6 * variant.geometry
        return FaceSamples(design.size, sources, styles, styles, negatives=0.05, geometry=geometry)

    return trainer.train(name, design, SCHEDULE, samples)
