"""An image's faces, and saving corrections to them so that no one's work is lost."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from limner.collection.works import Work
from limner.face import Face
from limner.files import write_atomically
from limner.formats.ljson import ljson_text
from limner.formats.record import Record
from limner.formats.sidecar import ljson_path
from limner.images import image_size
from limner.studio.collection_folder import CollectionFolder
from limner.studio.errors import ConflictError

ORIGINALS = ".limner-originals"


@dataclass(frozen=True, eq=False)
class Labels:
    """The faces of an image, and where they come from.

    Attributes:
        revision: a hash of the landmark files beside the image; "" if there is none.
        file: the name of the file that the faces come from; None if they were detected.
        fault: why the landmark file cannot be read.
    """

    faces: Sequence[Face]
    revision: str = ""
    file: str | None = None
    fault: str | None = None


@dataclass(frozen=True, eq=False)
class Edit:
    """Faces to save.

    Attributes:
        revision: that of the files which they were made from.
        overrule: save them over any other revision too.
        keep: first copy the file that is there, though this studio wrote it.
        undone: they are again what the image had without an LJSON file, so it needs none.
    """

    faces: Sequence[Face]
    revision: str = ""
    overrule: bool = False
    keep: bool = False
    undone: bool = False


def record_of(work: Work, faces: Sequence[Face]) -> Record:
    """A work with these faces. With none, it says that a person has found none."""
    size = image_size(work.path, page=work.page)
    checked = all(face.status == "checked" for face in faces)
    return Record(str(work.path), faces, *size, page=work.page or None, checked=checked)


class LabelFiles:
    """The landmark files of a collection. Saves must not overlap."""

    def __init__(self, folder: CollectionFolder) -> None:
        self.folder = folder
        self._written: dict[Path, str] = {}

    def revision(self, work: Work) -> str:
        return _revision([path.read_bytes() for path in self.folder.sidecars(work)])

    def save(self, work: Work, edit: Edit) -> Labels:
        """Write the work's LJSON file, or remove it if all is undone.

        A file that this studio did not write, or that is overruled, is first copied to `ORIGINALS`.
        `.pts` files stay where they are.
        """
        found, target = self.revision(work), ljson_path(work.path, page=work.page)
        content = ljson_text(record_of(work, edit.faces)).encode()
        exists, revision = self.folder.confine(target).exists(), _revision([content])
        # It is so when the page tries again a save whose answer was lost.
        is_done = not exists if edit.undone else found == revision
        if not is_done:
            if found != edit.revision and not edit.overrule:
                raise ConflictError("its landmarks were changed in another tab or program")
            if exists and (edit.overrule or edit.keep or self._written.get(target) != found):
                self._keep(target)
            if edit.undone:
                target.unlink()
            else:
                write_atomically(target, content)
                self._written[target] = revision
        if not edit.undone:
            return Labels(edit.faces, revision, target.name)
        left = self.folder.sidecars(work)
        return Labels(edit.faces, self.revision(work), left[0].name if left else None)

    def _keep(self, path: Path) -> None:
        content = path.read_bytes()
        copy = path.parent / ORIGINALS / f"{path.stem}.{_revision([content])[:8]}{path.suffix}"
        write_atomically(self.folder.confine(copy), content)


def _revision(contents: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16] if contents else ""
