"""Where a run's results go. Each writer takes every outcome, old or new, in input order."""

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from limner.files import atomic_path, naming_write_errors
from limner.formats.jsonl import from_line, rebased
from limner.formats.registry import write_records
from limner.jobs import Job
from limner.runs.journal import Journal, digest, file_digest
from limner.runs.settings import Outcome, RunFormat

Batch = Sequence[tuple[Job, Outcome]]
# Takes jobs with their outcomes, and returns what stood in the way of writing them.
Writer = Callable[[Batch], list[str]]

_LINE_START = b'{"image"'
_LONGEST_LINE = 64 << 20


def is_own_file(path: Path, journal: Journal) -> bool:
    """Whether a results file is as this journal's runs wrote it. Its last line may be torn."""
    offset = 0
    with path.open("rb") as file:
        while line := file.readline(_LONGEST_LINE):
            bare = line.removesuffix(b"\n")
            # The first release noted lines without their places.
            known = journal.wrote(_placed(offset, bare)) or journal.wrote(digest(bare))
            if not known and not _is_torn(line):
                return journal.wrote(file_digest(path))
            offset += len(line)
    return True


@contextmanager
def to_stream(path: Path | None) -> Iterator[Writer]:
    """JSON Lines on standard output, or into a pipe or device."""
    with ExitStack() as stack:
        stream = path and stack.enter_context(path.open("wb", buffering=0))

        def write(batch: Batch) -> list[str]:
            with naming_write_errors(path or "standard output"):
                if stream:
                    _write_all(stream.write, _text(batch).encode())
                else:  # Looked up each time: a progress bar stands in for it while it is shown.
                    print(_text(batch), end="", file=sys.stdout, flush=True)
            return []

        yield write


@contextmanager
def to_lines(path: Path, journal: Journal) -> Iterator[Writer]:
    """A file of JSON Lines. What it holds is kept for as long as it is what would be written."""
    with ExitStack() as stack:
        with naming_write_errors(path):
            path.touch()
            old = stack.enter_context(path.open("rb"))
            file = stack.enter_context(path.open("r+b", buffering=0))
        end, agrees = 0, True

        def write(batch: Batch) -> list[str]:
            nonlocal end, agrees
            data, offset = rebased(_text(batch), path.parent).encode(), end
            with journal.together():
                for line in data.splitlines():
                    journal.claim_content(_placed(offset, line))
                    offset += len(line) + 1
            if agrees and old.read(len(data)) != data:
                agrees = False
                file.truncate(file.seek(end))
            try:
                with naming_write_errors(path):
                    _write_all(file.write, b"" if agrees else data)
            except BaseException:
                with suppress(OSError):
                    file.truncate(end)
                raise
            end += len(data)
            return []

        yield write
        with naming_write_errors(path):
            if os.fstat(file.fileno()).st_size != end:
                file.truncate(end)
            os.fsync(file.fileno())


@contextmanager
def to_one_file(path: Path, format: RunFormat, journal: Journal) -> Iterator[Writer]:
    """A table, COCO or dlib XML, written whole when the run ends. Till then the journal has all."""
    content = hashlib.sha256(format.encode())
    with tempfile.TemporaryFile(dir=path.parent, buffering=0) as lines:

        def write(batch: Batch) -> list[str]:
            content.update(data := _text(batch).encode())
            with naming_write_errors(path):
                _write_all(lines.write, data)
            return []

        yield write
        if path.exists() and journal.fact("exported") == [content.hexdigest(), file_digest(path)]:
            return
        lines.seek(0)
        with atomic_path(path) as temporary, open(lines.fileno(), "rb", closefd=False) as saved:
            write_records(map(from_line, saved), temporary, format)
            journal.claim_content(written := file_digest(temporary))
        journal.set_fact("exported", [content.hexdigest(), written])


def _text(batch: Batch) -> str:
    return "".join(outcome.lines for _, outcome in batch)


def _write_all(write: Callable[[bytes], int], data: bytes) -> None:
    """Files here have no buffer, so that a full disk shows at once and not again on closing."""
    while data:
        data = data[write(data) :]


def _placed(offset: int, line: bytes) -> int:
    """A line's digest covers its place, so that deleting or sorting lines counts as an edit."""
    return digest(b"%d %b" % (offset, line))


def _is_torn(line: bytes) -> bool:
    if line.endswith(b"\n") or not _LINE_START.startswith(line[: len(_LINE_START)]):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False
