"""Questions to a collection: how two groups differ, which faces repeat, and which are extreme."""

import numpy as np

from limner.api.likeness import study_of
from limner.collection.sitters import Collection, Conditions, doubt_about
from limner.collection.walk import Inputs
from limner.files import StrPath
from limner.notebook import shown
from limner.study.analysis import Study
from limner.study.comparison import Comparison, compare_groups
from limner.study.measures import check_measure
from limner.study.reading import as_collection
from limner.study.repeats import Repeat, find_repeats
from limner.study.sheets import MOST_FACES, measure_sheet


def compare(
    collection: Inputs | Collection | Study,
    first: str,
    second: str | None = None,
    *,
    adjust_for: str | None = None,
    metadata: StrPath | None = None,
    by: str | None = None,
    where: Conditions = (),
    all_faces: bool = False,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> Comparison:
    """How the faces of one group differ from those of a second, or else of all the others.

    Args:
        adjust_for: a column, such as sex, or a measure, such as turn, whose effect is taken out.
        metadata, by, where, all_faces, redetect, model, min_score: as for `read_collection`.
    """
    read = as_collection(
        collection, metadata=metadata, by=by, where=where, all_faces=all_faces, redetect=redetect,
        model=model, min_score=min_score,
    )  # fmt: skip
    return compare_groups(study_of(read, collection), first, second, adjust_for=adjust_for)


def repeats(
    collection: Inputs | Collection | Study,
    *,
    metadata: StrPath | None = None,
    where: Conditions = (),
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> list[Repeat]:
    """The pairs of faces that repeat one design, the most alike first.

    Every face of each file is compared; of a collection that is already read, its own faces.

    Args:
        metadata, where, redetect, model, min_score: as for `read_collection`.
    """
    read = as_collection(
        collection, metadata=metadata, where=where, all_faces=True, keep_all=True,
        redetect=redetect, model=model, min_score=min_score,
    )  # fmt: skip
    sitters = [sitter for sitter in read.sitters if not doubt_about(sitter.face, 0)]
    return find_repeats(sitters, read.threads)


def sheet(
    collection: Inputs | Collection | Study,
    sort: str,
    *,
    count: int = MOST_FACES,
    size: int = 160,
    metadata: StrPath | None = None,
    by: str | None = None,
    where: Conditions = (),
    all_faces: bool = False,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> np.ndarray:
    """An RGB sheet of the faces, from the lowest value of a measure to the highest.

    Args:
        sort: a proportion such as "nose_length", "turn", "nod", "tilt", or a signature's value.
        count: of more faces than this, so many are taken at even steps, with both ends.
        size: the side of each face, in pixels.
        metadata, by, where, all_faces, redetect, model, min_score: as for `read_collection`.
    """
    check_measure(sort)
    read = as_collection(
        collection, metadata=metadata, by=by, where=where, all_faces=all_faces, redetect=redetect,
        model=model, min_score=min_score,
    )  # fmt: skip
    return shown(measure_sheet(read, sort, count, size))
