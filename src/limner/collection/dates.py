"""The dates of works, as catalogues write them."""

import re

_BEFORE_CHRIST = re.compile(r"\bb\.? ?c\b|\bbce\b|\bv\. ?chr|\bav\. ?j")
_CENTURY = re.compile(
    r"\b(\d{1,2})(?:st|nd|rd|th|e|\.)?(?: ?[-/] ?(?:early )?(\d{1,2})(?:st|nd|rd|th|e|\.)?)?"
    r"[ -]?(?:century|centuries|cent\b|c\b|si[eè]cle|jh|jahrhundert)"
)
_PART_OF_CENTURY = {"early": 17, "first half": 25, "second half": 75, "late": 83}
_WHOLE_DATE = re.compile(r"\b(\d{4})[-/.]\d\d?[-/.]\d\d?|\b\d\d?[-/.]\d\d?[-/.](\d{4})\b")
_YEARS = re.compile(
    r"(?<!\d)(\d{3,4})(?!\d)(['\u2019]?s\b)?"
    r"(?: ?(?:-|/|to|and|or) ?(?:ca?\.? ?)?(\d{1,4})(?!\d))?"
)
# A number of one or two digits is a year only beside the name of its era.
_ERA = re.compile(r"\b(?:a\.? ?d|c\.? ?e|b\.? ?c|bce)\b")
_ANCIENT = re.compile(r"\b(\d{1,3})(?: ?- ?(\d{1,3}))?\b")
LATEST_YEAR = 2200


def parse_year(date: str) -> float | None:
    """The year at the middle of a date such as "c. 1917", "1503-06", "1650s" or "17th century".

    Years before the common era are negative. A text that names no year gives None.
    """
    text = re.sub(r"[\u2010-\u2015\u2212]", "-", " ".join(date[:200].lower().split()))
    text = re.sub(r"^([12]),(\d{3})$", r"\1\2", text)  # A year in a cell formatted as a number.
    sign = -1 if _BEFORE_CHRIST.search(text) else 1
    if whole := _WHOLE_DATE.search(text):
        return float(whole[1] or whole[2])
    if _ERA.search(text) and not _CENTURY.search(text) and (ancient := _ANCIENT.search(text)):
        first, last = ancient.groups(default="")
        return sign * (int(first) + int(last or first)) / 2
    if (years := _YEARS.search(text)) and int(years[1]) <= LATEST_YEAR:
        first, decade, last = years.groups(default="")
        start, end = int(first), int(first[: max(len(first) - len(last), 0)] + last)
        if decade and not last:
            end += 9
        if sign > 0 and not start <= end <= LATEST_YEAR:  # "1917-05" is a month
            end = start
        return sign * (start + end) / 2
    if century := _CENTURY.search(text):
        start, end = int(century[1]), int(century[2] or century[1])
        parts = [years for word, years in _PART_OF_CENTURY.items() if word in text]
        into = parts[0] if len(parts) == 1 and start == end else 50
        return sign * ((start + end) * 50 - 50) + into - 50
    return None
