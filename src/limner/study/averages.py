"""The average portraits of a collection's sitters."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from limner.cache import cached_array
from limner.collection.scans import CLOSE_UP_FACE, REVISION, Scan
from limner.collection.sitters import Sitter, points_of
from limner.parallel import map_in_threads
from limner.study.average_portrait import FRAME, Averager

# So many faces are enough to say where the details of the rest belong.
GUIDES = 64


def average_of(
    sitters: Sequence[Sitter],
    size: int = 320,
    *,
    one_side: bool = True,
    refine: bool = True,
    threads: int = 1,
) -> np.ndarray:
    """The `(size, size, 3)` average. A small one is cached, and a large one reads the scans."""
    shapes = points_of(sitters)
    plain = Averager.fit(shapes, size, one_side=one_side)
    scan_of = lru_cache(1)(Scan)  # The faces of one work follow each other.

    def close_up(sitter: Sitter) -> tuple[np.ndarray, np.ndarray]:
        found = sitter.close_up()
        return found.pixels, found.points

    def original(sitter: Sitter) -> tuple[np.ndarray, np.ndarray]:
        image = scan_of(sitter.work.path, sitter.digest).image
        return image.pixels, image.from_full(sitter.face).points

    def compute(read: Callable[[Sitter], tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        guides = sitters[:: math.ceil(len(sitters) / GUIDES)]
        averager = plain.guided_by(map(close_up, guides)) if refine else plain
        return averager.average(map_in_threads(lambda s: averager.warp(*read(s)), sitters, threads))

    if size > FRAME * CLOSE_UP_FACE:
        return compute(original)
    key = (REVISION, size, one_side, refine, shapes.tobytes(), [s.digest for s in sitters])
    return cached_array("averages", key, lambda: compute(close_up))
