"""The average portraits of a collection's sitters."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np

from limner.cache import cached_array
from limner.collection.scans import CLOSE_UP_FACE, REVISION, Scan
from limner.collection.sitters import Sitter, faces_of
from limner.geometry.crop import Crop
from limner.geometry.procrustes import fit_similarity, transform
from limner.parallel import map_in_threads
from limner.shape.frontal import MOST_TURN, completed, points_and_visibility
from limner.study.average_portrait import FRAME, Averager

# So many faces are enough to say where the details of the rest belong.
GUIDES = 64
_METHOD = (2, REVISION)


def averaged(sitters: Sequence[Sitter]) -> list[Sitter]:
    """Profiles do not blend with other views, so an average takes whichever are more."""
    profiles = np.array([abs(sitter.face.turn) > MOST_TURN for sitter in sitters], bool)
    return list(compress(sitters, profiles == (2 * profiles.sum() > len(sitters))))


def average_of(
    sitters: Sequence[Sitter],
    size: int = 320,
    *,
    one_side: bool = True,
    refine: bool = True,
    threads: int = 1,
) -> np.ndarray:
    """The `(size, size, 3)` average of the faces that are `averaged`.

    A small one is cached, and a large one reads the scans of large faces.
    """
    sitters = averaged(sitters)
    marked, visible = points_and_visibility(faces_of(sitters))
    scan_of = lru_cache(1)(Scan)  # The faces of one work follow each other.

    def compute(large: bool) -> np.ndarray:
        shapes, turns = completed(marked, visible), np.array([s.face.turn for s in sitters])
        averager = Averager.fit(shapes, size, one_side=one_side, visible=visible, turns=turns)

        def read(index: int, large: bool) -> tuple[np.ndarray, np.ndarray]:
            sitter = sitters[index]
            # A close-up holds a small face at its full size.
            if large and Crop.around(marked[index], margin=1).side > CLOSE_UP_FACE:
                image = scan_of(sitter.work.path, sitter.digest, page=sitter.work.page).image
                return image.pixels, image.points_from_full(shapes[index])
            close_up = sitter.close_up()
            into = fit_similarity(marked[index], close_up.points)
            return close_up.pixels, transform(shapes[index], into)

        def warp(index: int) -> tuple[np.ndarray, np.ndarray]:
            return averager.warp(*read(index, large), turns[index])

        indices = range(len(sitters))
        if refine:
            guides = indices[:: math.ceil(len(sitters) / GUIDES)]
            averager = averager.guided_by(read(index, False) for index in guides)
        return averager.average(map_in_threads(warp, indices, threads))

    if size > FRAME * CLOSE_UP_FACE:
        return compute(True)
    faces = (marked.tobytes(), visible.tobytes(), [sitter.digest for sitter in sitters])
    return cached_array(
        "averages", (_METHOD, size, one_side, refine, faces), lambda: compute(False)
    )
