"""Cascaded pose regression with random ferns (Yang, Zou and Patras 2014): no neural network.

Inside this module a shape is a flat float32 `(136,)` array of x, y, x, y... in crop units.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limner.compiled import compiled
from limner.detection.cpr_channels import SIDES, STARTS, face_channels
from limner.files import StrPath
from limner.geometry.crop import Crop
from limner.markup import N_POINTS
from limner.models.archive import load_arrays, require, save_fields

KIND = "limner fern cascade, version 1"
FERN_DEPTH = 5
N_LEAVES = 2**FERN_DEPTH
# A probe reads one pixel of a channel: `along` the way from landmark `first` to `second`, then
# (`right`, `down`) further in the face's own frame.
PROBE = np.dtype(
    [(name, np.uint8) for name in ("first", "second", "channel")]
    + [(name, np.float16) for name in ("along", "right", "down")]
)
# The spread of the starts, in crop units, at which a point's confidence is one half.
HALF_CONFIDENCE = 0.012
MAX_RUNS = 3


@dataclass(frozen=True, eq=False)
class Cascade:
    """Stages of ferns, each of which moves a shape nearer to the face.

    Attributes:
        reference: `(136,)`, the centred shape whose frame is the face's own.
        starts: `(starts, 136)` shapes to start from.
        apart: the number of stages before the starts are merged.
        probes: `(stages, ferns * 10)` of `PROBE`: two for each of a fern's five tests.
        thresholds: `(stages, ferns * 5)` int16, which a test's difference must exceed.
        leaves: `(stages, ferns, 32, rank)` int8 steps, as amounts of the stage's directions.
        directions: `(stages, rank, 136)` float32.
    """

    reference: np.ndarray
    starts: np.ndarray
    apart: int
    probes: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray
    directions: np.ndarray

    def __post_init__(self) -> None:
        stages, ferns, _, rank = self.leaves.shape
        tests, length = ferns * FERN_DEPTH, 2 * N_POINTS
        for name, shape, dtype in (
            ("reference", (length,), np.float32),
            ("starts", (max(len(self.starts), 2), length), np.float32),
            ("probes", (stages, 2 * tests), PROBE),
            ("thresholds", (stages, tests), np.int16),
            ("leaves", (stages, ferns, N_LEAVES, rank), np.int8),
            ("directions", (stages, rank, length), np.float32),
        ):
            array = getattr(self, name)
            require(array.shape == shape and array.dtype == dtype, f"its {name} do not fit")
        object.__setattr__(self, "apart", int(self.apart))
        for name, limit in (("first", N_POINTS), ("second", N_POINTS), ("channel", len(SIDES))):
            require(self.probes[name].max() < limit, "a probe points nowhere")
        numbers = (self.reference, self.starts, self.directions, self._probes[1])
        require(all(np.isfinite(array).all() for array in numbers), "a weight is no number")

    @classmethod
    def load(cls, path: StrPath) -> "Cascade":
        """Read a cascade that `limner train cpr` wrote."""
        return load_arrays(path, KIND, cls)

    def save(self, path: StrPath) -> None:
        """Write the cascade as plain arrays."""
        save_fields(path, KIND, self)

    @cached_property
    def _probes(self) -> tuple[np.ndarray, np.ndarray]:
        return unpack_probes(self.probes)

    def locate(self, pixels: np.ndarray, crop: Crop) -> tuple[np.ndarray, np.ndarray]:
        """The `(68, 2)` points of the face in a crop, in the image, and their `(68,)` confidence.

        Every start goes through the first stages, and a point's confidence falls as they disagree
        on it. If their median sits badly in the crop, the face is cut out again and they start
        anew. The median alone goes through the other stages.
        """
        for run in range(1, MAX_RUNS + 1):
            channels = face_channels(pixels, crop)
            shapes = self._advance(channels, self.starts.copy(), slice(self.apart))
            shapes.sort(axis=0)
            middle = (shapes[len(shapes) // 2] + shapes[(len(shapes) - 1) // 2]) / 2
            better = Crop.around(crop.to_image(middle.reshape(-1, 2)))
            if run == MAX_RUNS or _alike(crop, better):
                break
            crop = better
        across, down = np.abs(shapes - middle).mean(axis=0).reshape(-1, 2).T
        confidence = 1 / (1 + (across**2 + down**2) / HALF_CONFIDENCE**2)
        shape = self._advance(channels, middle[None], slice(self.apart, None))
        return crop.to_image(shape.reshape(-1, 2)).astype(np.float32), confidence

    def _advance(self, channels: np.ndarray, shapes: np.ndarray, stages: slice) -> np.ndarray:
        arrays = (*self._probes, self.thresholds, self.leaves, self.directions)
        _run(channels, shapes, self.reference, *(array[stages] for array in arrays))
        return shapes


def _alike(first: Crop, second: Crop) -> bool:
    return (
        math.hypot(first.x - second.x, first.y - second.y) < 0.06 * first.side
        and abs(math.log(second.side / first.side)) < 0.1
        and abs(math.remainder(first.tilt - second.tilt, math.tau)) < math.radians(15)
    )


def unpack_probes(probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`(..., P)` probes as the `(..., 4, P)` whole numbers and fractions that `read` takes."""
    channel = probes["channel"]
    whole = [probes["first"], probes["second"], STARTS[channel], SIDES[channel]]
    fractions = [probes["along"], probes["right"], probes["down"], SIDES[channel]]
    return np.stack(whole, -2).astype(np.uint32), np.stack(fractions, -2).astype(np.float32)


@compiled
def frame(shape: np.ndarray, reference: np.ndarray) -> tuple[float, float]:
    """The scaled cosine and sine of the similarity that lays the reference on a shape."""
    cos = sin = size = np.float32(0)
    for point in range(N_POINTS):
        x, y = reference[2 * point], reference[2 * point + 1]
        cos += x * shape[2 * point] + y * shape[2 * point + 1]
        sin += x * shape[2 * point + 1] - y * shape[2 * point]
        size += x * x + y * y
    return cos / size, sin / size  # type: ignore[return-value]


@compiled
def read(
    channels: np.ndarray,
    shape: np.ndarray,
    turn: tuple[float, float],
    whole: np.ndarray,
    fractions: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill uint32 `values` with what the probes read; one outside the crop reads its border."""
    cos, sin = turn
    # Places and pixels are separate loops so that the first compiles to vector code.
    for probe in range(len(values)):
        first, second = 2 * whole[0, probe], 2 * whole[1, probe]
        along, right, down = fractions[0, probe], fractions[1, probe], fractions[2, probe]
        x = shape[first] + along * (shape[second] - shape[first]) + cos * right - sin * down
        y = shape[first + 1] + along * (shape[second + 1] - shape[first + 1])
        y += sin * right + cos * down
        side, last = fractions[3, probe], whole[3, probe] - np.uint32(1)
        column = min(np.uint32(np.int32(max(x * side, np.float32(0)))), np.uint32(last))
        row = min(np.uint32(np.int32(max(y * side, np.float32(0)))), np.uint32(last))
        values[probe] = whole[2, probe] + row * whole[3, probe] + column
    for probe in range(len(values)):
        values[probe] = channels[values[probe]]


@compiled
def choose_leaves(values: np.ndarray, thresholds: np.ndarray, chosen: np.ndarray) -> None:
    """Fill `chosen` with each fern's leaf: the five answers of its tests, as bits."""
    for fern in range(len(chosen)):
        leaf = 0
        for test in range(FERN_DEPTH):
            at = FERN_DEPTH * fern + test
            leaf = 2 * leaf + (
                np.int32(values[2 * at]) - np.int32(values[2 * at + 1]) > thresholds[at]
            )
        chosen[fern] = leaf


@compiled
def step(
    shape: np.ndarray,
    turn: tuple[float, float],
    chosen: np.ndarray,
    leaves: np.ndarray,
    directions: np.ndarray,
    move: np.ndarray,
) -> None:
    """Move a shape by the sum of the chosen leaves. `move` is `(136,)` room to work in."""
    cos, sin = turn
    amounts = np.zeros(len(directions), np.int32)
    for fern in range(len(chosen)):
        leaf = leaves[fern, chosen[fern]]
        for direction in range(len(amounts)):
            amounts[direction] += leaf[direction]
    move[:] = 0
    for direction in range(len(directions)):
        amount = np.float32(amounts[direction])
        for axis in range(len(move)):
            move[axis] += amount * directions[direction, axis]
    for point in range(N_POINTS):
        x, y = move[2 * point], move[2 * point + 1]
        shape[2 * point] += cos * x - sin * y
        shape[2 * point + 1] += sin * x + cos * y


@compiled
def _run(
    channels: np.ndarray,
    shapes: np.ndarray,
    reference: np.ndarray,
    whole: np.ndarray,
    fractions: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
    directions: np.ndarray,
) -> None:
    values = np.empty(whole.shape[2], np.uint32)
    chosen = np.empty(leaves.shape[1], np.uint8)
    move = np.empty_like(reference)
    for stage in range(len(leaves)):
        for shape in shapes:
            turn = frame(shape, reference)
            read(channels, shape, turn, whole[stage], fractions[stage], values)
            choose_leaves(values, thresholds[stage], chosen)
            step(shape, turn, chosen, leaves[stage], directions[stage], move)
