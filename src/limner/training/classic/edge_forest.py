"""Training the structured edge forest (Dollar and Zitnick 2013) on segmented photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from limner.collection.walk import find_images
from limner.compiled import compiled
from limner.detection.edge_channels import (
    DEPTH,
    MASK,
    PAD,
    edge_channels,
    feature_offsets,
    padded_luv,
)
from limner.detection.edge_forest import LEAF, EdgeForest
from limner.errors import UsageError
from limner.images import read_image
from limner.parallel import available_cores, map_in_threads
from limner.progress import track

Segmented = tuple[np.ndarray, list[np.ndarray]]

MAX_SEGMENTS = 6
MIN_LEAF = 8
MAX_DEPTH = 64
PIXEL_PAIRS = 256
FEATURES_TRIED = 128
_PCA_PATCHES = 128


def read_segmented(folder: Path) -> Iterator[Segmented]:
    """Each photo `NAME.*` of a folder, with its segmentations `NAME.seg0.png` and so on."""
    groups: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*.seg*.png")):
        groups.setdefault(path.name.rpartition(".seg")[0], []).append(path)
    photos = [path for path in find_images([folder]) if path.stem in groups]
    if not photos:
        raise UsageError(f"{folder} holds no photo with a segmentation NAME.seg0.png beside it")
    for photo in photos:
        pixels = read_image(photo)
        yield pixels, [_read_labels(path, pixels.shape[:2]) for path in groups[photo.stem]]


def _read_labels(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    # Not `read_image`: these values are names of segments, which no conversion may touch.
    with Image.open(path) as image:
        labels = np.asarray(image)
    if labels.shape != shape:
        raise UsageError(f"{path} must have one channel and its photo's size")
    return labels.astype(np.uint16)


def boundaries(labels: np.ndarray) -> np.ndarray:
    """Where a pixel's segment differs from that to its right, below it or between the two."""
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((2, 2)), anchor=(0, 0)) > 0


@dataclass(frozen=True)
class _View:
    """A photo or its mirror image, with the cells from which its patches may be drawn."""

    top: int  # its first row in the channels of all views
    labels: np.ndarray
    near_edge: np.ndarray
    far_from_edge: np.ndarray


def _prepare(photos: Sequence[Segmented]) -> tuple[np.ndarray, list[_View]]:
    """All photos' channels, one above the other so that features have one set of offsets."""
    heights = [(len(pixels) + 3) // 4 * 2 + PAD for pixels, _ in photos]
    width = max((pixels.shape[1] + 3) // 4 * 2 + PAD for pixels, _ in photos)
    channels = np.zeros((2 * sum(heights), width, DEPTH), np.uint8)
    views, top = [], 0
    for pixels, segmentations in track(photos, "Reading channels"):
        for step in (1, -1):
            own = edge_channels(padded_luv(np.ascontiguousarray(pixels[:, ::step])))
            channels[top : top + len(own), : own.shape[1]] = own
            for segmentation in segmentations:
                labels = np.ascontiguousarray(segmentation[:, ::step])
                inner = (~boundaries(labels)).astype(np.uint8)
                distance = cv2.distanceTransform(inner, cv2.DIST_L2, 3)
                half = MASK // 2
                near = distance[half:-half:2, half:-half:2] < half
                cells = (
                    np.argwhere(where).astype(np.uint16) + half // 2 for where in (near, ~near)
                )
                views.append(_View(top, labels, *cells))
            top += len(own)
    return channels, views


def _draw_patches(
    views: list[_View], width: int, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Patches' corners in the flattened channels, and their masks. Half lie near an edge."""
    corners, masks = [], []
    each = -(-count // (2 * len(views)))
    for view in views:
        for cells in (view.near_edge, view.far_from_edge):
            if len(cells):
                chosen = rng.choice(len(cells), min(each, len(cells)), replace=False)
                row, column = cells[np.sort(chosen)].astype(np.int64).T
                corners.append(((view.top + row) * width + column) * DEPTH)
                masks.append(_cut_masks(view.labels, 2 * row - MASK // 2, 2 * column - MASK // 2))
    if not corners:
        raise UsageError(f"the photos must be more than {MASK} px on each side")
    return np.concatenate(corners).astype(np.uint64), np.concatenate(masks)


@compiled
def _cut_masks(labels: np.ndarray, tops: np.ndarray, lefts: np.ndarray) -> np.ndarray:
    """Flat masks with segments numbered as they are met; any past the limit share a number."""
    masks = np.empty((len(tops), MASK * MASK), np.uint8)
    met = np.empty(MAX_SEGMENTS, labels.dtype)
    for patch in range(len(tops)):
        n_met = 0
        for place in range(MASK * MASK):
            label = labels[tops[patch] + place // MASK, lefts[patch] + place % MASK]
            number = 0
            while number < n_met and met[number] != label:
                number += 1
            if number == n_met and n_met < MAX_SEGMENTS - 1:
                met[number] = label
                n_met += 1
            masks[patch, place] = number
    return masks


@compiled
def _describe(mask: np.ndarray, pairs: np.ndarray, out: np.ndarray) -> None:
    """For each pair of pixels, 1 if an edge parts them."""
    for pair in range(PIXEL_PAIRS):
        out[pair] = mask[pairs[0, pair]] != mask[pairs[1, pair]]


@compiled
def _inner(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total  # type: ignore[return-value]


@compiled
def _two_classes(
    masks: np.ndarray, plain: np.ndarray, members: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, int]:
    """Cut masks in two along their first principal component; also give the most typical one."""
    pairs = rng.integers(0, MASK * MASK, (2, PIXEL_PAIRS)).astype(np.uint8)
    some = members[:: -(-len(members) // _PCA_PATCHES)]
    described = np.empty((len(some), PIXEL_PAIRS), np.float32)
    mean = np.zeros(PIXEL_PAIRS, np.float32)
    for row in range(len(some)):
        _describe(masks[some[row]], pairs, described[row])
        mean += described[row]
    mean /= len(some)
    described -= mean
    distances = np.array([_inner(row, row) for row in described])
    axis = described[distances.argmax()] + np.float32(0.1) * mean
    for _ in range(6):
        pulled = np.zeros(PIXEL_PAIRS, np.float32)
        for vector in described:
            along = _inner(vector, axis)
            for pair in range(PIXEL_PAIRS):
                pulled[pair] += along * vector[pair]
        axis = pulled / np.float32(np.sqrt(_inner(pulled, pulled)) + 1e-9)
    middle = _inner(mean, axis)
    classes = np.empty(len(members), np.uint8)
    one = np.empty(PIXEL_PAIRS, np.float32)
    for row, member in enumerate(members):
        if plain[member]:
            classes[row] = middle < 0
        else:
            _describe(masks[member], pairs, one)
            classes[row] = _inner(one, axis) > middle
    return classes, some[distances.argmin()]


@compiled
def _best_split(
    channels: np.ndarray, corners: np.ndarray, classes: np.ndarray, offsets: np.ndarray
) -> tuple[int, int]:
    """The row of `offsets` and the threshold with the least Gini impurity; row -1 if none helps."""
    counts = np.zeros((len(offsets), 511, 2), np.int32)
    lowest, highest = np.full(len(offsets), 510), np.zeros(len(offsets), np.int64)
    for patch, corner in enumerate(corners):
        for row in range(len(offsets)):
            level = 255 + np.int64(channels[corner + offsets[row, 0]])
            level -= np.int64(channels[corner + offsets[row, 1]])
            counts[row, level, classes[patch]] += 1
            lowest[row], highest[row] = min(lowest[row], level), max(highest[row], level)
    total, ones = len(classes), np.count_nonzero(classes)
    best, best_row, best_threshold = float(ones * ones / total + 1e-6), -1, 0
    for row in range(len(offsets)):
        left = left_ones = 0
        for value in range(lowest[row], highest[row]):
            left += counts[row, value, 0] + counts[row, value, 1]
            left_ones += counts[row, value, 1]
            if MIN_LEAF <= left <= total - MIN_LEAF:
                purity = left_ones**2 / left + (ones - left_ones) ** 2 / (total - left)
                if purity > best:
                    best, best_row, best_threshold = float(purity), row, value - 255
    return best_row, best_threshold


@compiled
def _grow(
    channels: np.ndarray,
    offsets: np.ndarray,
    corners: np.ndarray,
    masks: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """One tree, breadth first, as rows of (feature, threshold) or (LEAF, its patch)."""
    plain = np.array([mask.max() == 0 for mask in masks])
    order = np.arange(len(corners))
    queue = [(0, len(order), 0)]
    nodes = np.empty((2 * len(order) // MIN_LEAF + 1, 2), np.int64)
    node = 0
    while node < len(queue):
        start, stop, depth = queue[node]
        members = order[start:stop]
        classes, typical = _two_classes(masks, plain, members, rng)
        nodes[node] = LEAF, typical
        if len(members) >= 2 * MIN_LEAF and depth < MAX_DEPTH and classes.min() < classes.max():
            tried = rng.integers(0, len(offsets), FEATURES_TRIED)
            own = corners[members]
            row, threshold = _best_split(channels, own, classes, offsets[tried])
            if row >= 0:
                first, second = offsets[tried[row]]
                right = channels[own + first].astype(np.int64) - channels[own + second] > threshold
                middle = stop - right.sum()
                members[:] = np.concatenate((members[~right], members[right]))
                queue.extend([(start, middle, depth + 1), (middle, stop, depth + 1)])
                nodes[node] = tried[row], threshold
        node += 1
    return nodes[:node]


def _prune(nodes: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Replace each subtree that predicts no edge anywhere by one leaf."""
    splits = np.flatnonzero(nodes[:, 0] != LEAF)
    blank = nodes[:, 0] == LEAF
    blank[blank] = ~masks[nodes[blank, 1]].any(axis=1)
    keep = np.ones(len(nodes), bool)
    for rank in reversed(range(len(splits))):
        left = 2 * rank + 1
        if blank[left] and blank[left + 1]:
            nodes[splits[rank]], blank[splits[rank]] = nodes[left], True
            keep[left : left + 2] = False
    return nodes[keep]


def _in_two(masks: np.ndarray) -> np.ndarray:
    """Rows of bits that part each mask's largest segment from the rest."""
    areas = np.array([(masks == number).sum(axis=1) for number in range(MAX_SEGMENTS)])
    return np.packbits(masks != areas.argmax(axis=0)[:, None], 1, bitorder="little").view("<u2")


def train_forest(
    photos: Sequence[Segmented],
    *,
    trees: int = 8,
    patches: int,
    seed: int = 0,
    threads: int | None = None,
) -> EdgeForest:
    """Grow `trees` trees, each on its own `patches` patches. `threads` does not change them."""
    channels, views = _prepare(photos)
    width = channels.shape[1]

    def tree(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        corners, masks = _draw_patches(views, width, patches, rng)
        nodes = _prune(_grow(channels.ravel(), feature_offsets(width), corners, masks, rng), masks)
        leaf = nodes[:, 0] == LEAF
        return nodes[:, 0], nodes[~leaf, 1], _in_two(masks[nodes[leaf, 1]])

    seeds = np.random.default_rng(seed).spawn(trees)
    growing = map_in_threads(tree, seeds, threads or available_cores())
    features, thresholds, leaves = zip(*track(growing, "Growing trees", total=trees), strict=True)
    return EdgeForest(
        sizes=np.array([len(nodes) for nodes in features]),
        features=np.concatenate(features).astype(np.int16),
        thresholds=np.concatenate(thresholds).astype(np.int16),
        masks=np.concatenate(leaves),
    )
