"""The face finder: where the faces are, how large, and how tilted."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from limner.detection.networks import Network
from limner.geometry.crop import OUTSIDE, Crop, halve
from limner.geometry.resizing import scaled

STRIDE = 8
_MULTIPLE = 32
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Proposal:
    """A crop that may hold a face."""

    crop: Crop
    score: float


def _rescale(pixels: np.ndarray, scale: float) -> np.ndarray:
    """`pixels` resized by `scale`, from at least four samples for each new pixel."""
    height, width = scaled(pixels.shape, scale)
    if scale > 0.35:
        return cv2.resize(pixels, (width, height))
    return halve(cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST_EXACT))


def propose(network: Network, pixels: np.ndarray, scale: float, floor: float) -> list[Proposal]:
    """The peaks above `floor` that the finder sees in `pixels` resized by `scale`."""
    small = _rescale(pixels, scale)
    height, width = small.shape[:2]
    padded = cv2.copyMakeBorder(
        small, 0, -height % _MULTIPLE, 0, -width % _MULTIPLE, cv2.BORDER_CONSTANT, value=OUTSIDE
    )
    ((scores, frames),) = network.run([padded])
    rows, columns = np.nonzero((scores > floor) & (scores == cv2.dilate(scores, _NEIGHBOURS)))
    step_x, step_y = pixels.shape[1] / width, pixels.shape[0] / height
    proposals = []
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        dx, dy, log_side, cos, sin = frames[row, column].tolist()
        side = STRIDE * math.exp(log_side)
        x = ((column + 0.5) * STRIDE + dx * side) * step_x - 0.5
        y = ((row + 0.5) * STRIDE + dy * side) * step_y - 0.5
        crop = Crop(x, y, side / scale, math.atan2(sin, cos))
        proposals.append(Proposal(crop, float(scores[row, column])))
    return proposals


def same_face(first: Crop, second: Crop) -> bool:
    """Whether two crops lie too close, for their size, to hold different faces."""
    smaller, larger = sorted((first.side, second.side))
    distance = math.hypot(first.x - second.x, first.y - second.y)
    return larger < 2.5 * smaller and distance < 0.16 * (smaller + larger)


def distinct(proposals: Iterable[Proposal]) -> list[Proposal]:
    """The best proposal for each face, best first."""
    kept: list[Proposal] = []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
        if not any(same_face(proposal.crop, other.crop) for other in kept):
            kept.append(proposal)
    return kept
