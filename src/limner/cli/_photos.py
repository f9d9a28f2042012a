"""Making one picture from each of many photos."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

import typer

from limner.attempts import Failure, attempt, try_each
from limner.cli._shared import say
from limner.collection.signed import is_signed
from limner.collection.walk import Walk, find_images, folder_of
from limner.errors import UsageError
from limner.files import StrPath, absolute
from limner.images import IMAGE_SUFFIXES, check_image_path, count_pages
from limner.outputs import Outputs, is_own_output, mirrored_names
from limner.parallel import available_cores
from limner.runs.naming import common_folder

# Each thread holds a few copies of its photo.
_MOST_THREADS = 4


def plan_results(
    inputs: Sequence[StrPath],
    output: Path,
    suffix: str,
    *,
    outputs: Outputs,
    spare: Iterable[StrPath] = (),
) -> dict[Path, Path]:
    """Each image among the inputs, and the path of its result. No two share one.

    `output` is the result itself if it is named like an image; else a folder in which the inputs'
    folders are mirrored, and names end in `suffix`.

    Raises:
        UsageError: if `outputs` refuses a result. It protects the inputs and those in `spare`.
    """
    images = _photos(inputs, output)
    if not images:
        raise UsageError(f"no images in {', '.join(map(str, inputs))}")
    one_file = len(inputs) == 1 and images == [Path(inputs[0])]
    if output.is_dir() or not (
        output.suffix.lower() in IMAGE_SUFFIXES or (one_file and output.suffix) or output.exists()
    ):
        root = common_folder(map(str, inputs))
        results = _mirror(images, root, output, "." + suffix.lstrip("."))
    elif len(images) == 1:
        results = {images[0]: output}
    else:
        raise UsageError(f"{len(images)} images need a folder as their output, not {output}")
    outputs.protect([*images, *find_images(spare)])
    outputs.check(*results.values())
    for target in results.values():
        check_image_path(target)
    return results


def _photos(inputs: Sequence[StrPath], output: Path) -> list[Path]:
    """The images among the inputs, less earlier results. It says what it leaves out."""

    def is_own(path: str) -> bool:
        return is_signed(path) or (
            absolute(output) in absolute(path).parents and is_own_output(path)
        )

    holds_inputs = any(
        absolute(folder_of(each)).is_relative_to(absolute(output)) for each in inputs
    )
    walk = Walk(skip=[output] if output.is_dir() and not holds_inputs else [], is_own=is_own)
    images = [Path(image) for given in inputs for image in walk.images(given)]
    for note in walk.notes():
        say(note)
    for image in filter(Path.is_file, images):
        if isinstance(pages := attempt(count_pages, image), int) and pages > 1:
            say(f"{image} has {pages} pages, of which the first is used")
    return images


def _mirror(images: list[Path], root: Path | None, folder: Path, suffix: str) -> dict[Path, Path]:
    results, taken = {}, set()
    for image in images:
        options = (folder / f"{name}{suffix}" for name in mirrored_names(image, root))
        # Names that differ in case alone are one file on Windows and macOS.
        results[image] = next(each for each in options if str(each).casefold() not in taken)
        taken.add(str(results[image]).casefold())
    return results


def for_each_photo(
    make: Callable[[Path], None], photos: Collection[Path], verb: str, threads: int = _MOST_THREADS
) -> None:
    """Call `make` on each. A photo that fails is named, stops no other, and sets the status."""
    threads = min(available_cores(), threads, len(photos))
    failed = 0
    for result in try_each(make, photos, threads=threads, description="Photos"):
        if isinstance(result, Failure):
            failed += 1
            say(f"limner: {result.message(result.item)}")
    if len(photos) > 1:
        say(f"{verb} {len(photos) - failed} of {len(photos)} photos.")
    if failed:
        raise typer.Exit(1)
