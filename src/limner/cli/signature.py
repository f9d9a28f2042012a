"""`limner signature`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli import _shared as shared
from limner.cli._pictures import plan
from limner.cli.study import Vgg
from limner.errors import UsageError


def command(
    inputs: shared.Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The CSV file to write.")],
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
    """Write each face's 99 geometric ratios as CSV."""
    from limner.formats.table import table_text
    from limner.study.analysis import Study
    from limner.study.tables import signature_table

    if output.suffix.lower() != ".csv":
        raise UsageError(f"{output}: signatures are written as .csv")
    outputs, texture = plan(force=force, file=output), texture or vgg
    collection = shared.read(
        inputs, outputs=outputs, metadata=metadata, by=by, where=where, all_faces=all_faces,
        keep_all=True, redetect=redetect, model=model, min_score=min_score, pictures=texture,
    )  # fmt: skip
    style = (
        Study(collection, texture="vgg" if vgg else True).signatures("both") if texture else None
    )
    outputs.write(output, table_text(*signature_table(collection, style)))
    shared.say(f"Wrote {output}; faces measured: {len(collection.sitters)}")
    shared.finish(collection)
