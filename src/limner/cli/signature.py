"""`limner signature`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli import _shared as shared
from limner.errors import UsageError


def command(
    inputs: shared.Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The CSV file to write.")],
    texture: Annotated[
        bool, Option("--texture", help="Add the style signature: geometry and texture, by PCA.")
    ] = False,
    metadata: shared.Metadata = None,
    by: shared.By = "artist",
    where: shared.Where = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
) -> None:
    """Write each face's 99 geometric ratios as CSV."""
    from limner.formats.table import write_table
    from limner.study.analysis import Study
    from limner.study.tables import signature_table

    if output.suffix.lower() != ".csv":
        raise UsageError(f"{output}: signatures are written as .csv")
    collection = shared.read(
        inputs, output=output, metadata=metadata, by=by, where=where, all_faces=all_faces,
        keep_all=True, redetect=redetect, model=model, pictures=texture,
    )  # fmt: skip
    style = Study(collection, texture=True).signatures("both") if texture else None
    write_table(output, *signature_table(collection, style))
    shared.say(f"Wrote {output}; faces measured: {len(collection.sitters)}")
    shared.finish(collection)
