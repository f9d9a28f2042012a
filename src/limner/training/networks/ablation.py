"""The first paper's ablation: equal short runs of the small network on 300-W alone."""

from dataclasses import dataclass, replace
from pathlib import Path

from limner.errors import UsageError
from limner.training.data.face_samples import FaceSamples, Source
from limner.training.data.mixes import faces_in
from limner.training.data.pictures import PHOTOS, STYLES, TrainingImage, is_held_out, load_labelled
from limner.training.networks.checkpoints import load_network
from limner.training.networks.export import export
from limner.training.networks.loop import Schedule
from limner.training.networks.recipe import Recipe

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


def run_ablation(recipe: Recipe, names: list[str], copies: list[Path]) -> None:
    """Export the named variants (or all), and "both" with each folder of `copies` added."""
    if unknown := set(names) - set(VARIANTS):
        raise UsageError(f"no variant {', '.join(unknown)}: choose from {', '.join(VARIANTS)}")
    runs = [(name, VARIANTS[name], None) for name in names or VARIANTS]
    for name, variant, folder in (*runs, *((f"both-{f.name}", Variant(), f) for f in copies)):
        extra = load_labelled(folder, skip=is_held_out) if folder else []
        trained = train_variant(recipe, name, variant, extra)
        export(load_network(trained), trained.with_suffix(".onnx"))


def train_variant(recipe: Recipe, name: str, variant: Variant, extra: list[TrainingImage]) -> Path:
    """Train one variant; up to a quarter of its samples come from `extra`."""
    design = replace(
        recipe.designs["fast"], spatial_transformer=variant.spatial_transformer, loss=variant.loss
    )

    def samples() -> FaceSamples:
        photos = faces_in(recipe.library[PHOTOS[0]])
        # Or a few copies would be learnt by heart.
        share = min(0.25, 2 * len(extra) / len(photos))
        sources = [
            Source(photos, 1 - share, 0.5 * variant.texture),
            Source(faces_in(extra), share, 0.15),
        ]
        styles, geometry = recipe.library[STYLES], 0.6 * variant.geometry
        return FaceSamples(design.size, sources, styles, styles, negatives=0.05, geometry=geometry)

    recipe.plan.schedules.setdefault(name, SCHEDULE)
    return recipe.train(name, design, samples)
