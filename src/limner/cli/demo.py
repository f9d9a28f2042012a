"""`limner demo`."""

from pathlib import Path
from typing import Annotated

import typer

from limner.cli import _shared as shared
from limner.models import SAMPLES


def command(
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, help="Where the results go.")
    ] = Path("limner-demo"),
    min_score: shared.MinScore = 0.5,
    force: shared.Force = False,
) -> None:
    """Find the faces in the sample pictures: average portraits that limner made."""
    from limner.cli.detect import command as detect

    results = output / "faces.jsonl"
    try:
        detect(
            [str(SAMPLES)],
            output=str(results),
            draw=str(output),
            min_score=min_score,
            force=force,
            workers=1,
        )
    except typer.Exit as stop:
        if stop.exit_code:
            raise
    typer.echo(f"The pictures with their points are in {output}, and the numbers in {results}")
