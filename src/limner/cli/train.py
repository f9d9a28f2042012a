"""`limner train`: make the shipped models again, or fine-tune one."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from limner.cli import train_classic
from limner.errors import UsageError, needs_extra

command = typer.Typer(
    no_args_is_help=True, help="Train the models, or fine-tune one on your faces."
)
command.command()(train_classic.edges)
command.command()(train_classic.cpr)

PlanName = StrEnum("PlanName", ["short", "long"])
Data = Annotated[
    Path, typer.Argument(exists=True, file_okay=False, help="The folder of training data sets.")
]
Folder = Annotated[
    Path,
    typer.Option(
        "-o", "--output", file_okay=False, help="The run's folder; give it again to resume."
    ),
]
Scale = Annotated[
    float, typer.Option(min=1e-6, help="The share of the recipe's samples to train on.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**20, help="Decides the samples and first weights.")]
Backbones = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="Pretrained weights, instead of the hub's."),
]


def _log_progress() -> None:
    from rich.console import Console
    from rich.logging import RichHandler

    logger = logging.getLogger("limner")
    logger.setLevel(logging.INFO)
    logger.handlers = [RichHandler(console=Console(stderr=True), show_path=False, show_level=False)]


@command.command()
def networks(
    data: Data,
    output: Folder,
    plan: Annotated[
        PlanName,
        typer.Option(help="short made the shipped models; long adds teachers, and needs a GPU."),
    ] = PlanName.short,
    copies: Annotated[
        Path | None, typer.Option(exists=True, help="Stylised photos from `limner augment`.")
    ] = None,
    scale: Scale = 1.0,
    seed: Seed = 0,
    backbones: Backbones = None,
) -> None:
    """Train and export the finder and both landmark networks."""
    with needs_extra("train", "Training"):
        from limner.training.networks.recipe import PLANS, Recipe
    _log_progress()
    Recipe(data, output, PLANS[plan], copies, backbones, scale, seed).finish()
    typer.echo(f"The models are in {output}. Try them with --model {output}", err=True)


@command.command()
def ablation(
    data: Data,
    output: Folder,
    variant: Annotated[
        list[str] | None,
        typer.Option(
            help="basic, geometry, texture, both, both-transformer or both-l2. By default, all."
        ),
    ] = None,
    copies: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True, help="Also train both-NAME, with the labelled folder NAME added."
        ),
    ] = None,
    scale: Scale = 1.0,
    seed: Seed = 0,
    backbones: Backbones = None,
) -> None:
    """Train the small network with and without each part of the first paper's method."""
    with needs_extra("train", "Training"):
        from limner.training.networks.ablation import run_ablation
        from limner.training.networks.recipe import Plan, Recipe
    _log_progress()
    recipe = Recipe(data, output, Plan(0, {}), None, backbones, scale, seed)
    run_ablation(recipe, variant or [], copies or [])
    typer.echo(f"The models are in {output}", err=True)


@command.command()
def finetune(
    labelled: Annotated[
        Path, typer.Argument(exists=True, help="Images with landmark files, or one file of labels.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", dir_okay=False, help="The new .onnx file.")
    ],
    model: Annotated[str, typer.Option(help="accurate, fast, or an .onnx file.")] = "accurate",
    samples: Annotated[int, typer.Option(min=1, help="How many augmented faces to see.")] = 4000,
    seed: Seed = 0,
) -> None:
    """Adapt a landmark model to your own labelled faces."""
    from limner.detection.detector import get_detector
    from limner.files import refuse_overwriting

    start = get_detector(model).path
    if output.suffix != ".onnx":
        raise UsageError(f"the output must be an .onnx file, not {output.name}")
    refuse_overwriting(output, [start, labelled])
    with needs_extra("train", "Fine-tuning"):
        from limner.training.networks import finetune as tuning
    _log_progress()
    count = tuning.finetune(labelled, start, output, samples=samples, seed=seed)
    typer.echo(f"Learnt from {count} faces. Use the model with --model {output}", err=True)
