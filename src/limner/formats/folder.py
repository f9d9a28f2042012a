"""Formats with files for each image: their names, and a folder of them."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from limner.errors import UsageError
from limner.files import StrPath, absolute, deepest_folder, holds
from limner.formats.names import is_url, url_slug
from limner.formats.plain import dumps
from limner.formats.pts import notes_path
from limner.formats.record import Record
from limner.formats.sidecar import own_stem, paged, pts_files
from limner.outputs import Outputs, mirrored_names

Files = dict[Path, str]


def label_files(folder: Path) -> Iterator[Path]:
    """The `.pts`, `.ljson` and `.json` files below a folder, in order, less hidden ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith((".pts", ".ljson", ".json")) and not name.startswith("."):
                yield Path(parent, name)


def common_root(records: Iterable[Record]) -> Path | None:
    """The deepest folder that holds all the records' local images."""
    return deepest_folder({absolute(r.image).parent for r in records if not is_url(r.image)})


def write_folder(
    records: Iterable[Record],
    folder: Path,
    files_of: Callable[[Record, Path], Files],
    root: StrPath | None,
    numbered: bool,
    outputs: Outputs,
    write: Callable[[Path, str], None],
) -> None:
    """Write each image's files, at the place below `folder` that the image has below `root`.

    Args:
        numbered: each face has a `.pts` file, so those of faces that have gone must go too.
        outputs: says what may be replaced.
    """
    folder.mkdir(parents=True, exist_ok=True)
    root = None if root is None else absolute(root)
    taken: set[str] = set()
    for record in records:
        if record.error is not None:
            continue
        for name in _names(record, root, len(record.faces) * numbered):
            files = files_of(record, folder / name)
            # Some file systems do not tell cases apart.
            if taken.isdisjoint(claims := [str(path).casefold() for path in files]):
                break
        else:
            raise UsageError(f"{record.image} is listed twice: which faces are meant?")
        stem, stale = paged(str(folder / name), record.page), []
        if numbered:
            source = paged(str(Path(record.image).with_name(name.name)), record.page)
            old = pts_files(stem, source)
            stale = [p for p in old if p not in files and str(p).casefold() not in taken]
        taken.update(claims)
        new = {path: text for path, text in files.items() if not holds(path, text)}
        outputs.check(*(path for path in (*new, *stale) if path != notes_path(stem)))
        if numbered and (new or stale):
            stale.append(notes_path(stem))
        for path in stale:
            path.unlink(missing_ok=True)
        for path, text in files.items():
            if path in new or path in stale:
                write(path, text)


def _names(record: Record, root: Path | None, pts_count: int) -> list[Path]:
    """The stems that a record's files may take, best first."""
    if is_url(record.image):
        mark = hashlib.sha256(dumps([record.image, record.canvas]).encode()).hexdigest()[:12]
        return [Path(f"{url_slug(record.image)}-{mark}")]
    _, whole = islice(mirrored_names(record.image, root), 2)
    return [whole.with_name(own_stem(absolute(record.image), pts_count)), whole]
