"""Faces that repeat one design: scans, copies, replicas and reversed cartoons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from limner.cache import cached_array, cached_bytes
from limner.collection.scans import REVISION, CloseUp
from limner.collection.sitters import Sitter
from limner.parallel import map_in_threads
from limner.study import edges as edge
from limner.study.edges import MARGIN, SIZE, edges_of, glances_of

# Two faces this much alike are one picture.
SAME = 0.88
# Less alike, they are one design if that is this much more than comes for free: see `_candidates`.
ALIKE, STANDS_OUT = 0.62, 0.25
# Each face is laid on this many of those that are at least so like it at a glance.
CANDIDATES, GLANCE = 8, 0.5
_METHOD = (2, REVISION, SAME, ALIKE, STANDS_OUT, CANDIDATES, GLANCE)
_COPY_AT_A_GLANCE = 0.92
_BATCH = 512


@dataclass(frozen=True, eq=False)
class Repeat:
    """Two faces of one design.

    Attributes:
        mirrored: whether one is the other reversed.
        likeness: the correlation of their edges, once one is laid on the other; 1 is the same.
    """

    sitters: tuple[Sitter, Sitter]
    mirrored: bool
    likeness: float

    COLUMNS = ("first", "first_face", "second", "second_face", "mirrored", "likeness")

    first = property(lambda self: self.sitters[0].work.name, doc="The first face's file.")
    second = property(lambda self: self.sitters[1].work.name, doc="The second face's file.")
    first_face = property(lambda self: self.sitters[0].number, doc="From 1 for the largest.")
    second_face = property(lambda self: self.sitters[1].number, doc="From 1 for the largest.")

    def __repr__(self) -> str:
        first, second = (sitter.name for sitter in self.sitters)
        return f"Repeat({first!r}, {second!r}, mirrored={self.mirrored}, {self.likeness:.2f})"

    def summary(self) -> dict[str, Any]:
        """The pair as plain values, by `COLUMNS`."""
        return {column: getattr(self, column) for column in self.COLUMNS}

    def overlay(self, size: int = 256) -> np.ndarray:
        """RGB, three squares wide: the first face, the second laid like it, and the edges of both.

        The first's edges are red and the second's blue, so they are dark where they agree.
        """
        close_ups = [sitter.close_up() for sitter in self.sitters]
        first, second = (close_up.thumbnail(size, margin=MARGIN) for close_up in close_ups)
        fixed, moving = map(edges_of, close_ups)
        if self.mirrored:
            second, moving = second[:, ::-1].copy(), edge.mirrored(moving)
        second = edge.laid(second, edge.alignment(fixed, moving), 128)
        red, blue = (np.hypot(*edge.directions(face, size / 160).T).T for face in (first, second))
        # Only the strong edges: the rest is grain.
        inks = (2.5 * np.dstack([red, blue]) - 1.5).clip(0, 2) @ [
            [0.05, 1.1, 1.1],
            [1.1, 0.5, 0.05],
        ]
        return np.hstack([first, second, (255 * np.exp(-inks)).astype(np.uint8)])


@dataclass(frozen=True, eq=False)
class Designs:
    """Which of a list of faces are separate evidence.

    Attributes:
        works: `(N,)` labels, shared by the faces of one file and by files that repeat a face.
        stand_ins: `(N,)`, the index of the face that counts for each: the largest of its design in
            its group. For a face of no group, one of any group is taken first.
    """

    works: np.ndarray
    stand_ins: np.ndarray

    @classmethod
    def of(cls, sitters: Sequence[Sitter], threads: int = 1) -> "Designs":
        faces = _links(sitters, threads, every_pair=False)[:, :2].astype(int).tolist()
        files: dict[object, int] = {}
        shared = [[files.setdefault(s.work, index), index] for index, s in enumerate(sitters)]
        designs, best = _components(faces, len(sitters)), dict[tuple[int, str], int]()
        for index in sorted(range(len(sitters)), key=lambda i: _standing(sitters[i])):
            for group in (sitters[index].group, ""):
                best.setdefault((designs[index], group), index)
        stand_ins = [best[design, s.group] for design, s in zip(designs, sitters, strict=True)]
        return cls(_components(faces + shared, len(sitters)), np.array(stand_ins, int))

    @property
    def counted(self) -> np.ndarray:
        """`(N,)` bool: the faces that stand for themselves."""
        return self.stand_ins == np.arange(len(self.stand_ins))


def distinct(sitters: Sequence[Sitter], threads: int = 1) -> tuple[list[Sitter], np.ndarray]:
    """One face of each design, whatever its group, and the `Designs.works` of those faces."""
    designs = Designs.of([replace(sitter, group="") for sitter in sitters], threads)
    return list(compress(sitters, designs.counted)), designs.works[designs.counted]


def find_repeats(sitters: Sequence[Sitter], threads: int = 1) -> list[Repeat]:
    """The pairs of faces that repeat one design, the most alike first."""
    links = _links(sitters, threads, every_pair=True).tolist()
    found = [
        Repeat((sitters[int(a)], sitters[int(b)]), bool(mirrored), round(likeness, 3))
        for a, b, mirrored, likeness in links
    ]
    return sorted(found, key=lambda repeat: -repeat.likeness)


def repeats_of(close_up: CloseUp, edges: np.ndarray, glances: np.ndarray) -> list[int]:
    """The indices of the faces that repeat this one, given their `all_edges`."""
    own = edges_of(close_up)
    candidates = _candidates(glances_of(own[None]), glances)
    return [
        b
        for _, b, mirrored, usual in candidates
        if _is_repeat(own, edges[b].astype(np.float32), mirrored, usual)
    ]


def all_edges(sitters: Sequence[Sitter], threads: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """`edges_of` each face, in half precision, and their glances."""
    edges = np.empty((len(sitters), SIZE, SIZE, 3), np.float16)
    found = map_in_threads(_cached_edges, sitters, threads, "Looking for repeats")
    for index, row in enumerate(found):
        edges[index] = row
    return edges, glances_of(edges)


def _cached_edges(sitter: Sitter) -> np.ndarray:
    key = (_METHOD[:2], sitter.digest, sitter.face.points.tobytes())
    stored = cached_bytes("edges", key, lambda: edges_of(sitter.close_up()).astype("<f2").tobytes())
    return np.frombuffer(stored, "<f2").reshape(SIZE, SIZE, 3)


def _standing(sitter: Sitter) -> tuple[bool, float]:
    return not sitter.group, -sitter.face.area


def _components(pairs: list[list[int]], count: int) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), (count, count))
    return connected_components(links, directed=False)[1]


def _links(sitters: Sequence[Sitter], threads: int, *, every_pair: bool) -> np.ndarray:
    """Rows of two indices, mirrored and likeness: every pair, or enough to join each design."""

    def search() -> np.ndarray:
        (edges, glances), joined = all_edges(sitters, threads), np.arange(len(sitters))
        # Faces of one design meet again and again, and half precision is slow to widen.
        wide = lru_cache(1024)(lambda index: edges[index].astype(np.float32))
        rows, tried = [], {(index, index) for index in range(len(sitters))}
        for a, b, mirrored, baseline in _candidates(glances, glances):
            if (pair := (min(a, b), max(a, b))) in tried or (joined[a] == joined[b]):
                continue
            tried.add(pair)
            if (likeness := _is_repeat(wide(a), wide(b), mirrored, baseline)) is not None:
                rows.append((*pair, mirrored, likeness))
                if not every_pair:
                    joined[joined == joined[b]] = joined[a]
        return np.array(rows, float).reshape(-1, 4)

    if len(sitters) < 2:
        return np.empty((0, 4))
    faces = [(sitter.digest, sitter.face.points.tobytes()) for sitter in sitters]
    return cached_array("repeats", (_METHOD, every_pair, faces), search)


def _candidates(faces: np.ndarray, others: np.ndarray) -> Iterator[tuple[int, int, bool, float]]:
    """Pairs worth a close look: two indices, whether mirrored, and the likeness that is no sign.

    That is the greater of their likeness the other way round, which any two frontal faces have, and
    of the first's likeness to a fifth of the collection, its plain copies aside, as in
    photographs from one studio.
    """
    flat = others.reshape(len(others), -1).T
    rank = max(len(others) // 5, 4)
    for start in range(0, len(faces), _BATCH):
        batch = faces[start : start + _BATCH]
        ways = np.array(
            [way.reshape(len(batch), -1) @ flat for way in (batch, edge.mirrored(batch))]
        )
        for index, (plain, turned) in enumerate(ways.transpose(1, 0, 2), start):
            best = np.maximum(plain, turned)
            unlike = best[best < _COPY_AT_A_GLANCE]
            usual = -np.partition(-unlike, rank)[rank] if rank < len(unlike) else 0
            alike = np.flatnonzero(best >= GLANCE)
            for other in alike[np.argsort(-best[alike])[: CANDIDATES + 1]].tolist():
                baseline = float(max(usual, min(plain[other], turned[other])))
                # Laying one face on the other gains no more than this.
                if best[other] + 0.15 >= min(SAME + 0.05, baseline + STANDS_OUT):
                    yield index, other, bool(turned[other] > plain[other]), baseline


def _is_repeat(
    first: np.ndarray, second: np.ndarray, mirrored: bool, baseline: float
) -> float | None:
    """The likeness of two faces' edges, if it makes them one design."""
    second = edge.mirrored(second) if mirrored else second
    if (likeness := edge.correlation(first, second)) < SAME:
        laid = edge.laid(second, edge.alignment(first, second))
        likeness = max(likeness, edge.correlation(first, laid))
    return likeness if likeness >= min(SAME, max(ALIKE, baseline + STANDS_OUT)) else None
