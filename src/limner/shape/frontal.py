"""Faces as they would look from the front, by fitting the 3D head to the points that they show.

`face.pose` takes any face for a natural head, so it reads a long nose as a nod and a narrow face as
a turn. Here the head may also be stretched and its features moved and resized, so that a painter's
manner is not taken out with the pose.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from limner import markup
from limner.errors import UsageError
from limner.face import Face
from limner.geometry import completion
from limner.geometry.procrustes import as_complex, fit_complex
from limner.markup import CHIN, MIRROR, N_POINTS
from limner.pose import cameras, facing, head_model

# One face or many: `Face`s, or `(..., 68, 2)` points, which show what their pose does not hide.
Faces = Face | Sequence[Face] | np.ndarray

X, Y = 0, 1
# Past this turn in degrees, what lies across the image is the head's depth more than its width.
MOST_TURN = 60
FEWEST_POINTS = 12
# Standard deviations: of a point about the fitted head, and of a feature's place, in centimetres;
# of the head's and a feature's size, as a share; and of the nod, in radians.
_NOISE, _PLACE, _SIZE, _NOD = 0.22, 0.6, 0.25, 0.3
# Heads that look level in photographs have this nod against the 3D head's own axes.
_LEVEL = np.radians(13)
_ROUNDS = 4
_BATCH = 128
# The jaw's points slide along the cheek's outline as the head turns, so they hardly count.
_FIXED = np.isin(np.arange(N_POINTS), markup.indices(CHIN, markup.INNER_FACE))
_RIGID = np.where(_FIXED, 1, 1e-4)


def mirror(points: np.ndarray) -> np.ndarray:
    """`(..., 68, 2)` points or offsets, mirrored about x = 0 and numbered afresh."""
    return points[..., MIRROR, :] * (-1, 1)


def one_sided(
    points: np.ndarray, shown: np.ndarray, turns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`(N, 68, 2)` points and which are shown, mirrored for the heads that turn to the left."""
    left = (turns < 0)[:, None, None]
    return np.where(left, mirror(points), points), np.where(left, shown[:, MIRROR], shown)


def points_and_visibility(faces: Faces) -> tuple[np.ndarray, np.ndarray]:
    """The `(N, 68, 2)` points of any `Faces`, and which of them are visible, as `(N, 68)`."""
    items = [faces] if isinstance(faces, Face) else faces
    if len(items) and isinstance(items[0], Face):
        points = np.array([face.points for face in items], float)
        return points, np.array([face.visible for face in items])
    points = np.asarray(items, float)
    if points.size and points.shape[-2:] != (N_POINTS, 2):
        raise UsageError(f"points must have shape (68, 2) or (N, 68, 2), not {points.shape}")
    points = points.reshape(-1, N_POINTS, 2)
    faced = np.array([facing(face) for face in points], bool).reshape(-1, N_POINTS)
    return points, faced & np.isfinite(points).all(axis=-1)


def is_one_face(faces: Faces) -> bool:
    """Whether a result for `faces` should lack the axis that counts them."""
    return isinstance(faces, Face) or (len(faces) > 0 and np.asarray(faces[0]).shape == (2,))


def shows_enough(points: np.ndarray, visible: np.ndarray) -> bool:
    """Whether the visible ones of `(68, 2)` points can carry a head."""
    return visible.sum() >= FEWEST_POINTS and bool(np.ptp(points[visible], axis=0).all())


def completed(points: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """`(N, 68, 2)` points, with the hidden ones where the head that fits the others has them."""
    faces = map(completion.completed, np.where(visible[..., None], points, np.nan))
    return np.array(list(faces)).reshape(points.shape)


@dataclass(frozen=True, eq=False)
class FrontalViews:
    """Faces seen from the front, in the centimetres of the 3D head.

    Attributes:
        points: `(N, 68, 2)`. Where a face does not show a coordinate, it is the fitted head's.
        shown: `(N, 68, 2)` bool: the visible points; but a profile shows no x, nor its jaw.
        turns: `(N,)` radians, to the image's right.
        to_image: `(N, 2, 2)`: how a shift in the frontal view, as a row, moves in the image.
        completed: `(N, 68, 2)` image points, the hidden ones where the fitted head has them.
    """

    points: np.ndarray
    shown: np.ndarray
    turns: np.ndarray
    to_image: np.ndarray
    completed: np.ndarray


def frontal_views(points: np.ndarray, visible: np.ndarray) -> FrontalViews:
    """Take the pose out of `(N, 68, 2)` points. A face with too few of them shows nothing."""
    batches = [
        _frontal(points[start : start + _BATCH], visible[start : start + _BATCH])
        for start in range(0, max(len(points), 1), _BATCH)
    ]
    return FrontalViews(*map(np.concatenate, zip(*batches, strict=True)))


def _frontal(points: np.ndarray, visible: np.ndarray) -> tuple[np.ndarray, ...]:
    seen = np.where(visible[..., None], points, 0)
    head, (turn, nod, tilt), scale, origin = _fit(seen, visible * _RIGID)
    camera = scale[:, None, None] * cameras(turn, nod, tilt).mT
    projected = head @ camera + origin[:, None]
    completed = np.where(visible[..., None], seen, projected)
    # What the fitted head leaves unexplained is taken to lie in the plane of the face.
    limit = np.radians(MOST_TURN)
    plane = cameras(turn.clip(-limit, limit), nod.clip(-limit, limit), tilt)[..., :2].mT
    fitted = head @ cameras(*np.array([0, _LEVEL, 0])).T
    frontal = fitted + (completed - projected) @ np.linalg.inv(plane) / scale[:, None, None]
    both_sides = (np.abs(turn) <= limit)[:, None]
    shown = visible[..., None] & np.stack(np.broadcast_arrays(both_sides, both_sides | _FIXED), -1)
    shown &= (visible.sum(axis=1) >= FEWEST_POINTS)[:, None, None]
    return np.where(shown, frontal, fitted), shown, turn, camera[:, :2], completed


def _fit(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each face's `(68, 3)` head, its three angles, its scale and its origin, by Gauss-Newton."""
    mean, modes = head_model().mean, _modes()
    count, flat_modes = len(points), modes.reshape(len(modes), -1)
    angles, scale, origin = _first_guess(points, weights)
    amounts = np.zeros((count, len(modes)))
    # The unknowns are turn, nod, tilt, the scale's logarithm, the origin, and the modes' amounts.
    prior = _NOISE**2 * np.r_[1e-3, _NOD**-2, [1e-3] * 4, np.ones(len(modes))]
    root = np.sqrt(weights).astype(np.float32)[:, None, None]
    slopes = np.zeros((count, len(prior), 2, N_POINTS), np.float32)
    slopes[:, 4, X], slopes[:, 5, Y] = 1, 1
    for _ in range(_ROUNDS):
        head = mean + (amounts @ flat_modes).reshape(count, N_POINTS, 3)
        camera = cameras(*angles)
        slopes[:, 3] = posed = camera @ head.mT
        for axis, step in enumerate(1e-5 * np.eye(3)[..., None]):
            slopes[:, axis] = (cameras(*(angles + step)) @ head.mT - posed) / 1e-5
        slopes[:, 6:] = camera[:, None].astype(np.float32) @ modes.mT
        rows = (slopes * root).reshape(count, len(prior), 2 * N_POINTS)
        gaps = ((points - origin[:, None]).mT / scale[:, None, None] - posed) * root[:, 0]
        now = np.column_stack([np.zeros(count), angles[1] - _LEVEL, np.zeros((count, 4)), amounts])
        pull = rows @ gaps.reshape(count, 2 * N_POINTS, 1) - (prior * now)[..., None]
        change = np.linalg.solve(rows @ rows.mT + np.diag(prior), pull)[..., 0]
        angles = angles + change[:, :3].T.clip(-0.5, 0.5)
        origin = origin + scale[:, None] * change[:, 4:6]
        scale = scale * np.exp(change[:, 3].clip(-0.5, 0.5))
        amounts += change[:, 6:]
    return mean + (amounts @ flat_modes).reshape(count, N_POINTS, 3), angles, scale, origin


def _first_guess(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The best of a few turns of the mean head, each laid on the points by a similarity."""
    turns = np.radians(np.arange(-100, 101, 10.0))
    views = head_model().mean @ cameras(turns, 0 * turns, 0 * turns).mT
    views, target = as_complex(views), as_complex(points)[:, None]
    factors, shifts = fit_complex(views, target, weights[:, None] + 1e-12)
    errors = np.abs(factors[..., None] * views + shifts[..., None] - target) ** 2
    best = np.vecdot(errors, weights[:, None]).argmin(axis=1)
    factor, shift = (values[np.arange(len(best)), best] for values in (factors, shifts))
    angles = np.array([turns[best], np.full(len(best), _LEVEL), np.angle(factor)])
    return angles, np.maximum(np.abs(factor), 1e-9), np.column_stack([shift.real, shift.imag])


@cache
def _modes() -> np.ndarray:
    """`(K, 68, 3)`: how real heads differ, then how painters bend them."""
    model, bends = head_model(), []

    def bend(axis: int, parts: Sequence[slice | int], *, resize: bool) -> None:
        mode = np.zeros((N_POINTS, 3), np.float32)
        for part in parts:
            places = model.mean[part, axis]
            shift = _PLACE * (np.sign(places) if axis == X else 1)
            mode[part, axis] = _SIZE * (places - places.mean()) if resize else shift
        bends.append(mode)

    eyes, brows = (markup.LEFT_EYE, markup.RIGHT_EYE), (markup.LEFT_BROW, markup.RIGHT_BROW)
    bend(Y, [slice(None)], resize=True)
    bend(Y, [CHIN], resize=False)
    for parts in (eyes, brows, [markup.NOSE], [markup.MOUTH]):
        bend(X, parts, resize=True)
        bend(Y, parts, resize=True)
        bend(Y, parts, resize=False)
    for parts in (eyes, brows):
        bend(X, parts, resize=False)
    return np.concatenate([model.modes, bends], dtype=np.float32)
