"""What every format reads and writes: one image and its faces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from limner.face import Face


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
