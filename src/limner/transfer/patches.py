"""Guided patch synthesis: covering a picture with the patches of a painting that suit each place.

It follows Fišer et al. (2017): PatchMatch and voting in turn, from coarse to fine, with a cost for
using a patch again. It departs from them for speed. Patches are 8 px wide and lie at every second
pixel, a *node*; and guides that vary slowly are compared at a patch's centre alone.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from limner.compiled import compiled
from limner.geometry.crop import halve
from limner.transfer.stages import Progress

PATCH, STRIDE = 8, 2
RIM = (PATCH - STRIDE) // 2  # from a patch's edge to its node's own pixels
# For each level, the finest first: rounds of matching and voting, and random tries in a round.
ROUNDS, TRIES = (2, 3, 4, 5), (2, 4, 6, 12)
MULTIPLE = STRIDE << len(ROUNDS) - 1  # of which every image's height and width must be one
CHANNELS, GUIDES = 4, 16
# Costs are in squared levels, as a mean over a patch's pixels.
REUSE_COST = 5.0
# For each neighbour that a patch does not carry on from, by level: whole strokes are kept.
BREAK_COSTS = (60.0, 60.0, 45.0, 20.0)


@dataclass(frozen=True, eq=False)
class Guided:
    """A picture as patches are matched by it.

    Attributes:
        image: `(H, W, 4)` uint8: three channels of paint, and the light that guides them. All four
            are compared over the whole patch. A target's paint is only where synthesis starts.
        guides: `(H / 2, W / 2, 16)` uint8, which are compared at the patch's centre.
    """

    image: np.ndarray
    guides: np.ndarray

    def halved(self) -> "Guided":
        """The next coarser level."""
        return Guided(halve(self.image), halve(self.guides))


def match(
    target: Guided,
    source: Guided,
    weights: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """For each node of the target, the `(x, y)` of the top left corner of its patch in the source.

    Args:
        weights: `(H / 2, W / 2, 16)` float32: what each guide's squared difference costs at each
            node. The last channel is instead the share of the cost of reuse that applies there.
    """
    levels = [(target, source, weights)]
    for _ in ROUNDS[1:]:
        target, source, weights = target.halved(), source.halved(), halve(weights)
        levels.append((target, source, weights))
    corners = rng.integers(
        0, np.array(source.image.shape[1::-1]) - PATCH + 1, (*weights.shape[:2], 2)
    )
    corners, done = corners.astype(np.int32), 0.0
    work = sum(rounds / 4**level for level, rounds in enumerate(ROUNDS))
    for level, (target, source, weights) in reversed(list(enumerate(levels))):
        image = target.image.copy()
        coarsest = level == len(levels) - 1
        if not coarsest:
            corners = _doubled(corners, source.image.shape)
        for turn in range(ROUNDS[level]):
            if turn or not coarsest:
                voted = cv2.convertScaleAbs(vote(corners, source.image, reach=3))
                cv2.mixChannels([voted], [image], [0, 0, 1, 1, 2, 2])
            padded = cv2.copyMakeBorder(image, RIM, RIM, RIM, RIM, cv2.BORDER_REFLECT)
            plan = TRIES[level], BREAK_COSTS[level], level == 0, turn % 2, rng.integers(1, 2**31)
            images = padded, target.guides, weights, source.image, source.guides
            _improve(corners, *images, *plan, PATCH * CHANNELS, GUIDES - 1)
            done += 1 / 4**level
            progress(done / work)
    return corners


def vote(corners: np.ndarray, image: np.ndarray, *, reach: int = 2) -> np.ndarray:
    """The float32 patchwork of an `(H, W, C)` uint8 image of the source's size.

    Each pixel is a mixture of what the `reach` by `reach` nodes round it would put there.
    """
    width = reach * STRIDE
    bell = np.sin(np.pi * (np.arange(width, dtype=np.float32) + 0.5) / width) ** 2 * (2 / reach)
    window = np.outer(bell, bell.repeat(image.shape[2]))
    # The nodes are repeated outwards, so that the weights sum to 1 at the edge too.
    spare = (width - STRIDE) // 2
    total = _lay(np.pad(corners, ((1, 1), (1, 1), (0, 0)), "edge"), image, window, spare)
    start = STRIDE + spare
    height, length = (count * STRIDE for count in corners.shape[:2])
    return total[start : start + height, start : start + length]


def _doubled(corners: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The same matches at the next finer level, whose source has this shape."""
    finer = (2 * corners + RIM).repeat(2, axis=0).repeat(2, axis=1)
    finer[:, 1::2, 0] += STRIDE
    finer[1::2, :, 1] += STRIDE
    return np.minimum(finer, np.array(shape[1::-1], np.int32) - PATCH)


@compiled
def _lay(corners: np.ndarray, image: np.ndarray, window: np.ndarray, spare: int) -> np.ndarray:
    rows, columns = corners.shape[:2]
    channels, step = image.shape[2], STRIDE
    total = np.zeros((rows * step + 2 * spare, columns * step + 2 * spare, channels), np.float32)
    into, paint = total.reshape(-1), image.reshape(-1)
    for row in range(rows):
        for column in range(columns):
            x = corners[row, column, 0] + RIM - spare
            y = corners[row, column, 1] + RIM - spare
            for line in range(window.shape[0]):
                # Unsigned indices need no test for wrapping round, so the loop is vectorised.
                here = np.uint64(((row * step + line) * total.shape[1] + column * step) * channels)
                there = np.uint64(((y + line) * image.shape[1] + x) * channels)
                for k in range(np.uint64(window.shape[1])):
                    into[here + k] += window[line, k] * np.float32(paint[there + k])
    return total


@compiled
def _breaks(carried: np.ndarray, x: int, y: int) -> float:
    """How many neighbours a patch breaks with. The two just passed count most, so pieces grow."""
    count = 0.0
    for side in range(4):
        if carried[side, 0] != x or carried[side, 1] != y:
            count += 1.8 if side < 2 else 0.2
    return count


@compiled
def _improve(
    corners: np.ndarray,
    target: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
    source: np.ndarray,
    offered: np.ndarray,
    tries: int,
    break_cost: float,
    settled: bool,
    backwards: int,
    state: int,
    line_length: int,
    guide_count: int,
) -> None:
    """One pass of PatchMatch, in place.

    A `settled` pass searches only close by, and mostly at seams. `state` seeds the search. The two
    lengths are arguments, and not constants, so that their loops are vectorised and not unrolled.
    """
    rows, columns = corners.shape[:2]
    height, width = source.shape[:2]
    ours, theirs = target.reshape(-1), source.reshape(-1)
    uses = np.zeros((height // 4 + 1, width // 4 + 1), np.float32)
    for row in range(rows):
        for column in range(columns):
            uses[corners[row, column, 1] >> 2, corners[row, column, 0] >> 2] += 1
    # What each of the four neighbours would have here, were its patch carried on.
    carried, way = np.empty((4, 2), np.int32), -1 if backwards else 1
    for down in range(rows):
        row = rows - 1 - down if backwards else down
        for across in range(columns):
            column = columns - 1 - across if backwards else across
            for side, (dx, dy) in enumerate(((-way, 0), (0, -way), (way, 0), (0, way))):
                y, x = min(max(row + dy, 0), rows - 1), min(max(column + dx, 0), columns - 1)
                carried[side, 0] = corners[y, x, 0] - STRIDE * (x - column)
                carried[side, 1] = corners[y, x, 1] - STRIDE * (y - row)
            first_x, first_y = corners[row, column, 0], corners[row, column, 1]
            if settled and _breaks(carried, first_x, first_y) == 0 and (row ^ column ^ state) & 3:
                continue
            uses[first_y >> 2, first_x >> 2] -= 1
            best_x, best_y, least = first_x, first_y, np.float32(1e30)
            broad = weights[row, column, GUIDES - 1]
            for attempt in range(5 + tries):
                x, y = first_x, first_y
                if 0 < attempt < 5:
                    x, y = carried[attempt - 1, 0], carried[attempt - 1, 1]
                    if (x == first_x and y == first_y) or (x == best_x and y == best_y):
                        continue
                elif attempt:
                    state = state * 48271 % 2147483647
                    if attempt % 2 and not settled:
                        x, y = (state & 0x7FFF) * width >> 15, (state >> 16) * height >> 15
                    else:
                        radius = 1 << (state >> 8 & 3)
                        x = best_x + ((state >> 11 & 63) * (2 * radius + 1) >> 6) - radius
                        y = best_y + ((state >> 20 & 63) * (2 * radius + 1) >> 6) - radius
                if not (0 <= x <= width - PATCH and 0 <= y <= height - PATCH):
                    continue
                excess = max(uses[y >> 2, x >> 2] - np.float32(3), np.float32(0))
                cost = np.float32(
                    broad * (REUSE_COST * excess + break_cost * _breaks(carried, x, y))
                )
                centre_x, centre_y = (x + RIM + 1) >> 1, (y + RIM + 1) >> 1
                for k in range(np.uint64(guide_count)):
                    gap = np.float32(wanted[row, column, k]) - offered[centre_y, centre_x, k]
                    cost += weights[row, column, k] * gap * gap
                for line in range(PATCH):
                    if cost >= least:
                        break
                    here = np.uint64(
                        ((STRIDE * row + line) * target.shape[1] + STRIDE * column) * 4
                    )
                    there = np.uint64(((y + line) * width + x) * CHANNELS)
                    squares = np.float32(0)
                    for k in range(np.uint64(line_length)):
                        gap = np.float32(ours[here + k]) - np.float32(theirs[there + k])
                        squares += gap * gap
                    cost += squares * np.float32(1 / PATCH**2)
                if cost < least:
                    best_x, best_y, least = x, y, cost
            corners[row, column, 0], corners[row, column, 1] = best_x, best_y
            uses[best_y >> 2, best_x >> 2] += 1
