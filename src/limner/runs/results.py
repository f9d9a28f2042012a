"""Where to write one picture for each input image."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from limner.collection.walk import find_images
from limner.errors import UsageError
from limner.files import StrPath, absolute, refuse_overwriting
from limner.images import IMAGE_SUFFIXES
from limner.runs.naming import common_folder


def plan_results(
    inputs: Sequence[StrPath], output: Path, suffix: str, *, spare: Iterable[StrPath] = ()
) -> dict[Path, Path]:
    """Each image among the inputs, and the path of its result. No two share one.

    `output` is the result itself if it is named like an image; else a folder in which the inputs'
    folders are mirrored, and names end in `suffix`.

    Raises:
        UsageError: if a result would replace an input, or an image among `spare`.
    """
    images = list(dict.fromkeys(find_images(inputs, skip=[output])))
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
    kept = {_identity(path): path for path in (*images, *find_images(spare)) if path.exists()}
    for result in results.values():
        if result.exists() and _identity(result) in kept:
            refuse_overwriting(result, [kept[_identity(result)]])
    return results


def _mirror(images: list[Path], root: Path | None, folder: Path, suffix: str) -> dict[Path, Path]:
    results, taken = {}, set()
    for image in images:
        path = absolute(image)
        inside = path.relative_to(root if root and root in path.parents else path.anchor)
        names = chain([path.stem, path.name], (f"{path.name}-{number}" for number in count(2)))
        options = (folder / inside.parent / (name + suffix) for name in names)
        # Names that differ in case alone are one file on Windows and macOS.
        results[image] = next(each for each in options if str(each).casefold() not in taken)
        taken.add(str(results[image]).casefold())
    return results


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
