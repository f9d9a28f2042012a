"""Tables, read as spreadsheets save them and written so that text stays text."""

import codecs
import csv
import datetime
import io
import math
import re
import shutil
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from limner.errors import FormatError, UsageError
from limner.files import StrPath, atomic_path, printable, write_atomically
from limner.formats.parsing import read_text, reading

# A column that must be there: its name, or the names that it may go by.
Column = str | Sequence[str]
_Rows = Iterable[Iterable[object]]
_Lines = Iterator[tuple[int, list[str]]]

_HEADER_WITHIN = 50
_SHEET_ROWS = 1_048_576
# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]")


class Row(dict[str, str]):
    """A row's cells by header, both stripped.

    Attributes:
        line: where it starts in the file.
        length: how many cells it had, before it was filled up to the header's length.
    """

    line: int = 0
    length: int = 0


@lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    """What stays of a header when case, spaces and punctuation are set aside."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


def read_table(path: StrPath, *, required: Sequence[Column] = ()) -> Iterator[Row]:
    """The rows of a CSV, TSV or `.xlsx` file, less empty ones.

    The header is the row that names the `required` columns (compared by `header_key`): that settles
    the separator or the sheet, and passes over any titles above it.
    """
    wanted = [[column] if isinstance(column, str) else list(column) for column in required]
    keys = [set(map(header_key, names)) for names in wanted]

    def lacking(cells: list[str]) -> list[int]:
        present = set(map(header_key, cells))
        return [index for index, names in enumerate(keys) if not names & present]

    with reading(path):
        readings = _readings(Path(path))
        heads = [
            (len(lacking(cells)), -sum(map(bool, cells)), line, which, cells)
            for which, (head, _) in enumerate(readings)
            for line, cells in head
        ]
        if not heads:
            raise ValueError("it is empty")
        _, _, header_line, which, header = min(heads)
        if missing := [" or ".join(wanted[index]) for index in lacking(header)]:
            more = f" (and {len(missing) - 3} more)" * (len(missing) > 3)
            raise ValueError(f"it has no column called {', '.join(missing[:3])}{more}")
        for name in header:
            if header.count(name) > 1 and any(header_key(name) in names for names in keys):
                raise ValueError(f"two columns are called {name}")
    columns = {name: header.index(name) for name in header}
    for line, cells in readings[which][1]:
        if line > header_line and cells not in (header, ["```"]):
            if any(cells[len(header) :]):
                raise FormatError(
                    f"{path}, line {line}: more cells than the header has columns; "
                    "put quotes round any cell that holds the separator"
                )
            filled = cells + [""] * (len(header) - len(cells))
            row = Row((name, filled[index]) for name, index in columns.items())
            row.line, row.length = line, len(cells)
            yield row


def _readings(path: Path) -> list[tuple[list[tuple[int, list[str]]], _Lines]]:
    """Each way to read the file (a sheet, or a separator): its first rows, and all of them."""
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise ValueError("this is an old or locked Excel file: save it as .xlsx or CSV")
    if start == b"PK\3\4":
        return [(rows[:_HEADER_WITHIN], iter(rows)) for rows in _sheets(path)]
    lines = io.StringIO(read_text(path), newline="").readlines()
    readings = []
    for separator in ",;\t|":
        head: list[tuple[int, list[str]]] = []
        with suppress(FormatError):
            head.extend(islice(_split(path, lines, separator), _HEADER_WITHIN))
        readings.append((head, _split(path, lines, separator)))
    return readings


def _split(path: Path, lines: list[str], separator: str) -> _Lines:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in rows:
            if any(cells := [_unguarded(cell.strip()) for cell in row]):
                yield line, cells
            line = rows.line_num + 1
    except csv.Error as error:
        raise FormatError(f"{path}, line {line}: a quotation mark is astray ({error})") from error


def _sheets(path: Path) -> list[list[tuple[int, list[str]]]]:
    import openpyxl

    sheets = []
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                rows = ([_shown(cell) for cell in row] for row in sheet.values)
                sheets.append([(line, row) for line, row in enumerate(rows, 1) if any(row)])
    except Exception as error:  # from the zip, XML and workbook layers alike
        raise ValueError(f"not a readable .xlsx workbook ({error})") from error
    return sheets


def _shown(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def write_rows(file: TextIO, header: Sequence[str], rows: _Rows, separator: str = ",") -> None:
    """Write CSV. Give numbers as numbers: a string that looks like a formula gets an apostrophe."""
    writer = csv.writer(file, delimiter=separator)
    for row in chain([header], rows):
        writer.writerow([_guarded(cell) if isinstance(cell, str) else cell for cell in row])


def _guarded(cell: str) -> str:
    return "'" * bool(_FORMULA.match(cell)) + printable(cell)


def workbook_bytes(header: Sequence[str], rows: _Rows) -> bytes:
    """An `.xlsx` file of one sheet, in which no text is a formula."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("limner")
    sheet.freeze_panes = "A2"

    def cell_of(value: Any) -> Any:
        if value == "" or (isinstance(value, float) and not math.isfinite(value)):
            return None
        if not isinstance(value, str):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub(lambda odd: f"\\x{ord(odd[0]):02x}", printable(value))
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    for number, row in enumerate(chain([header], rows), 1):
        if number > _SHEET_ROWS:
            raise UsageError(f"a workbook holds only {_SHEET_ROWS:,} rows: write .csv instead")
        sheet.append(list(map(cell_of, row)))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def table_text(header: Sequence[str], rows: _Rows) -> str:
    """What `write_table` writes, as a string."""
    write_rows(stream := io.StringIO(), header, rows)
    text = stream.getvalue()
    return text if text.isascii() else "\ufeff" + text


def write_table(path: StrPath, header: Sequence[str], rows: _Rows) -> None:
    """Write CSV atomically, a row at a time; or, by the suffix, `.tsv` or an `.xlsx` workbook.

    Excel needs a byte-order mark to see UTF-8, and simple scripts trip over one, so only a table
    that goes beyond ASCII gets it.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        write_atomically(path, workbook_bytes(header, rows))
        return
    with atomic_path(path) as plain:
        with plain.open("w", encoding="utf-8", newline="") as file:
            write_rows(file, header, rows, "\t" if suffix == ".tsv" else ",")
        with plain.open("rb") as lines:
            if all(line.isascii() for line in lines):
                return
        with atomic_path(plain) as marked, marked.open("wb") as copy, plain.open("rb") as content:
            copy.write(codecs.BOM_UTF8)
            shutil.copyfileobj(content, copy)
