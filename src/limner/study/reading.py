"""The collection that the first argument of a public function stands for."""

from typing import Protocol, runtime_checkable

from limner.collection.sitters import Collection, Conditions, read_collection
from limner.collection.walk import Inputs
from limner.errors import UsageError
from limner.files import StrPath


@runtime_checkable
class _Holder(Protocol):
    collection: Collection


def as_collection(
    inputs: Inputs | Collection | _Holder,
    *,
    metadata: StrPath | None = None,
    by: str | None = None,
    where: Conditions = (),
    all_faces: bool = False,
    keep_all: bool = False,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
    pictures: bool = True,
) -> Collection:
    """Read files, and log what is left out; or take a collection, or a study's, as it was read.

    `where` and `by` apply to either.
    """
    if isinstance(inputs, _Holder):
        inputs = inputs.collection
    if not isinstance(inputs, Collection):
        return read_collection(
            inputs, metadata=metadata, by=by or "artist", where=where, all_faces=all_faces,
            keep_all=keep_all, redetect=redetect, model=model, min_score=min_score,
            pictures=pictures,
        ).logged()  # fmt: skip
    if metadata is not None:
        raise UsageError("this collection is already read: give its metadata to read_collection")
    return inputs.where(where).grouped_by(by or inputs.by).require_faces()
