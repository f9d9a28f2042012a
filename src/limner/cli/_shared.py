"""The options that commands share, and how they read a collection and tell what was left out."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from limner.collection.sitters import Collection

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
Texture = Annotated[
    bool | None,
    Option("--texture/--no-texture", help="Use VGG's texture; by default, if torch is installed."),
]


def read(
    inputs: Iterable[Path] | Path,
    *,
    output: Path | None,
    where: list[str] | None = None,
    most_listed: int | None = None,
    **options: Any,
) -> "Collection":
    """Read a collection that has a usable face, and say what it leaves out."""
    from limner.collection.sitters import read_collection
    from limner.errors import UsageError
    from limner.files import refuse_overwriting

    if output and output.is_dir():
        raise UsageError(f"{output} is a folder: name the file to write")
    if wrong := [condition for condition in where or () if "=" not in condition]:
        raise UsageError(f"--where takes COLUMN=VALUE, such as artist=Titian, not {wrong[0]!r}")
    conditions = [condition.partition("=")[::2] for condition in where or ()]
    collection = read_collection(inputs, where=conditions, **options).require_faces()
    if output:
        refuse_overwriting(output, collection.catalogue.files)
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
    print(line, file=sys.stderr)


def finish(*collections: "Collection") -> None:
    """End with status 1 if some file could not be read."""
    if any(entry.failed for collection in collections for entry in collection.left_out):
        raise typer.Exit(1)
