"""Reading an image's landmark file, and saving corrections so that no one's work is lost."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from limner.errors import FormatError
from limner.face import Face
from limner.files import write_atomically
from limner.formats.ljson_checks import checked_text, read_checks
from limner.formats.sidecar import is_ljson, ljson_path, read_faces
from limner.studio.errors import ConflictError
from limner.studio.folder import Folder

ORIGINALS = ".limner-originals"


@dataclass(frozen=True, eq=False)
class Labels:
    """The faces of an image, and which of them a person has checked.

    Attributes:
        revision: a hash of the landmark files beside the image; "" if there is none.
        file: the name of the file that the faces come from; None if they were detected.
        fault: why the landmark file cannot be read.
    """

    faces: Sequence[Face]
    checked: Sequence[bool]
    revision: str = ""
    file: str | None = None
    fault: str | None = None


class LabelFiles:
    """The landmark files of a collection. Saves must not overlap."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._written: dict[Path, str] = {}

    def read(self, image: Path) -> Labels:
        """What lies beside an image. Without a file that can be read, `file` is None."""
        if not (paths := self.folder.sidecars(image)):
            return Labels((), ())
        # Taken first, so that a file which changes meanwhile ends in a conflict.
        revision = _revision([path.read_bytes() for path in paths])
        try:
            faces = read_faces(paths, 1)
            count = len(faces)
            checked = read_checks(paths[0], count) if is_ljson(paths[0]) else [False] * count
        except FormatError as error:
            return Labels((), (), revision, fault=str(error))
        return Labels(faces, checked, revision, paths[0].name)

    def save(self, image: Path, labels: Labels, *, overrule: bool = False) -> Labels:
        """Write LJSON over `labels.revision`; or, with `overrule`, over whatever is there.

        A file that this studio did not write, or that is overruled, is first copied to `ORIGINALS`.
        `.pts` files stay where they are.
        """
        content = checked_text(labels.faces, labels.checked).encode()
        found = _revision([path.read_bytes() for path in self.folder.sidecars(image)])
        target, revision = self.folder.confine(ljson_path(image)), _revision([content])
        # They are equal when the page tries again a save whose answer was lost.
        if found != revision:
            if found != labels.revision and not overrule:
                raise ConflictError("its landmarks were changed in another tab or program")
            if target.exists() and (overrule or self._written.get(target) != found):
                self._keep(target)
            write_atomically(target, content)
            self._written[target] = revision
        return Labels(labels.faces, labels.checked, revision, target.name)

    def _keep(self, path: Path) -> None:
        content = path.read_bytes()
        copy = path.parent / ORIGINALS / f"{path.stem}.{_revision([content])[:8]}{path.suffix}"
        write_atomically(self.folder.confine(copy), content)


def _revision(contents: list[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16] if contents else ""
