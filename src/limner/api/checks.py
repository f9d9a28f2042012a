"""Checks of the keywords that several public functions take."""

from numbers import Integral, Real
from typing import Any, get_args

from limner.errors import UsageError


def check_counts(**counts: int | None) -> None:
    """Each is None, or a whole number of at least 1."""
    for name, count in counts.items():
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise UsageError(f"{name} must be a whole number of at least 1, not {count!r}")


def check_score(min_score: float) -> None:
    if not (isinstance(min_score, Real) and 0 <= min_score <= 1):
        raise UsageError(f"min_score must be a number from 0 to 1, not {min_score!r}")


def check_choice(name: str, value: str, literal: Any) -> None:
    """`value` is one of a `Literal`'s."""
    if value not in (choices := get_args(literal)):
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
