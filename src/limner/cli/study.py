"""`limner study`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from limner.cli import _shared as shared


def command(
    collection: Annotated[
        list[Path],
        Argument(help="A folder with a sub-folder for each artist, or a metadata table."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The HTML page to write.")],
    metadata: shared.Metadata = None,
    by: shared.By = "artist",
    where: shared.Where = None,
    texture: shared.Texture = None,
    figures: Annotated[str | None, Option(help="Save each figure too: png, svg or pdf.")] = None,
    all_faces: shared.AllFaces = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Of the atlas's layout.")] = 0,
) -> None:
    """Write a report on how a collection's artists shape the face, and who is close to whom."""
    from limner.study.analysis import Study
    from limner.study.report import check_report_path, write_report

    check_report_path(output, figures)
    found = shared.read(
        collection, output=output, metadata=metadata, by=by, where=where, all_faces=all_faces,
        redetect=redetect, model=model, pictures=True, most_listed=5,
    )  # fmt: skip
    study = Study(found, texture=texture, seed=seed)
    folder = write_report(study, output, figures=figures)
    if study.texture_note:
        shared.say(study.texture_note)
    shared.say(f"Wrote {output}, and its tables in {folder}; faces: {len(found.sitters)}")
    shared.finish(found)
