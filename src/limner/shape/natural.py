"""The natural face in any pose, so that a turn or a nod of the head does not pass for style.

An *offset* is how far a point lies from the same point of the natural face, seen from the front, in
the units of `mean_face`: a face is about 0.77 long.
"""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from limner.geometry.mean_face import mean_face
from limner.geometry.procrustes import align, fit_similarity, normalise
from limner.markup import MIRROR, N_POINTS, NOSE_TIP, OUTER_EYE_CORNERS
from limner.models import MODELS
from limner.models.archive import load_arrays, save_arrays

NATURAL_FILE = MODELS / "natural-face.npz"
_KIND = "natural face, version 1"
# The sines of turn and nod past which 300-W has too few faces to say how a head looks.
POSE_LIMITS = np.array([0.55, 0.35])
# Lips count as closed when their gap is less than this share of the span of the eyes.
CLOSED_LIPS = 0.025
EYES_AND_MOUTH = slice(36, 68)


def mirror(points: np.ndarray) -> np.ndarray:
    """`(..., 68, 2)` points or offsets, mirrored about x = 0 and numbered afresh."""
    return points[..., MIRROR, :] * (-1, 1)


@dataclass(frozen=True, eq=False)
class NaturalFace:
    """The mean of photographed faces with closed lips, as a function of the head's pose.

    Attributes:
        pose_weights: `(68,)`; their product with a levelled face is the sines of its turn and nod.
        terms: `(7, 68, 2)` coefficients of a polynomial in those two sines.
        covariance: `(136, 136)`, of the offsets of photographed faces.
    """

    pose_weights: np.ndarray
    terms: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, shapes: np.ndarray) -> "NaturalFace":
        """Learn it from `(N, 68, 2)` points of photographs, in many poses."""
        left, right = OUTER_EYE_CORNERS
        gap = np.linalg.norm(shapes[:, 62] - shapes[:, 66], axis=1)
        span = np.linalg.norm(shapes[:, left] - shapes[:, right], axis=1)
        # Most photographs smile and most portraits do not, which is no artist's doing.
        calm = shapes[gap < CLOSED_LIPS * span]
        calm = _level(np.concatenate([calm, mirror(calm)]), mean_face())
        solid = np.column_stack([_solid_face(calm), np.ones(N_POINTS)])
        weights = np.linalg.pinv(solid)[2]
        terms = np.linalg.lstsq(_powers(weights @ calm), calm.reshape(len(calm), -1))[0]
        terms = terms.reshape(-1, N_POINTS, 2)
        offsets = cls(weights, terms, np.empty(0)).offsets(calm)
        return cls(weights, terms, np.cov(offsets.reshape(len(calm), -1), rowvar=False))

    def save(self, path: Path) -> None:
        """Write the file that `natural_face` reads."""
        arrays = {name: array.astype(np.float32) for name, array in asdict(self).items()}
        save_arrays(path, _KIND, arrays)

    @property
    def points(self) -> np.ndarray:
        """`(68, 2)`: the face seen from the front."""
        return self.terms[0]

    def pose(self, points: np.ndarray) -> np.ndarray:
        """`(..., 2)` sines of the turn to the image's right and the nod down of `(..., 68, 2)`."""
        return np.clip(self.pose_weights @ _level(points, mean_face()), -POSE_LIMITS, POSE_LIMITS)

    def offsets(self, points: np.ndarray) -> np.ndarray:
        """How `(..., 68, 2)` points depart from the natural face in the same place and pose."""
        posed, foreshortening = self._posed_like(points)
        return (_level(points, posed) - posed) / foreshortening

    def frontal(self, points: np.ndarray) -> np.ndarray:
        """`(..., 68, 2)` points as they would lie if the head were level and faced the viewer."""
        return self.points + self.offsets(points)

    def displace(self, points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Add offsets to `(68, 2)` image points, in the frame of that head however it is posed."""
        posed, foreshortening = self._posed_like(points)
        to_image = fit_similarity(posed, points)[:, :2]
        return points + (offsets * foreshortening) @ to_image.T

    def _posed_like(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The natural face in the pose of `points`, and how that pose scales x and y."""
        posed = np.tensordot(_powers(self.pose(points)), self.terms, 1)
        spread = posed[..., EYES_AND_MOUTH, :].std(axis=-2, keepdims=True)
        return posed, spread / self.points[EYES_AND_MOUTH].std(axis=0)


@cache
def natural_face() -> NaturalFace:
    """The natural face of 300-W's training set."""

    def build(**arrays: np.ndarray) -> NaturalFace:
        return NaturalFace(**{name: array.astype(np.float64) for name, array in arrays.items()})

    return load_arrays(NATURAL_FILE, _KIND, build)


def _level(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Procrustes alignment to the target's own size: least squares would shrink an odd face."""
    centre = target.mean(axis=-2, keepdims=True)
    radius = np.sqrt(2 * ((target - centre) ** 2).mean(axis=(-2, -1), keepdims=True))
    return normalise(align(np.asarray(points, dtype=np.float64), target)) * radius + centre


def _powers(pose: np.ndarray) -> np.ndarray:
    turn, nod = pose[..., 0], pose[..., 1]
    return np.stack([np.ones_like(turn), turn, nod, turn**2, turn * nod, nod**2, turn**3], axis=-1)


def _solid_face(shapes: np.ndarray) -> np.ndarray:
    """The `(68, 3)` rigid face that best explains levelled shapes (Tomasi and Kanade 1992)."""
    rows = (shapes - shapes.mean(axis=1, keepdims=True)).transpose(0, 2, 1).reshape(-1, N_POINTS)
    left, singular, right = np.linalg.svd(rows, full_matrices=False)
    cameras, solid = left[:, :3].reshape(-1, 2, 3), singular[:3, None] * right[:3]
    # The factors are known up to a 3 x 3 map: take the one that makes each camera's two axes
    # perpendicular and of one length.
    outer = np.einsum("nai,nbj->abnij", cameras, cameras)
    rules = np.concatenate([outer[0, 0] - outer[1, 1], outer[0, 1]])
    upper = np.triu_indices(3)
    rules = (rules + rules.transpose(0, 2, 1))[:, *upper]
    metric = np.zeros((3, 3))
    metric[upper] = np.linalg.svd(rules, full_matrices=False)[2][-1]
    metric += metric.T
    root = np.linalg.cholesky(metric * np.sign(metric[0, 0]))
    mean_camera = (cameras @ root).mean(axis=0)
    lengths = np.linalg.norm(mean_camera, axis=1)
    axes = mean_camera / lengths[:, None]
    solid = (np.vstack([axes, np.cross(*axes)]) @ np.linalg.solve(root, solid)).T * lengths.mean()
    solid[:, 2] *= np.sign(solid[NOSE_TIP, 2])
    return solid
