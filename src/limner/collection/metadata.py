"""Metadata tables: a row for each work, as a spreadsheet saves it."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from limner.formats.table import header_key, read_table
from limner.images import IMAGE_SUFFIXES

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
# The columns that limner gives a meaning to, and the headers that it takes for each, best first.
HEADERS = {
    "file": ("file", "file name", "file path", "image file", "path", "image"),
    "artist": ("artist", "artist name", "painter", "creator", "maker"),
    "title": ("title", "work title", "object title"),
    "date": ("date", "year", "dated"),
}

# A row's line in the table, and its cells by column.
NumberedRow = tuple[int, dict[str, str]]


@lru_cache(maxsize=1024)
def fold(text: str) -> str:
    """A form of a name in which case, underscores, spacing and how accents are coded are lost."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def read_metadata(path: Path) -> Iterator[NumberedRow]:
    """The rows of a table, with folded headers, and each of `HEADERS` under its own name too."""
    for row in read_table(path, required=[HEADERS["file"]]):
        # An accent can be coded in two ways, which would make two groups of one painter.
        composed = {header: unicodedata.normalize("NFC", cell) for header, cell in row.items()}
        cells = {fold(header): cell for header, cell in composed.items() if header}
        keyed = {header_key(header): cell for header, cell in composed.items()}
        for column, headers in HEADERS.items():
            if present := [key for key in map(header_key, headers) if key in keyed]:
                cells[column] = keyed[present[0]]
        yield row.line, cells


def match_rows(
    rows: Iterable[NumberedRow], paths: Sequence[Path], folder_artists: Sequence[str]
) -> tuple[dict[int, dict[str, str]], list[str]]:
    """The row of each path, by the path's index, and a line for each row that fits none.

    A row may name its file with or without folders and suffix, in any case, and by a path on
    another machine. Between files of one name, it goes to the one in the folder of its artist.
    """
    by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, path in enumerate(paths):
        folders = _parts(str(path.absolute().parent))
        by_ending[(*folders[-1:], "")].append(index)
        for start in range(len(folders) + 1):
            for name in {fold(path.name), fold(path.stem)}:
                by_ending[(*folders[start:], name)].append(index)

    matched: dict[int, NumberedRow] = {}
    mismatches = []
    for line, cells in rows:
        name = cells["file"]
        found = _files_named(name, by_ending)
        if len(found) > 1:
            artist = fold(cells.get("artist", ""))
            exact = [index for index in found if paths[index].as_posix().endswith(name)] or found
            found = [index for index in exact if fold(folder_artists[index]) == artist] or exact
        if not name:
            mismatches.append(f"row {line} names no file")
        elif not found:
            mismatches.append(f"row {line}: there is no image {name}")
        elif len(found) > 1:
            mismatches.append(f"row {line}: {len(found)} images are called {name}; give its folder")
        elif found[0] in matched:
            mismatches.append(f"row {line}: {name} is described by row {matched[found[0]][0]}")
        else:
            matched[found[0]] = line, cells
    return {index: cells for index, (_, cells) in matched.items()}, mismatches


def _parts(path: str) -> list[str]:
    return [fold(part) for part in path.replace("\\", "/").split("/") if part not in ("", ".")]


def _files_named(name: str, by_ending: dict[tuple[str, ...], list[int]]) -> list[int]:
    """The files whose paths end most like `name`. Scans get converted, so the suffix may differ."""
    parts = _parts(name)
    if not parts:
        return []
    stem, dot, suffix = parts[-1].rpartition(".")
    names = [parts[-1], stem] if dot + suffix in IMAGE_SUFFIXES else [parts[-1]]
    folders = parts[:-1]
    # Once a row's folder is one of the collection's, its file must lie there.
    known = bool(folders) and (folders[-1], "") in by_ending
    for start in range(len(folders) + (not known)):
        for last in names:
            if found := by_ending.get((*folders[start:], last)):
                return found
    return []
