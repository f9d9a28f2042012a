"""Lengths of a face that have everyday names, measured with the head's pose taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner import markup as m
from limner.shape.frontal import Faces, X, Y
from limner.shape.natural import natural_face

_CHEEKS = m.indices(m.JAW)[:3], m.indices(m.JAW)[-3:]
_JAW_ANGLES = m.indices(m.JAW)[4:6], m.indices(m.JAW)[-6:-4]
# Each span runs from the mean of some points to the mean of others.
Span = tuple[Sequence[int], Sequence[int]]


@dataclass(frozen=True)
class Proportion:
    """A length across or down the face, and the words for more and less of it.

    Attributes:
        spans: one, or one on each side of the face; the mean of those that are shown counts.
        over: the proportion that it is divided by; by default, the spread of the features.
    """

    subject: str
    more: str
    less: str
    axis: int
    spans: Sequence[Span]
    over: str | None = None

    def words(self, percent: float) -> str:
        """Such as "nose 18% longer"."""
        return f"{self.subject} {abs(percent):.0f}% {self.more if percent > 0 else self.less}"


def _across(subject: str, start: Sequence[int], end: Sequence[int]) -> Proportion:
    return Proportion(subject, "wider", "narrower", X, [(start, end)])


def _down(subject: str, start: int, end: int) -> Proportion:
    return Proportion(subject, "longer", "shorter", Y, [([start], [end])])


PROPORTIONS = {
    "elongation": Proportion(
        "face", "more elongated", "less elongated", Y, [([m.NOSE_ROOT], [m.CHIN])], "face_width"
    ),
    "face_length": _down("face", m.NOSE_ROOT, m.CHIN),
    "face_width": _across("face", *_CHEEKS),
    "jaw_width": _across("jaw", *_JAW_ANGLES),
    "chin_length": _down("chin", m.LOWER_LIP_BOTTOM, m.CHIN),
    "brow_height": Proportion(
        "brows", "higher", "lower", Y,
        [([m.LEFT_BROW_MIDDLE], m.EYE_CORNERS[:2]), ([m.RIGHT_BROW_MIDDLE], m.EYE_CORNERS[2:])],
    ),
    # One span for both eyes: in a turned head, one alone would add the eye's depth to its width.
    "eye_width": Proportion(
        "eyes", "larger across", "smaller across", X, [(m.EYE_CORNERS[::2], m.EYE_CORNERS[1::2])]
    ),
    "eye_opening": Proportion(
        "eyes", "more open", "less open", Y,
        [(m.UPPER_LIDS[:2], m.LOWER_LIDS[:2]), (m.UPPER_LIDS[2:], m.LOWER_LIDS[2:])],
    ),
    "eye_spacing": Proportion(
        "eyes", "further apart", "closer together", X, [([m.LEFT_EYE_INNER], [m.RIGHT_EYE_INNER])]
    ),
    "nose_length": _down("nose", m.NOSE_ROOT, m.NOSE_BASE),
    "nose_width": _across("nose", [m.LEFT_NOSTRIL], [m.RIGHT_NOSTRIL]),
    "philtrum_length": _down("philtrum", m.NOSE_BASE, m.UPPER_LIP_TOP),
    "mouth_width": _across("mouth", [m.LEFT_MOUTH_CORNER], [m.RIGHT_MOUTH_CORNER]),
    "lip_thickness": Proportion(
        "lips", "fuller", "thinner", Y,
        [([m.UPPER_LIP_TOP, m.LOWER_LIP_TOP], [m.UPPER_LIP_BOTTOM, m.LOWER_LIP_BOTTOM])],
    ),
}  # fmt: skip


def proportions_of(faces: Faces) -> np.ndarray:
    """`(N, 14)`: by how many percent `PROPORTIONS` depart from natural; NaN where not shown."""
    views = natural_face().frontal(faces)
    return percent_changes(views.points, natural_face().points, views.shown)


def percent_changes(
    shapes: np.ndarray, reference: np.ndarray, shown: np.ndarray | bool = True
) -> np.ndarray:
    """`proportions_of` for `(..., 68, 2)` frontal shapes, against any `(68, 2)` face."""
    return 100 * (_lengths(shapes, shown) / _lengths(reference, True) - 1)


def _lengths(shapes: np.ndarray, shown: np.ndarray | bool) -> np.ndarray:
    # The outline is no part of the size, so a doubt about the jaw stays out of the other lengths.
    size = np.sqrt(shapes[..., m.INNER_FACE, :].var(axis=-2).sum(axis=-1))
    seen, lengths = np.where(shown, shapes, np.nan), {}
    for name, proportion in PROPORTIONS.items():
        places = seen[..., proportion.axis]
        spans = [places[..., b].mean(-1) - places[..., a].mean(-1) for a, b in proportion.spans]
        with np.errstate(invalid="ignore"):
            lengths[name] = np.nansum(spans, axis=0) / np.isfinite(spans).sum(axis=0) / size
    return np.stack(
        [lengths[name] / (lengths[p.over] if p.over else 1) for name, p in PROPORTIONS.items()], -1
    )
