"""WFLW's lists, only read: a line has a face's 98 points, other numbers, and its image."""

from collections.abc import Iterator
from pathlib import Path

from limner.face import Face
from limner.formats.locating import each_located
from limner.formats.numbering import WFLW_POINTS
from limner.formats.parsing import make_face, parse_numbers, read_text, reading
from limner.formats.record import Record

# The published lists lie two folders below the one that holds this.
_IMAGE_FOLDERS = ("WFLW_images", "../WFLW_images")
_BOX_AND_ATTRIBUTES = 10


def read_wflw(path: Path, images: Path | None) -> Iterator[Record]:
    """The images in order of their first lines."""
    found: dict[str, list[Face]] = {}
    with reading(path):
        lines = read_text(path).splitlines()
    for number, line in enumerate(lines, 1):
        with reading(f"{path}, line {number}"):
            if not (cells := line.split(maxsplit=2 * WFLW_POINTS + _BOX_AND_ATTRIBUTES)):
                continue
            if len(cells) <= 2 * WFLW_POINTS or cells[-1].replace(".", "").isdecimal():
                raise ValueError(f"WFLW's lines have {WFLW_POINTS} points, and end in an image")
            points = parse_numbers(cells[: 2 * WFLW_POINTS]).reshape(-1, 2)
            found.setdefault(cells[-1].strip(), []).append(make_face(points))
    return each_located(map(Record, found, found.values()), path, images, subfolders=_IMAGE_FOLDERS)
