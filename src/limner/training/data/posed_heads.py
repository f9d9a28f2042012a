"""A random head in a pose: its depth map, what each pixel shows, and its exact points."""

from dataclasses import dataclass

import numpy as np

from limner.compiled import compiled
from limner.markup import CHIN, FEATURES
from limner.pose import Pose
from limner.training.data.head_mesh import HeadMesh

SIZE = 288
# The depth, in centimetres, of a pixel that shows nothing.
FAR = 30.0
_SKULL_CENTRE = np.array([0, -4, -1], np.float32)
# The near jaw has moved from the outline to the jawbone at this turn, in degrees.
_JAWBONE_TURN = 65


@dataclass(frozen=True)
class Hairline:
    """Where hair grows: the heights, in centimetres, of its edge on the forehead and the nape."""

    forehead: float
    nape: float
    thickness: float

    def depth_within(self, places: np.ndarray) -> np.ndarray:
        """How far `(..., 3)` places on the neutral head lie inside the hair; negative outside."""
        x, y, z = np.moveaxis(places, -1, 0)
        heights = (self.forehead, self.forehead + 1.5, -2.5, -4.8, -4.5, self.nape)
        edge = np.interp(z, (-9, -6.5, -4, -2.8, 0.3, 2.5), heights)
        return np.minimum(edge - y, 9.5 - np.abs(x))


@dataclass(frozen=True, eq=False)
class PosedHead:
    """A head on a square canvas.

    Attributes:
        depth: `(SIZE, SIZE)` in centimetres; `FAR` beside the head.
        places: `(SIZE, SIZE, 3)`, where each pixel lies on the neutral head.
        parts: for each of the mesh's parts, the pixels that show it.
        scale: pixels to a centimetre.
    """

    pose: Pose
    points: np.ndarray
    depth: np.ndarray
    places: np.ndarray
    parts: dict[str, np.ndarray]
    hairline: Hairline | None
    scale: float


def random_shape(mesh: HeadMesh, rng: np.random.Generator, *, calm: bool = False) -> np.ndarray:
    """The vertices of a random person; unless `calm`, with a random expression."""
    amounts = rng.normal(0, 1 if calm else 1.15, len(mesh.identity)).astype(np.float32)
    vertices = mesh.neutral + np.tensordot(amounts, mesh.identity, 1)
    if calm:
        return vertices
    shut = rng.random() < 0.16
    weights = {
        "eyeBlink": 1.0 if shut else rng.uniform(0, 0.5) * (rng.random() < 0.25),
        "eyeWide": 0 if shut else rng.uniform(0, 1.6) * (rng.random() < 0.5),
        **{
            name: rng.uniform(0, most) * (rng.random() < 0.17)
            for name, most in (
                ("jawOpen", 0.5), ("mouthSmile", 0.8), ("mouthFrown", 0.8), ("mouthPucker", 0.6),
                ("browDown", 1), ("browInnerUp", 1), ("browOuterUp", 1),
            )
        },
    }  # fmt: skip
    for name, move in mesh.expressions.items():
        if weight := weights.get(name.split("_")[0]):
            vertices += np.float32(weight) * move
    return vertices * np.exp(rng.normal(0, (0.05, 0.06, 0.07))).astype(np.float32)


def marked_points(mesh: HeadMesh, vertices: np.ndarray, pose: Pose) -> np.ndarray:
    """The `(68, 2)` points in centimetres, as people mark them in that pose.

    The near jaw runs along the jawbone. Each far jaw point slides, at its own height, to the
    outline of the cheek. Other hidden points stay where they project.
    """
    places = vertices[mesh.landmarks]
    side = 1 if pose.turn > 0 else -1
    across = side * vertices @ Pose(pose.turn, 0, 0).rotation()[0]
    x, y, z = mesh.neutral.T
    for index, vertex in enumerate(mesh.landmarks[FEATURES["jaw"]]):
        if side * (index - CHIN) < 0:
            share = min(abs(pose.turn) / _JAWBONE_TURN, 1)
            places[index] += share * (vertices[mesh.jawline[index]] - places[index])
        elif index != CHIN:
            # Nose and lips are no part of the cheek.
            beside = side * x > min(2.9, 0.6 * abs(x[vertex]))
            level = (np.abs(y - y[vertex]) < 0.3) & (z <= z[vertex]) & mesh.parts["face"]
            cheek = np.flatnonzero(level & beside)
            places[index] = vertices[cheek[across[cheek].argmax()]]
    return places @ pose.rotation()[:2].T


def pose_head(
    mesh: HeadMesh, vertices: np.ndarray, pose: Pose, hairline: Hairline | None
) -> PosedHead:
    """Render `vertices` in `pose`. Hair is the scalp, pushed outwards."""
    points = marked_points(mesh, vertices, pose)
    if hairline:
        outward = vertices - _SKULL_CENTRE
        lift = hairline.thickness * (hairline.depth_within(mesh.neutral) / 2).clip(0, 1) ** 0.6
        vertices = vertices + outward * (lift / np.linalg.norm(outward, axis=1))[:, None]
    rotation, scale = pose.rotation(), SIZE / 36
    origin = (SIZE - 1) / 2 - scale * rotation[:2] @ (0, 0, -2.5)
    posed = vertices @ rotation.T
    posed[:, :2] = scale * posed[:, :2] + origin
    depth = np.full((SIZE, SIZE), FAR, np.float32)
    places, nearest = np.zeros((SIZE, SIZE, 3), np.float32), np.zeros((SIZE, SIZE), np.int32)
    _rasterise(posed, mesh.neutral, mesh.triangles, depth, places, nearest)
    parts = {name: part[nearest] & (depth < FAR) for name, part in mesh.parts.items()}
    return PosedHead(pose, scale * points + origin, depth, places, parts, hairline, scale)


@compiled
def _rasterise(
    posed: np.ndarray,
    neutral: np.ndarray,
    triangles: np.ndarray,
    depth: np.ndarray,
    places: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """A z-buffer, which also keeps each pixel's neutral place and a vertex of its triangle."""
    last = len(depth) - 1
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, bx, cx = posed[a, 0], posed[b, 0], posed[c, 0]
        ay, by, cy = posed[a, 1], posed[b, 1], posed[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        for y in range(max(int(min(ay, by, cy)) + 1, 0), min(int(max(ay, by, cy)), last) + 1):
            for x in range(max(int(min(ax, bx, cx)) + 1, 0), min(int(max(ax, bx, cx)), last) + 1):
                v = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                w = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                u = 1 - v - w
                z = u * posed[a, 2] + v * posed[b, 2] + w * posed[c, 2]
                if min(u, v, w) >= -1e-6 and z < depth[y, x]:
                    depth[y, x], nearest[y, x] = z, a
                    for axis in range(3):
                        places[y, x, axis] = (
                            u * neutral[a, axis] + v * neutral[b, axis] + w * neutral[c, axis]
                        )
