"""The collection's folder: the only place where the studio reads or writes a user's files."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from limner.collection.metadata import TABLE_SUFFIXES
from limner.collection.walk import find_images
from limner.collection.works import Catalogue, Work, read_catalogue
from limner.errors import UsageError
from limner.files import StrPath, holds, write_atomically
from limner.formats.sidecar import images_called, sidecar_paths
from limner.images import IMAGE_SUFFIXES, container_of
from limner.studio.errors import OutsideError

_LONGEST_STEM = 60


class CollectionFolder:
    """A collection on disk, without the links that lead out of it."""

    def __init__(self, path: StrPath, metadata: StrPath | None = None) -> None:
        self.root, self.metadata = Path(os.path.realpath(path)), metadata
        if not self.root.is_dir():
            raise UsageError(f"{path}: no such folder")

    def holds(self, path: StrPath) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def confine(self, path: Path) -> Path:
        """The path, if it is inside. Ask at each use: a link can be made at any time."""
        if not self.holds(path):
            raise OutsideError(f"{path.name} is a link that leads out of the collection")
        return path

    def sidecars(self, work: Work) -> list[Path]:
        paths = sidecar_paths(self.confine(work.path), page=work.page)
        return [self.confine(path) for path in paths]

    def has(self, path: Path, content: bytes) -> bool:
        """Whether a file of the collection holds just these bytes."""
        return self.holds(path) and holds(path, content)

    def catalogue(self) -> Catalogue:
        """The works, with a line among the mismatches for each link that is left out."""
        links = {Path(link) for link in _links(self.root) if not self.holds(link)}
        for table in links if self.metadata is None else ():
            is_table = table.stem.lower() == "metadata" and table.suffix.lower() in TABLE_SUFFIXES
            if is_table and table.parent == self.root:
                raise OutsideError(f"{table} leads out of the collection: name it with --metadata")
        found = Catalogue(self.root.name, ())
        if any(find_images(self.root, skip=links)):
            found = read_catalogue(self.root, self.metadata, skip=links)
        notes = sorted(
            f"{link.relative_to(self.root)} is left out: it is a link to outside the collection"
            for link in links
        )
        works = tuple(work for work in found.works if work.path not in links)
        return replace(found, works=works, mismatches=(*notes, *found.mismatches))

    def place_for(self, artist: str, catalogue: Catalogue) -> Path:
        """A folder in which a new image counts as this artist's, with no row in the table."""
        if not artist:
            return self.root
        artists = catalogue.labels("artist") if catalogue.works else {}
        by_folder: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for work, name in artists.items():
            by_folder[work.path.parent.relative_to(self.root).parts[:1]].add(name)
        for folder, names in by_folder.items():
            # At the top, only a collection without a table takes its artist from the folder.
            if names == {artist} and (folder or not catalogue.sources):
                return self.root.joinpath(*folder)
        if re.search(r"^\.|[_/\\]", artist) or (artist,) in by_folder:
            raise UsageError(
                f"no folder can stand for {artist}: add it with no artist, then give it a row in "
                "the metadata table"
            )
        return self.root / artist

    def add(self, name: str, content: bytes, place: Path) -> Path:
        """Write an image in the folder `place`, under a name that no image or landmark file has."""
        stem, suffix = _plain_name(name, content)
        for number in count(1):
            path = self.confine(place) / f"{stem}{f' ({number})' * (number > 1)}{suffix}"
            if self.has(path, content):
                return path
            twins = images_called(str(path.with_suffix("")))
            if not (os.path.lexists(path) or any(twins) or sidecar_paths(path)):
                break
        write_atomically(path, content)
        return path


def could_be_added_as(path: Path, name: str, content: bytes) -> bool:
    """Whether `add` could have given this name to an image that was called `name`."""
    stem, suffix = _plain_name(name, content)
    return bool(re.fullmatch(rf"{re.escape(stem)}( \(\d+\))?{re.escape(suffix)}", path.name))


def _plain_name(name: str, content: bytes) -> tuple[str, str]:
    """A stem and a suffix that any file system takes, and that a walk takes for an image."""
    given = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name))
    if given.suffix.lower() in IMAGE_SUFFIXES:
        stem, suffix = given.stem, given.suffix
    else:
        stem, suffix = given.name, f".{container_of(content)}".lower().replace("jpeg2000", "jp2")
    return stem[:_LONGEST_STEM].strip(". ") or "image", suffix


def _links(folder: StrPath) -> Iterator[str]:
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except OSError:
        return
    for entry in entries:
        if entry.is_symlink():
            yield entry.path
        elif entry.is_dir():
            yield from _links(entry.path)
