"""`limner sketch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from limner.cli import _shared as shared
from limner.cli._photos import for_each_photo
from limner.errors import FormatError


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
    forest: Annotated[Path | None, Option(help="A forest from `limner train edges`.")] = None,
) -> None:
    """Draw a photo as a sketch, with care for every face's eyes and mouth."""
    from limner.api.sketching import sketch
    from limner.detection.edge_forest import EdgeForest
    from limner.images import check_image_path, write_image
    from limner.runs.results import plan_results

    results = plan_results(photos, output, suffix)
    for target in results.values():
        check_image_path(target)
    trees = EdgeForest.load(forest) if forest else None

    def draw(photo: Path) -> None:
        drawing = sketch(photo, style=style, redetect=redetect, model=model, forest=trees)
        if landmarks:
            _copy_landmarks(photo, results[photo])
        write_image(results[photo], drawing[..., 0])

    for_each_photo(draw, results, "Drew")


def _copy_landmarks(photo: Path, drawing: Path) -> None:
    from limner.files import write_atomically
    from limner.formats.sidecar import sidecar_paths

    for source in sidecar_paths(photo):
        ending = source.name[len(photo.stem) :].removeprefix(photo.suffix)
        copy = drawing.with_name(drawing.stem + ending)
        if not copy.exists():
            write_atomically(copy, source.read_bytes())
        elif copy.read_bytes() != source.read_bytes():
            raise FormatError(f"{copy} differs from {source}: remove it, or choose another output")
