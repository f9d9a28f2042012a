"""`limner sheet`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli import _shared as shared
from limner.cli._results import plan, write_picture


def command(
    collection: shared.Inputs,
    sort: Annotated[
        str, Option(metavar="MEASURE", help="Such as elongation, nose_length or turn.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")],
    count: Annotated[int, Option(min=2, help="Of more faces, show so many at even steps.")] = 400,
    size: Annotated[int, Option(min=16, max=1024, help="Each face's side in pixels.")] = 160,
    metadata: shared.Metadata = None,
    by: shared.By = "artist",
    where: shared.Where = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
    force: shared.Force = False,
) -> None:
    """Lay out a collection's faces in the order of a measure."""
    from limner.api.findings import sheet
    from limner.study.measures import check_measure

    check_measure(sort)
    outputs = plan(force=force, picture=output)
    found = shared.read(
        collection, outputs=outputs, metadata=metadata, by=by, where=where, all_faces=all_faces,
        redetect=redetect, model=model, min_score=min_score, pictures=True, most_listed=3,
    )  # fmt: skip
    write_picture(outputs, output, sheet(found, sort, count=count, size=size))
    shared.say(f"Wrote {output}")
    shared.finish(found)
