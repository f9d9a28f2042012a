"""The structured edge forest (Dollar and Zitnick 2013): from patches of a photo to its edges."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from limner.compiled import compiled, lowest_bit
from limner.detection.edge_channels import (
    DEPTH,
    MASK,
    N_FEATURES,
    PAD,
    edge_channels,
    feature_offsets,
    padded_luv,
    smooth,
)
from limner.files import StrPath
from limner.models import MODELS
from limner.models.archive import load_arrays, require, save_fields

KIND = "limner edge forest, version 1"
LEAF = -1
TREES_AT_A_PLACE = 4
SHARPENINGS = 2
_NODE = np.dtype([("next", np.int32), ("feature", np.int16), ("threshold", np.int16)])
_ROW = (1 << MASK) - 1


@dataclass(frozen=True, eq=False)
class EdgeForest:
    """Trees that each cut the middle 16 px of a 32 px patch in two, or leave it whole.

    Attributes:
        sizes: the number of nodes in each tree.
        features: each node's feature, or `LEAF`; tree after tree, each breadth first.
        thresholds: one for each split; a greater value goes right.
        masks: `(leaves, 16)` uint16; bit x of row y says on which side that pixel lies.
    """

    sizes: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    masks: np.ndarray

    def __post_init__(self) -> None:
        splits = self.features != LEAF
        require(self.sizes.size and self.sizes.min() > 0, "it has no trees")
        require(self.features.shape == (self.sizes.sum(),), "its trees and nodes do not match")
        require(self.features.dtype == np.int16 and self.masks.dtype == np.uint16, "wrong types")
        require(LEAF <= self.features.min() <= self.features.max() < N_FEATURES, "unknown feature")
        require(self.thresholds.shape == (splits.sum(),), "its splits do not match")
        require(self.masks.shape == ((~splits).sum(), MASK), "its leaves do not match")
        for tree in np.split(splits, self.sizes.cumsum()[:-1]):
            places = np.flatnonzero(tree)
            whole = len(tree) == 2 * len(places) + 1
            require(whole and (places <= 2 * np.arange(len(places))).all(), "a tree is broken")

    @classmethod
    def load(cls, path: StrPath) -> "EdgeForest":
        """Read a forest that `limner train edges` wrote."""
        return load_arrays(path, KIND, cls)

    def save(self, path: StrPath) -> None:
        """Write the forest as plain arrays."""
        save_fields(path, KIND, self)

    @cached_property
    def _nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """Roots, and nodes whose `next` is a split's left child or a leaf's mask (-1 if blank)."""
        splits = self.features != LEAF
        nodes = np.zeros(len(splits), _NODE)
        nodes["feature"] = self.features
        nodes["threshold"][splits] = self.thresholds
        # A tree has one more node than twice its splits, hence the tree's number in this sum.
        tree = np.repeat(np.arange(len(self.sizes)), self.sizes)
        nodes["next"] = 2 * splits.cumsum() - 1 + tree
        nodes["next"][~splits] = np.where(self.masks.any(axis=1), np.arange(len(self.masks)), -1)
        return (self.sizes.cumsum() - self.sizes).astype(np.uint32), nodes

    def edges(self, pixels: np.ndarray) -> np.ndarray:
        """`(H, W)` float32 edge strength, in 0..1, of `(H, W, 3)` RGB uint8 pixels."""
        luv = padded_luv(pixels)
        channels = edge_channels(luv)
        offsets = feature_offsets(channels.shape[1])
        votes = _vote(channels, offsets, *self._nodes, self.masks, smooth(luv, 1))
        height, width = pixels.shape[:2]
        most = TREES_AT_A_PLACE * (MASK // 2) ** 2
        strength = smooth(votes.astype(np.float32), 1)[PAD : PAD + height, PAD : PAD + width]
        return np.minimum(strength * np.float32(1.66 / most), 1)


@cache
def shipped_forest() -> EdgeForest:
    """The forest in the package, trained on BSDS500."""
    return EdgeForest.load(MODELS / "edges.npz")


@compiled
def _vote(
    channels: np.ndarray,
    offsets: np.ndarray,
    roots: np.ndarray,
    nodes: np.ndarray,
    masks: np.ndarray,
    colours: np.ndarray,
) -> np.ndarray:
    """Count, for each pixel, the masks that put an edge on it."""
    height, width = channels.shape[:2]
    votes = np.zeros(colours.shape[:2], np.uint16)
    columns = width - PAD + 1
    places = np.empty(columns, np.uint32)
    walking = np.empty(columns, np.uint32)
    rows, rim = np.empty(MASK, np.int64), np.empty(MASK, np.int64)
    flat_channels, flat_colours, flat_votes = channels.ravel(), colours.ravel(), votes.ravel()
    stride = colours.shape[1]
    for turn in range(TREES_AT_A_PLACE):
        for y in range(height - PAD + 1):
            # Neighbouring places use different trees, like the squares of a chessboard.
            for x in range(columns):
                places[x] = roots[((x + y) % 2 * TREES_AT_A_PLACE + turn) % len(roots)]
            _descend(flat_channels[y * width * DEPTH :], offsets, nodes, places, walking)
            for x in range(columns):
                leaf = nodes[places[x]].next
                if leaf >= 0:
                    corner = (2 * y + MASK // 2) * stride + 2 * x + MASK // 2
                    for row in range(MASK):
                        rows[row] = masks[leaf, row]
                    _sharpen(rows, rim, flat_colours, corner, stride)
                    _find_rim(rows, rim)
                    for row in range(MASK):
                        bits = rim[row]
                        while bits:
                            flat_votes[np.uint64(corner + row * stride + lowest_bit(bits))] += 1
                            bits &= bits - 1
    return votes


@compiled
def _descend(
    channels: np.ndarray,
    offsets: np.ndarray,
    nodes: np.ndarray,
    places: np.ndarray,
    walking: np.ndarray,
) -> None:
    """Take a row of patches to their leaves, a level at a time, so that memory reads overlap."""
    count = len(places)
    for x in range(count):
        walking[x] = x
    while count:
        kept = 0
        for index in range(count):
            column = walking[index]
            node = nodes[places[column]]
            split = node.feature != LEAF
            feature, corner = np.uint32(max(node.feature, 0)), np.uint32(column * DEPTH)
            value = np.int32(channels[corner + offsets[feature, 0]])
            value -= np.int32(channels[corner + offsets[feature, 1]])
            places[column] += split * (node.next + (value > node.threshold) - places[column])
            walking[np.uint32(kept)] = column
            kept += split
        count = kept


@compiled
def _find_rim(rows: np.ndarray, rim: np.ndarray) -> None:
    """Mark the pixels that have a neighbour on the other side."""
    for y in range(MASK):
        row = rows[y]
        across = (row ^ (row >> 1)) & (_ROW >> 1)
        down = (row ^ rows[max(y - 1, 0)]) | (row ^ rows[min(y + 1, MASK - 1)])
        rim[y] = across | (across << 1) | down


@compiled
def _sharpen(
    rows: np.ndarray, rim: np.ndarray, colours: np.ndarray, corner: int, stride: int
) -> None:
    """Give each pixel of the rim to the side whose mean colour is nearer to its own."""
    all_l = all_u = all_v = set_l = set_u = set_v = n_set = np.float32(0)
    for y in range(0, MASK, 3):
        for x in range(0, MASK, 3):
            at, side = np.uint32(3 * (corner + y * stride + x)), np.float32((rows[y] >> x) & 1)
            light, u, v = colours[at], colours[at + 1], colours[at + 2]
            all_l, all_u, all_v = all_l + light, all_u + u, all_v + v
            set_l, set_u, set_v = set_l + side * light, set_u + side * u, set_v + side * v
            n_set += side
    n_clear = np.float32(36) - n_set
    if n_set == 0 or n_clear == 0:
        return
    l1, u1, v1 = set_l / n_set, set_u / n_set, set_v / n_set
    l0, u0, v0 = (all_l - set_l) / n_clear, (all_u - set_u) / n_clear, (all_v - set_v) / n_clear
    middle = (l1 * l1 + u1 * u1 + v1 * v1 - l0 * l0 - u0 * u0 - v0 * v0) / np.float32(2)
    for _ in range(SHARPENINGS):
        _find_rim(rows, rim)
        for y in range(MASK):
            bits = rim[y]
            row = rows[y] & ~bits
            while bits:
                x = lowest_bit(bits)
                at = np.uint32(3 * (corner + y * stride + x))
                along = colours[at] * (l1 - l0) + colours[at + 1] * (u1 - u0)
                row |= (along + colours[at + 2] * (v1 - v0) > middle) << x
                bits &= bits - 1
            rows[y] = row
