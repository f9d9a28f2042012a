"""Making one picture from each of many photos."""

from collections.abc import Callable, Collection
from pathlib import Path

import typer

from limner.attempts import Failure, try_each
from limner.cli._shared import say
from limner.parallel import available_cores

# Each thread holds a few copies of its photo.
_MOST_THREADS = 4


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
