"""The works of a collection, and what their folders and a metadata table say of them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from limner.collection.dates import parse_year
from limner.collection.labelled import read_labelled
from limner.collection.metadata import TABLE_SUFFIXES, fold, match_rows, read_metadata
from limner.collection.walk import Inputs, find_images
from limner.errors import FormatError, UsageError
from limner.face import Face
from limner.files import StrPath, absolute
from limner.formats.registry import format_of
from limner.formats.table import read_table
from limner.images import IMAGE_SUFFIXES


@dataclass(frozen=True, eq=False)
class Work:
    """One image file.

    Attributes:
        name: its path within the collection.
        fields: "artist" and "folder", and the cells of its row by lower-case header.
        faces: those in a file of landmarks that was given as an input.
    """

    path: Path
    name: str
    fields: Mapping[str, str] = field(default_factory=dict)
    faces: list[Face] | None = None

    @property
    def title(self) -> str:
        """The title in the metadata, or else the name of the file."""
        return self.fields.get("title") or self.path.stem

    @property
    def year(self) -> float | None:
        """The year in the middle of its date, if it has one."""
        return parse_year(self.fields.get("date", ""))

    def value(self, column: str) -> str:
        """Its cell in a column, or "". "decade" and "century" follow from the date."""
        if column not in self.fields and (year := self.year) is not None:
            start, era = int(abs(year)), " BC" if year < 0 else ""
            spans = {
                "decade": f"{start // 10 * 10}s{era}",
                "century": f"{start // 100 * 100}-{start // 100 * 100 + 99}{era}",
            }
            return spans.get(column, "")
        return self.fields.get(column, "")


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Works, with a line for each row or file on which the table and the folders disagree."""

    name: str
    works: tuple[Work, ...]
    sources: tuple[Path, ...] = ()  # The table, and files of landmarks.
    mismatches: tuple[str, ...] = ()
    others: tuple[Work, ...] = ()  # Those that `where` passed over.

    @property
    def files(self) -> list[Path]:
        """Every file that it was read from."""
        return [*(work.path for work in self.works + self.others), *self.sources]

    def where(self, conditions: Iterable[tuple[str, str]]) -> "Catalogue":
        """Only the works that have, in each column named, one of the values named for it."""
        wanted = defaultdict(set)
        for column, value in conditions:
            wanted[fold(column)].add(fold(value))
        works = self.works
        for column, values in wanted.items():
            labels = self.labels(column)
            known = sorted({labels[work] for work in works} - {""})
            if not (works := tuple(work for work in works if fold(labels[work]) in values)):
                asked, listed = " or ".join(sorted(values)), ", ".join(known[:20])
                raise UsageError(f"no work has the {column} {asked}; there are: {listed}")
        kept = set(works)
        others = tuple(work for work in self.works if work not in kept)
        return replace(self, works=works, others=self.others + others)

    def labels(self, column: str) -> dict[Work, str]:
        """Each work's group by a column, or "". Spellings that differ only in case are one."""
        column = fold(column)
        known = dict.fromkeys(name for work in self.works for name in work.fields)
        known |= dict.fromkeys(["decade", "century"] if "date" in known else [])
        if column not in known:
            raise UsageError(f"there is no column {column!r}, only {', '.join(known)}")
        values = {work: " ".join(work.value(column).split()) for work in self.works}
        rarest_first = Counter(values.values()).most_common()[::-1]
        spelling = {fold(value): value for value, _ in rarest_first}
        return {work: spelling[fold(value)] for work, value in values.items()}


def read_catalogue(
    inputs: Inputs, metadata: StrPath | None = None, *, skip: Iterable[StrPath] = ()
) -> Catalogue:
    """List the works among files, folders, globs and files of landmarks.

    A work's artist is the sub-folder that it lies in, unless a table says otherwise. The table is
    `metadata`, or one among the inputs, or a lone folder's `metadata.csv`, `.tsv` or `.xlsx`.
    The search stays out of the folders in `skip`.
    """
    given = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    label_files = [path for path in given if _holds_landmarks(path)]
    given = [path for path in given if path not in label_files]
    tables = [path for path in given if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()]
    places = [path for path in given if path not in tables]
    if not places and not label_files:
        places = [path.parent for path in tables]
    table = _one_table([*tables, Path(metadata)] if metadata else tables, places)

    labelled = [pair for path in label_files for pair in read_labelled(path)]
    paths = _distinct([*find_images(places, skip=skip), *(path for path, _ in labelled)])
    if not paths:
        raise UsageError(f"found no image in {', '.join(map(str, places + label_files))}")
    if len(paths) == 1 and not paths[0].exists():
        raise UsageError(f"{paths[0]}: no such file or folder")
    folders = {absolute(place) for place in places if place.is_dir()}
    root = Path(os.path.commonpath([*folders, *(absolute(path).parent for path in paths)]))
    faces = {absolute(path): found for path, found in labelled}
    works = [
        replace(work, faces=faces.get(absolute(work.path)))
        for work in _works_in_folders(paths, root, folders)
    ]
    catalogue = Catalogue(_as_name(root.name), tuple(works), tuple(label_files))
    return _with_table(catalogue, table) if table else catalogue


def _holds_landmarks(path: Path) -> bool:
    if path.suffix.lower() in IMAGE_SUFFIXES or not path.is_file():
        return False
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return format_of(path) is not None
    try:
        return any(read_table(path, required=["x_0", "y_67"]))
    except FormatError:
        return False


def _one_table(named: list[Path], places: list[Path]) -> Path | None:
    tables = named
    if not named and len(places) == 1 and places[0].is_dir():
        names = {f"metadata{suffix}" for suffix in TABLE_SUFFIXES}
        tables = sorted(path for path in places[0].iterdir() if path.name.lower() in names)
    if len(tables) > 1:
        raise UsageError(f"name one metadata table, of {' and '.join(map(str, tables))}")
    return tables[0] if tables else None


def _with_table(catalogue: Catalogue, table: Path) -> Catalogue:
    works = catalogue.works
    artists = [work.fields["artist"] for work in works]
    rows, mismatches = match_rows(read_metadata(table), [work.path for work in works], artists)
    mismatches += [
        f"{work.name} has no row in {table.name}"
        for index, work in enumerate(works)
        if index not in rows
    ]
    described = _described(works, rows)
    mismatches += [
        f"{work.name} counts as undated: there is no year in {work.fields['date']!r}"
        for work in described
        if work.fields.get("date") and work.year is None
    ]
    sources = (*catalogue.sources, table)
    return replace(catalogue, works=described, sources=sources, mismatches=tuple(mismatches))


def _described(works: Sequence[Work], rows: Mapping[int, Mapping[str, str]]) -> tuple[Work, ...]:
    """The works with their rows. One for which the table names no artist may take its folder's."""
    named: dict[str, dict[str, str]] = defaultdict(dict)
    for index, row in rows.items():
        if artist := row.get("artist"):
            named[works[index].fields["artist"]][fold(artist)] = artist
    described = []
    for index, work in enumerate(works):
        row, artist = rows.get(index, {}), work.fields["artist"]
        if artist in named:
            names = list(named[artist].values())
            artist = names[0] if len(names) == 1 and "/" in work.name else ""
        fields = {**work.fields, **row, "artist": row.get("artist") or artist}
        described.append(replace(work, fields=fields))
    return tuple(described)


def _distinct(paths: Iterable[Path]) -> list[Path]:
    return list({absolute(path): path for path in paths}.values())


def _works_in_folders(paths: list[Path], root: Path, given: set[Path]) -> list[Work]:
    places = [absolute(path) for path in paths]
    tops = [next((up for up in place.parents if up in given), root) for place in places]
    divided = {top for top, place in zip(tops, places, strict=True) if place.parent != top}
    works = []
    for path, place, top in zip(paths, places, tops, strict=True):
        # Loose files are by their folder's artist, unless artists' folders lie beside them.
        folders = place.relative_to(top).parts[:-1] or ("" if top in divided else top.name,)
        fields = {"artist": _as_name(folders[0]), "folder": _printable("/".join(folders))}
        works.append(Work(path, _printable(place.relative_to(root).as_posix()), fields))
    return works


def _printable(name: str) -> str:
    """A file's name may hold bytes that are not text, which no page or table can."""
    return name.encode(errors="replace").decode()


def _as_name(folder: str) -> str:
    return _printable(folder).replace("_", " ")
