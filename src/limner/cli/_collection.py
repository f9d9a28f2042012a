"""How commands read a collection: their common options, and telling what was left out."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from limner.cli import _shared as shared
from limner.errors import UsageError
from limner.outputs import Outputs

if TYPE_CHECKING:
    from limner.collection.sitters import Collection

Inputs = Annotated[list[Path], Argument(help="Images, folders, globs or files of landmarks.")]
By = Annotated[str, Option(help="The column to group by; or folder, decade or century.")]
_Command = Callable[..., None]


@dataclass
class Reading:
    """The options of every command that reads a collection."""

    metadata: shared.Metadata = None
    by: By = "artist"
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Use only the works that match.")
    ] = None
    all_faces: Annotated[
        bool, Option("--all-faces", help="Every face of a work, not only its main sitter.")
    ] = False
    redetect: shared.Redetect = False
    model: shared.Model = "accurate"
    min_score: shared.MinScore = 0.5
    force: shared.Force = False

    def __post_init__(self) -> None:
        self.has_failed = False

    def read(
        self,
        inputs: Iterable[Path] | Path,
        outputs: Outputs,
        *,
        keep_all: bool = False,
        pictures: bool = True,
        most_listed: int | None = None,
    ) -> "Collection":
        """Read a collection that has a usable face, and say what it leaves out.

        Args:
            outputs: the command's, which are kept off the collection's own files.
            most_listed: of the works that were read and left out, name only this many.
        """
        from limner.collection.sitters import read_collection
        from limner.collection.works import read_catalogue

        if wrong := [condition for condition in self.where or () if "=" not in condition]:
            raise UsageError(f"--where takes COLUMN=VALUE, such as artist=Titian, not {wrong[0]!r}")
        catalogue = read_catalogue(inputs, self.metadata)
        outputs.protect(catalogue.files)
        collection = read_collection(
            catalogue,
            by=self.by,
            where=[condition.partition("=")[::2] for condition in self.where or ()],
            all_faces=self.all_faces,
            keep_all=keep_all,
            redetect=self.redetect,
            model=self.model,
            min_score=self.min_score,
            pictures=pictures,
        ).require_faces()
        failed = [f"left out {entry}" for entry in collection.left_out if entry.failed]
        others = [f"left out {entry}" for entry in collection.left_out if not entry.failed]
        for line in (*failed, *collection.catalogue.mismatches, *others[:most_listed]):
            shared.say(line)
        if more := len(others) - len(others[:most_listed]):
            shared.say(f"left out {more} more, which `limner study` lists in its report")
        self.has_failed |= bool(failed)
        return collection


def reads_collection(**fixed: Any) -> Callable[[_Command], _Command]:
    """Give a command the options of `Reading`, but for the `fixed` ones, as its first argument.

    The command then ends with status 1 if some file could not be read.
    """
    common = [p for p in inspect.signature(Reading).parameters.values() if p.name not in fixed]

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def run(**given: Any) -> None:
            reading = Reading(**fixed, **{option.name: given.pop(option.name) for option in common})
            command(reading, **given)
            if reading.has_failed:
                raise typer.Exit(1)

        _, *own = inspect.signature(command).parameters.values()
        vars(run)["__signature__"] = inspect.Signature([*own, *common])
        return run

    return decorate
