"""dlib's imglab XML: whole pixels of the image as stored, and parts named `00` to `67`."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from html import escape
from pathlib import Path
from sys import intern
from typing import Any
from xml.etree import ElementTree

import numpy as np

from limner.errors import FormatError
from limner.face import Face
from limner.files import printable
from limner.formats.frames import as_stored
from limner.formats.locating import each_located
from limner.formats.numbering import Numbering
from limner.formats.parsing import make_face, read_text, reading
from limner.formats.plain import face_fields, image_fields, record_from, stored_from
from limner.formats.record import Record, StoredRecord
from limner.formats.target import LabelTarget

# imglab keeps a file's name and comment. Our files without the comment are on the image as shown.
_NAME, _COMMENT = "limner", "Version 2: points lie on the pixels as stored, before any EXIF turn"
_PREFIX = "metadata_"
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|apos|quot|#\d+|#x[\da-fA-F]+);)")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


def read_dlib(path: Path, folder: Path | None) -> Iterator[Record]:
    """The images and their faces. An image whose boxes all lack parts is not labelled."""
    with reading(path):
        # imglab declares Latin-1 whatever it writes, and escapes nothing.
        text = _BARE_AMPERSAND.sub("&amp;", read_text(path).lstrip())
    images, has_boxes = [], False
    with reading_xml(path):
        for _, element in ElementTree.iterparse(io.StringIO(text)):
            if element.tag == "image":
                with reading(f"{path}, image {element.get('file', 'without a file')}"):
                    boxes = element.findall("box")
                    parts = [_parts(box) for box in boxes if _has_face(box)]
                    if parts or not boxes:
                        images.append((element.attrib["file"], dict(element.attrib), parts))
                has_boxes |= bool(boxes)
                element.clear()
    if element.tag != "dataset":
        raise FormatError(f"{path}: its <{element.tag}> is neither dlib's XML nor CVAT's")
    names = sorted({name for *_, parts in images for _, own, _ in parts for name in own})
    if has_boxes and not names:
        raise FormatError(f"{path}: it has boxes, but none with parts")
    is_shown = element.findtext("name") == _NAME and element.findtext("comment") != _COMMENT
    records, numbering = [], None
    for image, fields, parts in images:
        with reading(f"{path}, image {image}"):
            faces = []
            for box, own, rows in parts:
                numbering = numbering or Numbering(names)
                faces.append(_face(box, numbering.arranged(own, rows)))
            row = {k.removeprefix(_PREFIX): v for k, v in fields.items() if k.startswith(_PREFIX)}
            known = {**fields, "image": image, "metadata": row}
            record = record_from(known, faces) if is_shown else stored_from(known, image, faces)
            records.append(record)
    return each_located(records, path, folder)


@contextmanager
def reading_xml(path: Path) -> Iterator[None]:
    """Report XML that is not well formed as a FormatError."""
    try:
        yield
    except ElementTree.ParseError as error:
        raise FormatError(f"{path}: not valid XML: {error}") from error


def _has_face(box: ElementTree.Element) -> bool:
    return box.find("part") is not None and box.get("ignore", "0") in ("0", "false")


def _parts(box: ElementTree.Element) -> tuple[dict[str, str], list[str], np.ndarray]:
    """A box's attributes, its parts' names, and their x, y, confidence and visibility."""
    parts = [part.attrib for part in box.findall("part")]
    rows = [(p["x"], p["y"], p.get("confidence", 1), p.get("visible", "nan")) for p in parts]
    return dict(box.attrib), [intern(part["name"].strip()) for part in parts], np.array(rows, float)


def _face(box: dict[str, str], rows: np.ndarray) -> Face:
    confidence, visible = rows[:, 2:].T
    return make_face(
        rows[:, :2],
        np.where(np.isnan(confidence), 1, confidence),
        box.get("detection_score"),
        visible=None if np.isnan(visible).all() else visible != 0,
        status=box.get("status"),
        checksum=box.get("checksum"),
    )


def write_dlib(records: Iterable[Record], to: LabelTarget) -> None:
    """Write the images that could be read."""
    with to.open() as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<dataset>\n<name>{_NAME}</name>\n')
        file.write(f"<comment>{_COMMENT}</comment>\n<images>\n")
        file.writelines(_image(as_stored(r), to.name(r.image)) for r in records if r.error is None)
        file.write("</images>\n</dataset>\n")


def _image(record: StoredRecord, name: str) -> str:
    fields = {**image_fields(record), "image": None, "metadata": None, "iiif": None}
    fields["orientation"] = None if record.orientation == 1 else record.orientation
    for column, cell in record.metadata.items():
        fields[_PREFIX + re.sub(r"\W", "_", column, flags=re.ASCII)] = _NOT_IN_XML.sub(" ", cell)
    attributes = _attributes({"file": printable(name), **fields})
    if _NOT_IN_XML.search(attributes):
        raise FormatError(f"XML cannot hold the name {record.image!r}: rename the file")
    return f"  <image {attributes}>\n{''.join(map(_box, record.faces))}  </image>\n"


def _attributes(fields: dict[str, Any]) -> str:
    given = ((name, str(value)) for name, value in fields.items() if value is not None)
    return " ".join(f'{name}="{escape(value, False).translate(_ESCAPES)}"' for name, value in given)


def _box(face: Face) -> str:
    fields = face_fields(replace(face, points=np.rint(face.points)))
    left, top, right, bottom = map(int, fields["box"])
    box = {"top": top, "left": left, "width": right - left + 1, "height": bottom - top + 1}
    marks = {name: fields.get(name) for name in ("turn", "nod", "tilt", "status", "checksum")}
    each = zip(fields["points"], fields["confidence"], fields["visible"], strict=True)
    parts = "".join(
        f'      <part name="{index:02}" x="{x:.0f}" y="{y:.0f}"'
        f' confidence="{confidence}" visible="{visible:d}"/>\n'
        for index, ((x, y), confidence, visible) in enumerate(each)
        if x is not None
    )
    attributes = _attributes({**box, "detection_score": fields["score"], **marks})
    return f"    <box {attributes}>\n{parts}    </box>\n"
