"""What the readers share: text, numbers, checked faces, and errors that name their place."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from limner.errors import FormatError
from limner.face import Face
from limner.files import StrPath
from limner.markup import N_POINTS

# What spreadsheets save in: Unicode, or the code page of the desktop's language.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be",
    "cp1252", "cp1250", "cp1251", "mac-roman", "cp932", "gb18030", "cp949",
)  # fmt: skip
_FARTHEST = 1e7
_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "null", "none"})
# A mark is the decimal one if it could not be a mark between thousands.
_DECIMAL = {
    mark: re.compile(rf"[{mark}](?!\d{{3}}(?![\de]))|(?:^[-+]?0?|\d{{4}}|[{other}']\d+)[{mark}]")
    for mark, other in (",.", ".,")
}


@contextmanager
def reading(place: object) -> Iterator[None]:
    """Report content of the wrong shape inside the block as a FormatError at `place`."""
    try:
        yield
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " * ("\n" in error.doc.rstrip())
        fault = f"not valid JSON at {line}column {error.colno}: {error.msg}"
        raise FormatError(f"{place}: {fault if error.doc.strip() else 'it is empty'}") from error
    except KeyError as error:
        raise FormatError(f"{place}: {error} is missing") from error
    except (ValueError, OverflowError) as error:
        raise FormatError(f"{place}: {error!s:.300}") from error
    except (TypeError, AttributeError, IndexError, RecursionError) as error:
        raise FormatError(f"{place}: not laid out as the format says ({error})") from error


def read_text(path: StrPath) -> str:
    """The text of a file that does not say, or says wrongly, what its encoding is."""
    import chardet

    data = Path(path).read_bytes()
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return data.decode(found["encoding"] or "utf-8")


def parse_numbers(cells: Sequence[str]) -> np.ndarray:
    """Numbers that were written together, with a decimal point or comma; NaN where left empty."""
    try:
        return np.array(cells, float)
    except ValueError:
        texts = ["".join(unicodedata.normalize("NFKC", cell).lower().split()) for cell in cells]
    marks = [mark for mark, shows in _DECIMAL.items() if any(map(shows.search, texts))]
    if len(marks) != 1 and (unclear := next((text for text in texts if "," in text), None)):
        raise ValueError(f'is the comma in "{unclear}" a decimal mark? Write numbers as 1234.5')
    plain = str.maketrans(",\u2212", ".-", ".'") if marks == [","] else {44: "", 39: "", 8722: "-"}
    numbers = np.full(len(cells), np.nan)
    for index, text in enumerate(texts):
        if text not in _NO_VALUE:
            try:
                numbers[index] = float(text.translate(plain))
            except ValueError:
                raise ValueError(f'"{cells[index]:.40}" is not a number') from None
    return numbers


def make_face(points: Any, confidence: Any = None, score: Any = None) -> Face:
    """A face from a file's values, checked. A point without both coordinates is missing."""
    points = np.array(points, float)
    if points.shape != (N_POINTS, 2):
        has = f"{len(points)} points" if points.shape[1:] == (2,) else f"shape {points.shape}"
        raise ValueError(f"a face has {has}; limner needs the {N_POINTS} iBUG points in 2D")
    if not np.abs(points).max() < _FARTHEST:
        missing = np.isnan(points).any(axis=1)
        points[missing] = np.nan
        if missing.all():
            raise ValueError("a face has none of its points placed")
        if (far := np.abs(points) >= _FARTHEST).any():
            raise ValueError(f"a point lies at {points[far][0]:g}, far outside any image")
    confidence = np.ones(N_POINTS) if confidence is None else np.array(confidence, float)
    if confidence.shape != (N_POINTS,) or not (np.abs(confidence - 0.5) <= 0.5).all():
        raise ValueError(f"confidence must be {N_POINTS} numbers from 0 to 1")
    # Other tools' scores are not always probabilities.
    score = 1.0 if score is None or np.isnan(float(score)) else min(max(float(score), 0.0), 1.0)
    return Face(points, confidence, score)


def whole(value: Any) -> int | None:
    """A size or a page number; None if it is not given."""
    if value is None or value == "":
        return None
    if not (number := float(value)).is_integer() or number < 0:
        raise ValueError(f"{value} should be a whole number")
    return int(number)
