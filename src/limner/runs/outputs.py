"""Where a run's results go. Each output takes every outcome, old or new, in input order."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from limner.files import atomic_path
from limner.formats.jsonl import from_line
from limner.formats.registry import write_records
from limner.jobs import Job
from limner.runs.journal import Journal, digest, file_digest
from limner.runs.settings import Outcome

# Takes an outcome, and returns what the user should be told about writing it.
Writer = Callable[[Job, Outcome], list[str]]

_LINE_START = b'{"image"'
_LONGEST_LINE = 64 << 20


def is_own_file(path: Path, journal: Journal) -> bool:
    """Whether all of a results file comes from this journal's runs. Its last line may be torn."""
    with path.open("rb") as file:
        while line := file.readline(_LONGEST_LINE):
            torn = not line.endswith(b"\n") and _LINE_START.startswith(line[: len(_LINE_START)])
            if not torn and not journal.wrote(digest(line.removesuffix(b"\n"))):
                return journal.wrote(file_digest(path))
    return True


@contextmanager
def to_stream(path: Path | None) -> Iterator[Writer]:
    """JSON Lines on standard output, or into a pipe or device."""
    stream = sys.stdout if path is None else path.open("w")

    def write(job: Job, outcome: Outcome) -> list[str]:
        # Looked up each time: a progress bar stands in for standard output while it is shown.
        print(outcome.lines, end="", file=sys.stdout if path is None else stream, flush=True)
        return []

    try:
        yield write
    finally:
        if path is not None:
            stream.close()


@contextmanager
def to_lines(path: Path) -> Iterator[Writer]:
    """A file of JSON Lines. What it holds is kept for as long as it is what would be written."""
    path.touch()
    with path.open("rb") as old, path.open("r+b", buffering=0) as file:
        end, agrees = 0, True

        def write(job: Job, outcome: Outcome) -> list[str]:
            nonlocal end, agrees
            data = outcome.lines.encode()
            if agrees and old.read(len(data)) != data:
                agrees = False
                file.truncate(file.seek(end))
            written = len(data) if agrees else 0
            try:
                while written < len(data):
                    written += file.write(data[written:])
            except BaseException:
                with suppress(OSError):
                    file.truncate(end)
                raise
            end += len(data)
            return []

        yield write
        if os.fstat(file.fileno()).st_size != end:
            file.truncate(end)
        os.fsync(file.fileno())


@contextmanager
def to_one_file(path: Path, format: str, journal: Journal) -> Iterator[Writer]:
    """CSV, COCO or dlib XML, written whole when the run ends. Till then the journal holds all."""
    content = hashlib.sha256(format.encode())
    with tempfile.TemporaryFile("w+", dir=path.parent) as lines:

        def write(job: Job, outcome: Outcome) -> list[str]:
            lines.write(outcome.lines)
            content.update(outcome.lines.encode())
            return []

        yield write
        if path.exists() and journal.fact("exported") == [content.hexdigest(), file_digest(path)]:
            return
        lines.seek(0)
        with atomic_path(path) as temporary:
            write_records(map(from_line, lines), temporary, format)
            journal.claim_content(written := file_digest(temporary))
        journal.set_fact("exported", [content.hexdigest(), written])
