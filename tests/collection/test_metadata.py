from limner.collection.metadata import read_metadata


def test_columns_get_their_own_names_and_accents_one_coding(tmp_path):
    table = tmp_path / "works.csv"
    table.write_text("File Name,Painter,Object Title\na.jpg,Ce\u0301zanne,Flora\n", "utf-8")
    ((_, cells),) = read_metadata(table)
    assert [cells[name] for name in ("file", "artist", "title")] == ["a.jpg", "C\xe9zanne", "Flora"]
