"""Where a format of one file is written, and what its images are called there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from limner.files import atomic_path
from limner.formats.names import relative_name

# Every IIIF id must be an HTTP address. This is where `python -m http.server` shows a folder.
DEFAULT_BASE_URL = "http://localhost:8000/"


@dataclass(frozen=True)
class LabelTarget:
    """A file to write, at `path`.

    Attributes:
        base_url: the address at which the current folder is served.
        address: the path by which a manifest names itself, if that is not `path`.
        image: the name of its one image, if that is not the way to it from the file's folder.
    """

    path: Path
    base_url: str = DEFAULT_BASE_URL
    address: str | None = None
    image: str | None = None

    def name(self, image: str) -> str:
        return self.image or relative_name(image, self.path.parent)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """A text file, which takes the place of `path` if the block succeeds."""
        with atomic_path(self.path) as new, new.open("w", encoding="utf-8", newline="\n") as file:
            yield file
