"""CVAT's XML for images, only read: a face is a skeleton, or one shape of all its points."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from limner.face import Face
from limner.formats.dlib import reading_xml
from limner.formats.locating import located
from limner.formats.numbering import WFLW_POINTS, Numbering
from limner.formats.parsing import make_face, reading
from limner.formats.plain import record_from
from limner.formats.record import Record
from limner.markup import N_POINTS

_SHAPES = ("points", "polyline", "polygon")


def read_cvat(path: Path, images: Path | None) -> Iterator[Record]:
    """The images and their faces. An image that has only other shapes is not labelled."""
    with reading_xml(path):
        root = ElementTree.parse(path).getroot()
    records = []
    for image in root.findall("image"):
        with reading(f"{path}, image {image.get('name')} in CVAT's XML"):
            faces = list(_faces(image))
            if faces or not len(image):
                record = record_from({**image.attrib, "image": image.attrib["name"]}, faces)
                subset = image.get("subset", "default")
                records.append(located(record, path, images, subfolders=[f"images/{subset}"]))
    with reading(path):
        if root.find("track") is not None:
            raise ValueError('this is CVAT\'s XML for video: export it as "CVAT for images"')
        if not any(record.faces for record in records):
            raise ValueError(f"this CVAT XML has no skeleton or shape of {N_POINTS} points")
    return iter(records)


def _faces(image: ElementTree.Element) -> Iterator[Face]:
    shapes = [(shape, _places(shape)) for shape in image if shape.tag in _SHAPES]
    for _, places in shapes:
        if len(places) in (N_POINTS, WFLW_POINTS):
            yield make_face(places)
    groups = [list(skeleton.findall("points")) for skeleton in image.findall("skeleton")]
    loose: dict[str | None, list[ElementTree.Element]] = {}
    for shape, places in shapes:
        if len(places) == 1:
            loose.setdefault(shape.get("group_id"), []).append(shape)
    yield from map(_face, groups + [each for each in loose.values() if len(each) > N_POINTS // 2])


def _face(points: list[ElementTree.Element]) -> Face:
    names = [point.attrib["label"] for point in points]
    rows = [
        (*([np.nan] * 2 if p.get("outside") == "1" else _places(p)[0]), p.get("occluded") == "1")
        for p in points
    ]
    placed = Numbering(dict.fromkeys(names)).arranged(names, rows)
    hidden = placed[:, 2] == 1
    return make_face(placed[:, :2], visible=~hidden if hidden.any() else None)


def _places(shape: ElementTree.Element) -> np.ndarray:
    pairs = shape.attrib["points"].split(";")
    return np.array([pair.split(",") for pair in pairs if pair], float)
