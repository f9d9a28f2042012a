"""Searching an image at several scales, and looking closer only where that may pay."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from limner.detection.finder import Proposal, distinct, propose, same_face
from limner.detection.networks import Network
from limner.face import Face
from limner.geometry.crop import Crop

# The finder knows faces up to some 300 of its pixels, so the last level is at most this long.
_COARSEST, _FINEST = 200, 3072
# A proposal is like a face that was found if their sizes are within this factor.
_ALIKE = 1.8
# Beside a small face that is sure, a fainter proposal is worth checking.
_CROWD_FLOOR = 0.3
_LIKELY = 0.5
# The floor falls with the root of a `min_score` below `_LIKELY`, down to this share of it.
_MOST_EAGER = 0.1


@dataclass(frozen=True)
class Search:
    """How hard to look.

    Attributes:
        side: the image is first seen with this longer side, or more if it is a large one.
        scale: the least scale of that first look.
        floor: the finder's score from which a proposal is checked.
        clear: a face whose crop has fewer of the finder's pixels calls for a closer look.
        faint: the floor while no face is known, and for a proposal of a known face's size.
        step: each level is this many times smaller than the last.
    """

    side: int
    scale: float
    floor: float
    clear: int
    faint: float
    step: float

    def run(
        self,
        finder: Network,
        pixels: np.ndarray,
        verify: Callable[[Proposal, float], Face | None],
        min_score: float,
    ) -> list[Face]:
        """The faces that `verify` makes of the finder's proposals, each once.

        Only likely faces steer the search, so a lower `min_score` adds faces and takes none away.
        """
        extent = _extent(pixels.shape)
        finest = min(max(1.0, 2 * self.side / extent), 3.0, _FINEST / extent)
        scale = first = min(max(self.side / extent, self.scale), finest)
        scales, floor = [scale], self.floor
        while scales[-1] * extent > _COARSEST:
            scales.append(max(scales[-1] / self.step, 128 / extent))
        least = min(min_score, _LIKELY)
        eagerness = max(least / _LIKELY, _MOST_EAGER) ** 0.5
        faces: list[Face] = []
        doubtful: list[Face] = []
        crops: list[Crop] = []
        while scales:
            lowest = min(floor, self.faint) * eagerness
            found = (one for at in scales for one in propose(finder, pixels, at, lowest))
            for proposal in distinct(found):
                if proposal.score < floor * eagerness and not _is_expected(proposal.crop, crops):
                    continue
                if _is_new(proposal.crop, crops) and (face := verify(proposal, least)):
                    crop = Crop.around(face.points)
                    if face.score < _LIKELY:
                        doubtful.append(face)
                    elif _is_new(crop, crops):
                        faces.append(face)
                        crops.append(crop)
            # Where one face is barely large enough, others may be smaller still; and a first look
            # that finds nothing may have been too far away.
            small = any(crop.side * scale < self.clear for crop in crops)
            closer = (small or (not crops and scale == first)) and 1.3 * scale < finest
            scale = min(2 * scale, finest)
            floor = max(_CROWD_FLOOR, self.faint) if small else floor
            scales = [scale] if closer else []
        for face in sorted(doubtful, key=lambda face: -face.score):
            if _is_new(crop := Crop.around(face.points), crops):
                faces.append(face)
                crops.append(crop)
        return [face for face in faces if face.score >= min_score]


def _extent(shape: tuple[int, ...]) -> float:
    """The longer side; of a scroll, a few times its height, since that bounds its faces."""
    shorter, longer = sorted(shape[:2])
    return max(min(longer, 2.5 * shorter), longer * shorter / _FINEST, longer / 32)


def _is_expected(crop: Crop, known: list[Crop]) -> bool:
    """The people in one picture are mostly of a size."""
    return not known or any(1 / _ALIKE < crop.side / other.side < _ALIKE for other in known)


def _is_new(crop: Crop, known: list[Crop]) -> bool:
    """Two faces share no eyes, though a forehead can pass for a chin that is upside down."""
    return not any(
        same_face(crop, other)
        or (_is_opposed(crop, other) and same_face(_eyes(crop), _eyes(other)))
        for other in known
    )


def _is_opposed(first: Crop, second: Crop) -> bool:
    return math.cos(first.tilt - second.tilt) < 0


def _eyes(crop: Crop) -> Crop:
    """The crop, moved up to where its face has its eyes."""
    rise = 0.24 * crop.side
    return Crop(crop.x + rise * math.sin(crop.tilt), crop.y - rise * math.cos(crop.tilt), crop.side)
