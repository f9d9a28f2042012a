"""Where to write one picture for each input image."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from limner.collection.walk import find_images
from limner.errors import UsageError
from limner.files import StrPath
from limner.images import IMAGE_SUFFIXES
from limner.outputs import Outputs, mirrored_names
from limner.runs.naming import common_folder


def plan_results(
    inputs: Sequence[StrPath],
    output: Path,
    suffix: str,
    *,
    outputs: Outputs | None = None,
    spare: Iterable[StrPath] = (),
) -> dict[Path, Path]:
    """Each image among the inputs, and the path of its result. No two share one.

    `output` is the result itself if it is named like an image; else a folder in which the inputs'
    folders are mirrored, and names end in `suffix`.

    Raises:
        UsageError: if `outputs` refuses a result. It protects the inputs and those in `spare`.
    """
    images = list(find_images(inputs, skip=[output] if output.is_dir() else []))
    if not images:
        raise UsageError(f"no images in {', '.join(map(str, inputs))}")
    one_file = len(inputs) == 1 and images == [Path(inputs[0])]
    if output.is_dir() or not (
        output.suffix.lower() in IMAGE_SUFFIXES or (one_file and output.suffix) or output.exists()
    ):
        results = _mirror(
            images,
            common_folder([os.fspath(given) for given in inputs]),
            output,
            "." + suffix.lstrip("."),
        )
    elif len(images) == 1:
        results = {images[0]: output}
    else:
        raise UsageError(f"{len(images)} images need a folder as their output, not {output}")
    outputs = outputs or Outputs()
    outputs.protect([*images, *find_images(spare)])
    outputs.check(*results.values())
    return results


def _mirror(images: list[Path], root: Path | None, folder: Path, suffix: str) -> dict[Path, Path]:
    results, taken = {}, set()
    for image in images:
        options = (folder / f"{name}{suffix}" for name in mirrored_names(image, root))
        # Names that differ in case alone are one file on Windows and macOS.
        results[image] = next(each for each in options if str(each).casefold() not in taken)
        taken.add(str(results[image]).casefold())
    return results
