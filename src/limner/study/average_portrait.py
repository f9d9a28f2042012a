"""The average portrait: every face warped to the mean shape, and the colours averaged."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from limner.errors import NoFaceError, UsageError
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.geometry.procrustes import align, align_all, fit_similarity, transform
from limner.geometry.spline import Spline
from limner.geometry.warp import in_batches, look_up, pixel_grid, resample
from limner.markup import FEATURES
from limner.shape.natural import mirror, natural_face
from limner.study.flow import flow_towards, local_detail

SIZES = range(16, 4097)
# The picture's side is this many times the face's length, with extra room above for the hair.
FRAME, HEADROOM = 1.9, 0.07
# Just enough that lips which are closed in the mean and open in one face do not ripple the warp.
SMOOTHING = 2e-4
# A pixel needs this share of the images to stand on its own.
ENOUGH = 0.4
_COVERAGE_SIZE = 32
_GUIDE_SIZE = 160
_RING = 0.5 + 0.8 * np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Averager:
    """The shape in which a set of faces is averaged.

    Attributes:
        points: `(68, 2)`, the mean shape in the pixels of the average.
        side: 1 or -1 if all faces are mirrored to look to the image's right or left; else 0.
        guide: the details on which each face's are laid after its warp; see `guided_by`.
    """

    points: np.ndarray
    size: int
    side: int
    guide: np.ndarray | None = None

    @classmethod
    def fit(cls, shapes: np.ndarray, size: int = 512, *, one_side: bool = True) -> "Averager":
        """For `(N, 68, 2)` shapes. With `one_side`, all look the way that most of them do."""
        if size not in SIZES:
            raise UsageError(f"size must be from {SIZES[0]} to {SIZES[-1]} pixels, not {size}")
        if len(shapes) == 0:
            raise NoFaceError("an average needs at least one face")
        turns = natural_face().pose(shapes)[:, 0]
        side = (1 if np.median(turns) >= 0 else -1) if one_side else 0
        shapes = np.where((turns * side < 0)[:, None, None], mirror(shapes), shapes)
        mean = align_all(align(shapes, mean_face()))[0] * size
        units = Crop.around(mean, margin=FRAME).to_units(mean) + np.array([0, HEADROOM])
        return cls(units * size - 0.5, int(size), side)

    def guided_by(self, faces: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Averager":
        """An averager that also nudges each face's features onto the mean of those of `faces`.

        That makes up for small errors in the points. `faces` are pairs of an image and its points.
        """
        small = Averager(self._guide_points, _GUIDE_SIZE, self.side)
        details = [_details(small.warp(image, points)[0]) for image, points in faces]
        return replace(self, guide=np.mean(details, axis=0))

    @property
    def _guide_points(self) -> np.ndarray:
        return (self.points + 0.5) * _GUIDE_SIZE / self.size - 0.5

    def _nudged(self, warped: np.ndarray, guide: np.ndarray) -> np.ndarray:
        # Only the features move: hair and ground have nothing in common to be laid on.
        inner = self._guide_points[FEATURES["left_brow"].start :].round().astype(np.int32)
        mask = cv2.fillConvexPoly(np.zeros_like(guide), cv2.convexHull(inner), 1)
        mask = np.minimum(2 * cv2.GaussianBlur(mask, (0, 0), 4), 1)
        flow = flow_towards(guide, _details(warped)) * mask[..., None] * (self.size / _GUIDE_SIZE)
        places = cv2.resize(flow, (self.size, self.size))
        places += pixel_grid(*[np.arange(self.size, dtype=np.float32)] * 2)
        return look_up(warped, places, cv2.INTER_CUBIC)

    def warp(self, image: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One face in the mean shape, and a weight for each pixel that is 0 beyond its image."""
        mirrored = natural_face().pose(points)[0] * self.side < 0
        flip = np.array([-1 if mirrored else 1, 1])
        source = mirror(points) if mirrored else points
        rigid = fit_similarity(self.points, source)
        # A ring of points that move rigidly keeps the face's distortion out of the background.
        ring = _RING * self.size
        spline = Spline.fit(
            np.vstack([self.points, ring]),
            np.vstack([source, transform(ring, rigid)]) * flip,
            smoothing=SMOOTHING,
        )
        step, mapping = math.hypot(*rigid[:, 0]), partial(in_batches, spline)
        warped = resample(image, mapping, shape=(self.size, self.size), shrink=step)
        if self.guide is not None:
            warped = self._nudged(warped, self.guide)

        nodes = (np.arange(_COVERAGE_SIZE) + 0.5) * self.size / _COVERAGE_SIZE - 0.5
        places = mapping(pixel_grid(nodes, nodes))
        depth = np.minimum(places, np.subtract(image.shape[1::-1], places)).min(axis=-1)
        # An image fades out over its last tenth, so that its edge leaves no line in the average.
        weight = np.clip(depth / (0.1 * self.size * step), 0, 1).astype(np.float32) ** 2
        return warped, cv2.resize(weight, (self.size, self.size))

    def average(self, warps: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The weighted mean of the results of `warp`, as RGB."""
        total = np.zeros((self.size, self.size, 3), np.float32)
        weights = np.zeros((self.size, self.size, 1), np.float32)
        for warped, weight in warps:
            total += warped * weight[..., None]
            weights += weight[..., None]
        # Where few images reach, one of them would show through: fade to the colours nearby.
        wanting = np.maximum(ENOUGH * weights.max() - weights, 1e-6)
        nearby = _spread(total) / np.maximum(_spread(weights), 1e-12)
        return np.rint((total + wanting * nearby) / (weights + wanting)).astype(np.uint8)


def _details(warped: np.ndarray) -> np.ndarray:
    return local_detail(cv2.resize(warped, (_GUIDE_SIZE,) * 2, interpolation=cv2.INTER_AREA), 4)


def _spread(values: np.ndarray) -> np.ndarray:
    """A wide blur of a square `(S, S, C)` array, which reaches every corner."""
    small = cv2.resize(values, (_COVERAGE_SIZE,) * 2, interpolation=cv2.INTER_AREA)
    near, far = (cv2.GaussianBlur(small, (0, 0), sigma) for sigma in (2, _COVERAGE_SIZE))
    return cv2.resize(near + 1e-3 * far, values.shape[:2]).reshape(values.shape)
