"""The options that commands share, and how they speak to the user."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Option

from limner.files import printable

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Metadata = Annotated[Path | None, Option(help="A CSV or xlsx table with a row for each file.")]
Redetect = Annotated[bool, Option("--redetect", help="Pass over landmark files.")]
Model = Annotated[str, Option(help="The detector: accurate, fast, cpr, or a model's path.")]
MinScore = Annotated[
    float,
    Option(min=0, max=1, help="The detector's threshold: lower finds more faces, and false ones."),
]
Force = Annotated[
    bool, Option("--force", help="Replace files that limner did not write, or that were edited.")
]


def say(line: str) -> None:
    """Tell the user, apart from a command's output."""
    # Names come from disks and manifests, and must not steer the terminal.
    print(_CONTROL.sub(lambda code: ascii(code[0])[1:-1], printable(line)), file=sys.stderr)


@contextmanager
def telling_warnings() -> Iterator[None]:
    """`say` what the library logs as a warning; once, though a file may be read twice."""
    say_once = cache(say)

    class Teller(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say_once(record.getMessage())

    logger, teller = logging.getLogger("limner"), Teller(logging.WARNING)
    logger.addHandler(teller)
    try:
        yield
    finally:
        logger.removeHandler(teller)
