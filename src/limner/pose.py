"""A head's pose, by fitting a 3D head to the 68 points.

The head's axes are the image's when it faces the viewer: x to the right, y down, and z away. It is
turned first, then nodded, then tilted, so turning the picture changes the tilt alone.
"""

import math
from dataclasses import dataclass
from functools import cache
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
        (cos_t, cos_n, cos), (sin_t, sin_n, sin) = (f(np.radians(self)) for f in (np.cos, np.sin))
        turn = np.array([[cos_t, 0, -sin_t], [0, 1, 0], [sin_t, 0, cos_t]])
        nod = np.array([[1, 0, 0], [0, cos_n, -sin_n], [0, sin_n, cos_n]])
        return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ nod @ turn

    def facing(self) -> np.ndarray:
        """`(68,)` bool: the points that this pose does not turn away from the viewer."""
        return ~(abs(self.turn) > (_HIDING_TURNS if self.turn > 0 else _HIDING_TURNS[MIRROR]))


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
    known = np.isfinite(points).all(axis=1)
    if np.count_nonzero(known) < 5:
        return None
    model, weights = head_model(), _RIGID * known
    share, root = weights / weights.sum(), np.sqrt(weights)[:, None]
    flat = np.where(known[:, None], points, 0).astype(float)
    middle = share @ flat
    flat = (flat - middle) * root
    mean = (model.mean - share @ model.mean) * root
    modes = (model.modes - (share @ model.modes)[:, None]) * root
    amounts = np.zeros(len(modes))
    try:
        left, _, right = np.linalg.svd(np.linalg.solve(mean.T @ mean, mean.T @ flat).T, False)
    except np.linalg.LinAlgError:
        return None
    rotation = _complete(left @ right)
    seen = mean @ rotation[:2].T
    scale = float(np.vdot(seen, flat) / np.vdot(seen, seen))
    if not scale > 1e-6:
        return None
    # Gauss-Newton on a small rotation, the scale's logarithm and the modes, all at once.
    prior = np.diag(np.concatenate([np.full(4, 1e-6), np.full(len(modes), _NOISE**2)]))
    slopes = np.empty((len(prior), N_POINTS, 2))
    for _ in range(_ROUNDS):
        posed = (mean + (amounts @ modes.reshape(len(modes), -1)).reshape(-1, 3)) @ rotation.T
        slopes[:4], slopes[4:] = posed @ _MOTIONS, modes @ rotation[:2].T
        rows = slopes.reshape(len(prior), -1)
        pull = rows @ (flat / scale - posed[:, :2]).ravel()
        pull[4:] -= _NOISE**2 * amounts
        step = np.linalg.solve(rows @ rows.T + prior, pull)
        rotation = _small_rotation(*step[:3].tolist()) @ rotation
        scale *= math.exp(min(max(step[3], -1), 1))
        amounts += step[4:]
    shape = model.mean + np.tensordot(amounts, model.modes, 1)
    return HeadFit(shape, rotation, scale, middle - scale * rotation[:2] @ (share @ shape))


def head_pose(points: np.ndarray) -> Pose:
    """The pose of `(68, 2)` points; all NaN if they are too few to tell."""
    fit = fit_head(points)
    return fit.pose if fit else Pose(math.nan, math.nan, math.nan)


def facing(points: np.ndarray) -> np.ndarray:
    """`(68,)` bool: those of `(68, 2)` points that the head's pose does not turn away."""
    # Most heads are far from hiding anything, which one product shows without a fit.
    across, down, deep = np.linalg.norm(_affine_camera() @ points, axis=1).tolist()
    if deep < 0.55 * down and across > 0.8 * down:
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
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + (skew + skew @ skew / 2) / (1 + (x * x + y * y + z * z) / 4)
