"""`limner average`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from limner.cli import _shared as shared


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
) -> None:
    """Blend portraits into their average face."""
    from limner.api.artist import average
    from limner.images import check_image_path, write_image

    check_image_path(output)
    collection = shared.read(
        inputs, output=output, metadata=metadata, where=where, all_faces=all_faces,
        redetect=redetect, model=model, pictures=True,
    )  # fmt: skip
    write_image(output, average(collection, size=size, one_side=mirror, refine=refine))
    shared.say(f"Wrote {output}; faces averaged: {len(collection.sitters)}")
    shared.finish(collection)
