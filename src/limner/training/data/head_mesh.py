"""The morphable head of ICT-FaceKit, in the axes of `limner.pose`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from limner.markup import FEATURES, MIRROR
from limner.pose import HeadModel

# The file has y up and z towards the viewer.
_AXES = np.array([1, -1, -1], np.float32)
_MODES = 20
# How strongly a portrait shows an expression, as a standard deviation of its weight.
_EXPRESSIVENESS = 0.25


@dataclass(frozen=True, eq=False)
class HeadMesh:
    """A head is `neutral`, plus normal weights of `identity`, plus expressions weighted 0 to 1.

    Attributes:
        parts: for each part's name, whether each vertex belongs to it.
        landmarks: the vertices of the 68 points, with the jaw on the outline seen from the front.
        jawline: the vertices of the jaw's 17 points, on the jawbone.
    """

    neutral: np.ndarray
    triangles: np.ndarray
    parts: dict[str, np.ndarray]
    identity: np.ndarray
    expressions: dict[str, np.ndarray]
    landmarks: np.ndarray
    jawline: np.ndarray

    @classmethod
    def load(cls, path: Path) -> "HeadMesh":
        """Read the data folder's `head.npz`."""
        with np.load(path) as file:
            identity, expressions = (
                (file[name] * file[f"{name}_scale"][:, None, None] * _AXES).astype(np.float32)
                for name in ("identity", "expression")
            )
            return cls(
                (file["neutral"] * _AXES).astype(np.float32),
                file["triangles"].astype(np.int32),
                {str(name): file["part"] == index for index, name in enumerate(file["part_names"])},
                identity,
                dict(zip(map(str, file["expression_names"]), expressions, strict=True)),
                file["landmarks"],
                file["jawline_landmarks"][FEATURES["jaw"]],
            )

    def head_model(self) -> HeadModel:
        """The 68 points alone, with the main ways in which identity and expression move them."""
        moves = np.concatenate(
            [self.identity, _EXPRESSIVENESS * np.array(list(self.expressions.values()))]
        )[:, self.landmarks].astype(float)
        # With their mirror images, so that a mirrored face gets exactly the mirrored pose.
        both = np.concatenate([moves, _mirrored(moves)]).reshape(2 * len(moves), -1) / np.sqrt(2)
        _, spreads, directions = np.linalg.svd(both, full_matrices=False)
        modes = (spreads[:, None] * directions)[:_MODES].reshape(_MODES, -1, 3)
        mean = self.neutral[self.landmarks].astype(float)
        return HeadModel((mean + _mirrored(mean)) / 2, modes, self.neutral[self.jawline])


def _mirrored(places: np.ndarray) -> np.ndarray:
    return places[..., MIRROR, :] * (-1, 1, 1)
