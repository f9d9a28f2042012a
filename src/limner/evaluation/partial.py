"""Labels that cover only some of the 68 points."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from limner.collection.walk import find_images
from limner.errors import UsageError
from limner.face import Face
from limner.formats.parsing import make_face, parse_numbers, read_text, reading
from limner.markup import N_POINTS

Indices = Sequence[int | None]


def parse_indices(text: str) -> list[int | None]:
    """Read a list such as `-,0,8,16,36-47`, in which `-` is a point that the 68 do not have."""
    indices: list[int | None] = []
    for item in text.replace(",", " ").split():
        ends = item.split("-")
        if item == "-":
            indices.append(None)
        elif len(ends) <= 2 and all(end.isdecimal() and int(end) < N_POINTS for end in ends):
            first, last = int(ends[0]), int(ends[-1])
            step = 1 if last >= first else -1
            indices += range(first, last + step, step)
        else:
            raise UsageError(f"points are numbered 0 to 67, as in 30,36-47; {item!r} is not one")
    return indices


def known_indices(indices: Indices) -> list[int]:
    """Those of `indices` that are among the 68, checked."""
    known = [index for index in indices if index is not None]
    if len(known) < 2 or len(set(known)) < len(known) or not set(known) <= set(range(N_POINTS)):
        raise UsageError(f"points must be two or more of 0 to 67, each once, not {known}")
    return known


def only(face: Face, indices: Sequence[int]) -> Face:
    """`face` without its other points."""
    kept = np.isin(np.arange(N_POINTS), indices)
    return replace(face, points=np.where(kept[:, None], face.points, np.nan))


def read_point_lists(folder: Path, indices: Indices) -> Iterator[tuple[Path, list[Face]]]:
    """The images with a `.txt` beside them, of one `x y` line for each of `indices`."""
    known = known_indices(indices)
    for image in find_images(folder):
        if not (path := image.with_suffix(".txt")).is_file():
            continue
        with reading(path):
            numbers = parse_numbers(read_text(path).split())
            if len(numbers) != 2 * len(indices):
                raise ValueError(f"it has {len(numbers)} numbers, not {len(indices)} pairs of x y")
            points = np.full((N_POINTS, 2), np.nan)
            points[known] = numbers.reshape(-1, 2)[[index is not None for index in indices]]
            face = make_face(points)
        yield image, [face]
