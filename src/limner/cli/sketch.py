"""`limner sketch`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from limner.errors import FormatError, ImageError
from limner.progress import track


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
    redetect: Annotated[bool, Option("--redetect", help="Ignore landmark files.")] = False,
    model: Annotated[str, Option(help="accurate, fast, cpr, or a model's path.")] = "accurate",
    forest: Annotated[Path | None, Option(help="A forest from `limner train edges`.")] = None,
) -> None:
    """Draw a photo as a sketch, with care for every face's eyes and mouth."""
    from limner.api.sketching import sketch
    from limner.collection.parallel import available_cores, map_in_threads
    from limner.collection.results import plan_results
    from limner.images import check_image_path, write_image
    from limner.sketching.forest import EdgeForest

    results = plan_results(photos, output, suffix)
    for target in results.values():
        check_image_path(target)
    trees = EdgeForest.load(forest) if forest else None

    def attempt(photo: Path) -> Exception | None:
        try:
            drawing = sketch(photo, style=style, redetect=redetect, model=model, forest=trees)
            if landmarks:
                _copy_landmarks(photo, results[photo])
        except (FormatError, ImageError) as error:
            return error
        write_image(results[photo], drawing[..., 0])
        return None

    # Each thread holds a few copies of its photo.
    attempts = map_in_threads(attempt, results, min(available_cores(), 4, len(results)))
    failed = 0
    for error in track(attempts, "Photos", total=len(results)):
        if error:
            failed += 1
            print(f"limner: {error}", file=sys.stderr)
    if len(results) > 1:
        print(f"Drew {len(results) - failed} of {len(results)} photos.", file=sys.stderr)
    if failed:
        raise typer.Exit(1)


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
