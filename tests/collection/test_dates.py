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
        ("-480", -480),
        ("\u2212480 to \u2212470", -475),
        ("-480/-470", -475),
        ("Dynasty 18, ca. 1390 B.C.", -1390),
        ("New Kingdom, Dynasty 18, ca. 1390\u20131352 B.C.", -1371),
        ("Edo period (1615\u20131868), ca. 1790", 1790),
        ("164?", 1644.5),
        ("[164-]", 1644.5),
        ("16--", 1650),
        ("1640?", 1640),
        ("1640 (?)", 1640),
        ("AH 1020/AD 1611", 1611),
        ("dated A.H. 1020\u201321/1611\u201312 CE", 1611.5),
        ("1611 (1020 AH)", 1611),
        ("17th century, restored 1975", 1650),
        ("1880 (cast 1925)", 1880),
        ("12 May 1650 AD", 1650),
        ("May 12, 1650", 1650),
        ("12. März 1650", 1650),
        ("15 March 44 BC", -44),
        ("05/1917", 1917),
        ("1917-05", 1917),
        ("100 BC - 100 AD", 0),
        ("30 B.C.\u2013A.D. 50", 10),
        ("150-50 BCE", -100),
        ("1st century BC - 1st century AD", 0),
        ("5th-4th century B.C.", -400),
        ("early 5th century BC", -483),
        ("second half of the seventeenth century", 1675),
        ("mid-17th century", 1650),
        ("XVIIe siècle", 1650),
        ("17. Jh.", 1650),
        ("um 480 v. Chr.", -480),
        ("late 1650s", 1657.8),
        ("1650s-1660s", 1659.5),
        ("1598-602", 1600),
        ("1650 or 1651", 1650.5),
        ("980-1020", 1000),
        ("-44", -44),
        ("12. 5. 1650", 1650),
        ("1390 BCE (ca.)", -1390),
        ("2nd half of the 17th century", 1675),
        ("50 BC-20", None),
        ("1650 or 1750", None),
        ("1700-1650", None),
        ("1390-52 BC", None),
        ("1800s", None),
        ("before 1650", None),
        ("AH 1020", None),
        ("Dynasty 18", None),
        ("Meiji 23", None),
        ("5 May 17", None),
        ("03/05/17", None),
        ("12-15", None),
        ("0", None),
        ("9999", None),
        ("inv. 1234", None),
        ("1975.1.110", None),
        ("copy of 1850 after an original of 1650", None),
        ("19th century copy after 1510", None),
        ("", None),
        ("n.d.", None),
        ("42736", None),
    ],
)
def test_dates_as_catalogues_write_them(date, year):
    assert parse_year(date) == pytest.approx(year)


@given(st.text("0123456789-/. cthsbe", max_size=20))
def test_any_text_gives_a_plausible_year_or_none(text):
    year = parse_year(text)
    assert year is None or abs(year) < 10_000


@given(st.integers(100, 2000), st.integers(0, 99), st.sampled_from(["-", " \u2013 ", "/", " to "]))
def test_a_range_has_its_middle_in_either_era(start, length, mark):
    end = start + length
    assert parse_year(f"c. {start}{mark}{end}") == start + length / 2
    assert parse_year(f"{end}{mark}{start} B.C.") == -start - length / 2
    assert parse_year(f"{start}{mark}{end} cm") is None
