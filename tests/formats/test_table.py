import csv
import datetime
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner.errors import FormatError
from limner.formats.parsing import parse_numbers
from limner.formats.table import read_table, table_text, write_table

TABLE = 'File Name,artist\na.jpg,"Cézanne, Paul"\nb.jpg,Dürer\n'
ROWS = [["a.jpg", "Cézanne, Paul"], ["b.jpg", "Dürer"]]
FILE = [("file", "filename")]


def read(path, content):
    path.write_bytes(content)
    return [[cell for cell in row.values() if cell] for row in read_table(path, required=FILE)]


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace("\n", ",,\r\n,,,\r\n"),
        "sep=;\nFILENAME ;artist\na.jpg;Cézanne, Paul\nb.jpg;Dürer",
        "file_name\tartist\na.jpg\tCézanne, Paul\nb.jpg\tDürer",
        'My works; 2024, spring\nFile\n\nfile, artist\na.jpg, "Cézanne, Paul"\nb.jpg, Dürer',
        f"```csv\n{TABLE}```\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_tables_as_spreadsheets_save_them(text, encoding, tmp_path):
    assert read(tmp_path / "a.csv", text.encode(encoding)) == ROWS


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("東洲斎写楽", "cp932"), ("Андрей Рублёв", "cp1251"), ("Cézanne, Dürer", "mac-roman")],
)
def test_other_code_pages(name, encoding, tmp_path):
    end = "\r" if encoding == "mac-roman" else "\r\n"
    content = f"file;artist{end}a.jpg;{name}{end}".encode(encoding)
    assert read(tmp_path / "a.csv", content) == [["a.jpg", name]]


@pytest.mark.parametrize(
    ("name", "encoding", "said"),
    [
        ("Stanisław Wyspiański", "cp1250", "Windows-1250"),
        ("Paul Cézanne", "mac-roman", "MacRoman"),
    ],
)
def test_a_guessed_encoding_is_named_with_a_sample(name, encoding, said, tmp_path, caplog):
    text = f"file,artist\na.jpg,{name}\n"
    for unicode in "utf-8", "utf-8-sig", "utf-16":
        read(tmp_path / "a.csv", text.encode(unicode))
    assert not caplog.messages
    assert read(tmp_path / "a.csv", text.encode(encoding)) == [["a.jpg", name]]
    assert f'a.csv is not Unicode, and was read as {said}, which gives "{name[:6]}' in caplog.text


def test_a_name_that_is_not_unicode(tmp_path):
    assert read(tmp_path / "a.csv", b"\xef\xbb\xbffile\nC\xe9z.jpg\n") == [["C\udce9z.jpg"]]
    for name in "a.csv", "a.xlsx":
        write_table(tmp_path / name, ["file"], [["C\udce9z.jpg"]])
        assert list(read_table(tmp_path / name)) == [{"file": "C\\xe9z.jpg"}]


def test_the_suffix_chooses_a_workbook_or_tabs(tmp_path):
    row = ["=1+1", "007", "bell\a", 1.5, np.float32(2), np.nan, None]
    write_table(tmp_path / "a.XLSX", ["file", *"abcdef"], [row])
    with (tmp_path / "a.XLSX").open("rb") as file:
        cells = openpyxl.load_workbook(file).active[2]
    assert [cell.value for cell in cells] == ["=1+1", "007", "bell\\x07", 1.5, 2, None, None]
    assert cells[0].data_type == "s"
    write_table(tmp_path / "a.tsv", ["file", "a"], [["b, c", 1]])
    assert (tmp_path / "a.tsv").read_bytes() == b"file\ta\r\nb, c\t1\r\n"


def test_an_accent_far_down_a_table_of_numbers(tmp_path):
    text = "file,x\n" + "a.jpg,123.456\n" * 20_000 + "bé.jpg,1\n"
    for encoding in "utf-8", "cp1252":
        assert read(tmp_path / "a.csv", text.encode(encoding))[-1] == ["bé.jpg", "1"]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in ["Works"], [], ["file", "date"], ["a", 1917.0], ["b", datetime.date(1917, 3, 2)]:
        sheet.append(row)
    book.save(stream := io.BytesIO())
    assert read(tmp_path / "a.xlsx", stream.getvalue()) == [["a", "1917"], ["b", "1917-03-02"]]


def test_rows_know_their_lines(tmp_path):
    (tmp_path / "a.csv").write_text('file,note\n\na,"two\nlines"\nb\n')
    rows = list(read_table(tmp_path / "a.csv", required=["file"]))
    assert [(row.line, row["note"]) for row in rows] == [(3, "two\nlines"), (5, "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"title,artist\na,b", "no column called file or filename"),
        (b"file,file\na,b", "two columns"),
        (b"file,artist\na.jpg,Gogh, Vincent van", "line 2: more cells"),
        (b'file,artist\na.jpg,"Gogh\nb.jpg,Klimt', "line 2: a quotation mark"),
        (b"\xd0\xcf\x11\xe0", "save it as"),
        (b"PK\3\4 and no more", "not a readable"),
    ],
)
def test_unclear_tables_are_refused(content, message, tmp_path):
    with pytest.raises(FormatError, match=rf"a\.csv.*{message}"):
        read(tmp_path / "a.csv", content)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    cells = ["=1+1", "+1", "-x", "@a", "'=1", "'plain", -1.5]
    write_table(tmp_path / "a.csv", ["file", *"abcdef"], [cells])
    written = list(csv.reader(io.StringIO((tmp_path / "a.csv").read_text())))[1]
    assert written == ["'=1+1", "'+1", "'-x", "'@a", "''=1", "'plain", "-1.5"]
    assert list(next(read_table(tmp_path / "a.csv")).values()) == list(map(str, cells))


@pytest.mark.parametrize(("name", "start"), [("a", b"file"), ("é", b"\xef\xbb\xbffile")])
def test_only_a_table_beyond_ascii_is_marked(name, start, tmp_path):
    write_table(tmp_path / "a.csv", ["file"], [[name]])
    assert (tmp_path / "a.csv").read_bytes() == table_text(["file"], [[name]]).encode()
    assert (tmp_path / "a.csv").read_bytes().startswith(start)


@given(st.lists(st.integers(-(10**9), 10**9)), st.sampled_from([",.", ".,", " ,", "\xa0,", "'."]))
def test_numbers_in_any_locale(thousandths, marks):
    values = [0.5, *(value / 1000 for value in thousandths)]
    cells = [f"{value:,}".translate(str.maketrans(",.", marks)) for value in values]
    assert parse_numbers(cells).tolist() == values


@pytest.mark.parametrize("cells", [["1,234", "12"], ["1,5", "2.5"]])
def test_an_unclear_comma_is_refused(cells):
    with pytest.raises(ValueError, match="decimal mark"):
        parse_numbers(cells)
