"""Where a portrait belongs in a collection."""

from typing import Any

from limner.api.artist import as_collection
from limner.api.detection import faces_of
from limner.collection.sitters import Collection
from limner.collection.walk import Inputs
from limner.errors import NoFaceError, UsageError
from limner.face import Face
from limner.files import StrPath
from limner.images import ImageSource, name_of
from limner.study.analysis import Study
from limner.study.likeness import Likeness, compare


def similar(
    image: ImageSource,
    collection: Inputs | Collection | Study,
    *,
    face: int | Face = 1,
    count: int = 5,
    texture: bool | None = None,
    redetect: bool = False,
    model: StrPath = "accurate",
    **options: Any,
) -> Likeness:
    """The works nearest to a portrait, and the collection's artists ranked by probability.

    Args:
        collection: files, folders and globs; or a `Study`, to compare many portraits quickly.
        face: which face of the image, from 1 for the largest; or the face itself.
        count: how many of the nearest works to name.
        texture: whether to use VGG's texture; by default, if it can be had.
        options: as for `read_collection`.
    """
    if not isinstance(face, Face):
        face = choose_face(image, face, redetect=redetect, model=model)
    if not isinstance(collection, Study):
        read = as_collection(collection, pictures=True, redetect=redetect, model=model, **options)
        collection = Study(read, texture=texture)
    return compare(collection, image, face, count=count)


def choose_face(image: ImageSource, number: int, *, redetect: bool, model: StrPath) -> Face:
    """An image's face by its number, from 1 for the largest."""
    faces = faces_of(image, redetect=redetect, model=model)
    name = name_of(image)
    if not faces:
        raise NoFaceError(f"found no face in {name}; a landmark file beside it can give one")
    if not 1 <= number <= len(faces):
        raise UsageError(f"there is no face {number} in {name}, which has {len(faces)}")
    return faces[number - 1]
