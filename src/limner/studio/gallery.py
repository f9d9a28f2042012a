"""Every image that the studio has open, and the faces in each."""

import secrets
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

from limner.api.detection import detect
from limner.collection.scans import Scan
from limner.collection.works import Catalogue
from limner.detection.detector import FILES, get_detector
from limner.errors import UsageError, reason_of
from limner.face import Face
from limner.images import Reduced
from limner.models import SAMPLES
from limner.studio.errors import GoneError
from limner.studio.folder import Folder
from limner.studio.items import Item
from limner.studio.labels import LabelFiles, Labels
from limner.studio.pictures import Pictures

MOST_UPLOADED_BYTES = 512_000_000
_CLEAR_FACE = 128  # px


class Gallery:
    """The works of a collection, the samples and the uploads. Safe to share between threads.

    Attributes:
        edition: changes whenever the list of works does.
        changes: counts the changes to works, so that the page can ask for the newer ones.
    """

    def __init__(self, folder: Folder | None, model: str) -> None:
        get_detector(model)  # A wrong model should stop the studio from starting.
        self.folder, self.model = folder, model
        self.models = list(dict.fromkeys([model, *FILES]))
        self.pictures = Pictures()
        self.catalogue = Catalogue("", ())
        self.works: dict[str, Item] = {}
        self.samples = {item.id: item for item in map(_sample, sorted(SAMPLES.glob("*.jpg")))}
        self.edition, self.changes = "", 0
        self._uploads: dict[str, Item] = {}
        self._added: dict[str, str] = {}
        self._files = LabelFiles(folder) if folder else None
        self._lock = threading.RLock()
        self.list_works()

    def list_works(self, *, afresh: bool = False) -> None:
        """Read the folder. What is known of each work is kept, unless `afresh`."""
        with self._lock:
            catalogue = self.folder.catalogue() if self.folder else self.catalogue
            artists = catalogue.labels("artist") if catalogue.works else {}
            items = [Item.of_work(work, artist) for work, artist in artists.items()]
            for item in () if afresh else items:
                if known := self.works.get(item.id):
                    item.labels, item.error = known.labels, known.error
            self.catalogue, self.works = catalogue, {item.id: item for item in items}
            self.edition = secrets.token_hex(4)

    def item(self, id: str) -> Item:
        work = self.works.get(self._added.get(id, id))
        if item := work or self.samples.get(id) or self._uploads.get(id):
            return item
        raise GoneError("this image is no longer open: choose or drop it again")

    def source(self, item: Item) -> Path | bytes:
        """What to read an item from."""
        if isinstance(item.source, Path) and self.folder:
            return self.folder.confine(item.source)
        return item.source

    def image(self, item: Item, *, step: float | None = None) -> Reduced:
        """The pixels that the library works on, or sharper ones if a smaller `step` is wanted."""
        return self.pictures.read(item, self.source(item), step)

    def upload(self, name: str, content: bytes) -> Item:
        """The work that this is; or else hold it in memory, in place of the oldest if need be."""
        for work in self.works.values():
            path, folder = work.source, self.folder
            if (
                folder
                and isinstance(path, Path)
                and path.name == name
                and folder.has(path, content)
            ):
                return work
        item = Item.of_bytes(name, content)
        self.image(item)
        with self._lock:
            self._uploads[item.id] = self._uploads.pop(item.id, item)
            sizes = [len(i.source) for i in self._uploads.values() if isinstance(i.source, bytes)]
            while sum(sizes) > MOST_UPLOADED_BYTES:
                del sizes[0], self._uploads[next(iter(self._uploads))]
        return self.item(item.id)

    def detect(self, item: Item, model: str | None = None) -> list[Face]:
        """The faces that one of `models` finds; by default, the studio's own model."""
        detector = get_detector(self._choose(model))
        if isinstance(source := self.source(item), Path):
            return Scan(source).faces(detector)
        image = self.image(item)
        return [image.to_full(face) for face in detector.detect(image.pixels)]

    def face_in_box(self, item: Item, corners: np.ndarray, model: str | None) -> Face:
        """The face in the box with these `(2, 2)` corners, from pixels sharp enough to show it."""
        image = self.image(item, step=float((corners[1] - corners[0]).max()) / _CLEAR_FACE)
        box = image.points_from_full(corners).ravel()
        return image.to_full(detect(image.pixels, boxes=[box], model=self._choose(model))[0])

    def labels(self, item: Item) -> Labels:
        """An item's faces as they are now: those of its landmark file, or else those detected."""
        change, labels = item.change, item.labels
        if isinstance(item.source, Path) and self._files:
            labels = self._files.read(item.source)
        elif labels:
            return labels
        if labels is None or labels.file is None:
            faces = self.detect(item)
            labels = replace(labels or Labels((), ()), faces=faces, checked=[False] * len(faces))
        self._record(item, labels, None, unless_after=change)
        return labels

    def survey(self, item: Item) -> None:
        """`labels` for a work, on one thread, with thumbnails; a failure is kept in the item."""
        assert self._files and isinstance(item.source, Path)
        change = item.change
        try:
            labels = self._files.read(item.source)
            if labels.file is None:
                scan = Scan(item.source)
                faces = scan.faces(get_detector(self.model, threads=1))
                for face in faces:
                    scan.close_up(face)
                labels = replace(labels, faces=faces, checked=[False] * len(faces))
        except Exception as error:  # Whatever one work does, the survey goes on to the next.
            self._record(item, None, reason_of(error, item.source), unless_after=change)
        else:
            self._record(item, labels, None, unless_after=change)

    def save(self, id: str, labels: Labels, *, overrule: bool = False) -> Item:
        """Save corrections. An image that is held in memory first joins the collection, if any."""
        with self._lock:
            item = self.add(id) if self.folder else self.item(id)
            if isinstance(item.source, Path) and self._files:
                labels = self._files.save(item.source, labels, overrule=overrule)
            self._record(item, labels, None, unless_after=item.change)
            return item

    def add(self, id: str, artist: str = "") -> Item:
        """Copy an image from memory to the top of the collection, or among an artist's works."""
        with self._lock:
            item = self.item(id)
            if not isinstance(item.source, bytes):
                return item
            if self.folder is None:
                raise UsageError("no collection is open: start the studio with a folder")
            theirs = (w.source for w in self.works.values() if artist and w.artist == artist)
            beside = next((path.parent for path in theirs if isinstance(path, Path)), None)
            path = self.folder.add(item.name, item.source, beside or self.folder.root)
            self.list_works()
            added = next(work for work in self.works.values() if work.source == path)
            self._added[item.id] = added.id
            self._uploads.pop(item.id, None)
            return added

    def _record(
        self, item: Item, labels: Labels | None, error: str | None, *, unless_after: int
    ) -> None:
        """What was read before a save must not replace it."""
        with self._lock:
            if item.change == unless_after:
                self.changes += 1
                item.labels, item.error, item.change = labels, error, self.changes

    def _choose(self, model: str | None) -> str:
        # The page may not name a path.
        if model is not None and model not in self.models:
            raise UsageError(f"the model must be one of {', '.join(self.models)}")
        return model or self.model


def _sample(path: Path) -> Item:
    return Item.of_bytes(path.name, path.read_bytes(), artist=path.stem.replace("-", " ").title())
