"""A face: 68 points, and how far to trust them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from limner.errors import UsageError
from limner.markup import N_POINTS
from limner.pose import Pose, head_pose

Box = tuple[float, float, float, float]


def bounding_box(points: np.ndarray) -> Box:
    """The tight `(x0, y0, x1, y1)` of `(N, 2)` points; missing (NaN) points are passed over."""
    (x0, y0), (x1, y1) = np.fmin.reduce(points).tolist(), np.fmax.reduce(points).tolist()
    return x0, y0, x1, y1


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
    """

    points: np.ndarray
    confidence: np.ndarray = field(default_factory=lambda: np.ones(N_POINTS))
    score: float = 1.0
    visible: np.ndarray = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        for name, shape in (("points", (N_POINTS, 2)), ("confidence", (N_POINTS,))):
            values = np.asarray(getattr(self, name), dtype=np.float32)
            if values.shape != shape:
                raise UsageError(f"{name} must have shape {shape}, not {values.shape}")
            object.__setattr__(self, name, values)
        visible = self.pose.facing() if self.visible is None else np.asarray(self.visible, bool)
        if visible.shape != (N_POINTS,):
            raise UsageError(f"visible must have shape {(N_POINTS,)}, not {visible.shape}")
        object.__setattr__(self, "visible", visible & np.isfinite(self.points).all(axis=1))

    def __repr__(self) -> str:
        return f"Face(box={tuple(round(edge, 1) for edge in self.box)}, score={self.score:.2f})"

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

    def resized(self, scale_x: float, scale_y: float) -> "Face":
        """This face in the same image resized by these factors."""
        return replace(self, points=(self.points + 0.5) * (scale_x, scale_y) - 0.5)


def _tilt_weights() -> np.ndarray:
    weights = np.zeros(N_POINTS, complex)
    weights[36:42], weights[42:48] = -1 / 6, 1 / 6
    weights[36:48] += 0.5j / 12
    weights[48:68] -= 0.5j / 20
    return weights


_TILT_WEIGHTS = _tilt_weights()


def head_tilt(points: np.ndarray) -> float:
    """The tilt of `(68, 2)` points in radians, clockwise on the screen.

    It is the direction of the line between the eyes plus half the line from eyes to mouth, turned
    a quarter. The second takes over in a profile, where the first has no length.
    """
    across, down = _TILT_WEIGHTS @ points
    return float(np.angle(across + 1j * down))
