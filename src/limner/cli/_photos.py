"""Making one picture from each of many photos."""

from collections.abc import Callable, Collection
from pathlib import Path

import typer

from limner.cli._shared import say
from limner.errors import FormatError, ImageError, NoFaceError
from limner.progress import track

# Each thread holds a few copies of its photo.
_MOST_THREADS = 4


def for_each_photo(
    make: Callable[[Path], None], photos: Collection[Path], verb: str, threads: int = _MOST_THREADS
) -> None:
    """Call `make` on each. A photo that fails is named, stops no other, and sets the status."""
    from limner.parallel import available_cores, map_in_threads

    def attempt(photo: Path) -> Exception | None:
        try:
            make(photo)
        except (FormatError, ImageError, NoFaceError) as error:
            return error
        return None

    attempts = map_in_threads(attempt, photos, min(available_cores(), threads, len(photos)))
    failed = 0
    for error in track(attempts, "Photos", total=len(photos)):
        if error:
            failed += 1
            say(f"limner: {error}")
    if len(photos) > 1:
        say(f"{verb} {len(photos) - failed} of {len(photos)} photos.")
    if failed:
        raise typer.Exit(1)
