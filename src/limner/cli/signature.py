"""`limner signature`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli import _shared as shared
from limner.cli._results import plan, write_rows
from limner.cli.study import Vgg


def command(
    inputs: shared.Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The table to write: .csv or .xlsx.")],
    texture: Annotated[
        bool, Option("--texture", help="Add the style signature: geometry and texture, by PCA.")
    ] = False,
    vgg: Vgg = False,
    metadata: shared.Metadata = None,
    by: shared.By = "artist",
    where: shared.Where = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
    force: shared.Force = False,
) -> None:
    """Write each face's 99 geometric ratios as a table."""
    from limner.study.analysis import Study
    from limner.study.tables import signature_table

    outputs, texture = plan(force=force, table=output), texture or vgg
    collection = shared.read(
        inputs, outputs=outputs, metadata=metadata, by=by, where=where, all_faces=all_faces,
        keep_all=True, redetect=redetect, model=model, min_score=min_score, pictures=texture,
    )  # fmt: skip
    style = (
        Study(collection, texture="vgg" if vgg else True).signatures("both") if texture else None
    )
    write_rows(outputs, output, signature_table(collection, style))
    shared.say(f"Wrote {output}; faces measured: {len(collection.sitters)}")
    shared.finish(collection)
