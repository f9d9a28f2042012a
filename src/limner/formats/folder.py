"""Formats with files for each image: their names, and a folder of them."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from limner.errors import LimnerError, UsageError
from limner.files import absolute, write_atomically
from limner.formats.iiif import DEFAULT_BASE_URL, page_text
from limner.formats.ljson import ljson_text
from limner.formats.names import is_url, url_slug
from limner.formats.plain import dumps
from limner.formats.pts import pts_text
from limner.formats.record import Record
from limner.formats.sidecar import own_stem, paged, pts_files, pts_name


def record_files(
    record: Record, stem: Path, format: str, *, base_url: str = DEFAULT_BASE_URL
) -> dict[Path, str]:
    """The path and content of each of a record's files; `stem` gains page, number and suffix."""
    name = paged(str(stem), record.page)
    if record.error is not None:
        return {}
    if format == "pts":
        return {Path(pts_name(name, n)): pts_text(face) for n, face in enumerate(record.faces, 1)}
    if format == "ljson":
        return {Path(f"{name}.ljson"): ljson_text(record.faces, checked=record.checked)}
    return {Path(f"{name}.json"): page_text(record, base_url)}


def label_files(folder: Path) -> Iterator[Path]:
    """The `.pts`, `.ljson` and `.json` files below a folder, in order, less hidden ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith((".pts", ".ljson", ".json")) and not name.startswith("."):
                yield Path(parent, name)


def common_root(records: Iterable[Record]) -> Path | None:
    """The deepest folder that holds all the records' local images."""
    folders = {absolute(record.image).parent for record in records if not is_url(record.image)}
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:  # there are none, or they are on different drives
        return None


def write_folder(
    records: Iterable[Record],
    folder: Path,
    format: str,
    *,
    root: Path | None,
    force: bool,
    base_url: str,
) -> None:
    """Write each image's files, at the place below `folder` that the image has below `root`."""
    folder.mkdir(parents=True, exist_ok=True)
    root = root and absolute(root)
    taken: set[str] = set()
    for record in records:
        if record.error is not None:
            continue
        for name in _names(record, root, len(record.faces) * (format == "pts")):
            files = record_files(record, folder / name, format, base_url=base_url)
            # Some file systems do not tell cases apart.
            if taken.isdisjoint(claims := [str(path).casefold() for path in files]):
                break
        else:
            raise UsageError(f"{record.image} is listed twice: which faces are meant?")
        stale = []
        if format == "pts":
            source = paged(str(Path(record.image).with_name(name.name)), record.page)
            old = pts_files(paged(str(folder / name), record.page), source)
            stale = [p for p in old if p not in files and str(p).casefold() not in taken]
        taken.update(claims)
        _replace(files, stale, force)


def _names(record: Record, root: Path | None, pts_count: int) -> list[Path]:
    """The stems that a record's files may take, best first."""
    if is_url(record.image):
        mark = hashlib.sha256(dumps([record.image, record.canvas]).encode()).hexdigest()[:12]
        return [Path(f"{url_slug(record.image)}-{mark}")]
    image = absolute(record.image)
    place = image.parent.relative_to(root if root and root in image.parents else image.anchor)
    return [place / own_stem(image, pts_count), place / image.name]


def _replace(files: dict[Path, str], stale: list[Path], force: bool) -> None:
    old = {path: path.read_bytes() for path in (*files, *stale) if path.exists()}
    new = {path: text for path, text in files.items() if old.get(path) != text.encode()}
    if not force and (lost := [path for path in (*new, *stale) if path in old]):
        raise LimnerError(f"{lost[0]} exists and differs: --force replaces it")
    for path, text in new.items():
        write_atomically(path, text)
    for path in stale:
        path.unlink()
