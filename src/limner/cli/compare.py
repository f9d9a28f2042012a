"""`limner compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from limner.cli._collection import Reading, reads_collection
from limner.cli._results import plan, write_figure
from limner.errors import UsageError


@reads_collection()
def command(
    reading: Reading,
    collection: Annotated[
        str, Argument(help="A folder with a sub-folder for each artist, or a metadata table.")
    ],
    groups: Annotated[
        list[str], Option(metavar="A [B]", help="Two groups; or one, to set against all others.")
    ],
    # An option cannot take one value or two, so the second group arrives as an argument.
    second: Annotated[
        str | None, Argument(hidden=True, metavar="", help="The second group.")
    ] = None,
    adjust_for: Annotated[
        str | None, Option(metavar="COLUMN", help="Take out the effect of sex, beard, turn...")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A figure: .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Test how the faces of one group differ from another's, proportion by proportion."""
    from limner.api.findings import compare

    if second is not None and Path(second).exists() and not Path(collection).exists():
        collection, second = second, collection
    names = groups if second is None else [*groups, second]
    if len(names) > 2:
        raise UsageError('--groups takes one name or two; put a name like "El Greco" in quotes')
    outputs = plan(force=reading.force, figure=output)
    found = reading.read(Path(collection), outputs, most_listed=3)
    comparison = compare(found, *names, adjust_for=adjust_for)
    typer.echo(json.dumps(comparison.summary()) if as_json else comparison)
    if output:
        write_figure(outputs, output, comparison.figure())
