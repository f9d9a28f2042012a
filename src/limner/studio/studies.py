"""The study of the collection, made again when its faces have changed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from limner.collection.sitters import read_collection
from limner.errors import NoFaceError
from limner.studio.errors import OutsideError
from limner.studio.gallery import Gallery

if TYPE_CHECKING:
    from limner.study.analysis import Study


class Studies:
    """A `Study` of the works that the survey has reached, with texture and without."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._made: dict[bool, tuple[object, Study]] = {}
        self._turns = {False: threading.Lock(), True: threading.Lock()}

    @contextmanager
    def use(self, *, texture: bool = False, fresh: bool = True) -> Iterator["Study"]:
        """The study, for one thread at a time. Unless `fresh`, the last one made will do."""
        with self._turns[texture]:
            state = self._state()
            if texture not in self._made or (fresh and self._made[texture][0] != state):
                self._made[texture] = state, self._make(texture)
            yield self._made[texture][1]

    def _state(self) -> object:
        works = self.gallery.works.values()
        return self.gallery.edition, [work.labels and work.labels.revision for work in works]

    def _make(self, texture: bool) -> "Study":
        from limner.study.analysis import Study

        gallery = self.gallery
        ready = {item.source for item in gallery.works.values() if item.labels}
        works = tuple(w for w in gallery.catalogue.works if w.path in ready and self._safe(w.path))
        if not works:
            raise NoFaceError("no face has been found in a collection yet")
        catalogue = replace(gallery.catalogue, works=works)
        collection = read_collection(catalogue, model=gallery.model, pictures=True)
        if not collection.sitters:
            raise NoFaceError("the collection has no face that is clear enough to measure")
        return Study(collection, texture=texture)

    def _safe(self, image: Path) -> bool:
        assert self.gallery.folder
        try:
            self.gallery.folder.sidecars(image)
        except OutsideError:
            return False
        return True
