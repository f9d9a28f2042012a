"""What the readers share: text, numbers, checked faces, and errors that name their place."""

import codecs
import json
import logging
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from limner.errors import FormatError
from limner.face import Face
from limner.files import StrPath
from limner.formats.numbering import WFLW_POINTS, from_wflw
from limner.markup import N_POINTS

# What spreadsheets save in: Unicode, or the code page of the desktop's language.
_ENCODINGS = (
    "ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be",
    "cp1252", "cp1250", "cp1251", "mac-roman", "cp932", "gb18030", "cp949",
)  # fmt: skip
_ACCENTED_WORD = re.compile(r"[A-Za-z ]{0,20}[^\0-\x7f]\w{0,20}")
DECIMALS = 3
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
    """The text of a file that does not say what its encoding is. A guess is logged as a warning."""
    import chardet

    data = Path(path).read_bytes()
    if data.startswith(codecs.BOM_UTF8):
        # The first release wrote a file's name byte for byte, whatever its encoding.
        return data.decode("utf-8-sig", "surrogateescape")
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    text = data.decode(encoding := found["encoding"] or "utf-8")
    if not encoding.upper().startswith("UTF") and (word := _ACCENTED_WORD.search(text)):
        logging.getLogger("limner").warning(
            '%s is not Unicode, and was read as %s, which gives "%s". '
            "If that is wrong, save the file as UTF-8.", path, encoding, word[0],
        )  # fmt: skip
    return text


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


def checksum_of(points: np.ndarray) -> int:
    """A number that changes when one of the points, as a file gives them, is moved."""
    steps = np.rint(np.asarray(points, float) * 10**DECIMALS)
    steps[np.isnan(steps)] = -(2**40)
    # Six digits, which a spreadsheet leaves as they are.
    return zlib.crc32(steps.astype("<i8").tobytes()) % 10**6


def make_face(
    points: Any,
    confidence: Any = None,
    score: Any = None,
    *,
    visible: Any = None,
    status: Any = None,
    checksum: Any = None,
) -> Face:
    """A face from a file's values, checked. A point without both coordinates is missing.

    Args:
        points: the 68, or WFLW's 98.
        checksum: of the points that were detected; if they are others now, a person moved them.
    """
    points = np.array(points, float)
    if points.shape == (WFLW_POINTS, 2):
        points = from_wflw(points)
        confidence = confidence if confidence is None else from_wflw(np.array(confidence, float))
        visible = visible if visible is None else from_wflw(np.logical_not(visible) * 1.0) == 0
    if points.shape != (N_POINTS, 2):
        has = f"{len(points)} points" if points.shape[1:] == (2,) else f"shape {points.shape}"
        raise ValueError(
            f"a face has {has}; limner needs the {N_POINTS} iBUG points in 2D, "
            f"or WFLW's {WFLW_POINTS}"
        )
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
    if status == "detected" and checksum is not None and whole(checksum) != checksum_of(points):
        status = "labelled"
    elif status is None and 1 in confidence and confidence.min() < 1:
        status = "labelled"  # Files without a status give a 1 only to a point that a person placed.
    return Face(points, confidence, score, visible, status)


def whole(value: Any) -> int | None:
    """A size or a page number; None if it is not given."""
    if value is None or value == "":
        return None
    if not (number := float(value)).is_integer() or number < 0:
        raise ValueError(f"{value} should be a whole number")
    return int(number)
