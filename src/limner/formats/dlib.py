"""dlib's imglab XML: whole pixels, and parts named `00` to `67`."""

import io
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO
from xml.etree import ElementTree

import numpy as np

from limner.errors import FormatError
from limner.face import Face, bounding_box
from limner.formats.parsing import make_face, read_text, reading
from limner.formats.plain import DECIMALS, image_fields, record_from
from limner.formats.record import Record
from limner.markup import N_POINTS

_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|apos|quot|#\d+|#x[\da-fA-F]+);)")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans(
    {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        '"': "&quot;",
        "\n": "&#10;",
        "\r": "&#13;",
        "\t": "&#9;",
    }
)


def read_dlib(path: Path) -> Iterator[Record]:
    """The images and their faces. An image whose boxes all lack parts is not labelled."""
    records, has_boxes = [], False
    with reading(path):
        # imglab declares Latin-1 whatever it writes, and escapes nothing.
        text = _BARE_AMPERSAND.sub("&amp;", read_text(path).lstrip())
    try:
        elements = ElementTree.iterparse(io.StringIO(text))
        for _, element in elements:
            if element.tag == "image":
                with reading(f"{path}, image {element.get('file', 'without a file')}"):
                    boxes = element.findall("box")
                    faces = [_face(box) for box in boxes if len(box.findall("part")) and _used(box)]
                    fields = {**element.attrib, "image": element.attrib["file"]}
                    if faces or not boxes:
                        records.append(record_from(fields, faces))
                    has_boxes |= bool(boxes)
                element.clear()
    except ElementTree.ParseError as error:
        raise FormatError(f"{path}: not valid XML: {error}") from error
    if element.tag != "dataset":
        raise FormatError(f"{path}: not dlib's XML, which is a <dataset> of <images>")
    if has_boxes and not any(record.faces for record in records):
        raise FormatError(f"{path}: it has boxes, but none with parts")
    return iter(records)


def _used(box: ElementTree.Element) -> bool:
    return box.get("ignore", "0") in ("0", "false")


def _face(box: ElementTree.Element) -> Face:
    found = box.findall("part")
    parts = {part.attrib["name"].strip(): (part.attrib["x"], part.attrib["y"]) for part in found}
    if all(name.isdecimal() for name in parts):
        indices = [int(name) for name in parts]
        if min(indices) > 0 and max(indices) == N_POINTS:
            indices = [index - 1 for index in indices]
    else:  # dlib orders parts by name; only a full set can be placed so
        order = sorted(parts)
        indices = [order.index(name) if len(parts) == N_POINTS else N_POINTS for name in parts]
    # A few parts are another markup, such as dlib's five points, not 68 with gaps.
    another_markup = len(parts) < N_POINTS // 2 and max(indices) == len(parts) - 1
    if another_markup or max(indices) >= N_POINTS or len(set(indices)) < len(found):
        raise ValueError(f"a box has {len(found)} parts; limner needs {N_POINTS}, named 00 to 67")
    points = np.full((N_POINTS, 2), np.nan)
    points[indices] = np.array(list(parts.values()), float)
    return make_face(points, score=box.get("detection_score"))


def write_dlib(records: Iterable[Record], file: TextIO) -> None:
    """Write the images that could be read."""
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<dataset>\n<name>limner</name>\n<images>\n')
    for record in records:
        if record.error is not None:
            continue
        fields = image_fields(record)
        fields = {"file": fields.pop("image"), **fields}
        attributes = " ".join(f'{k}="{str(v).translate(_ESCAPES)}"' for k, v in fields.items())
        if _NOT_IN_XML.search(attributes):
            raise FormatError(f"XML cannot hold the name {record.image!r}: rename the file")
        file.write(f"  <image {attributes}>\n{''.join(map(_box, record.faces))}  </image>\n")
    file.write("</images>\n</dataset>\n")


def _box(face: Face) -> str:
    points = np.rint(face.points) + 0.0
    left, top, right, bottom = map(int, bounding_box(points))
    parts = "".join(
        f'      <part name="{index:02}" x="{x:.0f}" y="{y:.0f}"/>\n'
        for index, (x, y) in enumerate(points.tolist())
        if not math.isnan(x)
    )
    return (
        f'    <box top="{top}" left="{left}" width="{right - left + 1}" height="{bottom - top + 1}"'
        f' detection_score="{face.score:.{DECIMALS}f}">\n{parts}    </box>\n'
    )
