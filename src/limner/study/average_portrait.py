"""The average portrait: every face warped to the mean shape, and the colours averaged."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from limner.errors import NoFaceError, UsageError
from limner.geometry.crop import Crop, halve
from limner.geometry.mean_face import mean_face
from limner.geometry.procrustes import align, align_all, fit_similarity, transform
from limner.geometry.spline import Spline
from limner.geometry.warp import look_up, pixel_grid
from limner.markup import INNER_FACE, MIRROR, N_POINTS
from limner.pose import head_pose
from limner.shape.frontal import mirror
from limner.study.flow import STRIDE, Flow, local_detail

SIZES = range(16, 4097)
# The picture's side is this many times the face's length, with extra room above for the hair.
FRAME, HEADROOM = 1.9, 0.07
# Just enough that lips which are closed in the mean and open in one face do not ripple the warp.
SMOOTHING = 2e-4
# A pixel needs this share of the images to stand on its own.
ENOUGH = 0.4
MANY = 100
# The sides of the grids on which the spline, the flow and an image's edge are worked out.
_NODES, _GUIDE_SIZE, _COVERAGE_SIZE = 80, 160, 32
_RING = 0.5 + 0.8 * np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class _Guide:
    """The part of a `_GUIDE_SIZE` average that holds the features, and the flow onto them."""

    window: tuple[slice, slice]
    mask: np.ndarray
    flow: Flow


@dataclass(frozen=True, eq=False)
class Averager:
    """The shape in which a set of faces is averaged.

    Attributes:
        units: `(68, 2)`, the mean shape, where the picture's side is 1.
        side: 1 or -1 if all faces are mirrored to look to the image's right or left; else 0.
        used: `(68,)` bool, the points that steer the warp.
        basis: `(knots, nodes)`. The knots are the same for every face, so its spline is this
            times its points.
        kernel: the interpolation. The quicker one's softness is lost in the blur of many faces.
    """

    units: np.ndarray
    size: int
    side: int
    used: np.ndarray
    basis: np.ndarray
    kernel: int
    guide: _Guide | None = None

    @classmethod
    def fit(
        cls,
        shapes: np.ndarray,
        size: int = 512,
        *,
        one_side: bool = True,
        visible: np.ndarray | None = None,
        turns: np.ndarray | None = None,
    ) -> "Averager":
        """For `(N, 68, 2)` shapes. With `one_side`, all look the way that most of them do.

        Args:
            visible: `(N, 68)`; only the points that half of the faces show are used.
            turns: `(N,)`, if they are known already.
        """
        if size not in SIZES:
            raise UsageError(f"size must be from {SIZES[0]} to {SIZES[-1]} pixels, not {size}")
        if len(shapes) == 0:
            raise NoFaceError("an average needs at least one face")
        turns = np.array([head_pose(shape).turn for shape in shapes]) if turns is None else turns
        side = (1 if np.median(turns) >= 0 else -1) if one_side else 0
        flipped = (turns * side < 0)[:, None]
        visible = np.ones((len(shapes), N_POINTS), bool) if visible is None else visible
        used = np.where(flipped, visible[:, MIRROR], visible).mean(axis=0) >= 0.5
        shapes = np.where(flipped[..., None], mirror(shapes), shapes)
        mean = align_all(align(shapes, mean_face()))[0] * size
        units = Crop.around(mean, margin=FRAME).to_units(mean) + np.array([0, HEADROOM])
        # A ring of points that move rigidly keeps the face's distortion out of the background.
        knots, nodes = np.vstack([units[used], _RING]), (np.arange(_NODES) + 0.5) / _NODES
        spline = Spline.fit(knots, np.eye(len(knots)), smoothing=SMOOTHING)
        basis = spline(pixel_grid(nodes, nodes)).reshape(_NODES**2, -1).T
        kernel = cv2.INTER_CUBIC if len(shapes) < MANY else cv2.INTER_LINEAR
        return cls(units, int(size), side, used, np.ascontiguousarray(basis, np.float32), kernel)

    @property
    def points(self) -> np.ndarray:
        """`(68, 2)`, the mean shape in the pixels of the average."""
        return self.units * self.size - 0.5

    def guided_by(self, faces: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Averager":
        """An averager that also nudges each face's features onto the mean of those of `faces`.

        That makes up for small errors in the points. `faces` are pairs of an image and its points.
        """
        # Only the features move: hair and ground have nothing in common to be laid on.
        inner = (self.units[INNER_FACE] * _GUIDE_SIZE).astype(np.int32)
        mask = cv2.fillConvexPoly(
            np.zeros((_GUIDE_SIZE,) * 2, np.float32), cv2.convexHull(inner), 1
        )
        mask = np.minimum(2 * cv2.GaussianBlur(mask, (0, 0), 4), 1)
        left, top = (inner.min(axis=0) - 12).clip(0) // STRIDE * STRIDE
        right, bottom = (inner.max(axis=0) + 16) // STRIDE * STRIDE
        window = np.s_[top:bottom, left:right]
        small = replace(self, size=_GUIDE_SIZE, guide=None)
        details = [local_detail(small.warp(*face)[0][window], 4) for face in faces]
        guide = _Guide(window, cv2.merge([mask[window]] * 2), Flow(np.mean(details, axis=0)))
        return replace(self, guide=guide)

    def warp(
        self, image: np.ndarray, points: np.ndarray, turn: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """One face in the mean shape, and a coarse grid of weights that are 0 beyond its image."""
        mirrored = self.side * (head_pose(points).turn if turn is None else turn) < 0
        source = (mirror(points) if mirrored else points)[self.used]
        rigid = fit_similarity(self.units[self.used], source)
        targets = np.vstack([source, transform(_RING, rigid)]) * (-1 if mirrored else 1, 1)
        places = cv2.merge(list((targets.T.astype(np.float32) @ self.basis).reshape(2, _NODES, -1)))
        extent = math.hypot(*rigid[:, 0])

        coarse = cv2.resize(places, (_COVERAGE_SIZE,) * 2)
        depth = np.minimum(*np.minimum(coarse, np.subtract(image.shape[1::-1], coarse)).T).T
        # An image fades out over its last tenth, so that its edge leaves no line in the average.
        weight = np.clip(depth / (0.1 * extent), 0, 1).astype(np.float32) ** 2

        places = _finer(places, _GUIDE_SIZE)
        if guide := self.guide:
            part = places[guide.window]
            seen = _shown(image, part, extent / _GUIDE_SIZE, cv2.INTER_LINEAR)
            shifts = guide.flow.towards(local_detail(seen, 4)) * guide.mask
            rows, columns = (np.arange(_GUIDE_SIZE, dtype=np.float32)[run] for run in guide.window)
            part[:] = look_up(places, pixel_grid(columns, rows) + shifts)
        return _shown(image, _finer(places, self.size), extent / self.size, self.kernel), weight

    def average(self, warps: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The weighted mean of the results of `warp`, as RGB."""
        total = np.zeros((self.size, self.size, 3), np.float32)
        reached = np.zeros(total.shape[:2], np.float32)
        for warped, weight in warps:
            steps = cv2.resize((255 * weight).astype(np.uint8), (self.size, self.size))
            cv2.accumulateProduct(warped, cv2.cvtColor(steps, cv2.COLOR_GRAY2RGB), total)
            cv2.accumulate(steps, reached)
        weights = np.dstack([reached] * 3)
        # Where few images reach, one of them would show through: fade to the colours nearby.
        wanting = np.maximum(ENOUGH * weights.max() - weights, 1e-6)
        nearby = _spread(total) / np.maximum(_spread(weights), 1e-12)
        return np.rint((total + wanting * nearby) / (weights + wanting)).astype(np.uint8)


def _finer(places: np.ndarray, size: int) -> np.ndarray:
    return cv2.resize(places, (size, size))


def _shown(image: np.ndarray, places: np.ndarray, step: float, kernel: int) -> np.ndarray:
    """`look_up`, without aliasing where the places lie `step` pixels apart."""
    if step > 1.6 or max(image.shape) > 2**14:
        corners = places[::8, ::8].reshape(-1, 2)
        last = np.subtract(image.shape[1::-1], 1)
        left, top = low = np.clip(corners.min(axis=0) - 16 * step - 2, 0, last).astype(int)
        right, bottom = np.clip(corners.max(axis=0) + 16 * step + 2, low, last).astype(int) + 1
        image, scale = image[top:bottom, left:right], 1
        while step > 1.6 * scale and min(image.shape[:2]) > 1:
            image, scale = halve(image), 2 * scale
        places = cv2.transform(places, np.c_[np.eye(2), 0.5 - low - scale / 2] / scale)
    return look_up(image, places, kernel)


def _spread(values: np.ndarray) -> np.ndarray:
    """A wide blur of a square `(S, S, 3)` array, which reaches every corner."""
    small = cv2.resize(values, (_COVERAGE_SIZE,) * 2, interpolation=cv2.INTER_AREA)
    near, far = (cv2.GaussianBlur(small, (0, 0), sigma) for sigma in (2, _COVERAGE_SIZE))
    return cv2.resize(near + 1e-3 * far, values.shape[:2])
