"""The faces of a collection that are fit to be measured, and why the others are not."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from limner.attempts import Failure, try_each
from limner.collection.faces import ImageFaces, find_faces
from limner.collection.scans import CloseUp, Scan
from limner.collection.walk import Inputs
from limner.collection.works import Catalogue, Work, read_catalogue
from limner.errors import ImageError, NoFaceError, UsageError
from limner.face import Face
from limner.files import StrPath
from limner.formats.plain import rounded
from limner.formats.sidecar import may_hold_sidecars
from limner.images import image_size
from limner.notebook import Headlined
from limner.parallel import available_cores
from limner.shape.frontal import completed, shows_enough

# Columns and values. A work matches if it has, in each column named, one of the values named.
Conditions = Mapping[str, str] | Iterable[tuple[str, str]]

LEAST_CONFIDENCE = 0.3
LEAST_SIZE = 24
_log = logging.getLogger("limner")


@dataclass(frozen=True, eq=False)
class Sitter:
    """A face in a work.

    Attributes:
        number: its place among the work's faces, from 1 for the largest.
        group: the artist, or whatever else the collection is grouped by; "" if that is not known.
        digest: the hash of the work's file.
        from_file: whether its points come from a landmark file, and not from detection.
    """

    work: Work
    face: Face
    number: int
    group: str
    digest: str
    from_file: bool

    @property
    def name(self) -> str:
        """Its work's name, and its number unless it is the largest face."""
        return self.work.name + f", face {self.number}" * (self.number > 1)

    @property
    def scan(self) -> Scan:
        return Scan(self.work.path, self.digest, page=self.work.page)

    def close_up(self) -> CloseUp:
        return self.scan.close_up(self.face)


@dataclass(frozen=True)
class LeftOut:
    """A work, or one of its faces, that is not used. `failed`: a file could not be read."""

    name: str
    reason: str
    failed: bool = False

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Collection(Headlined):
    """The usable faces of a catalogue's works, in order of file name."""

    catalogue: Catalogue
    sitters: tuple[Sitter, ...]
    left_out: tuple[LeftOut, ...] = ()
    by: str = "artist"
    threads: int = field(default_factory=available_cores)

    @cached_property
    def groups(self) -> dict[str, list[Sitter]]:
        """The sitters of each group, in order of the groups' names."""
        groups = defaultdict(list)
        for sitter in sorted(self.sitters, key=lambda sitter: sitter.group.casefold()):
            if sitter.group:
                groups[sitter.group].append(sitter)
        return dict(groups)

    def __repr__(self) -> str:
        return f"Collection({self.catalogue.name!r}, faces={len(self.sitters)})"

    def _headlines(self) -> Iterator[tuple[str, str]]:
        yield self.catalogue.name, f"{len(self.sitters)} faces; {len(self.left_out)} left out"
        yield from ((group, str(len(sitters))) for group, sitters in self.groups.items())

    def require_faces(self) -> "Collection":
        """This collection, or an error that says why each of its works was left out."""
        if self.sitters:
            return self
        lines = [f"\n  {entry}" for entry in self.left_out]
        raise NoFaceError(f"{self.catalogue.name} has no usable face:{''.join(lines)}")

    def logged(self) -> "Collection":
        """`require_faces`, with a warning in the log for each thing that is left out."""
        for mismatch in self.require_faces().catalogue.mismatches:
            _log.warning("%s", mismatch)
        for entry in self.left_out:
            _log.warning("left out %s", entry)
        return self

    def where(self, conditions: Conditions) -> "Collection":
        """Only the faces of the works that match."""
        if not (pairs := _pairs(conditions)):
            return self
        catalogue = self.catalogue.where(pairs)
        works = set(catalogue.works)
        sitters = tuple(sitter for sitter in self.sitters if sitter.work in works)
        return replace(self, catalogue=catalogue, sitters=sitters)

    def grouped_by(self, column: str) -> "Collection":
        """The same faces, in the groups of another column."""
        if column == self.by:
            return self
        labels = self.catalogue.labels(column)
        sitters = tuple(replace(sitter, group=labels[sitter.work]) for sitter in self.sitters)
        return replace(self, sitters=sitters, by=column)


def faces_of(sitters: Sequence[Sitter]) -> list[Face]:
    return [sitter.face for sitter in sitters]


def doubt_about(face: Face, min_score: float = 0.5) -> str | None:
    """Why a detected face cannot be trusted, if it cannot. A person's word is taken."""
    if face.status != "detected":
        return None
    x0, y0, x1, y1 = face.box
    if (size := max(x1 - x0, y1 - y0)) < LEAST_SIZE:
        return f"too small: the face is {size:.0f} px long"
    if face.score < min_score:
        return f"unsure that it is a face (score {face.score:.2f})"
    if (confidence := face.confidence[face.visible].mean()) < LEAST_CONFIDENCE:
        return f"unsure of its points (mean confidence {confidence:.2f})"
    return None


def measurable(face: Face) -> Face:
    """A face as it is measured: the same from the detector as from a file, and with 68 points.

    Missing points stay hidden, but are put where a head would have them, for cutting and drawing.
    """
    if not shows_enough(face.points, face.visible):
        raise UsageError("too few of its points are visible, or they lie on one line")
    points = face.points.astype(float)
    if np.isnan(points).any():
        points = completed(points[None], face.visible[None])[0]
    return replace(face, points=rounded(points))


def read_collection(
    inputs: Inputs | Catalogue,
    *,
    metadata: StrPath | None = None,
    by: str = "artist",
    where: Conditions = (),
    all_faces: bool = False,
    keep_all: bool = False,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
    threads: int | None = None,
    pictures: bool = False,
) -> Collection:
    """Find the faces of a collection: in landmark files, in the cache, or else by detection.

    Args:
        inputs: files, folders, globs and files of landmarks, or a catalogue that is already read.
        metadata: a CSV or xlsx table with a row for each file.
        by: the column to group by, or "folder", "decade" or "century".
        where: columns and values; only the works that match are read.
        all_faces: take every face of a work, and not only the largest that is usable.
        keep_all: keep small and unsure faces, and copies of a file, too.
        redetect: pass over landmark files.
        model, min_score: the detector, and its threshold.
        pictures: make the close-ups now, so that a damaged image is left out and not met later.
    """
    catalogue = inputs if isinstance(inputs, Catalogue) else read_catalogue(inputs, metadata)
    catalogue = catalogue.where(_pairs(where))
    labels, is_labelled = catalogue.labels(by), cache(may_hold_sidecars)

    def survey(work: Work) -> list[Sitter | LeftOut]:
        scan = Scan(work.path, page=work.page)
        if work.listed is None or redetect:
            unlabelled = redetect or not is_labelled(work.path.parent)
            found = find_faces(
                scan, redetect=unlabelled, model=model, min_score=min_score, threads=1
            )
        elif work.listed.error is not None:
            raise ImageError(work.listed.error)
        else:
            found = ImageFaces(work.listed.faces, work.path)
        from_file = found.file is not None
        if not found.faces:
            lack = "its landmark file says that it has no face" if from_file else "no face found"
            return [LeftOut(work.name, lack)]
        entries: list[Sitter | LeftOut] = []
        for number, face in enumerate(found.faces, 1):
            try:
                face = measurable(face)
                reason = _outside(face, scan) if from_file else None
                reason = reason or (None if keep_all else doubt_about(face, min_score))
            except UsageError as error:
                reason = str(error)
            if reason:
                name = work.name + f", face {number}" * (len(found.faces) > 1)
                entries.append(LeftOut(name, reason))
                continue
            entries.append(Sitter(work, face, number, labels[work], scan.digest, from_file))
            if pictures:
                scan.keep_close_up(face)
            if not all_faces:
                break
        return entries

    threads = threads or available_cores()
    sitters, left_out = [], []
    first_seen: dict[tuple[str, str, bytes], Work] = {}
    for entries in try_each(survey, catalogue.works, threads=threads, description="Finding faces"):
        if isinstance(entries, Failure):
            work = entries.item
            entries = [LeftOut(work.name, entries.reason(work.path), failed=True)]
        for entry in entries:
            if isinstance(entry, Sitter) and not keep_all:
                identity = (entry.group, entry.digest, entry.face.points.tobytes())
                if (first := first_seen.setdefault(identity, entry.work)) is not entry.work:
                    entry = LeftOut(entry.work.name, f"a copy of {first.name}")
            if isinstance(entry, Sitter):
                sitters.append(entry)
            else:
                left_out.append(entry)
    return Collection(catalogue, tuple(sitters), tuple(left_out), by, threads)


def _pairs(conditions: Conditions) -> list[tuple[str, str]]:
    return list(conditions.items() if isinstance(conditions, Mapping) else conditions)


def _outside(face: Face, scan: Scan) -> str | None:
    width, height = image_size(scan.path, page=scan.page)
    x, y = face.points[face.visible].mean(axis=0)
    if not (0 <= x < width and 0 <= y < height):
        return f"its landmark file puts the face outside the {width} x {height} image"
    return None
