"""Giving faces an artist's geometry, by warps that never fold and keep the image's border."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limner import markup
from limner.geometry.crop import Crop
from limner.geometry.spline import Spline
from limner.geometry.unfolding import Mapping, between, jacobians
from limner.geometry.warp import pixel_grid, resample
from limner.markup import LOWER_INNER_LIP, MOUTH, UPPER_INNER_LIP
from limner.shape.offsets import apply_offsets
from limner.transfer.stages import Progress, part_of, silent

# Lengths are in face sizes.
REACH = 2.1  # from a face's centre, to where its warp has died away
FADE = 0.6  # the rim of that disc in which it does so
BORDER_FADE = 0.25
LONGEST_STRIDE, MOST_STRIDES = 0.13, 4  # One spline would fold over a longer way: several do not.
# How far the warp may stretch or squeeze any spot. A fold would need it to pass infinity.
MOST_STRETCH = 5.0
GAP_LIMITS = (0.45, 2.4)  # of the gap between any two points, as a share of what it was
SMALLEST_FACE = 4  # px
# Places that follow the face, from its centre: round the skull and its hair, and down the neck.
_SKULL = np.array(
    [(0, -1.05), *((x * s, y) for x, y in ((0.45, -0.85), (0.68, -0.35)) for s in (-1, 1))]
)
_NECK = np.array([(-0.33, 0.75), (0, 0.8), (0.33, 0.75)])
_RING = np.exp(2j * np.pi * np.arange(20) / 20)[:, None].view(float)


@dataclass(frozen=True, eq=False)
class FaceWarp:
    """The mapping for one face: a thin-plate spline of shifts, faded out round it.

    The shift across each of the image's edges fades too, so the border only slides along itself.
    """

    shifts: Spline
    crop: Crop
    corner: np.ndarray  # the image's last pixel

    def __call__(self, places: np.ndarray) -> np.ndarray:
        distance = np.hypot(places[..., 0] - self.crop.x, places[..., 1] - self.crop.y)
        inside = REACH - distance / self.crop.side
        near, result = inside > 0, places.copy()
        moving = places[near]
        room = np.minimum(moving, self.corner - moving) / (BORDER_FADE * self.crop.side)
        fade = _ease(inside[near, None] / FADE) * (1 - (1 - room.clip(0, 1)) ** 2)
        result[near] += fade * self.shifts(moving)
        return result


def reshape(
    image: np.ndarray,
    faces: Sequence[np.ndarray],
    offsets: Sequence[np.ndarray],
    progress: Progress = silent,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Move each face's `(68, 2)` points by its offsets, and the image with them.

    Where that would fold the image, or push it past its border, the points nearby go only part
    of the way.

    Returns:
        The warped image, and where each face's points are in it.
    """
    mapping, moved = plan(image.shape, faces, offsets, part_of(progress, 0, 0.5))
    return resample(image, mapping, progress=part_of(progress, 0.5, 1)), moved


def plan(
    shape: tuple[int, ...],
    faces: Sequence[np.ndarray],
    offsets: Sequence[np.ndarray],
    progress: Progress = silent,
) -> tuple[Mapping, list[np.ndarray]]:
    """`reshape` without the pixels: the mapping from result to source, and the moved points."""
    points = np.array(faces, float).reshape(-1, markup.N_POINTS, 2)
    corner, warps = np.array(shape[1::-1]) - 1.0, []
    for index, face_offsets in enumerate(offsets):
        progress(index / len(offsets))
        crop = Crop.around(points[index], margin=1)
        if crop.side < SMALLEST_FACE or not face_offsets.any():
            continue
        distances = np.linalg.norm(points - (crop.x, crop.y), axis=-1)
        near = distances < REACH * crop.side
        others = (
            near
            & (np.arange(len(points)) != index)[:, None]
            & (np.arange(markup.N_POINTS) % 3 == 0)
        )
        targets = target_points(points[index], face_offsets)
        longest = np.linalg.norm(targets - points[index], axis=1).max() / crop.side
        for left in range(min(int(longest / LONGEST_STRIDE) + 1, MOST_STRIDES), 0, -1):
            stop = points[index] + (targets - points[index]) / left
            if warp := _fit(points[index], stop, points[others], crop, corner):
                warps.append(warp)
                points[near] = _invert(warp, points[near], crop.side)

    centres = np.array([(warp.crop.x, warp.crop.y) for warp in warps]).reshape(-1, 2)
    reaches = np.array([(REACH + 1) * warp.crop.side for warp in warps])

    def mapping(places: np.ndarray) -> np.ndarray:
        columns = places.reshape(-1, 2).T.copy()
        gaps = centres - centres.clip(columns.min(axis=1), columns.max(axis=1))
        for index in np.flatnonzero(np.hypot(*gaps.T) < reaches)[::-1]:
            places = warps[index](places)
        return places

    return mapping, list(points.astype(np.float32))


def part_way(mapping: Mapping, share: float) -> Mapping:
    """The mapping that goes only a share of the way."""
    return lambda places: places + share * (mapping(places) - places)


def target_points(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Where offsets take a face's points, as far as no two of them cross or are torn apart."""
    shifts = _keeping_expression(points, apply_offsets(points, offsets) - points)
    old, new = (points @ (1, 1j), (points + shifts) @ (1, 1j))
    first, second = np.triu_indices(len(points), 1)
    gaps = old[first] - old[second]
    first, second, gaps = (each[np.abs(gaps) > 1e-6] for each in (first, second, gaps))
    for _ in range(60):
        # Each gap's change: the real part is along its old direction, the imaginary part across.
        change = (new[first] - new[second]) / gaps
        along = change.real.clip(*GAP_LIMITS)
        excess = change - along - 1j * change.imag.clip(-along, along)
        (strained,) = np.nonzero(np.abs(excess) > 0.01)
        if not len(strained):
            break
        ends, push = np.r_[first[strained], second[strained]], (excess * gaps)[strained] * 0.75
        np.add.at(new, ends, np.r_[-push, push] / np.bincount(ends)[ends])
    return np.column_stack([new.real, new.imag])


def _keeping_expression(points: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """The shifts, less those that would change what the mouth is doing."""
    crop = Crop.around(points, margin=1)
    height = crop.to_units(points)[:, 1]
    gap = (height[LOWER_INNER_LIP] - height[UPPER_INNER_LIP]).mean()
    middle = height[[*LOWER_INNER_LIP, *UPPER_INNER_LIP]].mean()
    smile = middle - height[markup.MOUTH_CORNERS].mean()
    # A smile or an open mouth moves as a whole: narrowed, it would be a grimace.
    expression = np.clip(max(gap - 0.01, smile - 0.005) / 0.03, 0, 0.85)
    shifts[MOUTH] += expression * (shifts[MOUTH].mean(axis=0) - shifts[MOUTH])
    # The inner lips move as one, so that a mouth stays as open as it was.
    together = (shifts[UPPER_INNER_LIP] + shifts[LOWER_INNER_LIP]) / 2
    shifts[UPPER_INNER_LIP] = shifts[LOWER_INNER_LIP] = together
    return shifts


def _followers(
    points: np.ndarray, targets: np.ndarray, crop: Crop
) -> tuple[np.ndarray, np.ndarray]:
    """Places on the skull and the neck, and their targets: they stretch as the outline does."""
    outline = markup.indices(markup.JAW, markup.BROWS)
    old, new = (crop.to_units(each) - 0.5 for each in (points, targets))
    stretch = np.linalg.lstsq(np.c_[old[outline], np.ones(len(outline))], (new - old)[outline])[0]
    places = np.vstack([_SKULL, _NECK])
    shifts = places @ stretch[:2] + stretch[2]
    # The neck goes down with the chin, and no further.
    shifts[len(_SKULL) :, 1] = (new - old)[markup.CHIN, 1]
    return crop.to_image(places + 0.5), crop.to_image(places + shifts + 0.5)


def _fit(
    points: np.ndarray, targets: np.ndarray, others: np.ndarray, crop: Crop, corner: np.ndarray
) -> FaceWarp | None:
    """The warp that comes closest to the targets within `MOST_STRETCH`, and holds `others` still.

    The spline is loosened at the knots near any spot that is overstretched, until there is none.
    """
    centre, size = np.array([crop.x, crop.y]), crop.side
    before, after = _followers(points, targets, crop)
    clear = (np.linalg.norm(before[:, None] - others, axis=-1) > 0.4 * size).all(axis=1)
    points, targets = np.vstack([points, before[clear]]), np.vstack([targets, after[clear]])
    anchors = np.vstack([centre + _RING * (REACH - FADE / 2) * size, others])
    knots = np.vstack([targets, anchors])
    shifts = np.vstack([points - targets, np.zeros_like(anchors)])
    probes = _probes(targets, centre, size, corner)
    smoothing = np.full(len(knots), 2e-5)
    for attempt in range(40):
        warp = FaceWarp(Spline.fit(knots, shifts, smoothing=smoothing), crop, corner)
        strained = probes[_overstretched(warp, probes, size)]
        if not len(strained):
            return warp
        distances = np.linalg.norm(knots[:, None] - strained[:: len(strained) // 200 + 1], axis=-1)
        distances = distances.min(axis=1) / size
        smoothing[distances <= distances.min() + 0.03 + 0.015 * attempt] *= 4
        shifts *= 0.85 if attempt >= 10 else 1
    return None


def _probes(targets: np.ndarray, centre: np.ndarray, size: float, corner: np.ndarray) -> np.ndarray:
    """Where a fold would show: all over the disc, and closely between points and at the border."""
    wide, close = (pixel_grid(*[np.linspace(-r, r, n)] * 2) for r, n in ((REACH, 16), (0.7, 20)))
    grid = centre + size * np.vstack([wide.reshape(-1, 2), close.reshape(-1, 2)])
    return np.vstack([grid, between(targets)]).clip(0, np.maximum(corner - 1e-3 * size, 0))


def _overstretched(warp: FaceWarp, places: np.ndarray, size: float) -> np.ndarray:
    (a, b), (c, d) = jacobians(warp, places, size)[1].transpose(1, 2, 0)
    # The singular values are their sum and difference; the smaller is negative in a fold.
    even, odd = np.hypot(a + d, b - c) / 2, np.hypot(a - d, b + c) / 2
    return (even - odd < 1 / MOST_STRETCH) | (even + odd > MOST_STRETCH)


def _invert(warp: FaceWarp, points: np.ndarray, size: float) -> np.ndarray:
    """The places that show `(N, 2)` points, by Newton's method with short steps."""
    places = points.copy()
    for attempt in range(40):
        here, slopes = jacobians(warp, places, size)
        if np.abs(points - here).max() < 1e-4 * size:
            break
        steps = np.linalg.solve(slopes, (points - here)[..., None])[..., 0]
        longest = 0.1 * size * 0.85**attempt
        places += steps * longest / np.maximum(np.hypot(*steps.T), longest)[:, None]
    return places


def _ease(values: np.ndarray) -> np.ndarray:
    values = values.clip(0, 1)
    return values * values * (3 - 2 * values)
