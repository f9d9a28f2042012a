"""Which file a label file means by an image's name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from limner.files import absolute
from limner.formats.frames import same_picture, size_of
from limner.formats.names import find, is_url, locate
from limner.formats.parsing import reading
from limner.formats.record import Record


def each_located(
    records: Iterable[Record],
    labels: Path,
    images: Path | None,
    *,
    subfolders: Sequence[str] = (),
    as_typed: bool = False,
) -> Iterator[Record]:
    """`located` for all of a file's records; a fault is a FormatError."""
    for record in records:
        with reading(labels):
            record = located(record, labels, images, subfolders=subfolders, as_typed=as_typed)
        yield record


def located(
    record: Record,
    labels: Path,
    images: Path | None,
    *,
    subfolders: Sequence[str] = (),
    as_typed: bool = False,
    base: str | None = None,
) -> Record:
    """The record, with its image's path as seen from the current folder.

    Args:
        labels: the file that names the image.
        images: the folder that the name starts from, if the user gave one.
        subfolders: where else the format's own tools keep images.
        as_typed: the name is as some command line gave it, in a folder that is not known...
        base: ...unless this is the way to it from the file's.

    Raises:
        ValueError: the name fits two pictures.
    """
    name, beside, here = record.image, labels.parent, Path()
    if is_url(name):
        return record
    if images:
        folders = [images / each for each in (*subfolders, "", "images")]
        return replace(record, image=find(name, *folders) or locate(name, images))
    home = beside / (base or "")
    nearby = (beside / up / each for up in ("", "..") for each in ("", *subfolders, "images"))
    found = find(name, home) or (None if base else find(name, *nearby))
    if as_typed and not base and Path.cwd() in absolute(labels).parents[1:]:
        found = _one_of(record, find(name, here), found)
    # In the folders that are left, the name alone is too weak a sign.
    for folder in () if found else (*nearby, here):
        if (guess := find(name, folder)) and _has_size(guess, record):
            return replace(record, image=guess)
    return replace(record, image=found or locate(name, home))


def _one_of(record: Record, from_here: str | None, beside: str | None) -> str | None:
    """The command that named an image may have run here, or in the folder of its results."""
    if not from_here or not beside or Path(from_here).samefile(beside) or record.error:
        return from_here or beside
    if len(fitting := [image for image in (from_here, beside) if _has_size(image, record)]) == 1:
        return fitting[0]
    if same_picture(from_here, beside):
        return from_here
    raise ValueError(
        f"{record.image} could be {from_here} or {beside}: work from the folder that it was "
        "named from, or convert the file with --images"
    )


def _has_size(image: str, record: Record) -> bool:
    """Whether nothing in the record speaks against this image; dlib's sizes may be turned."""
    size = size_of(image, record.page)
    return not size or not record.size or sorted(size) == sorted(record.size)
