"""The one loop that tries each input, so that a bad one is reported and stops no other."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from limner.errors import ModelError, UsageError, WriteError, reason_of
from limner.parallel import map_in_threads

T = TypeVar("T")
R = TypeVar("R")

# These would spoil every input alike, so they end the loop.
_FATAL = (UsageError, ModelError, WriteError, ImportError)


@dataclass(frozen=True)
class Failure(Generic[T]):
    """An input, and what went wrong with it."""

    item: T
    error: Exception

    def reason(self, name: object) -> str:
        """What went wrong, less the input's `name` where the error starts with it."""
        return reason_of(self.error, name)

    def message(self, name: object) -> str:
        """One line that names the input once, and says what went wrong."""
        reason = self.reason(name)
        return reason if str(name) in reason else f"{name}: {reason}"


def attempt(function: Callable[[T], R], item: T) -> R | Failure[T]:
    """`function(item)`, or its `Failure`.

    Wrong usage, a bad model, a missing library and a disk that cannot be written still raise.
    """
    try:
        return function(item)
    except _FATAL:
        raise
    except Exception as error:  # One strange image must not end a run of thousands.
        # The traceback would keep the image's pixels for as long as the failure is kept.
        error.__cause__ = error.__context__ = None
        return Failure(item, error.with_traceback(None))


def try_each(
    function: Callable[[T], R], items: Iterable[T], *, threads: int = 1, description: str = ""
) -> Iterator[R | Failure[T]]:
    """`attempt` on each item, lazily and in order; with a `description`, behind a progress bar."""
    return map_in_threads(partial(attempt, function), items, threads, description)
