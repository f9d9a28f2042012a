"""`limner sketch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from limner.cli import _shared as shared
from limner.cli._results import write_picture
from limner.outputs import Outputs


def command(
    photos: Annotated[list[Path], Argument(help="A photo; or several, folders or globs.")],
    output: Annotated[Path, Option("--output", "-o", help="An image; for many photos, a folder.")],
    style: Annotated[
        str, Option(help="pencil, paper (the paper's composite, with rectangles), edges or tonal.")
    ] = "pencil",
    suffix: Annotated[str, Option(help="The kind of image to write in a folder.")] = "png",
    landmarks: Annotated[
        bool,
        Option("--landmarks", help="Copy each photo's landmark files too, to train on sketches."),
    ] = False,
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
    forest: Annotated[Path | None, Option(help="A forest from `limner train edges`.")] = None,
    force: shared.Force = False,
) -> None:
    """Draw a photo as a sketch, with care for every face's eyes and mouth."""
    from limner.api.sketching import load_forest, sketch
    from limner.cli._photos import for_each_photo, plan_results

    outputs = Outputs(force=force, inputs=[model, *filter(None, [forest])])
    results = plan_results(photos, output, suffix, outputs=outputs)
    trees = load_forest(forest)

    def draw(photo: Path) -> None:
        drawing = sketch(
            photo,
            style=style,  # type: ignore[arg-type]
            redetect=redetect,
            model=model,
            min_score=min_score,
            forest=trees,
        )
        write_picture(
            outputs, results[photo], drawing if drawing.shape[2] == 4 else drawing[..., 0]
        )
        if landmarks:
            _copy_landmarks(photo, results[photo], outputs)

    for_each_photo(draw, results, "Drew")


def _copy_landmarks(photo: Path, drawing: Path, outputs: Outputs) -> None:
    """The files are written anew, for they name their image and lie on its stored pixels."""
    from limner.formats.record import Record
    from limner.formats.registry import FORMATS
    from limner.formats.sidecar import read_sidecar, sidecar_paths
    from limner.images import image_size

    if (faces := read_sidecar(photo)) is not None:
        record = Record(str(drawing), faces, *image_size(drawing))
        kind = FORMATS[sidecar_paths(photo)[0].suffix[1:].lower()]
        for path, content in kind.files_of(record, drawing.with_suffix("")).items():
            outputs.write(path, content)
