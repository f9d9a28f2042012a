"""`limner artist`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from limner.cli._collection import Inputs, Reading, reads_collection
from limner.cli._results import plan, write_figure
from limner.cli._shared import say
from limner.errors import UsageError

if TYPE_CHECKING:
    from limner.study.artist import Artist

command = typer.Typer(help="Fit, list and plot artist models.", no_args_is_help=True)

Plain = Annotated[bool, Option("--plain", help="The paper's form: head pose and copies stay in.")]


@command.command()
@reads_collection(by="artist")
def fit(
    reading: Reading,
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The model's JSON file.")],
    name: Annotated[str | None, Option(help="By default, the folder's.")] = None,
    plain: Plain = False,
) -> None:
    """Learn how an artist bends the face."""
    from limner.study.artist import Artist

    if output.suffix.lower() != ".json":
        raise UsageError(f"{output}: a model's file ends in .json")
    outputs = plan(force=reading.force, file=output)
    collection = reading.read(inputs, outputs, keep_all=plain, pictures=not plain)
    artist = Artist.fit(collection, name=name, plain=plain)
    outputs.write(output, artist.to_json())
    _describe(artist)
    say(f"Wrote {output}")


@command.command("list")
def list_built_in() -> None:
    """List the built-in models, with their strongest departures from the natural face."""
    from limner.study.artist import Artist, built_in_names

    for name in built_in_names():
        artist = Artist.load(name)
        clear = [departure.change for departure in artist.departures() if departure.is_clear]
        strongest = ", ".join(clear[:3]) or "no clear departure"
        typer.echo(f"{name:<12} {artist.name:<22} {artist.n_faces:>3} faces  {strongest}")


@command.command()
@reads_collection()
def plot(
    reading: Reading,
    artists: Annotated[list[Path], Argument(help="Built-in names, model files or folders.")],
    output: Annotated[Path, Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    points: Annotated[int, Option(help="68, or 5: eyes, nose and the mouth's corners.")] = 68,
    measure: Annotated[
        list[str] | None, Option(help="Plot this, such as nose_length, against the works' dates.")
    ] = None,
    plain: Plain = False,
) -> None:
    """Plot artists side by side over the natural face, or a measure over time."""
    from limner.drawing.spreads import spread_figure
    from limner.study.analysis import Study
    from limner.study.artist import Artist, artist_of
    from limner.study.statistics import LEVEL
    from limner.study.trends import Timeline

    outputs = plan(force=reading.force, figure=output)
    folders = [path for path in artists if path.exists() and path.suffix.lower() != ".json"]
    if measure and folders != artists:
        raise UsageError("--measure needs folders of dated works: a model holds no dates")
    models = [Artist.load(source) for source in artists if source not in folders]
    if folders:
        collection = reading.read(folders, outputs, keep_all=plain, pictures=not plain)
    if measure:
        timeline = Timeline(Study(collection), measure)
        write_figure(outputs, output, timeline.figure())
        for trend in timeline.trends:
            typer.echo(f"{trend}; {'clear' if timeline.p_of(trend) < LEVEL else 'may be chance'}")
    else:
        if folders:
            groups = collection.groups or {collection.catalogue.name: list(collection.sitters)}
            for name, sitters in groups.items():
                models.append(artist_of(sitters, name, plain=plain, threads=collection.threads))
        write_figure(outputs, output, spread_figure(models, points=points))
        for artist in models:
            _describe(artist)
    say(f"Wrote {output}")


def _describe(artist: "Artist") -> None:
    typer.echo(f"{artist.name}, from {artist.n_faces} face{'s' * (artist.n_faces != 1)}:")
    clear = [str(departure) for departure in artist.departures() if departure.is_clear]
    for line in clear[:6] or ["no departure from the natural face is clear of chance"]:
        typer.echo(f"  {line}")
