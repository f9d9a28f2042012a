"""Guided patch synthesis: covering a picture with pieces of a painting that suit each place.

As in StyleBlit (Sýkora et al. 2019), whole pieces are copied, large ones first, and nothing is
optimised, so strokes stay as they were painted. Places are complex numbers, x + iy.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from limner.geometry.resizing import resize
from limner.geometry.warp import look_up
from limner.transfer.tones import blur, energy, plane, times

CELLS = (36, 36, 24, 24, 16)  # The side of the pieces in each coat, in the guides' pixels.
FEATHER = 2  # The width of the seams between them.
CANDIDATES = 2500
SHORTLIST = 8  # Any of the best few will do: always taking the best would repeat it.
TAPS = 4  # A piece is described by this many samples a side.
TURN_SPREAD = 0.7  # radians
OWN_SHADE = 0.35  # How much a piece's mean colour counts, beside the pattern in it.
OVERPAINT = 0.55  # A later piece shows where its error is under this share of the earlier one's.
# Costs, in squared levels of brightness summed over a piece's samples.
FLOW_COST, TURN_COST, EDGE_COST, SMOOTH_COST = 3600, 500, 9000, 350


@dataclass(frozen=True, eq=False)
class Guides:
    """What pieces are matched by. All are float32 images of one size.

    Attributes:
        colour: tones.
        labels: images of up to four channels, scaled to count like tones.
        flow: `(H, W, 3)`, as `stroke_flow` gives it.
    """

    colour: np.ndarray
    labels: list[np.ndarray]
    flow: np.ndarray

    def describe(self, centres: np.ndarray, turns: np.ndarray, cell: int) -> np.ndarray:
        """One row of samples for each turned square."""
        taps = (_complex(plane((TAPS, TAPS))).ravel() - (TAPS - 1) / 2 * (1 + 1j)) / TAPS
        places = centres[:, None] + turns[:, None] * (1.1 * cell * taps)
        parts = [_read(blur(guide, cell / 7), places) for guide in (self.colour, *self.labels)]
        parts[0] -= (1 - OWN_SHADE) * parts[0].mean(axis=1, keepdims=True)
        return np.hstack([part.reshape(len(places), -1) for part in parts])

    def flow_at(self, centres: np.ndarray, cell: int) -> np.ndarray:
        """The `(N, 3)` mean flow in squares."""
        return _read(blur(self.flow, cell / 5), centres[:, None])[:, 0]


@dataclass(frozen=True, eq=False)
class Patchwork:
    """Each pixel z of the guides shows the place `turn * z + shift` of the painting."""

    turns: np.ndarray
    shifts: np.ndarray

    def sample(self, image: np.ndarray) -> np.ndarray:
        """The patchwork of an image that is the size of the painting's guides."""
        return _read(image, self.turns * _complex(plane(self.turns.shape)) + self.shifts)

    def render(self, image: np.ndarray, shape: tuple[int, ...], zoom: float) -> np.ndarray:
        """The float32 patchwork of an image `zoom` times that size, with feathered seams."""
        middle = (zoom - 1) / 2 * (1 + 1j)
        shifts = self.shifts * zoom + middle - self.turns * middle
        pixels, total = _complex(plane(shape)), np.zeros((*shape[:2], 3), np.float32)
        # Each pixel is a bilinear mixture of what the four pieces round it would put there.
        neighbours = map(_neighbours, shape[:2], self.turns.shape)
        for (rows, down), (columns, across) in product(*neighbours):
            turn, shift = (field.take(columns, 1).take(rows, 0) for field in (self.turns, shifts))
            piece = _read(image, turn * pixels + shift).astype(np.float32)
            total += times(piece, np.outer(down, across))
        return total


def stroke_flow(light: np.ndarray) -> np.ndarray:
    """The structure tensor of brightness, as `(H, W, 3)`.

    The first two channels point along twice the angle of the gradient, and have length 1 where
    lines are clear and parallel. The third is how rough the image is there; 1 is usual.
    """
    light = blur(np.ascontiguousarray(light), 0.6)
    dx, dy = cv2.Sobel(light, -1, 1, 0, scale=1 / 8), cv2.Sobel(light, -1, 0, 1, scale=1 / 8)
    cos, sin, power = (blur(part, 2.2) for part in (dx**2 - dy**2, 2 * dx * dy, dx**2 + dy**2))
    roughness = np.sqrt(power / (np.median(power[::2, ::2]) + 0.1))
    return cv2.merge([cos / (power + 5), sin / (power + 5), roughness])


def match(target: Guides, source: Guides, odds: np.ndarray, rng: np.random.Generator) -> Patchwork:
    """Cover the target with pieces of the source, which are tried in proportion to `odds`.

    The source is two images side by side: a painting, and its mirror image.
    """
    shape = target.colour.shape[:2]
    pixels = _complex(plane(shape))
    turns, shifts = np.ones(shape, np.complex64), np.zeros(shape, np.complex64)
    least = np.full(shape, np.inf, np.float32)
    totals = np.cumsum(odds, dtype=float)
    for cell in CELLS:
        centres, owners = _ragged_cells(pixels, cell, rng)
        drawn = np.searchsorted(totals, rng.random(CANDIDATES) * totals[-1])
        rows, columns = np.unravel_index(drawn, odds.shape)
        spots, angles = columns + 1j * rows, np.exp(1j * rng.normal(0, TURN_SPREAD, CANDIDATES))
        chosen = _choose(_costs(target, source, centres, spots, angles, cell), rng)
        coat = Patchwork(
            angles[chosen].astype(np.complex64)[owners],
            (spots[chosen] - angles[chosen] * centres).astype(np.complex64)[owners],
        )
        error = _error(coat, target, source)
        better = error + 700 / cell < OVERPAINT * least
        for kept, new in ((least, error), (turns, coat.turns), (shifts, coat.shifts)):
            np.copyto(kept, new, where=better)
    return Patchwork(turns, shifts)


def _ragged_cells(
    pixels: np.ndarray, cell: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A grid that starts anywhere and has wavy lines: its cells' centres, and each pixel's cell."""
    rows, columns = (length // cell + 2 for length in pixels.shape)
    start = complex(*rng.random(2))
    waves = resize(rng.normal(0, 0.09, (2 * rows, 2 * columns, 2)).astype("f4"), pixels.shape)
    places = pixels / cell + _complex(waves) + start
    row, column = places.imag.clip(0, rows - 1), places.real.clip(0, columns - 1)
    centres = (_complex(plane((rows, columns))).ravel() + (0.5 + 0.5j) - start) * cell
    return centres, row.astype(int) * columns + column.astype(int)


def _costs(
    target: Guides,
    source: Guides,
    centres: np.ndarray,
    spots: np.ndarray,
    turns: np.ndarray,
    cell: int,
) -> np.ndarray:
    """How ill each candidate suits each cell, but for a constant in each cell's row."""
    wanted = target.describe(centres, np.ones(len(centres)), cell)
    offered = source.describe(spots, turns, cell)
    flow = source.flow_at(spots, cell)
    strokes = _pairs(_complex(flow[:, :2]) * turns.conj() ** 2)
    height, width = source.colour.shape[:2]
    across = spots.real % (width / 2)
    room = np.minimum.reduce([across, spots.imag, width / 2 - across, height - spots.imag])
    own = (
        (offered**2).sum(axis=1)
        + TURN_COST * (1 - turns.real)
        + EDGE_COST * np.maximum(1 - 1.5 * room / cell, 0)
        # A photo is smoother than paint, so the closest pieces would be the dullest.
        - SMOOTH_COST * np.minimum(flow[:, 2], 1.3)
    )
    wanted = np.hstack([wanted, FLOW_COST * target.flow_at(centres, cell)[:, :2]])
    return wanted @ (-2 * np.hstack([offered, strokes]).T) + own.astype(np.float32)


def _choose(costs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    cells, shortlist = np.arange(len(costs)), []
    for _ in range(SHORTLIST):
        shortlist.append(costs.argmin(axis=1))
        costs[cells, shortlist[-1]] = np.inf
    return np.array(shortlist)[rng.integers(SHORTLIST, size=len(cells)), cells]


def _error(coat: Patchwork, target: Guides, source: Guides) -> np.ndarray:
    gap = coat.sample(source.colour) - target.colour
    error = energy(blur(gap, 2.2) - (1 - OWN_SHADE) * blur(gap, 8))
    for wanted, offered in zip(target.labels, source.labels, strict=True):
        error += energy(coat.sample(offered) - wanted)
    return blur(error, 4)


def _neighbours(length: int, guide_length: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Along one axis: the guides' index on either side of each pixel, and its weight."""
    places = ((np.arange(length, dtype=np.float32) + 0.5) * guide_length / length - 0.5) / FEATHER
    before, share = np.divmod(places, 1)
    return [
        ((FEATHER * index).astype(int).clip(0, guide_length - 1), weight)
        for index, weight in ((before, 1 - share), (before + 1, share))
    ]


def _complex(pairs: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(pairs, np.float32).view(np.complex64)[..., 0]


def _pairs(numbers: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(numbers, np.complex64)[..., None].view(np.float32)


def _read(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    return look_up(image, _pairs(places), border=cv2.BORDER_REFLECT)
