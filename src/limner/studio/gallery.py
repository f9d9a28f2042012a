"""Every image that the studio has open, and the faces in each."""

import os
import secrets
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from limner.api.detection import detect
from limner.attempts import Failure, attempt
from limner.collection.faces import find_faces, load_detector
from limner.collection.scans import Scan
from limner.collection.works import Catalogue
from limner.detection.bundle import MODEL_NAMES
from limner.errors import FormatError, UsageError
from limner.face import Face
from limner.formats.plain import rounded
from limner.formats.sidecar import is_ljson
from limner.images import View
from limner.models import SAMPLES
from limner.studio.collection_folder import CollectionFolder, could_be_added_as
from limner.studio.errors import GoneError
from limner.studio.items import Item
from limner.studio.labels import Edit, LabelFiles, Labels
from limner.studio.pictures import Pictures

MOST_UPLOADED_BYTES = 512_000_000
_CLEAR_FACE = 128  # px


class Gallery:
    """The works of a collection, the samples and the uploads. Safe to share between threads.

    Attributes:
        gone: the works whose files have left the collection since the studio started.
        edition: changes whenever the list of works does.
        changes: counts the changes to works, so that the page can ask for the newer ones.
    """

    def __init__(self, folder: CollectionFolder | None, model: str, min_score: float) -> None:
        # A wrong model should stop the studio from starting.
        load_detector(model, min_score=min_score)
        self.folder, self.model, self.min_score = folder, model, min_score
        self.models = list(dict.fromkeys([model, *MODEL_NAMES]))
        self.pictures = Pictures()
        self.catalogue = Catalogue("", ())
        self.works: dict[str, Item] = {}
        self.uploads: dict[str, Item] = {}
        self.samples = {item.id: item for item in map(_sample, sorted(SAMPLES.glob("*.jpg")))}
        self.edition, self.changes = "", 0
        self.gone: dict[str, Item] = {}
        # The new id of each image that was added or has moved.
        self._moved: dict[str, str] = {}
        self._files = LabelFiles(folder) if folder else None
        self._lock = threading.RLock()
        self.list_works()

    def list_works(self, *, afresh: bool = False) -> None:
        """Read the folder. What is known of each work is kept, unless `afresh`."""
        with self._lock:
            catalogue = self.folder.catalogue() if self.folder else self.catalogue
            artists = catalogue.labels("artist") if catalogue.works else {}
            works = {item.id: item for item in map(Item.of_work, artists, artists.values())}
            for item in () if afresh else works.values():
                if known := self.works.get(item.id):
                    item.labels, item.error = known.labels, known.error
            self._follow_moves(works)
            self.catalogue, self.works = catalogue, works
            self.edition = secrets.token_hex(4)

    def _follow_moves(self, works: dict[str, Item]) -> None:
        arrived = {item.stamp: id for id, item in works.items() if id not in self.works}
        gone = {id: item for id, item in (self.gone | self.works).items() if id not in works}
        moves = {id: arrived[i.stamp] for id, i in gone.items() if i.stamp and i.stamp in arrived}
        earlier = {old: moves.get(new, new) for old, new in self._moved.items() if old not in works}
        self._moved = earlier | moves
        self.gone = {id: item for id, item in gone.items() if id not in moves}

    def item(self, id: str) -> Item:
        """The image with this id, wherever in the collection it has since been moved."""
        item = self._find(id)
        # Its file has gone, or has come back.
        if item and item.work and os.path.lexists(item.work.path) != (item.id in self.works):
            with self._lock:
                if item is self._find(id):
                    self.list_works()
            item = self._find(id)
        if item is None:
            raise GoneError("this image is no longer open: choose or drop it again", id)
        if item.id in self.gone:
            raise GoneError(f"{item.name} is no longer in the collection's folder")
        return item

    def _find(self, id: str) -> Item | None:
        now = self._moved.get(id, id)
        in_memory = self.samples.get(id) or self.uploads.get(id)
        return self.works.get(now) or in_memory or self.gone.get(now)

    def source(self, item: Item) -> Path | bytes:
        """What to read an item from."""
        if isinstance(item.source, Path) and self.folder:
            return self.folder.confine(item.source)
        return item.source

    def image(self, item: Item, *, step: float | None = None) -> View:
        """The pixels that the library works on, or sharper ones if a smaller `step` is wanted."""
        return self.pictures.read(item, self.source(item), step)

    def upload(self, name: str, content: bytes) -> Item:
        """The work that this is; or else hold it in memory, in place of the oldest if need be."""
        item = Item.of_bytes(name, content)
        if work := self._work_with(name, content):
            with self._lock:
                self._moved[item.id] = work.id
            return work
        self.image(item)
        with self._lock:
            self.uploads[item.id] = self.uploads.pop(item.id, item)
            sizes = [len(i.source) for i in self.uploads.values() if isinstance(i.source, bytes)]
            while sum(sizes) > MOST_UPLOADED_BYTES:
                del sizes[0], self.uploads[next(iter(self.uploads))]
        return self.item(item.id)

    def _work_with(self, name: str, content: bytes) -> Item | None:
        """The work that holds these bytes, if it has this name or has been corrected."""
        fits: dict[Item, int] = {}
        for item in self.works.values():
            work, is_sized = item.work, item.stamp and item.stamp.size == len(content)
            if work and is_sized and self.folder and self.folder.has(work.path, content):
                is_named = work.path.name == name or could_be_added_as(work.path, name, content)
                fits[item] = 2 * is_named + any(map(is_ljson, self.folder.sidecars(work)))
        return max((item for item in fits if fits[item]), key=fits.__getitem__, default=None)

    def detect(self, item: Item, model: str | None, min_score: float | None) -> list[Face]:
        """The faces that one of `models` finds, whatever the landmark file says."""
        score = self.min_score if min_score is None else min_score
        image = self._scan(item)
        return find_faces(image, redetect=True, model=self._choose(model), min_score=score).faces

    def face_in_box(self, item: Item, corners: np.ndarray, model: str | None) -> Face:
        """The face in the box with these `(2, 2)` corners, from pixels sharp enough to show it."""
        image = self.image(item, step=float((corners[1] - corners[0]).max()) / _CLEAR_FACE)
        box = image.points_from_full(corners).ravel()
        return image.to_full(detect(image.levelled, boxes=[box], model=self._choose(model))[0])

    def labels(self, item: Item, *, in_background: bool = False) -> Labels:
        """An item's faces as they are now. `in_background`: on one thread, with thumbnails."""
        if item.labels and not item.work:
            return item.labels
        change = item.change
        # Taken first, so that a file which changes meanwhile ends in a conflict.
        revision = self._files.revision(item.work) if self._files and item.work else ""
        image, threads = self._scan(item), 1 if in_background else None
        find = partial(find_faces, model=self.model, min_score=self.min_score, threads=threads)
        try:
            found, fault = find(image), None
        except FormatError as error:
            found, fault = find(image, redetect=True), str(error)
        # As a study has them, so that the two share their close-ups.
        faces = [replace(f, points=rounded(f.points)) for f in found.listed]
        if in_background and isinstance(image, Scan) and not found.file:
            for face in faces:
                image.keep_close_up(face)
        labels = Labels(faces, revision, found.file.name if found.file else None, fault)
        self._record(item, labels, None, unless_after=change)
        return labels

    def survey(self, item: Item) -> None:
        """Find a work's faces, unless that has been tried. A failure is kept in the item."""
        if item.is_surveyed:
            return
        change = item.change
        result = attempt(partial(self.labels, in_background=True), item)
        if isinstance(result, Failure):
            self._record(item, None, result.reason(item.source), unless_after=change)

    def save(self, id: str, edit: Edit, artist: str = "") -> Item:
        """Save corrections. An image that is held in memory first joins the collection, if any."""
        with self._lock:
            item = self.add(id, artist) if self.folder and not edit.undone else self.item(id)
            labels = Labels(edit.faces)
            if item.work and self._files:
                labels = self._files.save(item.work, edit)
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
            place = self.folder.place_for(artist, self.catalogue)
            path = self.folder.add(item.name, item.source, place)
            self.list_works()
            added = next(work for work in self.works.values() if work.source == path)
            self._moved[item.id] = added.id
            self.uploads.pop(item.id, None)
            return added

    def _scan(self, item: Item) -> Scan | View:
        source = self.source(item)
        return Scan(source, page=item.page) if isinstance(source, Path) else self.image(item)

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
