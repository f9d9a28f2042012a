"""Another tool's landmarks, joined to the labelled images."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from limner.errors import UsageError
from limner.face import Face, FacesLike, as_faces
from limner.files import StrPath, absolute
from limner.formats.frames import as_shown, fitted, size_of
from limner.formats.parsing import reading
from limner.formats.record import Record
from limner.formats.registry import read_unfitted
from limner.images import IMAGE_SUFFIXES

Predictions = StrPath | Iterable[Record] | Mapping[Any, FacesLike] | FacesLike | Iterable[FacesLike]
_Tail = tuple[str, ...]


def join_predictions(
    predictions: Predictions, counts: Mapping[Path, int], *, origin: int = 1
) -> dict[Path, list[Face]]:
    """The predicted faces of those labelled images that have any.

    Args:
        predictions: a file or folder of landmarks; records; faces by their image's name; or, in
            the labels' order, an entry for each image or for each face.
        counts: the labelled images, in order, and how many faces each has.
        origin: the coordinate of the first pixel in `.pts` files.
    """
    images = list(counts)
    root = Path(os.path.commonpath([absolute(image).parent for image in images]))
    if isinstance(predictions, str | os.PathLike):
        if not (path := Path(predictions)).exists():
            raise UsageError(f"{path}: no such file or folder")
        records = read_unfitted(path, origin=origin, images=root if path.is_dir() else None)
        return _by_name(records, images, root, str(path))
    if isinstance(predictions, Mapping):
        predictions = [Record(str(name), as_faces(faces)) for name, faces in predictions.items()]
    entries: list[Any] = list(predictions) if isinstance(predictions, Iterable) else [predictions]
    if entries and all(isinstance(entry, Record) for entry in entries):
        return _by_name(entries, images, root, "predictions")
    return _by_order(entries, counts)


def _by_order(entries: list[Any], counts: Mapping[Path, int]) -> dict[Path, list[Face]]:
    if len(counts) == 1:
        is_whole = len(entries) != 1  # the one image's faces, not a list that holds them
        return {next(iter(counts)): as_faces(entries if is_whole else entries[0])}
    if len(entries) == len(counts):
        return dict(zip(counts, map(as_faces, entries), strict=True))
    if len(entries) != sum(counts.values()):
        raise UsageError(
            f"predictions has {len(entries)} entries, for {sum(counts.values())} labelled faces "
            f"in {len(counts)} images: give one for each, or a dict by the images' names"
        )
    faces = iter(as_faces(entries))
    return {image: [next(faces) for _ in range(count)] for image, count in counts.items()}


def _by_name(
    records: Iterable[Record], images: Sequence[Path], root: Path, place: str
) -> dict[Path, list[Face]]:
    """A record stands for the image whose path has the longest ending in common with its own.

    The other tool may have run elsewhere, or on copies of another size or format.
    """
    owners: dict[_Tail, list[Path]] = {}
    for image in images:
        for tail in _tails(str(absolute(image))):
            owners.setdefault(tail, []).append(image)

    matches = []
    for record in records:
        tail = next((end for end in _tails(record.image) if end in owners), ())
        if tail and not record.page:
            own = [i for i in owners[tail] if record.image.endswith(i.name)] or owners[tail]
            depth = min(len(absolute(image).relative_to(root).parts) for image in own)
            matches.append((len(tail) - depth, record, own))
    if not matches:
        raise UsageError(f"{place} names none of the labelled images, such as {images[0]}")

    # Where the saved paths keep the folders, one that agrees less is another image of that name.
    best = max(agreement for agreement, _, _ in matches)
    saved = {}
    for agreement, record, (image, *others) in matches:
        if agreement == best or best < 0:
            if others:
                raise UsageError(f"{place}: {record.image} could be {image} or {others[0]}")
            record = replace(record, image=str(image))
            # Without a size there is nothing to scale by, and a face outside the image is a miss.
            with reading(place):
                record = fitted(record) if record.size else as_shown(record, size_of(record.image))
            saved[image] = list(record.faces)
    return saved


def _tails(path: str) -> list[_Tail]:
    """The endings of a path, longest first; Windows' rules split at either kind of slash."""
    parsed = PureWindowsPath(path)
    name = parsed.stem if parsed.suffix.lower() in IMAGE_SUFFIXES else parsed.name
    parts = (*parsed.parent.parts, name)
    return [parts[start:] for start in range(len(parts))]
