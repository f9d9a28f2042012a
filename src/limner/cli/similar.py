"""`limner similar`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from limner.cli import _shared as shared

if TYPE_CHECKING:
    from limner.study.likeness import Likeness

_KINDS = {"geometry": "geometry alone", "both": "geometry and texture"}


def command(
    image: Annotated[Path, Argument(help="The portrait.")],
    collection: Annotated[
        list[Path], Option("--in", help="A folder with a sub-folder for each artist.")
    ],
    count: Annotated[int, Option(min=1, help="How many works and artists to show.")] = 5,
    face: Annotated[int, Option(min=1, help="Which of its faces; 1 is the largest.")] = 1,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A picture of it beside the nearest works.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    metadata: shared.Metadata = None,
    by: shared.By = "artist",
    where: shared.Where = None,
    texture: shared.Texture = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
) -> None:
    """Find the works nearest to a portrait, and rank a collection's artists for it."""
    from limner.api.likeness import choose_face, similar
    from limner.files import refuse_overwriting
    from limner.images import check_image_path, write_image

    if output:
        check_image_path(output)
        refuse_overwriting(output, [image])
    chosen = choose_face(image, face, redetect=redetect, model=model)
    found = shared.read(
        collection, output=output, metadata=metadata, by=by, where=where, all_faces=all_faces,
        redetect=redetect, model=model, pictures=True, most_listed=3,
    )  # fmt: skip
    likeness = similar(image, found, face=chosen, count=count, texture=texture)
    typer.echo(json.dumps(likeness.summary()) if as_json else "\n".join(_lines(likeness, count)))
    if output:
        write_image(output, likeness.sheet())
    shared.finish(found)


def _lines(likeness: "Likeness", count: int) -> Iterator[str]:
    yield f"Nearest works, by {_KINDS[likeness.kind]} (1 is the same, 0 unrelated)"
    for sitter, cosine in likeness.nearest:
        title, date = sitter.work.value("title"), sitter.work.value("date")
        about = ", ".join(part for part in (sitter.group, title, date) if part)
        yield f"  {cosine:5.2f}  {sitter.work.name}" + f"  ({about})" * bool(about)
    if likeness.ranking:
        yield f"\nProbabilities, if it belongs to one of these {len(likeness.ranking)}"
        for group, probability in likeness.ranking[:count]:
            yield f"  {probability:5.0%}  {group}"
        first = likeness.ranking[0][0]
        yield f"\nWhat speaks for {first} (factors on the odds; under 1, against)"
        yield "  " + ", ".join(f"{name} {factor:.3g}" for name, factor in likeness.evidence)
        yield from (f"  {trait}" for trait in likeness.traits)
    yield ""
    if accuracy := likeness.accuracy:
        low, high = accuracy.interval
        yield (
            f"Cross-validated accuracy on this collection: {accuracy.right:.0%} of {accuracy.count}"
            f" faces (95% interval {low:.0%} to {high:.0%}; chance {accuracy.chance:.0%})."
        )
    elif likeness.ranking:
        yield "The accuracy is unknown: no group has a second work to test it with."
    else:
        yield "A ranking needs two groups or more, such as a sub-folder for each artist."
    if likeness.same_work:
        names = ", ".join(dict.fromkeys(sitter.work.name for sitter in likeness.same_work))
        yield f"The collection holds this very work, which was set aside: {names}"
    yield from likeness.cautions
    yield "This is likeness within one collection, not proof of authorship."
