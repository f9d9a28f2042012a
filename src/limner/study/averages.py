"""The average portraits of a collection's sitters."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from limner.collection.cache import cached_array
from limner.collection.parallel import map_in_threads
from limner.collection.scans import CLOSE_UP_FACE, REVISION, Scan
from limner.collection.sitters import Sitter, points_of
from limner.style.average import FRAME, Averager


def average_of(
    sitters: Sequence[Sitter], size: int = 320, *, one_side: bool = True, threads: int = 1
) -> np.ndarray:
    """The `(size, size, 3)` average. A small one is cached, and a large one reads the scans."""
    shapes = points_of(sitters)
    averager = Averager.fit(shapes, size, one_side=one_side)
    small = size <= FRAME * CLOSE_UP_FACE
    scan_of = lru_cache(1)(Scan)  # The faces of one work follow each other.

    def warp(sitter: Sitter) -> tuple[np.ndarray, np.ndarray]:
        if small:
            close_up = sitter.close_up()
            return averager.warp(close_up.pixels, close_up.points)
        image = scan_of(sitter.work.path, sitter.digest).image
        return averager.warp(image.pixels, image.from_full(sitter.face).points)

    def compute() -> np.ndarray:
        return averager.average(map_in_threads(warp, sitters, threads))

    if not small:
        return compute()
    key = (REVISION, size, one_side, shapes.tobytes(), [sitter.digest for sitter in sitters])
    return cached_array("averages", key, compute)
