"""From a rough crop to a face's points: look, crop again, and look again."""

import math
from dataclasses import replace

import numpy as np

from limner.detection.estimation import Estimate, crop_for, estimate
from limner.detection.finder import Proposal
from limner.detection.networks import Network
from limner.geometry.crop import Crop

# A crop that would move less than this is as good as the networks were trained to need.
_SHIFT, _ZOOM, _TILT = 0.05, 0.12, 0.15
# Mean expected errors, in crop units, above which a look is unsure, poor, or lost.
_UNSURE, _POOR, _LOST = 0.025, 0.035, 0.05
# The scout makes light of a tilt up to this, in radians.
_SLANT = 0.45
# From this score of the finder's, a proposal that the scout is lost on is tried at other tilts.
_PLAIN = 0.6
# The scout copes with half a step between these tilts, in radians, so they cover the circle.
_OTHER_TILTS = (-1.2, 1.2, math.pi, -2.2, 2.2)


def settle(network: Network, pixels: np.ndarray, crop: Crop, looks: int) -> Estimate:
    """Look at `crop`, then at the crop of the points seen, until it stays or `looks` are spent."""
    for remaining in reversed(range(looks)):
        (seen,) = estimate(network, [(pixels, crop)])
        if not remaining or stays(crop, crop := crop_for(network, seen.points)):
            break
    return seen


def stays(old: Crop, new: Crop, slack: float = 1.0) -> bool:
    """Whether a look at `new` would add nothing to one at `old`."""
    return (
        math.hypot(new.x - old.x, new.y - old.y) < slack * _SHIFT * old.side
        and abs(math.log(new.side / old.side)) < slack * _ZOOM
        and abs(math.remainder(new.tilt - old.tilt, math.tau)) < slack * _TILT
    )


def first_look(scout: Network, pixels: np.ndarray, proposal: Proposal) -> Estimate:
    """The scout's look at a proposal; at other tilts too, if a likely face looks vague."""
    seen = settle(scout, pixels, proposal.crop, 1)
    if abs(proposal.crop.tilt) > _SLANT and _doubt(seen) > _POOR:
        # The finder's tilt is a guess where it hardly sees a face, and most heads are upright.
        seen = min(seen, settle(scout, pixels, replace(proposal.crop, tilt=0), 1), key=_doubt)
    # A small face is vague by right.
    if proposal.score < _PLAIN or seen.error.mean() < _LOST or 2 * proposal.crop.side < scout.size:
        return seen
    turned = (replace(proposal.crop, tilt=proposal.crop.tilt + turn) for turn in _OTHER_TILTS[:3])
    best = min((settle(scout, pixels, crop, 1) for crop in turned), key=_doubt)
    if _doubt(best) < 0.7 * _doubt(seen):
        best = settle(scout, pixels, crop_for(scout, best.points), 1)
    return best if best.error.mean() < 0.6 * seen.error.mean() else seen


def _doubt(seen: Estimate) -> float:
    return float(seen.error.mean()) / max(seen.face, 1e-6)


def frame_face(scout: Network, pixels: np.ndarray, box: Crop) -> Crop:
    """The upright crop of the face in a user's box, however loose or tight, or tilted the head.

    Where the scout makes out no face, the box stands as it is.
    """
    best, lowest = box, math.inf
    for zoom, tilt in ((1, 0), *((1, tilt) for tilt in _OTHER_TILTS), (0.6, 0), (1.6, 0)):
        seen = settle(scout, pixels, replace(box, side=zoom * box.side, tilt=tilt), 4)
        crop, doubt = Crop.around(seen.points), _doubt(seen)
        in_box = math.hypot(crop.x - box.x, crop.y - box.y) < 0.4 * max(box.side, crop.side)
        if in_box and seen.face > 0.5 and doubt < lowest:
            # Other guesses must be clearly better than the box as it was given.
            best, lowest = crop, 0.8 * doubt
            if doubt < _POOR:
                break
        # Reject a retry whose expected error is above `_LOST`: it is usually not a face.
        lowest = min(lowest, _LOST)
    return best


def is_unsure(network: Network, seen: Estimate) -> bool:
    """Whether a look is vague, though the face has pixels enough for a second to do better."""
    return bool(seen.error.mean() >= _UNSURE and seen.crop.side >= network.size / 2)


def second_opinion(network: Network, pixels: np.ndarray, seen: Estimate) -> Estimate:
    """Average a look with that at its mirror image; their disagreement adds to the error."""
    (other,) = estimate(network, [(pixels, seen.crop)], mirrored=True)
    disagreement = np.linalg.norm(seen.units - other.units, axis=1) / 2
    return Estimate(
        seen.crop,
        maps=(seen.maps + other.maps) / 2,
        units=(seen.units + other.units) / 2,
        spread=np.hypot((seen.spread + other.spread) / 2, disagreement),
        error=np.hypot((seen.error + other.error) / 2, disagreement),
        visible=(seen.visible + other.visible) / 2,
        face=(seen.face + other.face) / 2,
    )


def in_image(points: np.ndarray, shape: tuple[int, ...], rim: float) -> np.ndarray:
    """`(68,)` bool: the points that lie in an image of `shape`, and `rim` px from its edge."""
    return ((points >= rim - 0.5) & (points <= np.array(shape[1::-1]) - 0.5 - rim)).all(axis=1)
