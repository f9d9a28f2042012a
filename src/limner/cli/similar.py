"""`limner similar`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from limner.cli._collection import Reading, reads_collection
from limner.cli._results import plan, write_figure, write_picture
from limner.cli.study import Texture, Vgg, texture_choice

if TYPE_CHECKING:
    from limner.study.likeness import Likeness

_KINDS = {"geometry": "geometry alone", "both": "geometry and texture"}


@reads_collection()
def command(
    reading: Reading,
    image: Annotated[Path, Argument(help="The portrait.")],
    collection: Annotated[
        list[Path], Option("--in", help="A folder with a sub-folder for each artist.")
    ],
    count: Annotated[int, Option(min=1, help="How many works and artists to show.")] = 5,
    face: Annotated[int, Option(min=1, help="Which of its faces; 1 is the largest.")] = 1,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A picture of it beside the nearest works.")
    ] = None,
    figure: Annotated[
        Path | None, Option(help="A figure of it among the first artist's works and outsiders.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    texture: Texture = True,
    vgg: Vgg = False,
) -> None:
    """Say which artist of a collection a portrait is like, if any, and find the nearest works."""
    from limner.api.likeness import choose_face, similar

    kind = texture_choice(texture, vgg)
    outputs = plan(force=reading.force, picture=output, figure=figure)
    outputs.protect([image])
    chosen = choose_face(
        image, face, redetect=reading.redetect, model=reading.model, min_score=reading.min_score
    )
    found = reading.read(collection, outputs, most_listed=3)
    likeness = similar(image, found, face=chosen, count=count, texture=kind)
    typer.echo(json.dumps(likeness.summary()) if as_json else "\n".join(_lines(likeness, count)))
    if output:
        write_picture(outputs, output, likeness.sheet())
    if figure:
        write_figure(outputs, figure, likeness.figure())


def _lines(likeness: "Likeness", count: int) -> Iterator[str]:
    yield likeness.verdict_words
    yield f"\nNearest works, by {_KINDS[likeness.kind]} (1 is the same, 0 unrelated)"
    for sitter, cosine in likeness.nearest:
        title, date = sitter.work.value("title"), sitter.work.value("date")
        about = ", ".join(part for part in (sitter.group, title, date) if part)
        yield f"  {cosine:5.2f}  {sitter.work.name}" + f"  ({about})" * bool(about)
    if likeness.ranking:
        yield f"\nProbabilities, if it is known to be by one of these {len(likeness.ranking)}"
        for group, probability in likeness.ranking[:count]:
            yield f"  {probability:5.0%}  {group}"
        first = likeness.ranking[0][0]
        yield f"\nWhat speaks for {first} (factors on the odds; under 1, against)"
        yield "  " + ", ".join(f"{name} {factor:.3g}" for name, factor in likeness.evidence)
        yield from (f"  {trait}" for trait in likeness.traits)
    yield ""
    yield from likeness.sentences()
