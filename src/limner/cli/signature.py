"""`limner signature`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli._collection import Inputs, Reading, reads_collection
from limner.cli._results import plan, write_rows
from limner.cli._shared import say
from limner.cli.study import Vgg


@reads_collection()
def command(
    reading: Reading,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The table to write: .csv or .xlsx.")],
    texture: Annotated[
        bool, Option("--texture", help="Add the style signature: geometry and texture, by PCA.")
    ] = False,
    vgg: Vgg = False,
) -> None:
    """Write each face's 99 geometric ratios as a table."""
    from limner.study.analysis import Study
    from limner.study.tables import signature_table

    outputs, texture = plan(force=reading.force, table=output), texture or vgg
    collection = reading.read(inputs, outputs, keep_all=True, pictures=texture)
    style = (
        Study(collection, texture="vgg" if vgg else True).signatures("both") if texture else None
    )
    write_rows(outputs, output, signature_table(collection, style))
    say(f"Wrote {output}; faces measured: {len(collection.sitters)}")
