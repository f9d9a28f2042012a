"""`limner sheet`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli._collection import Inputs, Reading, reads_collection
from limner.cli._results import plan, write_picture
from limner.cli._shared import say


@reads_collection()
def command(
    reading: Reading,
    collection: Inputs,
    sort: Annotated[
        str, Option(metavar="MEASURE", help="Such as elongation, nose_length or turn.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")],
    count: Annotated[int, Option(min=2, help="Of more faces, show so many at even steps.")] = 400,
    size: Annotated[int, Option(min=16, max=1024, help="Each face's side in pixels.")] = 160,
) -> None:
    """Lay out a collection's faces in the order of a measure."""
    from limner.api.findings import sheet
    from limner.study.measures import check_measure

    check_measure(sort)
    outputs = plan(force=reading.force, picture=output)
    found = reading.read(collection, outputs, most_listed=3)
    write_picture(outputs, output, sheet(found, sort, count=count, size=size))
    say(f"Wrote {output}")
