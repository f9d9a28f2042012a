"""Everything that can be measured on one face, by name."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from limner.errors import UsageError
from limner.face import Face
from limner.shape.natural import natural_face
from limner.shape.proportions import PROPORTIONS, proportions_of
from limner.shape.signature import SIGNATURE_NAMES, ratios

ANGLES = ("turn", "nod", "tilt")
MEASURES = (*PROPORTIONS, *ANGLES, *SIGNATURE_NAMES)


def check_measure(name: str) -> None:
    """Raise unless `name` is one of `MEASURES`: call it before long work."""
    if name not in MEASURES:
        known = ", ".join(get_close_matches(name, MEASURES) or (*PROPORTIONS, *ANGLES))
        raise UsageError(
            f"there is no measure {name!r}. Try {known}, or a column of `limner signature`"
        )


def measure_of(faces: Sequence[Face], name: str) -> np.ndarray:
    """The `(N,)` values of one of `MEASURES`; NaN where a face does not show it.

    Proportions and ratios have head pose taken out.
    """
    check_measure(name)
    if name in ANGLES:
        return np.array([getattr(face, name) for face in faces])
    if name in PROPORTIONS:
        return proportions_of(faces)[:, list(PROPORTIONS).index(name)]
    views = natural_face().frontal(faces)
    return ratios(views.points, views.shown)[:, SIGNATURE_NAMES.index(name)]


def title_of(measure: str) -> str:
    """A measure's name and unit, for people."""
    if measure in PROPORTIONS:
        return f"{measure.replace('_', ' ')} (% from natural)"
    return f"head {measure} (degrees)" if measure in ANGLES else measure


def value_words(measure: str, value: float) -> str:
    """A value of a measure, with its unit."""
    if measure in SIGNATURE_NAMES:
        return f"{value:.3g}"
    return f"{round(value):+d}" + ("°" if measure in ANGLES else "%")
