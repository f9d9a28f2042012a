"""`limner study`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from limner.cli._collection import Reading, reads_collection
from limner.cli._results import plan
from limner.cli._shared import say
from limner.errors import UsageError

Texture = Annotated[bool, Option(help="Compare the paint too, and not the geometry alone.")]
Vgg = Annotated[
    bool, Option("--vgg", help="The paper's texture, of the whole picture. It needs torch.")
]


def texture_choice(texture: bool, vgg: bool) -> bool | Literal["vgg"]:
    """The `texture` of a `Study`."""
    if vgg and not texture:
        raise UsageError("give --vgg or --no-texture, not both")
    return "vgg" if vgg else texture


@reads_collection()
def command(
    reading: Reading,
    collection: Annotated[
        list[Path],
        Argument(help="A folder with a sub-folder for each artist, or a metadata table."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The HTML page to write.")],
    texture: Texture = True,
    vgg: Vgg = False,
    figures: Annotated[
        Literal["png", "svg", "pdf"] | None, Option(help="Save each figure too.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Of the atlas and the shuffles.")] = 0,
) -> None:
    """Write a report on how a collection's artists shape the face, and who is close to whom."""
    from limner.study.analysis import Study
    from limner.study.report import check_report_path, write_report

    kind = texture_choice(texture, vgg)
    check_report_path(output, figures)
    outputs = plan(force=reading.force, file=output)
    found = reading.read(collection, outputs, most_listed=5)
    study = Study(found, texture=kind, seed=seed)
    folder = write_report(study, output, figures=figures, force=reading.force)
    if study.texture_note:
        say(study.texture_note)
    say(f"Wrote {output}, and its tables in {folder}; faces: {len(found.sitters)}")
