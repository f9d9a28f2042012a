"""Which found face answers which label."""

from collections.abc import Sequence

import numpy as np

from limner.face import Box, Face, bounding_box
from limner.geometry.completion import completed

SIDE_RATIOS = (0.3, 1.6)


def centred_in(box: Box, region: Box) -> bool:
    """Whether the centre of `box` lies in `region`."""
    (x0, y0, x1, y1), (left, top, right, bottom) = box, region
    return left <= (x0 + x1) / 2 <= right and top <= (y0 + y1) / 2 <= bottom


def finds(box: Box, head: Box) -> bool:
    """Whether `box` has its centre in `head`, and a longer side 0.3 to 1.6 times the head's."""
    side, head_side = (max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in (box, head))
    low, high = SIDE_RATIOS
    return centred_in(box, head) and low * head_side <= side <= high * head_side


def full_box(points: np.ndarray) -> Box:
    """The box of all 68 points, with a guess at any that are missing."""
    return bounding_box(completed(points))


def match_faces(truths: Sequence[Face], found: Sequence[Face]) -> list[Face | None]:
    """For each true face, the nearest found face that `finds` it; each is used once."""
    found = [face for face in found if not np.isnan(face.points).all()]
    heads, boxes = ([full_box(face.points) for face in faces] for faces in (truths, found))
    candidates = sorted(
        (float(np.abs(np.subtract(box, head)).sum()), row, column)
        for row, head in enumerate(heads)
        for column, box in enumerate(boxes)
        if finds(box, head)
    )
    matches: dict[int, int] = {}
    for _, row, column in candidates:
        if row not in matches and column not in matches.values():
            matches[row] = column
    return [found[matches[row]] if row in matches else None for row in range(len(truths))]
