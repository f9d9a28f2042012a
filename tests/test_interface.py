"""The public names, and how results show themselves."""

import base64
import inspect
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import limner
from limner import errors
from limner.geometry.mean_face import mean_face

FACE = limner.Face(mean_face() * 100, score=0.75, visible=np.arange(68) > 0)


def test_every_public_name_resolves_and_takes_no_untyped_options():
    public = {name: getattr(limner, name) for name in limner.__all__}
    assert {
        name
        for name, each in vars(errors).items()
        if isinstance(each, type) and issubclass(each, limner.LimnerError)
    } <= set(public)
    for name, function in public.items():
        if inspect.isfunction(function):
            kinds = {each.kind for each in inspect.signature(function).parameters.values()}
            assert inspect.Parameter.VAR_KEYWORD not in kinds, name


def test_a_record_shows_its_picture_and_faces_and_its_name_stays_text(tmp_path):
    limner.write_image(path := tmp_path / "a&b.png", np.full((120, 160, 3), 90, np.uint8))
    page = ElementTree.fromstring(limner.Record(str(path), [FACE, FACE])._repr_html_())
    assert page.findtext("p").endswith("a&b.png: 2 faces")
    picture = page.find(".//{*}image").get("href").partition(",")[2]
    assert limner.read_image(base64.b64decode(picture)).shape == (120, 160, 3)
    assert [text.text for text in page.iterfind(".//{*}text")] == ["1", "2"]
    assert [cell.text for cell in page.findall("table/tr")[1]][:2] == ["1", "0.75"]
    hidden = page.find(".//{*}path[@stroke-dasharray]").get("d")
    ends = np.reshape(re.findall(r"[\d.]+", hidden), (-1, 2)).astype(float)
    assert ends == pytest.approx(FACE.points[:2] + 0.5, abs=0.06)


def test_what_has_no_picture_still_shows():
    assert "<path" in FACE._repr_html_()
    assert "cut &lt;short&gt;" in limner.Record("gone.jpg", error="cut <short>")._repr_html_()
    artist = ElementTree.fromstring(limner.Artist.load("modigliani")._repr_html_())
    assert any("more elongated" in cell.text for cell in artist.iterfind("tr/td[1]"))


def test_a_picture_shows_itself_and_computes_as_an_array():
    drawn = limner.draw(np.zeros((100, 100, 3), np.uint8), FACE)
    assert np.array_equal(limner.read_image(drawn._repr_png_()), drawn)
    assert (type(drawn / 255), type(drawn.max())) == (np.ndarray, np.uint8)
    assert drawn[0]._repr_png_() is None


def test_records_as_columns():
    records = [
        limner.Record("a.jpg", [FACE, FACE], 160, 120, metadata={"title": "Two"}),
        limner.Record("b.jpg", error="cut short"),
    ]
    table = limner.to_columns(iter(records))
    assert {len(column) for column in table.values()} == {3}
    assert list(table)[:3] == ["image", "title", "width"]
    assert (table["face"], table["title"]) == ([1, 2, None], ["Two", "Two", None])
    assert (table["visible_0"], table["error"]) == ([0, 0, None], [None, None, "cut short"])
    assert table["y_8"][0] == pytest.approx(FACE.chin[1], abs=1e-3)
    brief = limner.to_columns([FACE], points=False)
    assert (brief["score"], "x_0" in brief) == ([0.75], False)
