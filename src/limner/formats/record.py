"""What every format reads and writes: one image and its faces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from limner.face import Face
from limner.notebook import faces_html


@dataclass(frozen=True, eq=False)
class Record:
    """The faces of one image, or why it could not be read.

    Attributes:
        image: a path that opens from the current folder, or a URL.
        faces: in the pixels of the full-size image; for a IIIF canvas, in canvas units.
        width, height: of the image or canvas, where known.
        error: why the image could not be read; it then has no faces.
        page: the 0-based page, in a file that has several.
        canvas, manifest: the ids of the IIIF canvas and its manifest.
        checked: a person has marked the faces as right.
        metadata: the work's "title", "artist" and any other columns of a catalogue.
        iiif: the canvas as its manifest describes it, from which another manifest can be made.
    """

    image: str
    faces: Sequence[Face] = ()
    width: int | None = None
    height: int | None = None
    error: str | None = None
    page: int | None = None
    canvas: str | None = None
    manifest: str | None = None
    checked: bool = False
    metadata: Mapping[str, str] = field(default_factory=dict)
    iiif: dict[str, Any] | None = field(default=None, repr=False)

    @property
    def size(self) -> tuple[int, int] | None:
        """`(width, height)`, if both are known."""
        return (self.width, self.height) if self.width and self.height else None

    def _repr_html_(self) -> str:
        return faces_html(self.faces, self.image, self.page or 0, caption=self.error)


@dataclass(frozen=True, eq=False)
class StoredRecord(Record):
    """A record in a file of dlib's or menpo's, which pass over an image's EXIF orientation.

    Its points and size are those of the pixels as stored. `frames.fitted` makes it a plain record.

    Attributes:
        orientation: the image's when the file was written, if the file says.
        made_for: the name that the image had then, if the file says.
    """

    orientation: int = 1
    made_for: str | None = None
