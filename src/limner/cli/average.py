"""`limner average`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli._collection import Inputs, Reading, reads_collection
from limner.cli._results import plan, write_picture
from limner.cli._shared import say


@reads_collection(by="artist")
def command(
    reading: Reading,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The image to write.")],
    size: Annotated[int, Option(min=16, max=4096, help="Its side in pixels.")] = 512,
    mirror: Annotated[bool, Option(help="Mirror faces so that all look one way.")] = True,
    refine: Annotated[bool, Option(help="Lay the features on each other by optical flow.")] = True,
) -> None:
    """Blend portraits into their average face."""
    from limner.study.averages import average_of, averaged
    from limner.study.repeats import distinct

    outputs = plan(force=reading.force, picture=output)
    collection = reading.read(inputs, outputs)
    sitters = distinct(collection.sitters, collection.threads)[0]
    picture = average_of(sitters, size, one_side=mirror, refine=refine, threads=collection.threads)
    write_picture(outputs, output, picture)
    count = len(averaged(sitters))
    unused = {
        "repeats": len(collection.sitters) - len(sitters),
        "other views": len(sitters) - count,
    }
    notes = "".join(f"; {kind} left out: {number}" for kind, number in unused.items() if number)
    say(f"Wrote {output}; faces averaged: {count}{notes}")
