"""The faces of a collection that are fit to be measured, and why the others are not."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from limner.collection.scans import CloseUp, Scan
from limner.collection.walk import Inputs
from limner.collection.works import Catalogue, Work, read_catalogue
from limner.errors import FormatError, ImageError, NoFaceError, reason_of
from limner.face import Face
from limner.files import StrPath
from limner.formats.sidecar import read_sidecar
from limner.images import image_size
from limner.markup import N_POINTS
from limner.parallel import available_cores, map_in_threads
from limner.progress import track
from limner.shape.signature import is_measurable

T = TypeVar("T")
R = TypeVar("R")

MOST_TURN = 60
LEAST_SCORE = 0.5
LEAST_CONFIDENCE = 0.3
LEAST_SIZE = 24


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
    def scan(self) -> Scan:
        return Scan(self.work.path, self.digest)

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
class Collection:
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

    def require_faces(self) -> "Collection":
        """This collection, or an error that says why each of its works was left out."""
        if self.sitters:
            return self
        lines = [f"\n  {entry}" for entry in self.left_out]
        raise NoFaceError(f"{self.catalogue.name} has no usable face:{''.join(lines)}")

    def map(self, function: Callable[[T], R], items: Sequence[T], description: str) -> Iterator[R]:
        """`map`, on this collection's share of the cores and behind a progress bar."""
        return track(map_in_threads(function, items, self.threads), description, total=len(items))


def points_of(sitters: Sequence[Sitter]) -> np.ndarray:
    """The `(N, 68, 2)` points of sitters."""
    return np.array([sitter.face.points for sitter in sitters], float).reshape(-1, N_POINTS, 2)


def doubt_about(face: Face, *, detected: bool = True) -> str | None:
    """Why a face's proportions cannot be trusted, if they cannot."""
    x0, y0, x1, y1 = face.box
    if detected and (size := max(x1 - x0, y1 - y0)) < LEAST_SIZE:
        return f"too small: the face is {size:.0f} px long"
    if abs(face.turn) > MOST_TURN:
        return f"a profile: the head is turned by about {abs(face.turn):.0f} degrees"
    if detected and face.score < LEAST_SCORE:
        return f"unsure that it is a face (score {face.score:.2f})"
    if detected and (confidence := face.confidence.mean()) < LEAST_CONFIDENCE:
        return f"unsure of its points (mean confidence {confidence:.2f})"
    return None


def read_collection(
    inputs: Inputs | Catalogue,
    *,
    metadata: StrPath | None = None,
    by: str = "artist",
    where: Mapping[str, str] | Iterable[tuple[str, str]] = (),
    all_faces: bool = False,
    keep_all: bool = False,
    redetect: bool = False,
    model: StrPath = "accurate",
    threads: int | None = None,
    pictures: bool = False,
) -> Collection:
    """Find the faces of a collection: in landmark files, in the cache, or else by detection.

    Args:
        inputs: files, folders, globs and files of landmarks, or a catalogue that is already read.
        metadata: a CSV or xlsx table with a row for each file.
        by: the column to group by, or "folder", "decade" or "century".
        where: columns and values; only the works that match are read.
        all_faces: take every face of a work, and not only its main sitter, the largest.
        keep_all: keep profiles, unsure faces and copies of a file too.
        redetect: pass over landmark files.
        model: the detector.
        pictures: make the close-ups now, so that a damaged image is left out and not met later.
    """
    catalogue = inputs if isinstance(inputs, Catalogue) else read_catalogue(inputs, metadata)
    catalogue = catalogue.where(where.items() if isinstance(where, Mapping) else where)
    labels = catalogue.labels(by)

    def faces_in(work: Work, scan: Scan) -> tuple[list[Face], bool]:
        if not redetect and work.faces is not None:
            return work.faces, True
        if not redetect and (faces := read_sidecar(scan.path)) is not None:
            return faces, True
        # Imported late: work from landmark files needs no inference engine.
        from limner.detection.detector import get_detector

        return scan.faces(get_detector(os.fspath(model), threads=1)), False

    def survey(work: Work) -> list[Sitter | LeftOut]:
        scan = Scan(work.path)
        faces, from_file = faces_in(work, scan)
        if not faces:
            lack = "its landmark file says that it has no face" if from_file else "no face found"
            return [LeftOut(work.name, lack)]
        faces = sorted(faces, key=lambda face: -face.area)[: None if all_faces else 1]
        # A file beside the image is a person's word; one that lists many may be a detector's.
        detected = not from_file or work.faces is not None
        found: list[Sitter | LeftOut] = []
        for number, face in enumerate(faces, 1):
            fault = _fault_in_file(face, scan) if from_file else None
            if reason := fault or (None if keep_all else doubt_about(face, detected=detected)):
                found.append(LeftOut(work.name + f", face {number}" * (len(faces) > 1), reason))
                continue
            found.append(Sitter(work, face, number, labels[work], scan.digest, from_file))
            if pictures:
                scan.close_up(face)
        return found

    def try_survey(work: Work) -> list[Sitter | LeftOut]:
        try:
            return survey(work)
        except (ImageError, FormatError, OSError) as error:
            return [LeftOut(work.name, reason_of(error, work.path), failed=True)]

    empty = Collection(catalogue, (), (), by, threads or available_cores())
    sitters, left_out = [], []
    first_seen: dict[tuple[str, str, bytes], Work] = {}
    for entries in empty.map(try_survey, catalogue.works, "Finding faces"):
        for entry in entries:
            if isinstance(entry, Sitter) and not keep_all:
                identity = (entry.group, entry.digest, entry.face.points.tobytes())
                if (first := first_seen.setdefault(identity, entry.work)) is not entry.work:
                    entry = LeftOut(entry.work.name, f"a copy of {first.name}")
            if isinstance(entry, Sitter):
                sitters.append(entry)
            else:
                left_out.append(entry)
    return Collection(catalogue, tuple(sitters), tuple(left_out), by, empty.threads)


def _fault_in_file(face: Face, scan: Scan) -> str | None:
    if not is_measurable(face.points):
        return "its landmark file lacks some of the 68 points, or has them all on one line"
    width, height = image_size(scan.path)
    x, y = face.points.mean(axis=0)
    if not (0 <= x < width and 0 <= y < height):
        return f"its landmark file puts the face outside the {width} x {height} image"
    return None
