"""`limner convert`."""

from pathlib import Path
from typing import Annotated

import typer

from limner.cli._shared import Force, Metadata, say
from limner.formats import FormatName


def command(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT", help="A label file in any format, or a folder of landmark files."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file; for pts, ljson and iiif, a folder.")
    ],
    format: Annotated[
        FormatName | None,
        typer.Option(case_sensitive=False, help="By default, what the output's suffix says."),
    ] = None,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the images are, if not beside the labels."),
    ] = None,
    metadata: Metadata = None,
    origin: Annotated[
        int, typer.Option(min=0, max=1, help="The first pixel's coordinate in the .pts files read.")
    ] = 1,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="For IIIF: the address that serves the current folder."),
    ] = None,
    force: Force = False,
) -> None:
    """Convert landmarks between JSON Lines, tables, pts, LJSON, COCO, dlib XML and IIIF."""
    from limner.api.convert import convert
    from limner.formats.target import DEFAULT_BASE_URL

    done = convert(
        source,
        output,
        format,
        images=images,
        metadata=metadata,
        origin=origin,
        force=force,
        base_url=base_url or DEFAULT_BASE_URL,
    )
    for line in done.mismatches:
        say(line)
    say(f"Wrote {output} ({done.format}): faces {done.faces}, images {done.images}.")
    if done.failed:
        say(f"Images with an error instead of faces: {done.failed}.")
    if done.absent:
        say(f"Images not found: {done.absent}. --images DIR says where they are.")
