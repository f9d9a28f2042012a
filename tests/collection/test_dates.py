import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner.collection.dates import parse_year


@pytest.mark.parametrize(
    ("date", "year"),
    [
        ("1917", 1917),
        ("c. 1917", 1917),
        ("ca.1917", 1917),
        ("circa 1917?", 1917),
        ("1917.0", 1917),
        ("1,917", 1917),
        ("1503\u20131507", 1505),
        ("1503-07", 1505),
        ("1916/8", 1917),
        ("1898-02", 1898),
        ("c. 1665 - c. 1669", 1667),
        ("between 1500 and 1510", 1505),
        ("1650s", 1654.5),
        ("17th century", 1650),
        ("early 16th c.", 1517),
        ("late 15th-early 16th century", 1500),
        ("1917-05-03", 1917),
        ("1901-05-03 12:00:00", 1901),
        ("03/05/1917", 1917),
        ("3 May 1917", 1917),
        ("1665, reworked 1669", 1665),
        ("c. 350 BC", -350),
        ("480-470 B.C.", -475),
        ("AD 80\u2013100", 90),
        ("2nd century BCE", -150),
        ("", None),
        ("n.d.", None),
        ("42736", None),
    ],
)
def test_dates_as_catalogues_write_them(date, year):
    assert parse_year(date) == year


@given(st.text("0123456789-/. cthsbe", max_size=20))
def test_any_text_gives_a_plausible_year_or_none(text):
    year = parse_year(text)
    assert year is None or abs(year) < 10_000
