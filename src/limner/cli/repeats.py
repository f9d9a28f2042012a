"""`limner repeats`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli._collection import Inputs, Reading, reads_collection
from limner.cli._results import plan, write_picture, write_rows
from limner.cli._shared import say


@reads_collection(by="artist", all_faces=True)
def command(
    reading: Reading,
    collection: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The table of pairs: .csv or .xlsx.")],
    sheet: Annotated[
        Path | None, Option(help="A picture of each pair, one laid on the other.")
    ] = None,
) -> None:
    """Find copies, replicas and reversed cartoons among all the faces of a collection."""
    from limner.api.findings import repeats
    from limner.study.sheets import repeats_sheet
    from limner.study.tables import repeats_table

    outputs = plan(force=reading.force, table=output, picture=sheet)
    found = reading.read(collection, outputs, keep_all=True, most_listed=3)
    pairs = repeats(found)
    write_rows(outputs, output, repeats_table(pairs))
    if sheet:
        write_picture(outputs, sheet, repeats_sheet(pairs))
    say(f"Wrote {output}; faces: {len(found.sitters)}; pairs: {len(pairs)}")
