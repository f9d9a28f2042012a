"""`limner average`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli import _shared as shared
from limner.cli._results import plan, write_picture


def command(
    inputs: shared.Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The image to write.")],
    size: Annotated[int, Option(min=16, max=4096, help="Its side in pixels.")] = 512,
    mirror: Annotated[bool, Option(help="Mirror faces so that all look one way.")] = True,
    refine: Annotated[bool, Option(help="Lay the features on each other by optical flow.")] = True,
    metadata: shared.Metadata = None,
    where: shared.Where = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
    force: shared.Force = False,
) -> None:
    """Blend portraits into their average face."""
    from limner.study.averages import average_of, averaged
    from limner.study.repeats import distinct

    outputs = plan(force=force, picture=output)
    collection = shared.read(
        inputs, outputs=outputs, metadata=metadata, where=where, all_faces=all_faces,
        redetect=redetect, model=model, min_score=min_score, pictures=True,
    )  # fmt: skip
    sitters = distinct(collection.sitters, collection.threads)[0]
    picture = average_of(sitters, size, one_side=mirror, refine=refine, threads=collection.threads)
    write_picture(outputs, output, picture)
    count = len(averaged(sitters))
    unused = {
        "repeats": len(collection.sitters) - len(sitters),
        "other views": len(sitters) - count,
    }
    notes = "".join(f"; {kind} left out: {number}" for kind, number in unused.items() if number)
    shared.say(f"Wrote {output}; faces averaged: {count}{notes}")
    shared.finish(collection)
