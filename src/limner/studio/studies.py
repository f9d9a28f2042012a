"""What is worked out from the collection's faces, and again only when they have changed."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from limner.collection.sitters import Collection, Sitter, points_of, read_collection
from limner.errors import NoFaceError
from limner.shape.artist import Artist
from limner.studio.errors import OutsideError
from limner.studio.gallery import Gallery

if TYPE_CHECKING:
    from limner.study.analysis import Study

# The works of one artist that the survey has reached, and the revisions of their landmarks.
_Surveyed = tuple[tuple[Path, str], ...]


class Studies:
    """Reads the collection an artist at a time, so that a correction has little read again."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._groups: dict[str, tuple[object, Collection]] = {}
        self._made: dict[bool, Study] = {}
        self._turns = {False: threading.Lock(), True: threading.Lock()}
        self._fit = lru_cache(64)(_fit)

    def sitters(self, name: str) -> tuple[Sitter, ...]:
        if sitters := self._group(name, self._surveyed().get(name, ())).sitters:
            return sitters
        raise NoFaceError(f"the collection has no face by {name} that is clear enough to measure")

    def artist(self, name: str) -> Artist:
        return self._fit(self.sitters(name), name)

    def collection(self) -> Collection:
        """All the works that the survey has reached."""
        groups = [self._group(name, works) for name, works in self._surveyed().items()]
        sitters = tuple(chain.from_iterable(group.sitters for group in groups))
        left_out = tuple(chain.from_iterable(group.left_out for group in groups))
        return Collection(self.gallery.catalogue, sitters, left_out)

    @contextmanager
    def use(self, *, texture: bool = False) -> Iterator["Study"]:
        """The study of `collection`, for one thread at a time."""
        from limner.study.analysis import Study

        with self._turns[texture]:
            if not (collection := self.collection()).sitters:
                raise NoFaceError("the collection has no face yet that is clear enough to measure")
            if texture not in self._made or self._made[texture].sitters != collection.sitters:
                self._made[texture] = Study(collection, texture=texture)
            yield self._made[texture]

    def _surveyed(self) -> dict[str, _Surveyed]:
        groups: dict[str, list[tuple[Path, str]]] = {}
        for item in self.gallery.works.values():
            if (labels := item.labels) and isinstance(item.source, Path):
                groups.setdefault(item.artist, []).append((item.source, labels.revision))
        return {name: tuple(works) for name, works in groups.items()}

    def _group(self, name: str, surveyed: _Surveyed) -> Collection:
        gallery = self.gallery
        state = gallery.edition, surveyed
        if name not in self._groups or self._groups[name][0] != state:
            paths = {path for path, _ in surveyed if self._is_inside(path)}
            works = tuple(work for work in gallery.catalogue.works if work.path in paths)
            found = Collection(replace(gallery.catalogue, works=works), ())
            if works:
                found = read_collection(found.catalogue, model=gallery.model, pictures=True)
            self._groups[name] = state, found
        return self._groups[name][1]

    def _is_inside(self, image: Path) -> bool:
        assert self.gallery.folder
        try:
            self.gallery.folder.sidecars(image)
        except OutsideError:
            return False
        return True


def _fit(sitters: Sequence[Sitter], name: str) -> Artist:
    return Artist.from_points(points_of(sitters), name)
