"""`limner repeats`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli import _shared as shared
from limner.cli._results import plan, write_picture, write_rows


def command(
    collection: shared.Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The table of pairs: .csv or .xlsx.")],
    sheet: Annotated[
        Path | None, Option(help="A picture of each pair, one laid on the other.")
    ] = None,
    metadata: shared.Metadata = None,
    where: shared.Where = None,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
    force: shared.Force = False,
) -> None:
    """Find copies, replicas and reversed cartoons among all the faces of a collection."""
    from limner.api.findings import repeats
    from limner.study.sheets import repeats_sheet
    from limner.study.tables import repeats_table

    outputs = plan(force=force, table=output, picture=sheet)
    found = shared.read(
        collection, outputs=outputs, metadata=metadata, where=where, all_faces=True, keep_all=True,
        redetect=redetect, model=model, min_score=min_score, pictures=True, most_listed=3,
    )  # fmt: skip
    pairs = repeats(found)
    write_rows(outputs, output, repeats_table(pairs))
    if sheet:
        write_picture(outputs, sheet, repeats_sheet(pairs))
    shared.say(f"Wrote {output}; faces: {len(found.sitters)}; pairs: {len(pairs)}")
    shared.finish(found)
