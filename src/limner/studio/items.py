"""An image that the studio shows: a work of the collection, a sample, or one that was dropped."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from limner.collection.works import Work
from limner.studio.labels import Labels


@dataclass(eq=False)
class Item:
    """An image and what is known of it. The page names it by `id`, and never by a path.

    Attributes:
        source: a work's path, or the bytes of an image that is held in memory.
        labels: as last read, found or saved; None until then.
        error: why it cannot be read.
        change: the gallery's count of changes when this one last changed.
    """

    id: str
    name: str
    title: str
    source: Path | bytes
    artist: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    labels: Labels | None = None
    error: str | None = None
    change: int = 0

    @classmethod
    def of_work(cls, work: Work, artist: str) -> "Item":
        title = work.fields.get("title") or Path(work.name).stem.replace("_", " ")
        return cls(_id(os.fsencode(work.path)), work.name, title, work.path, artist, work.fields)

    @classmethod
    def of_bytes(cls, name: str, content: bytes, *, artist: str = "") -> "Item":
        return cls(_id(name.encode(), content), name, Path(name).stem, content, artist)

    @property
    def is_surveyed(self) -> bool:
        return self.labels is not None or self.error is not None

    def summary(self) -> dict[str, Any]:
        """What the grid needs: for each face, how sure the model is, and whether it is checked."""
        labels = self.labels
        faces = labels and [
            {"sure": round(face.score * float(face.confidence.mean()), 3), "checked": checked}
            for face, checked in zip(labels.faces, labels.checked, strict=True)
        ]
        return {
            "id": self.id,
            "name": self.name,
            "title": self.title,
            "artist": self.artist,
            "faces": faces,
            "file": labels and labels.file,
            "error": self.error or (labels and labels.fault),
            "change": self.change,
        }


def _id(name: bytes, content: bytes = b"") -> str:
    digest = hashlib.sha256(name + b"\0")
    digest.update(content)
    return digest.hexdigest()[:16]
