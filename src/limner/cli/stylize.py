"""`limner stylize`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from limner.errors import FormatError, ImageError, NoFaceError, UsageError
from limner.progress import track

if TYPE_CHECKING:
    from limner.api.stylizing import Stylist

GEOMETRY, TEXTURE, GATYS = "Geometry", "Texture", "Gatys' method"


def _option(panel: str, text: str, *names: str) -> typer.models.OptionInfo:
    return Option(*names, help=text, rich_help_panel=panel)


def command(
    photos: Annotated[list[Path], Argument(help="A photo; or several, folders or globs.")],
    output: Annotated[Path, Option("--output", "-o", help="An image; for many photos, a folder.")],
    artist: Annotated[
        list[str] | None,
        _option(GEOMETRY, "A built-in name, a model, a folder or a portrait. Twice to blend."),
    ] = None,
    strength: Annotated[float, _option(GEOMETRY, "0 is none; past 1 is caricature.")] = 1.0,
    variety: Annotated[
        float, _option(GEOMETRY, "How far a face is drawn from the artist's mean; 0 is the mean.")
    ] = 0.4,
    blend: Annotated[float, _option(GEOMETRY, "The second artist's share.")] = 0.5,
    texture: Annotated[
        list[Path] | None, _option(TEXTURE, "A painting, or a folder to pick from. Twice to blend.")
    ] = None,
    texture_blend: Annotated[float, _option(TEXTURE, "The second texture's share.")] = 0.5,
    method: Annotated[str, _option(TEXTURE, "guided, or gatys (slow; needs torch).")] = "guided",
    keep_colours: Annotated[
        bool, _option(TEXTURE, "Keep the photo's colours.", "--keep-colours", "--keep-colors")
    ] = False,
    size: Annotated[
        int | None, _option(TEXTURE, "The most that it works at, as the side of a square.")
    ] = None,
    steps: Annotated[int | None, _option(GATYS, "Steps at full size.")] = None,
    weights: Annotated[Path | None, _option(GATYS, "VGG16's safetensors file.")] = None,
    device: Annotated[str | None, _option(GATYS, "By default a GPU, if there is one.")] = None,
    grid: Annotated[
        int | None, Option(help="Make a labelled grid of this many weights a side.")
    ] = None,
    animate: Annotated[
        bool, Option("--animate", help="Make a loop from photo to portrait: .gif, .webp or .png.")
    ] = False,
    suffix: Annotated[str, Option(help="The kind of image to write in a folder.")] = "png",
    seed: Annotated[int, Option(help="The same seed gives the same picture.")] = 0,
    redetect: Annotated[bool, Option("--redetect", help="Ignore landmark files.")] = False,
    model: Annotated[str, Option(help="accurate, fast, cpr, or a model's path.")] = "accurate",
) -> None:
    """Redraw a photo with an artist's geometry, a painting's texture, or both."""
    from limner.api.stylizing import Stylist
    from limner.collection.results import plan_results
    from limner.drawing.animation import check_animation_path
    from limner.images import check_image_path

    if animate and grid is not None:
        raise UsageError("give --grid or --animate, not both")
    results = plan_results(photos, output, suffix, spare=[*(artist or ()), *(texture or ())])
    for target in results.values():
        check_image_path(target)
        if animate:
            check_animation_path(target)
    stylist = Stylist(
        artist,
        texture,
        strength=strength,
        variety=variety,
        blend=blend,
        texture_blend=texture_blend,
        method=method,
        keep_colours=keep_colours,
        size=size,
        steps=steps,
        weights=weights,
        device=device,
        seed=seed,
        redetect=redetect,
        model=model,
    )
    if len(results) > 1:
        _write_all(stylist, results, grid, animate)
    else:
        with _progress_bar() as progress:
            _write(stylist, *results.popitem(), grid, animate, progress)


def _write_all(
    stylist: "Stylist", results: dict[Path, Path], grid: int | None, animate: bool
) -> None:
    from limner.collection.parallel import available_cores, map_in_threads

    def attempt(photo: Path) -> Exception | None:
        try:
            _write(stylist, photo, results[photo], grid, animate, None)
        except (FormatError, ImageError, NoFaceError) as error:
            return error
        return None

    # Torch uses every core already, and each thread holds a few copies of its photo.
    threads = 1 if stylist.technique.method == "gatys" else min(available_cores(), 4)
    failed = 0
    for error in track(map_in_threads(attempt, results, threads), "Photos", total=len(results)):
        if error:
            failed += 1
            print(f"limner: {error}", file=sys.stderr)
    print(f"Stylised {len(results) - failed} of {len(results)} photos.", file=sys.stderr)
    if failed:
        raise typer.Exit(1)


def _write(
    stylist: "Stylist",
    photo: Path,
    target: Path,
    grid: int | None,
    animate: bool,
    progress: Callable[[float], None] | None,
) -> None:
    from limner.drawing.animation import write_animation
    from limner.images import write_image

    if animate:
        write_animation(target, stylist.animate(photo, progress=progress))
    elif grid is not None:
        write_image(target, stylist.grid(photo, grid, progress=progress))
    else:
        write_image(target, stylist.stylize(photo, progress=progress))


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    """A callback that shows the share of the work done, from its first call on."""
    percents, shown = track(range(100), "Painting"), -1

    def advance(done: float) -> None:
        nonlocal shown
        while shown < int(100 * done):
            shown = next(percents, 100)

    with closing(percents):  # type: ignore[type-var]
        yield advance
