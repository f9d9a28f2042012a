"""`limner train edges` and `limner train cpr`: the models that need no neural network."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from limner.cli._shared import Force
from limner.errors import UsageError
from limner.outputs import Outputs

Output = Annotated[Path, Option("--output", "-o", help="The model to write: a .npz file.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same model.")]


def edges(
    folder: Annotated[
        Path, Argument(help="Photos, each with segmentations NAME.seg0.png, NAME.seg1.png...")
    ],
    output: Output,
    trees: Annotated[int, Option(min=1, help="Four of them vote at each place.")] = 8,
    patches: Annotated[int, Option(min=100, help="The patches that a tree learns from.")] = 800_000,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Train the structured edge forest that sketches are drawn with."""
    outputs, start = _begin(output, force)
    from limner.training.classic.edge_forest import read_segmented, train_forest

    photos = list(read_segmented(folder))
    forest = train_forest(photos, trees=trees, patches=patches, seed=seed)
    with outputs.writing(output) as path:
        forest.save(path)
    _report(output, f"{len(photos)} photos", start)


def cpr(
    photos: Annotated[
        list[Path], Argument(help="Labelled photos, which are sketched too: folders or files.")
    ],
    output: Output,
    art: Annotated[
        list[Path] | None, Option(help="Labelled pictures to use as they are. May be repeated.")
    ] = None,
    alpha: Annotated[
        float, Option(min=0, max=1, help="The weight of a photo; its sketch has 1 - alpha.")
    ] = 0.6,
    style: Annotated[
        list[str] | None,
        Option(help="A style of `limner sketch`; several take turns. Default: paper, 3 x tonal."),
    ] = None,
    stages: Annotated[int, Option(min=1, help="Stages of 50 ferns.")] = 100,
    views: Annotated[
        int | None, Option(min=1, help="Views of each face; by default, about 4 GB of them.")
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Use the paper's pixels, stages and composites alone.")
    ] = False,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Train cascaded pose regression on photos and their sketches; use it with --model PATH."""
    outputs, start = _begin(output, force)
    from dataclasses import replace

    from limner.training.classic.cascade import PAPER, CascadeRecipe, train_cascade
    from limner.training.classic.cascade_examples import SKETCH_STYLES, joint_examples
    from limner.training.classic.cascade_views import make_views

    recipe = replace(PAPER if paper else CascadeRecipe(), stages=stages)
    styles = style or (["paper"] if paper else SKETCH_STYLES)
    examples = joint_examples(photos, art or (), alpha=alpha, styles=styles)
    cut = make_views(examples, views, deformed=recipe.deformed, seed=seed)
    cascade = train_cascade(cut, recipe, seed=seed)
    with outputs.writing(output) as path:
        cascade.save(path)
    _report(output, f"{len(cut.shapes)} views of {len(examples)} faces and sketches", start)


def _begin(output: Path, force: bool) -> tuple[Outputs, float]:
    """Check the output before the long work, and give the time."""
    if output.suffix != ".npz" or output.is_dir():
        raise UsageError(f"the output must be a .npz file, not {output}")
    outputs = Outputs(force=force)
    outputs.check(output)
    return outputs, time.monotonic()


def _report(output: Path, data: str, start: float) -> None:
    minutes, megabytes = (time.monotonic() - start) / 60, output.stat().st_size / 1e6
    print(f"Wrote {output} ({megabytes:.1f} MB) from {data} in {minutes:.1f} min.", file=sys.stderr)
