import os
import unicodedata

import numpy as np
import openpyxl
import pytest
from PIL import Image

from limner import Record, write_records
from limner.collection.scans import Scan
from limner.collection.signed import signed
from limner.collection.sitters import read_collection
from limner.collection.works import read_catalogue
from limner.errors import FormatError, UsageError
from limner.images import encode_image
from limner.outputs import Outputs

ROWS = [
    ["FILE", "Artist", "Title", "Date", "School"],
    ["a.jpg", "Dürer", "Öl, auf Holz", "c. 1500", "German"],
    ["b.jpg", "Velázquez", "=Infanta", "1653-57", "Spanish"],
]


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def artists(catalogue, column="artist"):
    return {work.name: label for work, label in catalogue.labels(column).items()}


def with_table(root, text):
    (root / "metadata.csv").write_text(text, encoding="utf-8")
    return read_catalogue(root)


def test_sub_folders_are_artists_and_loose_files_have_none(tmp_path):
    folder_of(tmp_path, "El_Greco/a.jpg", "El_Greco/late/b.jpg", "Goya/a.jpg", "whose.jpg")
    catalogue = read_catalogue(tmp_path)
    assert list(artists(catalogue).values()) == ["El Greco", "El Greco", "Goya", ""]
    assert artists(catalogue, "folder")["El_Greco/late/b.jpg"] == "El_Greco/late"


def test_folders_named_outright_are_artists_wherever_they_lie(tmp_path):
    folder_of(tmp_path, "x/y/Goya/a.jpg", "z/Titian/a.jpg")
    inputs = [tmp_path / "x/y/Goya", tmp_path / "z/Titian", tmp_path / "z/Titian/a.jpg"]
    assert artists(read_catalogue(inputs)) == {"x/y/Goya/a.jpg": "Goya", "z/Titian/a.jpg": "Titian"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "xlsx"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_tables_as_spreadsheets_save_them(tmp_path, encoding, separator):
    rows = [["Portraits in the east wing"], [], *ROWS]
    if encoding == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.active["C5"].data_type = "s"
        book.save(table := tmp_path / "table.xlsx")
    else:
        text = "\r\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows)
        (table := tmp_path / "table.csv").write_bytes(text.encode(encoding))
    catalogue = read_catalogue(folder_of(tmp_path / "scans", "a.jpg", "b.jpg"), table)
    assert artists(catalogue) == {"a.jpg": "Dürer", "b.jpg": "Velázquez"}
    described = [(work.title, work.year) for work in catalogue.works]
    assert described == [("Öl, auf Holz", 1500), ("=Infanta", 1655)]
    assert list(artists(catalogue, "SCHOOL").values()) == ["German", "Spanish"]
    assert list(artists(catalogue, "decade").values()) == ["1500s", "1650s"]
    assert not catalogue.mismatches


@pytest.mark.parametrize(
    "cell",
    [
        "Goya/Niña.JPG",
        "niña.jpg",
        "Niña",
        "Niña.tif",
        "Goya\\Niña.JPG",
        "D:\\scans\\Goya\\Niña.JPG",
    ],
)
def test_a_row_may_name_its_file_in_many_ways(tmp_path, cell):
    folder_of(tmp_path, unicodedata.normalize("NFD", "Goya/Niña.JPG"))
    assert with_table(tmp_path, f"File name,Title\n{cell},Girl").works[0].title == "Girl"


def test_rows_and_files_that_do_not_match_are_listed(tmp_path):
    folder_of(tmp_path, "Goya/1.jpg", "Goya/2.jpg", "Titian/1.jpg", "Titian/3.jpg")
    rows = "1.jpg,Titian\n1.jpg,\n2.jpg,F. Goya\n2.jpg,Goya\nlost.jpg,Goya\nGoya/3.jpg,Goya\n,Goya"
    catalogue = with_table(tmp_path, f"file,artist\n{rows}")
    assert catalogue.mismatches == (
        "row 3: 2 images are called 1.jpg; give its folder",
        "row 5: 2.jpg is described by row 4",
        "row 6: there is no image lost.jpg",
        "row 7: there is no image Goya/3.jpg",
        "row 8 names no file",
        "Goya/1.jpg has no row in metadata.csv",
        "Titian/3.jpg has no row in metadata.csv",
    )
    assert list(artists(catalogue).values()) == ["F. Goya", "F. Goya", "Titian", "Titian"]


def test_a_blank_artist_is_unknown_and_case_does_not_split_a_group(tmp_path):
    folder_of(tmp_path, "1.jpg", "2.jpg", "3.jpg", "4.jpg")
    catalogue = with_table(tmp_path, "file,artist\n1,goya\n2,Goya\n3,Goya\n4,")
    assert list(artists(catalogue).values()) == ["Goya", "Goya", "Goya", ""]


def test_a_date_that_is_not_understood_is_listed(tmp_path):
    catalogue = with_table(folder_of(tmp_path, "1.jpg"), "file,Year\n1,Meiji 23")
    assert catalogue.mismatches == (
        "1.jpg counts as undated: 'Meiji 23' is not understood as a date",
    )


def test_where_keeps_the_works_that_match(tmp_path):
    catalogue = read_catalogue(folder_of(tmp_path, "Goya/1.jpg", "Titian/1.jpg", "Degas/1.jpg"))
    chosen = catalogue.where([("Artist", "goya"), ("artist", "Degas")])
    assert list(artists(chosen).values()) == ["Degas", "Goya"]
    assert len(chosen.files) == 3
    with pytest.raises(UsageError, match="no work has the artist manet; there are: Degas, Goya"):
        catalogue.where([("artist", "Manet")])


def test_errors_name_their_cause(tmp_path):
    with pytest.raises(UsageError, match="found no image"):
        read_catalogue(tmp_path)
    with pytest.raises(UsageError, match="no such file"):
        read_catalogue(tmp_path / "lost")
    with pytest.raises(UsageError, match="no column 'school', only artist, folder"):
        read_catalogue(folder_of(tmp_path, "a.jpg")).labels("school")
    with pytest.raises(FormatError, match="no column called file"):
        with_table(tmp_path, "artist,title\nGoya,Girl")


def test_limners_own_pictures_are_works_only_where_there_are_no_others(tmp_path):
    folder_of(tmp_path, "1.jpg", "2.jpg", "crops/1_1.jpg")
    jpeg = encode_image(np.zeros((8, 8, 3), np.uint8), ".jpg")
    (tmp_path / "crops/1_1.jpg").write_bytes(signed(jpeg))
    Outputs().write(tmp_path / "average.jpg", jpeg)

    catalogue = read_catalogue(tmp_path)
    assert [work.name for work in catalogue.works] == ["1.jpg", "2.jpg"]
    assert all(artists(catalogue).values())
    (note,) = catalogue.mismatches
    assert "that limner made (2)" in note

    def names(*inputs):
        return [work.path.name for work in read_catalogue([tmp_path / n for n in inputs]).works]

    assert names("1.jpg", "crops") == names("1.jpg", "crops/1_1.jpg") == ["1.jpg"]
    assert names("crops") == ["1_1.jpg"]
    assert names("1.jpg", "average.jpg") == ["1.jpg", "average.jpg"]


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_every_page_is_a_work_with_its_files_row(tmp_path, name):
    first, *others = (Image.new("RGB", (60, 80), colour) for colour in ("red", "lime", "blue"))
    first.save(tmp_path / name, save_all=True, append_images=others)
    catalogue = with_table(tmp_path, "file,artist\nbook,Goya")
    assert artists(catalogue) == dict.fromkeys([name, f"{name}, page 2", f"{name}, page 3"], "Goya")
    scans = [Scan(work.path, page=work.page) for work in catalogue.works]
    assert [scan.image.pixels[30, 30].argmax() for scan in scans] == [0, 1, 2]
    assert (len({scan.digest for scan in scans}), catalogue.mismatches) == (3, ())


def test_a_file_of_results_brings_its_failures_pages_and_metadata(tmp_path):
    good, bad = (str(folder_of(tmp_path, name) / name) for name in ("good.tif", "bad.jpg"))
    records = [
        Record(good, page=0),
        Record(good, page=1, metadata={"artist": "Goya"}),
        Record(bad, error=f"{bad}: cut short"),
    ]
    write_records(records, tmp_path / "r.jsonl", "jsonl")
    catalogue = read_catalogue(tmp_path / "r.jsonl")
    _, second, _ = catalogue.works
    assert (second.page, second.fields["artist"]) == (1, "Goya")
    failed = read_collection(catalogue).left_out[-1]
    assert (failed.name, failed.reason, failed.failed) == ("bad.jpg", "cut short", True)


def test_names_that_are_not_text_stay_apart_and_can_be_printed(tmp_path):
    folder_of(tmp_path, os.fsdecode(b"caf\xe9.jpg"), os.fsdecode(b"caf\xe8.jpg"))
    works = read_catalogue(tmp_path).works
    assert [(work.name, work.title) for work in works] == [
        (r"caf\xe8.jpg", r"caf\xe8"),
        (r"caf\xe9.jpg", r"caf\xe9"),
    ]
