"""The inputs of a command, among which `-` stands for a list on standard input."""

import codecs
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from limner.errors import UsageError
from limner.images import container_of

_PIECE = 1 << 16


@contextmanager
def given_inputs(arguments: Sequence[str]) -> Iterator[Iterable[str]]:
    """The inputs, to be gone through any number of times. A list waits on disk, however long."""
    if "-" not in arguments:
        yield arguments
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.seek(0)
        if container_of(start := copy.read(32)):
            raise UsageError("standard input holds an image, and - takes a list of paths or URLs")
        # Windows PowerShell saves text as UTF-16.
        wide = start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        encoding = "utf-16" if wide else sys.getfilesystemencoding()
        yield ListedInputs(arguments, io.TextIOWrapper(copy, encoding, errors="surrogateescape"))


@dataclass(frozen=True)
class ListedInputs:
    """The arguments, with the entries of `listed` in place of each `-`."""

    arguments: Sequence[str]
    listed: TextIO

    def __iter__(self) -> Iterator[str]:
        for argument in self.arguments:
            if argument == "-":
                yield from filter(None, map(_tidy, self._entries()))
            else:
                yield argument

    def _entries(self) -> Iterator[str]:
        """One a line or, as `find -print0` writes them, each ended by a zero."""
        self.listed.seek(0)
        text = self.listed.read(_PIECE).removeprefix("\ufeff")
        separator = "\0" if "\0" in text else "\n"
        while more := self.listed.read(_PIECE):
            *whole, text = (text + more).split(separator)
            yield from whole
        yield from text.split(separator)


def _tidy(entry: str) -> str:
    """Without the spaces and quotes that a spreadsheet or "Copy as path" adds."""
    bare = entry.strip().strip('"')
    return entry if bare != entry and os.path.lexists(entry) else bare
