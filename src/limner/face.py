"""A face: 68 points, and how far to trust them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from limner import markup
from limner.errors import UsageError
from limner.markup import EYES, LEFT_EYE, MOUTH, N_POINTS, RIGHT_EYE
from limner.notebook import faces_html
from limner.pose import Pose, facing, head_pose

Box = tuple[float, float, float, float]
Status = Literal["detected", "labelled", "checked"]
STATUSES = get_args(Status)


def bounding_box(points: np.ndarray) -> Box:
    """The tight `(x0, y0, x1, y1)` of `(N, 2)` points; missing (NaN) points are passed over."""
    (x0, y0), (x1, y1) = np.fmin.reduce(points).tolist(), np.fmax.reduce(points).tolist()
    return x0, y0, x1, y1


def _feature(part: slice | int, doc: str) -> Any:
    return property(lambda face: face.points[part], doc=doc)


@dataclass(frozen=True, eq=False)
class Face:
    """One face in an image.

    Attributes:
        points: `(68, 2)` float32 `(x, y)`, 0-based, with pixel centres on integers. A point that
            a landmark file leaves out is NaN; detected points never are.
        confidence: `(68,)` in 0..1; low where a point is likely wrong or hidden.
        score: in 0..1, how sure it is that this is a face.
        visible: `(68,)` bool: in the image, uncovered, and not turned away. If it is not given,
            it is the points that are there and that the head's pose does not hide.
        status: "detected" if a program placed the points and no person has touched them since;
            "labelled" if a person placed or moved some; "checked" if a person has marked them as
            right. If it is not given, a face with a score or a confidence under 1 is "detected",
            and any other "labelled".
    """

    points: np.ndarray
    confidence: np.ndarray = field(default_factory=lambda: np.ones(N_POINTS))
    score: float = 1.0
    visible: np.ndarray = None  # type: ignore[assignment]
    status: Status = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        for name, shape in (("points", (N_POINTS, 2)), ("confidence", (N_POINTS,))):
            values = np.asarray(getattr(self, name), dtype=np.float32)
            if values.shape != shape:
                raise UsageError(f"{name} must have shape {shape}, not {values.shape}")
            object.__setattr__(self, name, values)
        visible = facing(self.points) if self.visible is None else np.asarray(self.visible, bool)
        if visible.shape != (N_POINTS,):
            raise UsageError(f"visible must have shape {(N_POINTS,)}, not {visible.shape}")
        object.__setattr__(self, "visible", visible & np.isfinite(self.points).all(axis=1))
        if self.status is None:
            is_estimate = self.score < 1 or self.confidence.min() < 1
            object.__setattr__(self, "status", "detected" if is_estimate else "labelled")
        elif self.status not in STATUSES:
            raise UsageError(f"status is one of {', '.join(STATUSES)}, not {self.status!r:.40}")

    def __repr__(self) -> str:
        return f"Face(box={tuple(round(edge, 1) for edge in self.box)}, score={self.score:.2f})"

    def _repr_html_(self) -> str:
        return faces_html([self])

    @property
    def box(self) -> Box:
        """The tight `(x0, y0, x1, y1)` of the points."""
        return bounding_box(self.points)

    @property
    def area(self) -> float:
        """The area of the box, by which faces are ordered."""
        x0, y0, x1, y1 = self.box
        return (x1 - x0) * (y1 - y0)

    @cached_property
    def pose(self) -> Pose:
        """The head's `turn`, `nod` and `tilt`; NaN if the face has too few points to tell."""
        return head_pose(self.points)

    @property
    def turn(self) -> float:
        """Degrees of yaw, positive to the image's right; 90 is a strict profile."""
        return self.pose.turn

    @property
    def nod(self) -> float:
        """Degrees of pitch, positive when the head looks down."""
        return self.pose.nod

    @property
    def tilt(self) -> float:
        """Degrees of roll, from -180 to 180, clockwise on the screen."""
        return self.pose.tilt

    jaw = _feature(markup.JAW, "The 17 points of the jaw, from the image's left.")
    left_brow = _feature(markup.LEFT_BROW, "The 5 points of the brow on the image's left.")
    right_brow = _feature(markup.RIGHT_BROW, "The 5 points of the brow on the image's right.")
    nose = _feature(markup.NOSE, "The 4 points of the nose's bridge, then the 5 of its base.")
    left_eye = _feature(LEFT_EYE, "The 6 points of the eye on the image's left.")
    right_eye = _feature(RIGHT_EYE, "The 6 points of the eye on the image's right.")
    mouth = _feature(MOUTH, "The 12 points round the lips, then the 8 between them.")
    nose_tip = _feature(markup.NOSE_TIP, "The `(x, y)` of the nose's tip.")
    chin = _feature(markup.CHIN, "The `(x, y)` of the chin.")

    @property
    def five_points(self) -> np.ndarray:
        """`(5, 2)`: the eyes' centres, the nose's tip and the mouth's corners, left first."""
        return markup.five_points(self.points)


FacesLike = Face | ArrayLike | Sequence[Face | ArrayLike]


def as_faces(given: Any) -> list[Face]:
    """Faces from a `FacesLike`: a face, its `(68, 2)` points, or any number of either."""
    try:
        each = [given] if isinstance(given, Face) else list(given)
        if each and not isinstance(each[0], Face) and np.ndim(each[0]) == 1:
            each = [each]
        return [face if isinstance(face, Face) else Face(face) for face in each]
    except UsageError:
        raise
    except (TypeError, ValueError):
        raise UsageError(f"give faces, or their (68, 2) points, not {given!r:.60}") from None


def _tilt_weights() -> np.ndarray:
    weights = np.zeros(N_POINTS, complex)
    weights[LEFT_EYE], weights[RIGHT_EYE] = -1 / 6, 1 / 6
    weights[EYES] += 0.5j / 12
    weights[MOUTH] -= 0.5j / 20
    return weights


_TILT_WEIGHTS = _tilt_weights()


def head_tilt(points: np.ndarray) -> float:
    """The tilt of `(68, 2)` points in radians, clockwise on the screen.

    It is the direction of the line between the eyes plus half the line from eyes to mouth, turned
    a quarter. The second takes over in a profile, where the first has no length.
    """
    across, down = _TILT_WEIGHTS @ points
    return float(np.angle(across + 1j * down))
