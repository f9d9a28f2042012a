"""Reporting the progress of work that has stages."""

from collections.abc import Callable

# Is told the share of the work that is done, from 0 to 1. To cancel, it raises.
Progress = Callable[[float], None]


def silent(done: float) -> None:
    """The progress that nobody watches."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a stage that takes the whole work from one share to another."""
    return lambda done: progress(start + done * (end - start))
