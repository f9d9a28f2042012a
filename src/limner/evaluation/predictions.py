"""Another tool's saved landmarks, joined to the labelled images."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath

from limner.errors import UsageError
from limner.face import Face
from limner.files import StrPath
from limner.formats.sidecar import read_sidecar

_Tail = tuple[str, ...]


def read_predictions(
    path: StrPath, images: Sequence[Path], *, origin: int = 1
) -> dict[Path, Sequence[Face]]:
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
    owners: dict[_Tail, list[Path]] = {}
    for image in images:
        for tail in _tails(os.path.abspath(image)):  # noqa: PTH100 (links keep their names)
            owners.setdefault(tail, []).append(image)

    best: dict[Path, tuple[int, Sequence[Face]]] = {}
    for name, faces in _saved(path, images, origin):
        if (tail := next((tail for tail in _tails(name) if tail in owners), None)) is None:
            continue
        image, *others = [o for o in owners[tail] if name.endswith(o.name)] or owners[tail]
        if others:
            raise UsageError(f"{path}: {name} could be {image} or {others[0]}: keep the folders")
        if len(tail) > best.get(image, (0,))[0]:
            best[image] = len(tail), faces
    if not best:
        raise UsageError(f"{path} names none of the labelled images, such as {images[0]}")
    return {image: faces for image, (_, faces) in best.items()}


def _saved(path: Path, images: Iterable[Path], origin: int) -> Iterator[tuple[str, Sequence[Face]]]:
    if not path.is_dir():
        from limner.formats.registry import read_records

        yield from ((r.image, r.faces) for r in read_records(path, origin=origin) if not r.page)
        return
    suffixes = {image.stem: image.suffix for image in images}
    for file in sorted(path.rglob("*")):
        if file.suffix.lower() in (".pts", ".ljson") and file.stem in suffixes:
            faces = read_sidecar(file.with_suffix(suffixes[file.stem]), origin=origin) or []
            yield str(file), faces


def _tails(path: str) -> list[_Tail]:
    """The endings of a path, longest first; Windows' rules split at either kind of slash."""
    parsed = PureWindowsPath(path)
    parts = (*parsed.parent.parts, parsed.stem)
    return [parts[start:] for start in range(len(parts))]
