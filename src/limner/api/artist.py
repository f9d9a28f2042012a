"""Artist models, averages and signatures, from folders of works."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from limner.files import StrPath
from limner.study import artist as models

if TYPE_CHECKING:
    from limner.collection.sitters import Collection
    from limner.collection.walk import Inputs

_log = logging.getLogger("limner")


class Artist(models.Artist):
    """A Gaussian over how an artist's faces depart from the natural face.

    Make one with `fit`, `from_points` or `load`.
    """

    @classmethod
    def fit(
        cls,
        inputs: "Inputs | Collection",
        *,
        name: str | None = None,
        plain: bool = False,
        **options: Any,
    ) -> Self:
        """Fit to the main sitters of files, folders and globs; logs the works that it leaves out.

        Args:
            name: by default, that of the folder.
            plain: the paper's form, which keeps head pose, profiles and unsure faces.
            options: as for `read_collection`.
        """
        from limner.collection.sitters import points_of

        collection = as_collection(inputs, **{"keep_all": plain, **options})
        if name is None:
            groups = list(collection.groups)
            name = groups[0] if len(groups) == 1 else collection.catalogue.name
        return cls.from_points(points_of(collection.sitters), name, plain=plain)


def get_artist(source: StrPath | models.Artist, **options: Any) -> models.Artist:
    """The model that a built-in name, a model file or a folder of works stands for."""
    if isinstance(source, models.Artist):
        return source
    if os.fspath(source) and Path(source).is_dir():
        return Artist.fit(source, **options)
    return Artist.load(source)


def average(
    inputs: "Inputs | Collection",
    *,
    size: int = 512,
    one_side: bool = True,
    refine: bool = True,
    **options: Any,
) -> np.ndarray:
    """The average portrait of files, folders and globs: a `(size, size, 3)` RGB array.

    Args:
        one_side: mirror faces so that all look the same way, as left and right would blur.
        refine: after the warp, lay each face's details on the others' by optical flow.
        options: as for `read_collection`.
    """
    from limner.study.averages import average_of

    collection = as_collection(inputs, pictures=True, **options)
    return average_of(
        collection.sitters, size, one_side=one_side, refine=refine, threads=collection.threads
    )


def as_collection(inputs: "Inputs | Collection", **options: Any) -> "Collection":
    """A collection that has at least one usable face."""
    from limner.collection.sitters import Collection, read_collection

    if isinstance(inputs, Collection):
        return inputs.require_faces()
    collection = read_collection(inputs, **options).require_faces()
    for mismatch in collection.catalogue.mismatches:
        _log.warning("%s", mismatch)
    for entry in collection.left_out:
        _log.warning("left out %s", entry)
    return collection
