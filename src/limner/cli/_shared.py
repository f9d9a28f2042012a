"""The options that commands share, and how they read a collection and tell what was left out."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from limner.errors import UsageError
from limner.files import printable

if TYPE_CHECKING:
    from limner.collection.sitters import Collection
    from limner.outputs import Outputs

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Inputs = Annotated[list[Path], Argument(help="Images, folders, globs or files of landmarks.")]
Metadata = Annotated[Path | None, Option(help="A CSV or xlsx table with a row for each file.")]
By = Annotated[str, Option(help="The column to group by; or folder, decade or century.")]
Where = Annotated[
    list[str] | None, Option(metavar="COLUMN=VALUE", help="Use only the works that match.")
]
AllFaces = Annotated[
    bool, Option("--all-faces", help="Every face of a work, not only its main sitter.")
]
Redetect = Annotated[bool, Option("--redetect", help="Pass over landmark files.")]
Model = Annotated[str, Option(help="The detector: accurate, fast, cpr, or a model's path.")]
MinScore = Annotated[
    float,
    Option(min=0, max=1, help="The detector's threshold: lower finds more faces, and false ones."),
]
Force = Annotated[
    bool, Option("--force", help="Replace files that limner did not write, or that were edited.")
]


def read(
    inputs: Iterable[Path] | Path,
    *,
    outputs: "Outputs | None" = None,
    metadata: Path | None = None,
    by: str = "artist",
    where: list[str] | None = None,
    all_faces: bool = False,
    keep_all: bool = False,
    redetect: bool = False,
    model: str = "accurate",
    min_score: float = 0.5,
    pictures: bool = False,
    most_listed: int | None = None,
) -> "Collection":
    """Read a collection that has a usable face, and say what it leaves out.

    Args:
        outputs: the command's, which are kept off the collection's own files.
        most_listed: of the works that were read and left out, name only this many.
    """
    from limner.collection.sitters import read_collection
    from limner.collection.works import read_catalogue

    if wrong := [condition for condition in where or () if "=" not in condition]:
        raise UsageError(f"--where takes COLUMN=VALUE, such as artist=Titian, not {wrong[0]!r}")
    catalogue = read_catalogue(inputs, metadata)
    if outputs:
        outputs.protect(catalogue.files)
    collection = read_collection(
        catalogue,
        by=by,
        where=[condition.partition("=")[::2] for condition in where or ()],
        all_faces=all_faces,
        keep_all=keep_all,
        redetect=redetect,
        model=model,
        min_score=min_score,
        pictures=pictures,
    ).require_faces()
    failed = [f"left out {entry}" for entry in collection.left_out if entry.failed]
    others = [f"left out {entry}" for entry in collection.left_out if not entry.failed]
    for lines, most in (
        (failed, None),
        (collection.catalogue.mismatches, None),
        (others, most_listed),
    ):
        for line in lines[:most]:
            say(line)
        if most is not None and len(lines) > most:
            say(f"left out {len(lines) - most} more, which `limner study` lists in its report")
    return collection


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


def finish(*collections: "Collection") -> None:
    """End with status 1 if some file could not be read."""
    if any(entry.failed for collection in collections for entry in collection.left_out):
        raise typer.Exit(1)
