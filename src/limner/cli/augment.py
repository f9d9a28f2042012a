"""`limner augment`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from limner.cli._results import plan, write_picture
from limner.cli._shared import Force, say


def command(
    labelled: Annotated[
        Path, Argument(help="Images with .pts or .ljson beside them, or one file of labels.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the copies.")],
    styles: Annotated[
        list[Path] | None, Option(help="Artworks without faces: a folder, a file or a glob.")
    ] = None,
    copies: Annotated[int, Option(help="How many copies of each face.")] = 9,
    texture: Annotated[
        Literal["gatys", "fast", "none"],
        Option(help="gatys (the paper's), fast (as in training) or none."),
    ] = "gatys",
    geometry: Annotated[bool, Option(help="Change each face's proportions too.")] = True,
    crop: Annotated[bool, Option(help="Show a square round the face, not the whole image.")] = True,
    size: Annotated[int, Option(help="A copy's longer side in pixels.")] = 256,
    steps: Annotated[int | None, Option(help="Steps of Gatys' optimisation.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same copies.")] = 0,
    batch: Annotated[int | None, Option(help="Copies optimised together.")] = None,
    weights: Annotated[Path | None, Option(help="VGG16's safetensors file.")] = None,
    device: Annotated[str | None, Option(help="By default a GPU, if there is one.")] = None,
    minutes: Annotated[float | None, Option(min=0, help="Stop after this long.")] = None,
    sheet: Annotated[
        bool, Option("--sheet", help="Write a contact sheet, sheet.jpg, in the output folder.")
    ] = False,
    force: Force = False,
) -> None:
    """Make artistic copies of labelled faces, with the labels moved to match. Rerun to resume."""
    from limner.api.augment import augment

    outputs = plan(force=force, picture=output / "sheet.jpg" if sheet else None)
    result = augment(
        labelled,
        output,
        styles=styles or (),
        copies=copies,
        texture=texture,
        geometry=geometry,
        crop=crop,
        size=size,
        steps=steps,
        seed=seed,
        batch=batch,
        weights=weights,
        device=device,
        minutes=minutes,
    )
    for problem in result.problems:
        say(f"limner: left out {problem}")
    state = f"{len(result.copies)} of {result.planned}"
    say(f"Made {result.made} copies; {output} now holds {state}.")
    if sheet and result.copies:
        write_picture(outputs, output / "sheet.jpg", result.sheet())
        say(f"Wrote {output / 'sheet.jpg'}")
    if result.problems:
        raise typer.Exit(1)
