"""Images with their true landmarks, from any format."""

from collections.abc import Iterator
from pathlib import Path

from limner.collection.walk import find_images
from limner.errors import UsageError
from limner.face import Face
from limner.files import StrPath
from limner.formats.registry import exported_files, read_records
from limner.formats.sidecar import read_sidecar


def read_labelled(path: StrPath, *, origin: int = 1) -> Iterator[tuple[Path, list[Face]]]:
    """Each labelled image and its faces; an empty list says that it shows no face.

    Args:
        path: a folder with `.pts` or `.ljson` files beside the images (images without one are left
            out), a folder that CVAT exported, or one file of labels.
        origin: the coordinate of the first pixel in `.pts` files.
    """
    path = Path(path)
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    if path.is_dir() and not exported_files(path):
        for image in find_images(path):
            if (faces := read_sidecar(image, origin=origin)) is not None:
                yield image, faces
        return
    for record in read_records(path, origin=origin):
        # A path alone stands for the first page.
        if record.error is None and not record.page:
            yield Path(record.image), list(record.faces)
