"""Another tool's saved landmarks, joined to the labelled images."""

import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from limner.errors import UsageError
from limner.face import Face
from limner.files import StrPath, absolute
from limner.formats.registry import read_records
from limner.images import IMAGE_SUFFIXES

_Tail = tuple[str, ...]


def read_predictions(
    path: StrPath, images: Sequence[Path], *, origin: int = 1
) -> dict[Path, list[Face]]:
    """The saved faces of those of `images` that have any.

    The other tool may have run elsewhere, or on converted copies. So a saved path stands for the
    image whose path has the longest ending in common with it, suffixes apart.

    Args:
        path: a folder of `.pts` or `.ljson` files, or one file in a format that limner reads.
        origin: the coordinate of the first pixel in `.pts` files.
    """
    path = Path(path)
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    root = Path(os.path.commonpath([absolute(image).parent for image in images]))
    owners: dict[_Tail, list[Path]] = {}
    for image in images:
        for tail in _tails(str(absolute(image))):
            owners.setdefault(tail, []).append(image)

    matches = []
    for record in read_records(path, origin=origin, images=root if path.is_dir() else None):
        tail = next((end for end in _tails(record.image) if end in owners), ())
        if tail and not record.page:
            own = [i for i in owners[tail] if record.image.endswith(i.name)] or owners[tail]
            depth = min(len(absolute(image).relative_to(root).parts) for image in own)
            matches.append((len(tail) - depth, record, own))
    if not matches:
        raise UsageError(f"{path} names none of the labelled images, such as {images[0]}")

    # Where the saved paths keep the folders, one that agrees less is another image of that name.
    best = max(agreement for agreement, _, _ in matches)
    saved = {}
    for agreement, record, (image, *others) in matches:
        if agreement == best or best < 0:
            if others:
                raise UsageError(f"{path}: {record.image} could be {image} or {others[0]}")
            saved[image] = list(record.faces)
    return saved


def _tails(path: str) -> list[_Tail]:
    """The endings of a path, longest first; Windows' rules split at either kind of slash."""
    parsed = PureWindowsPath(path)
    name = parsed.stem if parsed.suffix.lower() in IMAGE_SUFFIXES else parsed.name
    parts = (*parsed.parent.parts, name)
    return [parts[start:] for start in range(len(parts))]
