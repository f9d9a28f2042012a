"""Where a portrait belongs in a collection."""

from limner.api.checks import check_counts
from limner.collection.faces import find_faces
from limner.collection.sitters import Collection, Conditions
from limner.collection.walk import Inputs
from limner.errors import NoFaceError, UsageError
from limner.face import Face
from limner.files import StrPath
from limner.images import ImageSource, name_of
from limner.study.analysis import Study, Texture
from limner.study.likeness import Likeness, likeness_of
from limner.study.reading import as_collection


def similar(
    image: ImageSource,
    collection: Inputs | Collection | Study,
    *,
    face: int | Face = 1,
    count: int = 5,
    texture: Texture | None = None,
    metadata: StrPath | None = None,
    by: str | None = None,
    where: Conditions = (),
    all_faces: bool = False,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> Likeness:
    """The group that a portrait is clearly like, if any; all groups ranked; and the nearest works.

    Args:
        collection: files, folders and globs; or a `Study`, to compare many portraits quickly.
        face: which face of the image, from 1 for the largest; or the face itself.
        count: how many of the nearest works to name.
        texture: as for `Study`; by default the study's own, or True.
        metadata, by, where, all_faces, redetect, model, min_score: as for `read_collection`.
    """
    check_counts(count=count)
    if not isinstance(face, Face):
        face = choose_face(image, face, redetect=redetect, model=model, min_score=min_score)
    read = as_collection(
        collection, metadata=metadata, by=by, where=where, all_faces=all_faces, redetect=redetect,
        model=model, min_score=min_score,
    )  # fmt: skip
    return likeness_of(study_of(read, collection, texture), image, face, count=count)


def study_of(collection: Collection, given: object, texture: Texture | None = None) -> Study:
    """The study that was `given`, if it is one of this very collection; else a new one."""
    if not isinstance(given, Study):
        return Study(collection, texture=True if texture is None else texture)
    texture = given.texture if texture is None else texture
    same = given.collection is collection and given.texture == texture
    return given if same else Study(collection, texture=texture, seed=given.seed)


def choose_face(
    image: ImageSource, number: int, *, redetect: bool, model: StrPath, min_score: float
) -> Face:
    """An image's face by its number, from 1 for the largest."""
    faces = find_faces(image, redetect=redetect, model=model, min_score=min_score).faces
    name = name_of(image)
    if not faces:
        raise NoFaceError(
            f"found no face in {name}; try a lower --min-score, or a landmark file beside it"
        )
    if not 1 <= number <= len(faces):
        raise UsageError(f"there is no face {number} in {name}, which has {len(faces)}")
    return faces[number - 1]
