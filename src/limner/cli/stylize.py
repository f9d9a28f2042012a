"""`limner stylize`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from limner.cli import _shared as shared
from limner.errors import UsageError
from limner.progress import track

GEOMETRY, TEXTURE, GATYS = "Geometry", "Texture", "Gatys' method"


def _option(panel: str, text: str, *names: str) -> typer.models.OptionInfo:
    return Option(*names, help=text, rich_help_panel=panel)


def command(
    photos: Annotated[list[Path], Argument(help="A photo; or several, folders or globs.")],
    output: Annotated[Path, Option("--output", "-o", help="An image; for many photos, a folder.")],
    like: Annotated[
        list[str] | None,
        Option(help="A painter's geometry and paint, such as van-gogh. Twice to blend."),
    ] = None,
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
        list[Path] | None,
        _option(TEXTURE, "A painting, a folder to pick from, or a painter. Twice to blend."),
    ] = None,
    texture_blend: Annotated[
        float | None, _option(TEXTURE, "The second texture's share: 0.5, or with --like, --blend.")
    ] = None,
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
    redetect: shared.Redetect = False,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
    force: shared.Force = False,
) -> None:
    """Repaint a photo like a painter, or with an artist's geometry and a painting's texture."""
    from limner.api.stylizing import Stylist
    from limner.cli._photos import for_each_photo, plan_results
    from limner.drawing.animation import check_animation_path, write_animation
    from limner.images import write_image
    from limner.outputs import Outputs

    if animate and grid is not None:
        raise UsageError("give --grid or --animate, not both")
    outputs = Outputs(force=force, inputs=[model, *filter(None, [weights]), *(artist or ())])
    spare = [*(artist or ()), *(texture or ())]
    results = plan_results(photos, output, suffix, outputs=outputs, spare=spare)
    for target in results.values() if animate else ():
        check_animation_path(target)
    stylist = Stylist(
        artist,
        texture,
        like=like,
        strength=strength,
        variety=variety,
        blend=blend,
        texture_blend=texture_blend,
        method=method,  # type: ignore[arg-type]
        keep_colours=keep_colours,
        size=size,
        steps=steps,
        weights=weights,
        device=device,
        seed=seed,
        redetect=redetect,
        model=model,
        min_score=min_score,
    )

    def write(photo: Path, progress: Callable[[float], None] | None = None) -> None:
        with outputs.writing(results[photo]) as path:
            if animate:
                write_animation(path, stylist.animate(photo, progress=progress))
            elif grid is not None:
                write_image(path, stylist.grid(photo, grid, progress=progress))
            else:
                write_image(path, stylist.stylize(photo, progress=progress))

    if len(results) == 1:
        with _progress_bar() as progress:
            write(next(iter(results)), progress)
    elif method == "gatys":  # Torch uses every core already.
        for_each_photo(write, results, "Stylised", threads=1)
    else:
        for_each_photo(write, results, "Stylised")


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
