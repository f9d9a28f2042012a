"""Inputs that have gone, as on a drive that is not mounted, must not empty a run's results."""

import glob
import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from limner.collection.walk import Walk, as_path
from limner.errors import UsageError
from limner.files import absolute
from limner.formats.names import is_url
from limner.jobs import Job


def refuse_absent_inputs(
    inputs: Iterable[str], jobs: Iterator[Job], earlier: Iterator[str], output: Path
) -> Iterator[Job]:
    """`jobs` again; or raise, if they have no image at all, or an input has lost all of its own.

    Args:
        earlier: the images whose results `output` holds. They are read only if something is amiss.
    """
    first: list[Job] = []
    for job in jobs:
        first.append(job)
        if job.error is None:
            break
    else:
        if any(earlier):
            cause = first[0].error if first else "no images were found"
            raise UsageError(_refusal(str(cause), output))
        return iter(first)
    # A lone input has just given an image, and is not listed again.
    several = len(list(islice(inputs, 2))) > 1
    barren = {_place(given): given for given in inputs if several and _is_barren(given)}
    for image in map(absolute, earlier if barren else ()):
        for place in filter(barren.__contains__, (image, *image.parents)):
            if _has_gone(image.parent):
                raise UsageError(_refusal(f"{barren[place]} has no images now", output))
    return chain(first, jobs)


def _refusal(cause: str, output: Path) -> str:
    return (
        f"{cause}, so {output} is left as it is. Is a drive not mounted, or a server down? "
        "--force writes it anyway"
    )


def _is_barren(given: str) -> bool:
    if is_url(given) or os.path.isfile(given):  # noqa: PTH113
        return False
    return not any(map(os.path.isfile, Walk().images(given)))


def _place(given: str) -> Path:
    """What an input names; for a glob, the folder in which it starts."""
    path = as_path(given)
    if not os.path.lexists(path):
        path = next(each for each in (path, *path.parents) if not glob.has_magic(str(each)))
    return absolute(path)


def _has_gone(folder: Path) -> bool:
    """An image that is missing from a folder which holds other files was deleted on purpose."""
    try:
        return all(path.name.startswith(".") for path in folder.iterdir())
    except OSError:
        return True
