"""`limner train`: make the shipped models again, or fine-tune one."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from limner.cli import train_classic
from limner.cli._shared import Force
from limner.errors import UsageError, needs_extra
from limner.outputs import Outputs

command = typer.Typer(
    no_args_is_help=True, help="Train the models, or fine-tune one on your faces."
)
command.command()(train_classic.edges)
command.command()(train_classic.cpr)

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
    start: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder of models to go on from."),
    ] = None,
    copies: Annotated[
        Path | None, typer.Option(exists=True, help="Stylised photos from `limner augment`.")
    ] = None,
    scale: Scale = 1.0,
    seed: Seed = 0,
    backbones: Backbones = None,
    force: Force = False,
) -> None:
    """Train and export every network, and the manifest that makes them a bundle."""
    from limner.detection.bundle import MANIFEST, NETWORKS, shipped_bundle

    names = [MANIFEST, *(shipped_bundle().files[role].name for role in NETWORKS)]
    outputs = Outputs(force=force, inputs=[start / name for name in names] if start else [])
    outputs.check(*(output / name for name in names))
    with needs_extra("train", "Training"):
        from limner.training.data.library import Library
        from limner.training.networks.recipe import Recipe
        from limner.training.networks.trainer import Trainer
    _log_progress()
    library = Library(data, copies=copies, scale=scale)
    Recipe(library, Trainer(output, backbones, scale, seed), start).finish(outputs)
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
    force: Force = False,
) -> None:
    """Train the small network with and without each part of the first paper's method."""
    outputs = Outputs(force=force)
    outputs.check(*(output / f"{name}.onnx" for name in variant or ()))
    with needs_extra("train", "Training"):
        from limner.training.data.library import Library
        from limner.training.networks.ablation import plan_ablation, train_variant
        from limner.training.networks.checkpoints import load_network
        from limner.training.networks.export import export
        from limner.training.networks.trainer import Trainer
    _log_progress()
    runs = plan_ablation(variant or [], copies or [])
    outputs.check(*(output / f"{name}.onnx" for name in runs))
    library, trainer = Library(data), Trainer(output, backbones, scale, seed)
    for name, run in runs.items():
        network = load_network(train_variant(library, trainer, name, *run))
        with outputs.writing(output / f"{name}.onnx") as path:
            export(network, path)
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
    force: Force = False,
) -> None:
    """Adapt a landmark model to your own labelled faces."""
    from limner.detection.detector import get_detector
    from limner.detection.networks import OnnxNetwork

    start = get_detector(model).path
    if output.suffix != ".onnx":
        raise UsageError(f"the output must be an .onnx file, not {output.name}")
    outputs = Outputs(force=force, inputs=[start, labelled])
    outputs.check(output)
    # Opened now, so that a damaged file is named before torch is loaded.
    OnnxNetwork(start, "landmarks", 1)
    with needs_extra("train", "Fine-tuning"):
        from limner.training.networks import finetune as tuning
        from limner.training.networks.export import export
    _log_progress()
    checkpoint = output.with_suffix(".checkpoint")
    network, count = tuning.finetune(labelled, start, checkpoint, samples=samples, seed=seed)
    with outputs.writing(output) as path:
        export(network, path)
    typer.echo(f"Learnt from {count} faces. Use the model with --model {output}", err=True)
