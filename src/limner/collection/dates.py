"""The dates of works, as catalogues write them. A date counts only if all of it is understood.

Date libraries do not fit: they know no "late 15th century", or take a number out of any text.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

LATEST_YEAR = 2200
_EARLIEST_YEAR = -9999
_LONGEST = 200

# Every pattern sees lower case without accents, and eras as "bc", "ad" and "ah".
_ERAS = {
    "bc": r"b\.? ?c\.? ?e|b\.? ?c|v\.? ?chr|av\.? ?j\.?-?c",
    "ad": r"a\.? ?d|c\.? ?e|n\.? ?chr|apr?\.? ?j\.?-?c",
    "ah": r"a\.? ?h",
}
_HEDGE = re.compile(
    r"\b(?:circa|ca|about|around|approx(?:imately)?|probably|possibly|um|vers|the|of"
    r"|(?:signed and )?dated|painted|made)(?![a-z])\.?|\bc\.? ?(?=\d)|\(\?\)|[\[\]~±]"
)
# Words beside the date that do not change it.
_PERIOD = re.compile(
    r"^(?:(?:dynasty \d\d?|\d\d?(?:st|nd|rd|th) dynasty|reign [a-z ]+"
    r"|[a-z -]+ (?:dynasty|period|kingdom|era))(?: \([^()]*\))?[,;] )+"
)
_LATER_WORK = re.compile(
    r"(?:[,;] | \()(?:restored|reworked|retouched|repainted|revised|printed|published|cast)"
    r"(?: in)? (?:\d{4}(?:-\d{2,4}|s)?|later)\)?$"
)
_HIJRI = r"(?:ah \d+(?:-\d+)?|\d+(?:-\d+)? ah)"
_BESIDE_HIJRI = re.compile(
    rf"{_HIJRI} ?(?:[/=,] ?(.+)|\((.+)\))|(.+?) ?(?:/ ?{_HIJRI}|\({_HIJRI}\))"
)

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|okt|nov|dec|dez|january|february|march|april"
    r"|june|july|august|september|october|november|december|januar|februar|marz|mai|juni|juli"
    r"|oktober|dezember|janvier|fevrier|mars|avril|juin|juillet|aout|septembre|octobre|novembre"
    r"|decembre|spring|summer|autumn|fall|winter)\.?"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th|er|\.)?"
_YEAR = re.compile(
    rf"(?:(?:{_DAY}[ -])?{_MONTH}(?:[-/]{_MONTH})?(?: {_DAY})?,?[ -])?(-?\d{{1,4}})(?:\.0+| ?\?)?"
    rf"|(\d{{4}})[-/.][01]?\d[-/.][0-3]?\d(?:[ t]\d\d:[\d:.+z-]+)?|(\d{{4}}),? {_MONTH}(?: {_DAY})?"
    r"|(?:[0-3]?\d(?:[-/]|\. ?)){1,2}(\d{4})"
)
# Where in a decade or a century each part has its middle.
_PARTS = {
    "early": 0.17, "mid": 0.5, "middle": 0.5, "late": 0.83, "first half": 0.25, "second half": 0.75,
    "first quarter": 0.12, "second quarter": 0.37, "third quarter": 0.62, "last quarter": 0.87,
    "fourth quarter": 0.87, "beginning": 0.1, "end": 0.9, "1st half": 0.25, "2nd half": 0.75,
}  # fmt: skip
_PART = rf"(?:({'|'.join(_PARTS)})[ -])?"
# "1800s" may be a decade or a century, so it is neither.
_DECADE = re.compile(rf"{_PART}(?:(\d\d[1-9])0'?s\??|(\d\d\d)[?xu-])")
_UNKNOWN_IN_CENTURY = re.compile(r"(\d\d)(?:\?\?|xx|uu|--)\??")
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_NUMBERS = {w: n for words in (_ORDINALS, _ROMAN) for n, w in enumerate(words.split(), 1)}
_NTH = rf"{_PART}(\d\d?|{'|'.join(_NUMBERS)})(?:st|nd|rd|th|e|eme|\.)?"
_CENTURY_WORD = r"[ -]?(?:century|centuries|cent\.?|c\.?|siecles?|jh\.?|jahrhundert)\??"
_CENTURY = re.compile(_NTH + _CENTURY_WORD)
_BETWEEN = re.compile(r" ?(?:-|/| to | and | or | bis ) ?")
# "1650 or 1651" has a middle; "1650 or 1750" has none.
_NEAR_ALTERNATIVES = 10


class _Date(NamedTuple):
    """The middle of a year, a decade or a century; `digits` are a year's, as they were written."""

    year: float
    digits: str = ""


@lru_cache(maxsize=4096)
def parse_year(date: str) -> float | None:
    """The year at the middle of a date such as "c. 1917", "1503-06", "1650s" or "17th century".

    Years before the common era are negative. A text that is not understood in full gives None.
    """
    if len(date) > _LONGEST:
        return None
    text = _plain(date)
    single = _single(text)
    year = single.year if single and _is_plainly_a_year(single, text) else _range(text)
    return year if year is not None and _EARLIEST_YEAR <= year <= LATEST_YEAR else None


def _plain(date: str) -> str:
    """The date itself, without hedges, the name of its period, or another calendar's year."""
    text = unicodedata.normalize("NFKD", date.replace("\u2019", "'")).lower()
    text = re.sub(r"[\u0300-\u036f]", "", re.sub(r"[\u2010-\u2015\u2212]", "-", text))
    text = re.sub(r"^([12]),(\d{3})$", r"\1\2", text.strip())  # a cell formatted as a number
    for era, spellings in _ERAS.items():
        text = re.sub(rf"(?<![a-z])(?:{spellings})(?![a-z])\.?", f" {era} ", text)
    text = " ".join(_HEDGE.sub(" ", text).split())
    text = re.sub(r" ?\( ?\)|(?<=\() | (?=[),;])", "", text).strip()
    text = _LATER_WORK.sub("", _PERIOD.sub("", text))
    if beside := _BESIDE_HIJRI.fullmatch(text):
        text = next(filter(None, beside.groups()))
    return re.sub(r"^\((.*)\)$|(?<=\d)\.$", r"\1", text)


def _era_of(text: str) -> tuple[str, str]:
    """The text without its era, and the era or ""."""
    if found := re.fullmatch(r"(ad|bc) (.+)|(.+) (ad|bc)(?: ?\?)?", text):
        return found[2] or found[3], found[1] or found[4]
    return text, ""


def _single(text: str, era: str = "") -> _Date | None:
    """One year, decade or century, in its own era or else in `era`."""
    text, own_era = _era_of(text)
    sign = -1 if (own_era or era) == "bc" else 1
    if found := _DECADE.fullmatch(text):
        into = 10 * _PARTS[found[1]] - 0.5 if found[1] else 4.5
        return _Date(sign * (10 * int(found[2] or found[3]) + 4.5) + into - 4.5)
    if found := _UNKNOWN_IN_CENTURY.fullmatch(text):
        return _Date(sign * (100 * int(found[1]) + 50))
    if found := _CENTURY.fullmatch(text):
        number = _NUMBERS.get(found[2]) or int(found[2])
        into = round(100 * _PARTS.get(found[1], 0.5))
        return _Date(sign * (100 * number - 50) + into - 50) if number else None
    if found := _YEAR.fullmatch(text):
        digits = next(filter(None, found.groups()))
        if int(digits) > 0 or (int(digits) < 0 and not (own_era or era)):
            return _Date(float(sign * int(digits)), digits)
    return None


def _is_plainly_a_year(date: _Date, text: str) -> bool:
    """A number of one or two digits is a year only with a minus or the name of its era."""
    return len(date.digits) not in (1, 2) or date.year < 0 or bool(_era_of(text)[1])


def _range(text: str) -> float | None:
    """The middle between two dates, of which the second may lend the first its era or century."""
    text, spans = re.subn(r"^(?:between|from) ", "", text)
    for mark in _BETWEEN.finditer(text):
        first, second = text[: mark.start()], text[mark.end() :]
        first_era, second_era = _era_of(first)[1], _era_of(second)[1]
        if re.fullmatch(_NTH, first) and re.search(_CENTURY_WORD, second):
            first += " century"
        if first.endswith(" bc") and not second_era:
            return None  # "50 BC-20" may end in either era
        start, end = _single(first, second_era), _single(second, first_era)
        if not (start and end and _is_plainly_a_year(start, second if second_era else first)):
            continue
        last = end.year
        lacking = len(start.digits) - len(end.digits)
        if end.digits and lacking > 0 and 0 < last < start.year:  # "1503-07"
            last = float(start.digits[:lacking] + end.digits)
            if last < start.year and re.fullmatch(r"\d{4}[-/](0\d|1[012])", text):
                return start.year  # a month
        elif end.digits and lacking > 1 and last < 0:  # does "1390-52 BC" end in 1352?
            return None
        alternatives = mark[0].strip() in ("or", "and") and not spans
        if start.year <= last <= start.year + (_NEAR_ALTERNATIVES if alternatives else 5000):
            return (start.year + last) / 2
    return None
