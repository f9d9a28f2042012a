"""Average portraits, from folders of works."""

import numpy as np

from limner.collection.sitters import Collection, Conditions
from limner.collection.walk import Inputs
from limner.files import StrPath
from limner.notebook import shown
from limner.study.averages import average_of
from limner.study.reading import as_collection
from limner.study.repeats import distinct


def average(
    inputs: Inputs | Collection,
    *,
    size: int = 512,
    one_side: bool = True,
    refine: bool = True,
    metadata: StrPath | None = None,
    where: Conditions = (),
    all_faces: bool = False,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> np.ndarray:
    """The average portrait of files, folders and globs: a `(size, size, 3)` RGB array.

    Faces of one design count once. Profiles are left out, unless most of the faces are profiles.

    Args:
        one_side: mirror faces so that all look the same way, as left and right would blur.
        refine: after the warp, lay each face's details on the others' by optical flow.
        metadata, where, all_faces, redetect, model, min_score: as for `read_collection`.
    """
    collection = as_collection(
        inputs, metadata=metadata, where=where, all_faces=all_faces, redetect=redetect, model=model,
        min_score=min_score,
    )  # fmt: skip
    sitters = distinct(collection.sitters, collection.threads)[0]
    return shown(
        average_of(sitters, size, one_side=one_side, refine=refine, threads=collection.threads)
    )
