"""A run's output and journal: whether they may be used, and whether the run goes on from them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from limner.collection.walk import folder_of, is_image
from limner.errors import FormatError, UsageError
from limner.files import StrPath, naming_write_errors
from limner.formats.names import is_url
from limner.formats.registry import FORMATS, format_named_by, read_unfitted
from limner.outputs import Outputs
from limner.runs import writers
from limner.runs.journal import Journal
from limner.runs.landmark_folder import LandmarkFolder
from limner.runs.settings import RunFormat, Settings

JOURNAL_SUFFIX = ".run.db"
# `.json` says too little: only --format asks for COCO.
_BY_SUFFIX: dict[str | None, RunFormat] = {"csv": "csv", "dlib": "dlib"}
# The options that change results. The fingerprint tells whether two spellings of `fit` differ.
_OPTIONS = ("model", "fit", "max_faces", "min_score")
# What `files.atomic_path` leaves behind when its process is killed.
_LITTER = re.compile(r"\.limner-[0-9a-f]{12}(\.\w+)?")


@dataclass(frozen=True)
class Destination:
    """A path and a format. A stream, such as standard output or a pipe, has no journal."""

    path: Path | None = None
    format: RunFormat = "jsonl"
    journal_path: Path | None = None

    @classmethod
    def choose(cls, output: StrPath | None, format: RunFormat | None) -> "Destination":
        """Without a format, `.csv` and `.xml` name theirs, and any other file takes JSON Lines."""
        path = None if output in (None, "-", "/dev/stdout") else Path(output or "")
        if path is None or (path.exists() and not path.is_file() and not path.is_dir()):
            if format not in (None, "jsonl"):
                raise UsageError(f"--format {format} needs a file or folder to write: add -o PATH")
            return cls(path)
        named = format_named_by(path)
        if named in ("pts", "ljson"):
            raise UsageError(f".{named} files go in a folder: use --format {named} -o FOLDER")
        format = format or _BY_SUFFIX.get(named, "jsonl")
        if FORMATS[format].folder and path.is_file():
            raise UsageError(f"--format {format} writes a folder, and {path} is a file")
        if not FORMATS[format].folder and (path.is_dir() or str(output).endswith("/")):
            raise UsageError(f"{path} is a folder: name a file, or use --format pts, ljson or iiif")
        real = path.resolve()
        journal = Path(f"{real}{JOURNAL_SUFFIX}")
        if real.is_dir() and not os.access(real.parent, os.W_OK):
            journal = real / JOURNAL_SUFFIX
        return cls(real if path.is_symlink() else path, format, journal)

    @property
    def is_folder(self) -> bool:
        return FORMATS[self.format].folder

    def check(self, inputs: Iterable[str], settings: Settings, metadata: Path | None) -> None:
        """Refuse, before anything is written, what would harm the user's files."""
        pictures, force = settings.picture_folders, settings.force
        if len({folder.resolve() for folder in pictures}) < len(pictures):
            raise UsageError("--draw and --crops need a folder each")
        for folder in filter(Path.exists, pictures):
            if not folder.is_dir():
                raise UsageError(f"{folder} is a file, and pictures go in a folder")
            if any(folder.samefile(folder_of(given)) for given in inputs if not is_url(given)):
                raise UsageError(f"{folder} holds the inputs: choose another folder for pictures")
        if self.path is None or self.journal_path is None:
            return
        if not self.is_folder:
            if self.path.exists():
                # Whose it is, the journal tells: results grow line by line, and carry no mark.
                read = chain(inputs, [settings.model, metadata or ""])
                Outputs(force=True, inputs=read).check(self.path)
            if is_image(str(self.path)):
                raise UsageError(f"{self.path} names an image; for pictures, use --draw FOLDER")
            if self._holds_something() and not force and not self.journal_path.exists():
                raise UsageError(f"{self.path} exists: choose another path, or add --force")
        with naming_write_errors(self.path, *self.journal_path.parents):
            self.journal_path.parent.mkdir(parents=True, exist_ok=True)

    def begin(self, journal: Journal, settings: Settings) -> None:
        """Go on from the journal or start afresh; or refuse, if something would be lost."""
        if self.path is None or self.journal_path is None:
            return
        suspect = not self.is_folder and not settings.force and self._holds_something()
        if suspect and not writers.is_own_file(self.path, journal):
            raise UsageError(
                f"{self.path} has changed since limner wrote it: choose another path, or add "
                "--force to write it again"
            )
        now = {name: getattr(settings, name) for name in (*_OPTIONS, "fingerprint")}
        # The first release had no choice of `min_score`.
        before = {"min_score": Settings().min_score, **(journal.fact("settings") or {})}
        same = all(before.get(name) == now[name] for name in now if name != "fit")
        finished = journal.fact("finished")
        # A one-file format appears only when its run ends.
        expected = finished or self.is_folder or self.format == "jsonl"
        deleted = expected and not self.path.exists()
        if not same and not deleted and journal.has_results() and not settings.force:
            raise UsageError(
                f"{self.path} was made with {_difference(before, now)}: choose another path, or "
                "add --force to start again"
            )
        if not same and self.is_folder:
            LandmarkFolder(self.path, self.format, journal, settings.force).clear()
        if deleted or not same:
            journal.start_afresh(now)
        if finished is False:
            self._sweep(settings.picture_folders)

    def writer(self, journal: Journal, force: bool) -> AbstractContextManager[writers.Writer]:
        if self.path is None or self.journal_path is None:
            return writers.to_stream(self.path)
        if self.is_folder:
            self.path.mkdir(exist_ok=True)
            return nullcontext(LandmarkFolder(self.path, self.format, journal, force).write)
        if self.format == "jsonl":
            return writers.to_lines(self.path, journal)
        return writers.to_one_file(self.path, self.format, journal)

    def earlier_images(self, journal: Journal) -> Iterator[str]:
        """The images whose results the output holds now. A folder's are known by its files."""
        if self.path is None or self.journal_path is None:
            return
        if self.is_folder:
            yield from (str(self.path / name) for name in journal.all_files())
        elif self._holds_something():
            with suppress(FormatError):  # a torn last line
                records = read_unfitted(self.path, self.format)
                yield from (record.image for record in records if record.error is None)

    def _holds_something(self) -> bool:
        return self.path is not None and self.path.is_file() and self.path.stat().st_size > 0

    def _sweep(self, pictures: Sequence[Path]) -> None:
        """Remove the half-written files of a run that was killed."""
        for folder in [*pictures, *([self.path] if self.path and self.is_folder else [])]:
            for path in folder.rglob(".limner-*"):
                if _LITTER.fullmatch(path.name):
                    path.unlink(missing_ok=True)


def _difference(before: dict[str, Any], now: dict[str, Any]) -> str:
    changed = [name for name in _OPTIONS if before.get(name) != now[name]]
    flags = {name: f"--{name.replace('_', '-')}" for name in changed}
    options = [
        f"no {flag}" if before.get(name) is None else f"{flag} {before[name]}"
        for name, flag in flags.items()
    ]
    return " and ".join(options) or "another version of this model"
