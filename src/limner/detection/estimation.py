"""Estimation: a landmark network's heat maps and points for a crop."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from limner.detection.networks import Network
from limner.geometry.crop import Crop
from limner.markup import MIRROR


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a landmark network sees in one crop. Lengths are in the crop's units.

    Attributes:
        maps: `(68, S, S)`; each sums to 1.
        units: `(68, 2)`, the expected position under each map.
        spread: `(68,)`, each map's root-mean-square radius.
        error: `(68,)`, the distance to the truth that the network expects.
        visible: `(68,)`, the probability that the point is in view.
        face: the probability that the crop is centred on a face.
    """

    crop: Crop
    maps: np.ndarray
    units: np.ndarray
    spread: np.ndarray
    error: np.ndarray
    visible: np.ndarray
    face: float

    @property
    def points(self) -> np.ndarray:
        """`(68, 2)` in the image."""
        return self.crop.to_image(self.units)


def crop_for(network: Network, points: np.ndarray) -> Crop:
    """The crop in which `network` sees the face with these points best."""
    return Crop.around(points, margin=network.margin)


def estimate(
    network: Network, views: Sequence[tuple[np.ndarray, Crop]], *, mirrored: bool = False
) -> list[Estimate]:
    """Run `network` on each (image, crop); for a second opinion, on its mirror image."""
    cuts = [crop.cut(pixels, network.size) for pixels, crop in views]
    outputs = network.run([cv2.flip(cut, 1) for cut in cuts] if mirrored else cuts)
    estimates = []
    for (_, crop), (maps, units, spread, error, visible, face, *_) in zip(
        views, outputs, strict=True
    ):
        if mirrored:
            maps, units = maps[MIRROR, :, ::-1], units[MIRROR] * (-1, 1) + (1, 0)
            spread, error, visible = spread[MIRROR], error[MIRROR], visible[MIRROR]
        estimates.append(Estimate(crop, maps, units, spread, error, visible, float(face)))
    return estimates
