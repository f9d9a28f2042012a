"""Labelling real art with limner's own networks: each label carries its doubt."""

import math
from dataclasses import dataclass, replace

import numpy as np

from limner.detection.detector import Candidate, Detector
from limner.detection.estimation import crop_for
from limner.detection.finder import Proposal, distinct, propose, same_face
from limner.detection.locating import second_opinion, settle, stays
from limner.detection.networks import Network
from limner.geometry.crop import Crop
from limner.pose import Pose, head_pose
from limner.training.data.pictures import Mark, TrainingImage, inside
from limner.training.data.profiles import fill_profile

# The finder sees each image with these longer sides, and this much of what it proposes is kept.
_SIDES, _MOST_ZOOM, _FLOOR, _MOST = (600, 270, 120), 2.5, 0.22, 6
# The verifier's log-odds: above the first a proposal is a face, below the second a mistake.
SURE, _WRONG = 2.0, -4.0
# Points are kept when their mean doubt is under this, in crop units.
TRUSTED, _TRUSTED_COIN = 0.036, 0.045
_EVIDENCE = (
    "finder", "smallness", "scout", "scout vagueness", "verifier", "landmarker",
    "landmarker vagueness",
)  # fmt: skip


@dataclass(eq=False)
class Sighting:
    """A proposal, and what is known of it.

    Attributes:
        odds, features: the verifier's.
        truth: whether it is a face, if the image's own labels tell.
        mark: the landmark network's points, once it has looked.
    """

    image: TrainingImage
    candidate: Candidate
    odds: float
    features: np.ndarray
    truth: bool | None
    mark: Mark | None = None

    @property
    def crop(self) -> Crop:
        return self.candidate.scouted.crop

    def look_closely(self) -> Mark:
        """Crop again from a first look, and average that with its mirror image."""
        if not self.mark:
            detector, pixels = self.candidate.detector, self.image.pixels
            network = detector.bundle.network(detector.model.role)
            seen = detector.landmarker.look(pixels, self.candidate.scouted)
            if not stays(seen.crop, crop := crop_for(network, seen.points)):
                seen = settle(network, pixels, crop, 1)
            if seen.error.mean() < 1.3 * TRUSTED:
                seen = second_opinion(network, pixels, seen)
            crop = Crop.around(seen.points)
            self.mark = Mark(crop, seen.points, seen.error * seen.crop.side / crop.side)
        return self.mark

    def all_evidence(self) -> dict[str, float]:
        """All that any check may weigh, and the truth."""
        evidence = {name: self.candidate.evidence(name) for name in _EVIDENCE}
        return evidence | {"truth": bool(self.truth)}

    @property
    def is_trusted(self) -> bool:
        mark = self.look_closely()
        return float(mark.doubt.mean()) < TRUSTED and same_face(mark.crop, self.crop)


def _proposals(detector: Detector, pixels: np.ndarray) -> list[Proposal]:
    finder = detector.bundle.network("finder")
    scales = {min(side / max(pixels.shape), _MOST_ZOOM) for side in _SIDES}
    found = (one for scale in sorted(scales) for one in propose(finder, pixels, scale, _FLOOR))
    return distinct(found)


def sight(detector: Detector, image: TrainingImage, most: int = _MOST) -> list[Sighting]:
    """Whatever the finder takes for a face in `image`, however faintly."""
    return _sightings(detector, image, _proposals(detector, image.pixels)[:most])


def survey(detector: Detector, image: TrainingImage) -> list[Sighting]:
    """As `sight`, without the faces that have their points, and with boxes that it would miss."""
    settled = [mark.crop for mark in image.faces if mark.points is not None]
    new = [
        one
        for one in _proposals(detector, image.pixels)
        if not any(same_face(one.crop, crop) for crop in settled)
    ]
    boxes = [Proposal(mark.crop, _FLOOR) for mark in image.faces if mark.points is None]
    most = 2 * _MOST if image.faces or not image.complete else _MOST // 2
    return _sightings(detector, image, distinct([*new[:most], *boxes[:_MOST]]))


def revisit(detector: Detector, image: TrainingImage) -> list[Sighting]:
    """What an earlier round left open in `image`: the unsure crops, and faces without points."""
    crops = (*(mark.crop for mark in image.faces if mark.points is None), *image.unsure)
    return _sightings(detector, image, distinct(Proposal(crop, _FLOOR) for crop in crops)[:_MOST])


def _sightings(
    detector: Detector, image: TrainingImage, proposals: list[Proposal]
) -> list[Sighting]:
    sightings = []
    for proposal in proposals:
        candidate = Candidate(detector, image.pixels, proposal)
        # Thousands of these are held at once, and their heat maps are not needed.
        candidate.scouted = replace(candidate.scouted, maps=np.empty(0))
        (odds, features, _), truth = candidate.verified, _truth(image, candidate.scouted.crop)
        sightings.append(Sighting(image, candidate, float(odds), features, truth))
    return sightings


def _truth(image: TrainingImage, crop: Crop) -> bool | None:
    if repeats(crop, image):
        return True
    near = any(same_face(replace(crop, side=1.7 * crop.side), mark.crop) for mark in image.faces)
    if image.complete and not near and not any(inside(crop, box) for box in image.people):
        return False
    return None


def relabel(image: TrainingImage, sightings: list[Sighting]) -> None:
    """Give `image` points for its faces, and sort the other sightings by the verifier's odds."""
    image.unsure, image.mistakes = [], [*image.mistakes]
    for one in sorted(sightings, key=lambda one: -one.odds):
        odds = one.odds
        if one.truth is False or (one.truth is None and odds < _WRONG):
            # A box may be missing even where all should be marked.
            (image.mistakes if odds < SURE else image.unsure).append(one.crop)
        elif odds > (0 if one.truth else SURE) and one.is_trusted:
            mark = one.look_closely()
            twins = [face for face in image.faces if same_face(face.crop, mark.crop)]
            if all(face.points is None for face in twins):
                image.faces = [*(face for face in image.faces if face not in twins), mark]
        elif not repeats(one.crop, image):
            image.unsure.append(one.crop)


def label_coin(network: Network, image: TrainingImage, templates: np.ndarray) -> None:
    """Mark the head of a coin, which is known to be one upright profile near the middle."""
    pixels = image.pixels
    height, width = pixels.shape[:2]
    starts = (Crop(across * width, 0.5 * height, 0.4 * height) for across in (0.58, 0.42))
    seen = min((settle(network, pixels, crop, 1) for crop in starts), key=lambda s: s.error.mean())
    seen = settle(network, pixels, replace(crop_for(network, seen.points), tilt=0), 1)
    seen = second_opinion(network, pixels, seen)
    pose = head_pose(seen.points)
    if seen.error.mean() < _TRUSTED_COIN and abs(pose.turn) > 55 and abs(pose.tilt) < 25:
        # The far side is a guess that the network has yet to learn, so a strict profile's is used.
        near = Pose(math.copysign(90, pose.turn), 0, 0).facing()
        points, doubt = fill_profile(np.where(near[:, None], seen.points, np.nan), templates[-2:])
        image.faces = [Mark(Crop.around(points), points, np.where(near, seen.error / 2, doubt))]


def repeats(crop: Crop, image: TrainingImage) -> bool:
    """Whether `crop` holds one of the faces that are marked in `image`."""
    return any(same_face(crop, mark.crop) for mark in image.faces)
