"""`limner artist`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from limner.cli import _shared as shared
from limner.errors import UsageError

if TYPE_CHECKING:
    from limner.study.artist import Artist

command = typer.Typer(help="Fit, list and plot artist models.", no_args_is_help=True)

Plain = Annotated[bool, Option("--plain", help="The paper's form: head pose and profiles stay in.")]


@command.command()
def fit(
    inputs: shared.Inputs,
    output: Annotated[Path, Option("--output", "-o", help="The model's JSON file.")],
    name: Annotated[str | None, Option(help="By default, the folder's.")] = None,
    plain: Plain = False,
    metadata: shared.Metadata = None,
    where: shared.Where = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
) -> None:
    """Learn how an artist bends the face."""
    from limner.api.artist import Artist

    if output.suffix.lower() != ".json":
        raise UsageError(f"{output}: a model's file ends in .json")
    collection = shared.read(
        inputs, output=output, metadata=metadata, where=where, all_faces=all_faces,
        keep_all=plain, redetect=redetect, model=model,
    )  # fmt: skip
    artist = Artist.fit(collection, name=name, plain=plain)
    artist.save(output)
    _describe(artist)
    shared.say(f"Wrote {output}")
    shared.finish(collection)


@command.command("list")
def list_built_in() -> None:
    """List the built-in models, with their strongest departures from the natural face."""
    from limner.study.artist import Artist, built_in_names

    for name in built_in_names():
        artist = Artist.load(name)
        strongest = ", ".join(departure.change for departure in artist.departures()[:3])
        typer.echo(f"{name:<11} {artist.name:<22} {artist.n_faces:>3} faces  {strongest}")


@command.command()
def plot(
    artists: Annotated[list[Path], Argument(help="Built-in names, model files or folders.")],
    output: Annotated[Path, Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    points: Annotated[int, Option(help="68, or 5: eyes, nose and the mouth's corners.")] = 68,
    measure: Annotated[
        list[str] | None, Option(help="Plot this, such as nose_length, against the works' dates.")
    ] = None,
    plain: Plain = False,
    metadata: shared.Metadata = None,
    by: shared.By = "artist",
    where: shared.Where = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
) -> None:
    """Plot artists side by side over the natural face, or a measure over time."""
    from limner.collection.sitters import points_of
    from limner.drawing.figures import figure_format, save_figure
    from limner.drawing.spreads import spread_figure
    from limner.study.artist import Artist
    from limner.study.trends import Timeline

    figure_format(output)
    folders = [path for path in artists if path.exists() and path.suffix.lower() != ".json"]
    if measure and folders != artists:
        raise UsageError("--measure needs folders of dated works: a model holds no dates")
    models = [Artist.load(source) for source in artists if source not in folders]
    options: dict[str, Any] = {
        "metadata": metadata, "by": by, "where": where, "all_faces": all_faces,
        "keep_all": plain, "redetect": redetect, "model": model,
    }  # fmt: skip
    collections = [shared.read(folders, output=output, **options)] if folders else []
    if measure:
        timeline = Timeline(collections[0], measure)
        save_figure(timeline.figure(), output)
        for trend in timeline.trends:
            typer.echo(trend)
    else:
        for collection in collections:
            groups = collection.groups or {collection.catalogue.name: list(collection.sitters)}
            for name, sitters in groups.items():
                models.append(Artist.from_points(points_of(sitters), name, plain=plain))
        save_figure(spread_figure(models, points=points), output)
        for artist in models:
            _describe(artist)
    shared.say(f"Wrote {output}")
    shared.finish(*collections)


def _describe(artist: "Artist") -> None:
    typer.echo(f"{artist.name}, from {artist.n_faces} face{'s' * (artist.n_faces != 1)}:")
    clear = [str(departure) for departure in artist.departures() if departure.is_clear]
    for line in clear[:6] or ["no departure from the natural face is clear of its interval"]:
        typer.echo(f"  {line}")
