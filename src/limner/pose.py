"""A head's pose, by fitting a 3D head to the 68 points.

The head's axes are the image's when it faces the viewer: x to the right, y down, and z away. It is
turned first, then nodded, then tilted, so turning the picture changes the tilt alone.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from limner.markup import CHIN, FEATURES, MIRROR, N_POINTS
from limner.models import MODELS
from limner.models.archive import load_arrays

HEAD_FILE = "head.npz"
HEAD_KIND = "68-point head, version 1"

# How far a point may lie from the fitted head's, in centimetres.
_NOISE = 0.3
_ROUNDS = 2
# A head hides points from a turn of 56 degrees; a guess without a fit is off by less than the rest.
_SURELY_FACING = math.radians(40)
# The jaw's points slide along the cheek's outline as the head turns, so they hardly count.
_RIGID = np.ones(N_POINTS)
_RIGID[FEATURES["jaw"]], _RIGID[CHIN] = 1e-3, 1


def _hiding_turns() -> np.ndarray:
    turns = np.full(N_POINTS, np.inf)
    for turn, points in (
        (56, (25, 26, 35, 42, 45)),
        (60, (*range(11, 17), 24, 43, 44, 46, 47, 54, 64)),
        (70, (10, 23, 34, 53, 55)),
        (80, (9, 22, 52, 56, 63, 65)),
    ):
        turns[list(points)] = turn
    return turns


# The turn to the image's right, in degrees, past which each point is out of sight.
_HIDING_TURNS = _hiding_turns()


class Pose(NamedTuple):
    """Degrees: `turn` to the image's right, `nod` downwards, and `tilt` clockwise."""

    turn: float
    nod: float
    tilt: float

    @classmethod
    def of(cls, rotation: np.ndarray) -> "Pose":
        """The angles of a `(3, 3)` rotation."""
        (_, down_x, _), (_, down_y, _), (across_z, down_z, away_z) = rotation.tolist()
        angles = (
            math.atan2(across_z, away_z),
            math.atan2(down_z, math.hypot(down_x, down_y)),
            math.atan2(-down_x, down_y),
        )
        return cls(*map(math.degrees, angles))

    def rotation(self) -> np.ndarray:
        """The `(3, 3)` matrix that takes a frontal head's column vectors to this pose."""
        return _complete(cameras(*np.radians(self)))

    def facing(self) -> np.ndarray:
        """`(68,)` bool: the points that this pose does not turn away from the viewer."""
        return ~(abs(self.turn) > (_HIDING_TURNS if self.turn > 0 else _HIDING_TURNS[MIRROR]))


def cameras(turn: np.ndarray, nod: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    """`(..., 2, 3)`: the first two rows of `Pose.rotation`, for `(...)` angles in radians."""
    (cos_t, cos_n, cos), (sin_t, sin_n, sin) = (f([turn, nod, tilt]) for f in (np.cos, np.sin))
    across = np.stack([cos_t, 0 * turn, -sin_t], axis=-1)
    down = np.stack([-sin_n * sin_t, cos_n, -sin_n * cos_t], axis=-1)
    cos, sin = cos[..., None], sin[..., None]
    return np.stack([cos * across - sin * down, sin * across + cos * down], axis=-2)


@dataclass(frozen=True, eq=False)
class HeadModel:
    """The 68 points of a head, in centimetres.

    Attributes:
        mean: `(68, 3)`, with the jaw on the outline as seen from the front.
        modes: `(K, 68, 3)`, ways in which heads and expressions differ, by one standard deviation.
        jawline: `(17, 3)`, the jaw on the jawbone, as it is marked on a profile's near side.
    """

    mean: np.ndarray
    modes: np.ndarray
    jawline: np.ndarray


@cache
def head_model() -> HeadModel:
    """The shipped head."""
    return load_arrays(MODELS / HEAD_FILE, HEAD_KIND, HeadModel)


@dataclass(frozen=True, eq=False)
class HeadFit:
    """A head that explains a face's points: `(68, 3)` `shape`, seen from afar in a pose."""

    shape: np.ndarray
    rotation: np.ndarray
    scale: float
    origin: np.ndarray

    @property
    def pose(self) -> Pose:
        return Pose.of(self.rotation)

    def project(self, places: np.ndarray) -> np.ndarray:
        """Where `(..., 3)` places on the head lie in the image."""
        return places @ (self.scale * self.rotation[:2].T) + self.origin


def fit_head(points: np.ndarray) -> HeadFit | None:
    """Fit the head to `(68, 2)` points, passing over NaN; None if too few are left to tell."""
    finite = np.isfinite(points)
    known = finite[:, 0] & finite[:, 1]
    if (head := _weighted_head(known.tobytes())) is None:
        return None
    flat = np.where(known[:, None], points, 0).astype(float)
    middle = head.share @ flat
    flat = (flat - middle) * head.root
    left, _, right = np.linalg.svd((head.camera @ flat).T, False)
    rotation = _complete(left @ right)
    seen = head.mean @ rotation[:2].T
    scale = float(np.vdot(seen, flat) / np.vdot(seen, seen))
    if not scale > 1e-6:
        return None
    # Gauss-Newton on a small rotation, the scale's logarithm and the modes, all at once.
    amounts, slopes = np.zeros(len(head.modes)), np.empty((len(head.prior), N_POINTS, 2))
    rows = slopes.reshape(len(slopes), -1)
    for _ in range(_ROUNDS):
        posed = (head.mean + (amounts @ head.modes).reshape(-1, 3)) @ rotation.T
        np.matmul(posed, _MOTIONS, out=slopes[:4])
        np.dot(head.modes.reshape(-1, 3), rotation[:2].T.copy(), out=slopes[4:].reshape(-1, 2))
        pull = rows @ (flat / scale - slopes[3]).ravel()
        pull[4:] -= _NOISE**2 * amounts
        step = np.linalg.solve(rows @ rows.T + head.prior, pull)
        *turns, zoom = step[:4].tolist()
        rotation = _small_rotation(*turns) @ rotation
        scale *= math.exp(min(max(zoom, -1), 1))
        amounts += step[4:]
    model = head_model()
    shape = model.mean + (amounts @ model.modes.reshape(len(amounts), -1)).reshape(-1, 3)
    return HeadFit(shape, rotation, scale, middle - scale * rotation[:2] @ (head.share @ shape))


class _WeightedHead(NamedTuple):
    """What all the fits to one choice of points have in common.

    Attributes:
        share, root: each point's share of the weights, and the square root of its weight.
        mean, modes: the head's, centred and times `root`; each mode is one row.
        camera: its product with points that are treated alike is the image of the three axes.
    """

    share: np.ndarray
    root: np.ndarray
    mean: np.ndarray
    modes: np.ndarray
    camera: np.ndarray
    prior: np.ndarray


@lru_cache(maxsize=8)
def _weighted_head(known: bytes) -> _WeightedHead | None:
    """For the bytes of a `(68,)` bool array; None if those points cannot carry a head."""
    model, weights = head_model(), _RIGID * np.frombuffer(known, bool)
    if np.count_nonzero(weights) < 5:
        return None
    share, root = weights / weights.sum(), np.sqrt(weights)[:, None]
    mean = (model.mean - share @ model.mean) * root
    modes = (model.modes - (share @ model.modes)[:, None]) * root
    prior = np.diag(np.r_[[1e-6] * 4, [_NOISE**2] * len(modes)])
    return _WeightedHead(
        share, root, mean, modes.reshape(len(modes), -1), np.linalg.pinv(mean), prior
    )


def head_pose(points: np.ndarray) -> Pose:
    """The pose of `(68, 2)` points; all NaN if they are too few to tell."""
    fit = fit_head(points)
    return fit.pose if fit else Pose(math.nan, math.nan, math.nan)


def facing(points: np.ndarray) -> np.ndarray:
    """`(68,)` bool: those of `(68, 2)` points that the head's pose does not turn away."""
    # Most heads are far from hiding anything, which one product shows without a fit.
    across, _, away = _complete((_affine_camera() @ points).T)[2].tolist()
    if abs(across) < math.tan(_SURELY_FACING) * away:
        return np.ones(N_POINTS, bool)
    return head_pose(points).facing()


@cache
def _affine_camera() -> np.ndarray:
    """`(3, 68)`; its product with a face's points is the image of the head's three axes."""
    solid = np.column_stack([head_model().mean, np.ones(N_POINTS)])
    return (np.linalg.pinv(solid * _RIGID[:, None]) * _RIGID)[:3]


# How the image of (x, y, z) moves under a small rotation about each axis, and a small zoom.
_MOTIONS = np.array([
    [[0, 0], [0, 0], [0, -1]], [[0, 0], [0, 0], [1, 0]],
    [[0, 1], [-1, 0], [0, 0]], [[1, 0], [0, 1], [0, 0]],
], float)  # fmt: skip


def _complete(rows: np.ndarray) -> np.ndarray:
    (a, b, c), (d, e, f) = rows.tolist()
    return np.array([(a, b, c), (d, e, f), (b * f - c * e, c * d - a * f, a * e - b * d)])


def _small_rotation(x: float, y: float, z: float) -> np.ndarray:
    """Cayley's rotation about (x, y, z), by nearly that vector's length."""
    k = 1 / (2 + (x * x + y * y + z * z) / 2)
    return np.array([
        (1 - k * (y * y + z * z), k * (x * y - 2 * z), k * (x * z + 2 * y)),
        (k * (x * y + 2 * z), 1 - k * (x * x + z * z), k * (y * z - 2 * x)),
        (k * (x * z - 2 * y), k * (y * z + 2 * x), 1 - k * (x * x + y * y)),
    ])  # fmt: skip
