"""What places the points on a face that has been found: a network, or the cascade of ferns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from limner.detection.estimation import Estimate, crop_for, estimate
from limner.detection.fitting import fit_points
from limner.detection.locating import (
    frame_face,
    in_image,
    is_unsure,
    second_opinion,
    settle,
    stays,
)
from limner.detection.networks import Network
from limner.errors import UsageError
from limner.face import Face
from limner.geometry.crop import MARGIN, Crop
from limner.geometry.shape_model import ShapeModel
from limner.markup import OUTER_EYE_CORNERS
from limner.pose import facing

if TYPE_CHECKING:
    from limner.detection.cpr import Cascade

# A point that is expected to be this share of the eyes' span off has a confidence of a half.
_HALF_CONFIDENCE = 0.08
# In a profile the eyes have no span, so it counts as at least this, in crop units.
_LEAST_SPAN = 0.25
# The confidence that is left to a point which the head has turned away.
_TURNED_AWAY = 0.1
# The least chance of a visible point: to measure from a covered one is the worse mistake.
_IN_VIEW = 0.6
# The networks were trained on rough crops too, so in a search they make do with one this far off.
_SLACK = 1.7


class Landmarker(Protocol):
    """It takes over from the scout, the small network that has the first look at each proposal."""

    def look(self, pixels: np.ndarray, scouted: Estimate) -> Estimate:
        """One closer look, to judge the face by."""

    def finish(self, pixels: np.ndarray, seen: Estimate, score: float) -> Face:
        """The face, from what `look` saw."""

    def in_box(self, pixels: np.ndarray, box: Crop) -> Face:
        """The face in a user's box."""

    def heatmaps(self, pixels: np.ndarray, face: Face) -> Estimate:
        """The look at the upright crop of `face`."""


@dataclass(frozen=True, eq=False)
class NetworkLandmarker:
    """A heat-map network, and the shape fitting that follows it."""

    network: Network
    scout: Network
    shapes: Mapping[str, ShapeModel]
    fit: str
    mirror: bool

    def look(self, pixels: np.ndarray, scouted: Estimate) -> Estimate:
        crop = crop_for(self.network, scouted.points)
        if self.network is self.scout and stays(scouted.crop, crop, _SLACK):
            return scouted
        return settle(self.network, pixels, crop, 1)

    def finish(self, pixels: np.ndarray, seen: Estimate, score: float) -> Face:
        if self.network is not self.scout:
            crop = crop_for(self.network, seen.points)
            seen = seen if stays(seen.crop, crop, _SLACK) else settle(self.network, pixels, crop, 1)
        if self.mirror and is_unsure(self.network, seen):
            seen = second_opinion(self.network, pixels, seen)
        return self._face(pixels, seen, score)

    def in_box(self, pixels: np.ndarray, box: Crop) -> Face:
        crop = frame_face(self.scout, pixels, box)
        crop = replace(crop, side=crop.side * self.network.margin / MARGIN)
        seen = settle(self.network, pixels, crop, 3)
        # One who gives a box is after the points, and no search has taken any time.
        if self.mirror:
            seen = second_opinion(self.network, pixels, seen)
        return self._face(pixels, seen, seen.face)

    def heatmaps(self, pixels: np.ndarray, face: Face) -> Estimate:
        return estimate(self.network, [(pixels, crop_for(self.network, face.points))])[0]

    def _face(self, pixels: np.ndarray, seen: Estimate, score: float) -> Face:
        units = fit_points(seen.maps, seen.units, seen.spread, self.fit, self.shapes)
        points = seen.crop.to_image(units)
        left, right = seen.units[list(OUTER_EYE_CORNERS)]
        span = max(float(np.hypot(*(right - left))), _LEAST_SPAN)
        confidence = 1 / (1 + (seen.error / (_HALF_CONFIDENCE * span)) ** 2)
        # A point that is off the image is drawn in from its edge, by about half a cell of the map.
        rim = 0.55 * seen.crop.side / seen.maps.shape[-1]
        return _detected(pixels, points, confidence, seen.visible, score, rim)


@dataclass(frozen=True, eq=False)
class CascadeLandmarker:
    """Cascaded pose regression, which cannot tell a covered point or a face from anything else."""

    cascade: "Cascade"

    def look(self, pixels: np.ndarray, scouted: Estimate) -> Estimate:
        return scouted

    def finish(self, pixels: np.ndarray, seen: Estimate, score: float) -> Face:
        crop = Crop.around(seen.points)
        return _detected(pixels, *self.cascade.locate(pixels, crop), seen.visible, score)

    def in_box(self, pixels: np.ndarray, box: Crop) -> Face:
        return _detected(pixels, *self.cascade.locate(pixels, box), 1.0, 1.0)

    def heatmaps(self, pixels: np.ndarray, face: Face) -> Estimate:
        raise UsageError("cascaded pose regression has no heat maps: choose another model")


def _detected(
    pixels: np.ndarray,
    points: np.ndarray,
    confidence: np.ndarray,
    uncovered: np.ndarray | float,
    score: float,
    rim: float = 0.0,
) -> Face:
    """A face whose confidence is lowered for the points that are out of view."""
    in_view = uncovered * in_image(points, pixels.shape, rim)
    in_view = in_view * np.where(facing(points), 1, _TURNED_AWAY)
    return Face(points, confidence * in_view, score, in_view > _IN_VIEW, "detected")
