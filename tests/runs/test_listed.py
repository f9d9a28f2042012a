import io

import pytest

from limner.errors import UsageError
from limner.runs.listed import given_inputs

NAMES = ["a b.jpg", "é/肖像.png", "https://museum.example/m?a=1"]


@pytest.mark.parametrize(
    "listed",
    [
        "\n".join(NAMES).encode(),
        "".join(f"{name}\0" for name in NAMES).encode(),
        "".join(f'"{name}" \r\n\r\n' for name in NAMES).encode("utf-8-sig"),
        "\r\n".join(NAMES).encode("utf-16"),
    ],
    ids=["plain", "find -print0", "spreadsheet", "PowerShell"],
)
def test_a_list_on_standard_input(monkeypatch, listed):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(listed)))
    monkeypatch.setattr("limner.runs.listed._PIECE", 12)
    with given_inputs(["first", "-", "last"]) as inputs:
        assert list(inputs) == list(inputs) == ["first", *NAMES, "last"]


def test_an_image_is_no_list(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xff\xd8\xff\xe0\0\n")))
    with pytest.raises(UsageError, match="holds an image"), given_inputs(["-"]):
        pass
