"""The works of a collection, and what their folders and a metadata table say of them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from limner.attempts import Failure, attempt
from limner.collection.dates import parse_year
from limner.collection.metadata import TABLE_SUFFIXES, fold, match_rows, read_metadata
from limner.collection.signed import is_signed
from limner.collection.walk import Inputs, Walk, each_input
from limner.errors import FormatError, UsageError
from limner.files import StrPath, absolute, printable
from limner.formats.record import Record
from limner.formats.registry import format_of, read_records
from limner.formats.table import read_table
from limner.images import IMAGE_SUFFIXES, count_pages
from limner.outputs import is_own_output

# Most works are of these kinds, which are listed without being opened to count pages.
_ONE_PAGE = frozenset({".jpg", ".jpeg", ".png", ".webp", ".jp2"})


@dataclass(frozen=True, eq=False)
class Work:
    """One image file, or one page of a file that has several.

    Attributes:
        name: its path within the collection.
        fields: "artist" and "folder", and the cells of its row by lower-case header.
        listed: its entry in a file of landmarks that was given as an input.
        page: from 0.
    """

    path: Path
    name: str
    fields: Mapping[str, str] = field(default_factory=dict)
    listed: Record | None = None
    page: int = 0

    @property
    def title(self) -> str:
        """The title in the metadata, or else the name of the file."""
        return self.fields.get("title") or printable(self.path.stem)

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
    """Works, and `mismatches`: a line for what was passed over, or does not fit the table."""

    name: str
    works: tuple[Work, ...]
    sources: tuple[Path, ...] = ()  # The table, and files of landmarks.
    mismatches: tuple[str, ...] = ()
    others: tuple[Work, ...] = ()  # Those that `where` passed over.

    @property
    def files(self) -> list[Path]:
        """Every file that it was read from."""
        return [*(work.path for work in self.works + self.others), *self.sources]

    @property
    def columns(self) -> list[str]:
        """What the works can be grouped by."""
        names = [*{name: None for work in self.works for name in work.fields}]
        return list(dict.fromkeys([*names, "decade", "century"])) if "date" in names else names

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
        if column not in (known := self.columns):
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
    The search stays out of the folders in `skip`. Pictures that limner made are not works, unless
    there are no others.
    """
    given = list(map(Path, each_input(inputs)))
    label_files = [path for path in given if _holds_landmarks(path)]
    given = [path for path in given if path not in label_files]
    tables = [path for path in given if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()]
    places = [path for path in given if path not in tables]
    if not places and not label_files:
        places = [path.parent for path in tables]
    table = _one_table([*tables, Path(metadata)] if metadata else tables, places)

    walk = Walk(skip=skip, is_own=lambda path: is_signed(path) or is_own_output(path))
    paths = [Path(path) for place in places for path in walk.images(place)]
    pages = _pages(
        paths, [record for path in label_files for record in read_records(path, strict=False)]
    )
    # Overlays and crops may also come by name, from a shell's `*` or a file of landmarks.
    if 0 < len(own := {page for page in pages if is_signed(page.path)}) < len(pages):
        for page in filter(own.__contains__, pages):
            walk.pass_over_own(str(page.path))
        pages = [page for page in pages if page not in own]
    if not pages:
        named = ", ".join(map(str, places + label_files))
        raise UsageError("; ".join([f"found no image in {named}", *walk.notes()]))
    if len(pages) == 1 and not pages[0].path.exists():
        raise UsageError(f"{pages[0].path}: no such file or folder")
    folders = {absolute(place) for place in places if place.is_dir()}
    root = Path(os.path.commonpath([*folders, *map(absolute, {p.path.parent for p in pages})]))
    works = tuple(_in_folders(pages, root, folders))
    catalogue = Catalogue(_as_name(root.name), works, tuple(label_files), tuple(walk.notes()))
    catalogue = _with_table(catalogue, table) if table else catalogue
    undated = [
        f"{work.name} counts as undated: {work.fields['date']!r} is not understood as a date"
        for work in catalogue.works
        if work.fields.get("date") and work.year is None
    ]
    return replace(catalogue, mismatches=(*catalogue.mismatches, *undated))


def described_images(
    names: Iterable[str], table: StrPath
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Each image's row of a metadata table, and a line for each row or image that has no match."""
    paths = list(dict.fromkeys(names))
    images = list(map(Path, paths))
    folders = [_as_name(absolute(path).parent.name) for path in images]
    rows, mismatches = match_rows(read_metadata(Path(table)), images, folders)
    mismatches += [
        f"{path} has no row in {Path(table).name}" for n, path in enumerate(paths) if n not in rows
    ]
    return {paths[index]: row for index, row in rows.items()}, mismatches


def _pages(paths: Sequence[Path], records: Sequence[Record]) -> list[Work]:
    """A work, still without a name, for each page of these files and each record; none twice."""
    works = [Work(path, "", page=page) for path in paths for page in range(_page_count(path))]
    works += [Work(Path(record.image), "", {}, record, record.page or 0) for record in records]
    real = cache(os.path.realpath)
    return list({(real(w.path.parent), w.path.name, w.page): w for w in works}.values())


def _page_count(path: Path) -> int:
    """A file that cannot be read is one work, which fails when its faces are wanted."""
    if path.suffix.lower() in _ONE_PAGE or not path.is_file():
        return 1
    count = attempt(count_pages, path)
    return 1 if isinstance(count, Failure) else count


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
    files = list({work.path: work for work in works}.values())
    artists = [work.fields["artist"] for work in files]
    rows, mismatches = match_rows(read_metadata(table), [work.path for work in files], artists)
    mismatches += [
        f"{work.name.removesuffix(_page_mark(work))} has no row in {table.name}"
        for index, work in enumerate(files)
        if index not in rows
    ]
    described = _described(works, {files[index].path: row for index, row in rows.items()})
    sources = (*catalogue.sources, table)
    return replace(
        catalogue, works=described, sources=sources, mismatches=(*catalogue.mismatches, *mismatches)
    )


def _described(works: Sequence[Work], rows: Mapping[Path, Mapping[str, str]]) -> tuple[Work, ...]:
    """The works with their rows. One for which the table names no artist may take its folder's."""
    named: dict[str, dict[str, str]] = defaultdict(dict)
    for work in works:
        if artist := rows.get(work.path, {}).get("artist"):
            named[work.fields["artist"]][fold(artist)] = artist
    described = []
    for work in works:
        row, artist = rows.get(work.path, {}), work.fields["artist"]
        if artist in named:
            names = list(named[artist].values())
            artist = names[0] if len(names) == 1 and "/" in work.name else ""
        fields = {**work.fields, **row, "artist": row.get("artist") or artist}
        described.append(replace(work, fields=fields))
    return tuple(described)


def _in_folders(works: Sequence[Work], root: Path, given: set[Path]) -> Iterator[Work]:
    """The works with their names, and with the fields that their folders and records give."""
    homes = {parent: absolute(parent) for parent in {work.path.parent for work in works}}
    tops = {
        home: next((up for up in (home, *home.parents) if up in given), root)
        for home in homes.values()
    }
    divided = {top for home, top in tops.items() if home != top}

    @cache
    def place(parent: Path) -> tuple[str, dict[str, str]]:
        """What the names of a folder's works start with, and their fields."""
        top = tops[home := homes[parent]]
        # Loose files are by their folder's artist, unless artists' folders lie beside them.
        folders = home.relative_to(top).parts or ("" if top in divided else top.name,)
        fields = {"artist": _as_name(folders[0]), "folder": printable("/".join(folders))}
        return "".join(f"{part}/" for part in home.relative_to(root).parts), fields

    for work in works:
        start, fields = place(work.path.parent)
        if work.listed:
            fields = fields | {
                fold(key): cell for key, cell in work.listed.metadata.items() if cell
            }
        name = printable(start + work.path.name) + _page_mark(work)
        yield replace(work, name=name, fields=fields)


def _page_mark(work: Work) -> str:
    return f", page {work.page + 1}" if work.page else ""


def _as_name(folder: str) -> str:
    return printable(folder).replace("_", " ")
