"""An image that the studio shows: a work of the collection, a sample, or one that was dropped."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from limner.collection.works import Work
from limner.studio.labels import Labels


class Stamp(NamedTuple):
    """What a work keeps when its file is moved or renamed."""

    inode: int
    size: int
    modified: int
    page: int


@dataclass(eq=False)
class Item:
    """An image and what is known of it. The page names it by `id`, and never by a path.

    Attributes:
        source: a work's path, or the bytes of an image that is held in memory.
        work: None for an image that is held in memory.
        labels: as last read, found or saved; None until then.
        error: why it cannot be read.
        change: the gallery's count of changes when this one last changed.
    """

    id: str
    name: str
    title: str
    source: Path | bytes
    artist: str = ""
    work: Work | None = None
    stamp: Stamp | None = None
    labels: Labels | None = None
    error: str | None = None
    change: int = 0

    @classmethod
    def of_work(cls, work: Work, artist: str) -> "Item":
        title = work.fields.get("title") or work.title.replace("_", " ")
        title += f", page {work.page + 1}" * bool(work.page)
        item = cls(id_of(work), work.name, title, work.path, artist, work)
        with suppress(OSError):
            status = work.path.stat()
            item.stamp = Stamp(status.st_ino, status.st_size, status.st_mtime_ns, work.page)
        return item

    @classmethod
    def of_bytes(cls, name: str, content: bytes, *, artist: str = "") -> "Item":
        return cls(_id(name.encode(), content), name, Path(name).stem, content, artist)

    @property
    def page(self) -> int:
        return self.work.page if self.work else 0

    @property
    def is_surveyed(self) -> bool:
        return self.labels is not None or self.error is not None

    def summary(self) -> dict[str, Any]:
        """What the grid needs: for each face, how sure the model is, and whether it is checked."""
        labels = self.labels
        faces = labels and [
            {
                "sure": round(face.score * float(face.confidence.mean()), 3),
                "checked": face.status == "checked",
            }
            for face in labels.faces
        ]
        return {
            "id": self.id,
            "name": self.name,
            "title": self.title,
            "artist": self.artist,
            "date": self.work and self.work.value("date"),
            "faces": faces,
            "file": labels and labels.file,
            "error": self.error or (labels and labels.fault),
            "change": self.change,
        }


def id_of(work: Work) -> str:
    return _id(os.fsencode(work.path), b"%d" % work.page if work.page else b"")


def _id(name: bytes, content: bytes = b"") -> str:
    digest = hashlib.sha256(name + b"\0")
    digest.update(content)
    return digest.hexdigest()[:16]
