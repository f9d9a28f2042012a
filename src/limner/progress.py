"""Progress bars, on standard error and only where a person is watching."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def is_watched() -> bool:
    """Whether standard error is a terminal. A windowed program may have none at all."""
    return sys.stderr is not None and sys.stderr.isatty()


def track(items: Iterable[T], description: str, *, total: float | None = None) -> Iterator[T]:
    """Yield `items` behind a progress bar, if standard error is a terminal."""
    if not is_watched():
        yield from items
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        yield from bar.track(items, total=total, description=description)
