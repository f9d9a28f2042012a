"""The natural face: a face at rest, seen from the front, against which others are measured.

Its units are those of `mean_face`, in which a face is about 0.77 long.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from limner.face import Face
from limner.geometry.procrustes import normalise
from limner.markup import (
    CHIN,
    JAW,
    LEFT_EYE,
    LEFT_TEMPLE,
    MIRROR,
    RIGHT_EYE,
    RIGHT_TEMPLE,
)
from limner.models import MODELS
from limner.models.archive import load_arrays, save_fields
from limner.shape.frontal import (
    MOST_TURN,
    Faces,
    FrontalViews,
    frontal_views,
    mirror,
    one_sided,
    points_and_visibility,
)

NATURAL_FILE = MODELS / "natural-face.npz"
_KIND = "natural face, version 2"
_TURNS = np.radians(np.linspace(0, MOST_TURN, 7))
# Between these turns the near jaw leaves the face's outline, and the far one comes to stand for it.
_NEAR_JAW_FADES = np.radians([12, 35])
_NEAR_JAW = slice(0, CHIN)


@dataclass(frozen=True, eq=False)
class NaturalFace:
    """The mean of photographs without expression.

    Attributes:
        points: `(68, 2)`, symmetric.
        covariance: `(136, 136)`, of the photographs' offsets from it.
        jaw_slides: `(7, 17, 2)` centimetres. The jaw is marked on the face's outline, so its points
            slide over the head as it turns: by this much in the frontal view, for each ten degrees
            to the image's right.
        drift: `(68, 2)`. The detector places a turned head's points a little differently, such as a
            nostril on the nose's outline: by this times the squared sine of a turn to the right.
    """

    points: np.ndarray
    covariance: np.ndarray
    jaw_slides: np.ndarray
    drift: np.ndarray

    @classmethod
    def fit(cls, photos: Faces, heads: np.ndarray, turned: np.ndarray) -> "NaturalFace":
        """Learn it from photographs, and the jaw's slide from rendered heads.

        Args:
            heads, turned: `(N, 68, 2)` points of the same heads, frontal and turned to the right.
        """
        front, side = (frontal_views(p, np.ones(p.shape[:2], bool)) for p in (heads, turned))
        kept = side.shown.all(axis=(1, 2))
        moves = side.points - (front.points + mirror(front.points)) / 2
        moves = moves[kept, JAW].reshape(kept.sum(), -1)
        slides = np.linalg.lstsq(_shares(side.turns[kept])[:, 1:], moves)[0]
        slides = np.vstack([0 * slides[0], slides]).reshape(len(_TURNS), -1, 2)
        first = first_natural_face()
        shapes = cls(first, np.empty(0), slides, 0 * first).frontal(photos).points
        shapes = np.concatenate([shapes, mirror(shapes) + np.array([1, 0])])
        points = normalise(shapes.mean(axis=0)) * _radius(first) + first.mean(axis=0)
        return cls(points, np.cov(shapes.reshape(len(shapes), -1), rowvar=False), slides, 0 * first)

    def with_drift(self, heads: Sequence[Face], turned: Sequence[Face]) -> "NaturalFace":
        """Learn `drift` from faces detected on the same heads, frontal and turned either way."""
        front, side = (
            replace(self, drift=0 * self.drift).frontal(each) for each in (heads, turned)
        )
        moves = np.where(front.shown & side.shown, side.points - front.points, 0)
        moves, shown = one_sided(moves, side.shown, side.turns)
        weights = _drift_share(side.turns) * shown
        return replace(self, drift=(weights * moves).sum(axis=0) / (weights**2).sum(axis=0).clip(1))

    def save(self) -> None:
        """Write the file that `natural_face` reads."""
        save_fields(NATURAL_FILE, _KIND, self)

    def frontal(self, faces: Faces) -> FrontalViews:
        """Faces seen from the front, at this face's place and size."""
        views = frontal_views(*points_and_visibility(faces))
        shapes, shown = one_sided(views.points, views.shown, views.turns)
        turns = np.abs(views.turns) * _jaw_is_on_outline(views)
        shapes[:, JAW] -= np.tensordot(_shares(turns), self.jaw_slides, 1) * shown[:, JAW]
        share = np.interp(turns, _NEAR_JAW_FADES, (0, 1))[:, None, None]
        shapes[:, _NEAR_JAW] += share * (mirror(shapes) - shapes)[:, _NEAR_JAW]
        shown[:, _NEAR_JAW] &= shown[:, MIRROR[_NEAR_JAW]] | (share == 0)
        to_image = views.to_image * _radius(shapes) / _radius(self.points)
        drift = _drift_share(views.turns * _by_detector(faces)) * self.drift * shown
        shapes = normalise(shapes) * _radius(self.points) - drift
        shapes, shown = one_sided(shapes, shown, views.turns)
        points = shapes + self.points.mean(axis=0)
        return replace(views, points=points, shown=shown, to_image=to_image)

    def offsets(self, views: FrontalViews) -> np.ndarray:
        """How the results of `frontal` depart from this face; NaN for what they do not show."""
        return np.where(views.shown, views.points - self.points, np.nan)


@cache
def natural_face() -> NaturalFace:
    """The natural face of the Face Research Lab London Set (DeBruine and Jones 2017)."""
    return load_arrays(NATURAL_FILE, _KIND, NaturalFace)


@cache
def first_natural_face() -> np.ndarray:
    """`(68, 2)`: the slightly smiling face from which artist models of version 1 are measured."""
    return np.load(MODELS / "natural-face-1.npy").astype(float)


def _jaw_is_on_outline(views: FrontalViews) -> np.ndarray:
    """Some data sets mark the far jaw where it would project: behind the cheek, within the eyes."""
    across = np.vecdot(views.completed, views.to_image[:, None, 0])
    right, left = across[:, RIGHT_TEMPLE - 1], across[:, LEFT_TEMPLE + 1]
    return (right > across[:, RIGHT_EYE].mean(axis=1)) & (left < across[:, LEFT_EYE].mean(axis=1))


def _by_detector(faces: Faces) -> np.ndarray | bool:
    """A person's points have a confidence of 1, and bare points are taken to be exact."""
    items = [faces] if isinstance(faces, Face) else faces
    if len(items) and isinstance(items[0], Face):
        return np.array([(face.confidence < 1).mean() > 0.5 for face in items])
    return False


def _drift_share(turns: np.ndarray) -> np.ndarray:
    return np.sin(np.abs(turns).clip(max=_TURNS[-1]))[:, None, None] ** 2


def _shares(turns: np.ndarray) -> np.ndarray:
    """`(N, 7)` weights that interpolate between `_TURNS`."""
    return np.column_stack([np.interp(turns, _TURNS, row) for row in np.eye(len(_TURNS))])


def _radius(shapes: np.ndarray) -> np.ndarray:
    return np.sqrt(shapes.var(axis=-2, keepdims=True).sum(axis=-1, keepdims=True))
