"""What is worked out from the collection's faces, and again only when they have changed."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from limner.collection.sitters import Collection, Sitter, read_collection
from limner.errors import NoFaceError
from limner.studio.errors import OutsideError
from limner.studio.gallery import Gallery
from limner.studio.items import Item, id_of
from limner.study.artist import Artist, artist_of

if TYPE_CHECKING:
    from limner.study.analysis import Study

# The ids of works whose faces have been found, and the revisions of their landmarks.
_Surveyed = tuple[tuple[str, str], ...]


class Studies:
    """Reads the collection an artist at a time, so that a correction has little read again."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._groups: dict[str, tuple[object, Collection]] = {}
        self._made: dict[tuple[str, bool], tuple[object, Study]] = {}
        self._turn = threading.Lock()
        self._fit = lru_cache(64)(artist_of)

    def sitters(self, name: str) -> tuple[Sitter, ...]:
        """An artist's faces: all of them, even if the search has not reached that artist."""
        items = [item for item in self.gallery.works.values() if item.artist == name]
        for item in items:
            self.gallery.survey(item)
        if sitters := self._group(name, _surveyed(items)).sitters:
            return sitters
        raise NoFaceError(f"the collection has no face by {name} that is clear enough to measure")

    def artist(self, name: str) -> Artist:
        return self._fit(self.sitters(name), name)

    def collection(self) -> Collection:
        """The works whose faces have been found, in the order in which the commands have them."""
        catalogue = self.gallery.catalogue
        members: dict[str, list[Item]] = {}
        for item in self.gallery.works.values():
            members.setdefault(item.artist, []).append(item)
        groups = [self._group(name, _surveyed(items)) for name, items in members.items()]
        places = {work: place for place, work in enumerate(catalogue.works)}
        sitters = chain.from_iterable(group.sitters for group in groups)
        left_out = tuple(chain.from_iterable(group.left_out for group in groups))
        ordered = sorted(sitters, key=lambda sitter: places.get(sitter.work, 0))
        return Collection(catalogue, tuple(ordered), left_out)

    @contextmanager
    def use(self, *, by: str = "artist", texture: bool = True) -> Iterator["Study"]:
        """The study of `collection`, for one thread at a time."""
        from limner.study.analysis import Study

        with self._turn:
            if not (collection := self.collection()).sitters:
                raise NoFaceError("the collection has no face yet that is clear enough to measure")
            key = by, texture
            if key not in self._made or self._made[key][0] != collection.sitters:
                study = Study(collection.grouped_by(by), texture=texture)
                self._made[key] = collection.sitters, study
            yield self._made[key][1]

    def key_of(self, sitter: Sitter) -> dict[str, str | int]:
        """What the page calls a sitter: its work's id, and its place in that work's list."""
        id = id_of(sitter.work)
        item = self.gallery.works.get(id)
        faces = item.labels.faces if item and item.labels else ()
        gaps = [np.nan_to_num(np.abs(face.points - sitter.face.points)).sum() for face in faces]
        return {"id": id, "index": int(np.argmin(gaps or [0]))}

    def _group(self, name: str, surveyed: _Surveyed) -> Collection:
        gallery = self.gallery
        state = gallery.edition, surveyed
        if name not in self._groups or self._groups[name][0] != state:
            items = (gallery.works.get(id) for id, _ in surveyed)
            works = tuple(item.work for item in items if item and item.work and self._holds(item))
            found = Collection(replace(gallery.catalogue, works=works), ())
            if works:
                found = read_collection(
                    found.catalogue, model=gallery.model, min_score=gallery.min_score, pictures=True
                )
            self._groups[name] = state, found
        return self._groups[name][1]

    def _holds(self, item: Item) -> bool:
        assert self.gallery.folder and item.work
        try:
            self.gallery.folder.sidecars(item.work)
        except OutsideError:
            return False
        return True


def _surveyed(items: Iterable[Item]) -> _Surveyed:
    return tuple((item.id, labels.revision) for item in items if (labels := item.labels))
