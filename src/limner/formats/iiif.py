"""IIIF Presentation 3: an annotation page for each image, or a manifest that holds them all.

Viewers draw the SVG outline. The exact values lie under the key `limner`, which they pass over.
"""

import json
import math
import mimetypes
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from limner.face import Face
from limner.formats.names import is_url, relative_name
from limner.formats.parsing import reading
from limner.formats.plain import dumps, face_fields, face_from, image_fields, record_from
from limner.formats.record import Record
from limner.markup import OUTLINES

# Every id must be an HTTP address. This is where `python -m http.server` shows a folder.
DEFAULT_BASE_URL = "http://localhost:8000/"
_CONTEXT = "http://iiif.io/api/presentation/3/context.json"
_VERSION = 1


def url_of(name: str, base_url: str) -> str:
    """The address of a file, if `base_url` shows the current folder."""
    if is_url(name):
        return name
    way = relative_name(name, Path())
    return f"{base_url.rstrip('/')}/{quote(way, errors='surrogateescape')}"


def page_text(record: Record, base_url: str = DEFAULT_BASE_URL) -> str:
    """The content of an image's annotation page."""
    return dumps({"@context": _CONTEXT, **_page(record, base_url)}) + "\n"


def write_manifest(records: Iterable[Record], file: TextIO, name: str, base_url: str) -> None:
    """Write a manifest that a viewer opens as it is: each image, with its faces."""
    label = {"none": ["Faces found by limner"]}
    head = {"@context": _CONTEXT, "id": url_of(name, base_url), "type": "Manifest", "label": label}
    file.write(dumps(head)[:-1] + ',"items":[')
    shown = (record for record in records if record.error is None)
    for number, (canvas, group) in enumerate(groupby(shown, lambda r: _canvas_id(r, base_url))):
        file.write("," * (number > 0) + "\n" + dumps(_canvas(canvas, list(group), base_url)))
    file.write("]}\n")


def read_iiif(path: Path) -> Iterator[Record]:
    """The records in an annotation page or a manifest that limner wrote."""
    with reading(path):
        content = json.loads(path.read_bytes())
        pages = [content]
        if content.get("type") == "Manifest":
            pages = [page for canvas in content["items"] for page in canvas.get("annotations", ())]
        pages = [page for page in pages if "limner" in page]
        if not pages:
            raise ValueError("it holds no landmarks: only IIIF annotations made by limner do")
        if any(float(page["limner"]["version"]) > _VERSION for page in pages):
            raise ValueError("it was written by a newer limner")
        records = [
            record_from(p["limner"], [face_from(a["limner"]) for a in p["items"] if "limner" in a])
            for p in pages
        ]
    return iter(records)


def _canvas_id(record: Record, base_url: str) -> str:
    image = url_of(record.image, base_url).split("#")[0].replace("?", "%3F")
    return record.canvas or f"{image}/canvas/{(record.page or 0) + 1}"


def _canvas(canvas: str, records: list[Record], base_url: str) -> dict[str, Any]:
    first = records[0]
    if not first.width or not first.height:
        with reading(first.image):
            raise ValueError("a manifest needs the image's size, and the image cannot be read")
    url = url_of(first.image, base_url)
    image = {"id": url, "type": "Image", "format": mimetypes.guess_type(url)[0] or "image/jpeg"}
    painting = {
        "id": f"{canvas}/painting/1",
        "type": "Annotation",
        "motivation": "painting",
        "body": image,
        "target": canvas,
    }
    return {
        "id": canvas,
        "type": "Canvas",
        "label": {"none": [first.image]},
        "width": first.width,
        "height": first.height,
        "items": [{"id": f"{canvas}/painting", "type": "AnnotationPage", "items": [painting]}],
        "annotations": [_page(record, base_url) for record in records],
    }


def _page(record: Record, base_url: str) -> dict[str, Any]:
    canvas = _canvas_id(record, base_url)
    source: dict[str, Any] = {"id": canvas, "type": "Canvas"}
    if record.manifest and is_url(record.manifest):
        source["partOf"] = [{"id": record.manifest, "type": "Manifest"}]
    # One canvas may show several images, each with a page of its own.
    page = f"{canvas}/faces/{zlib.crc32(dumps(record.image).encode()):08x}"
    return {
        "id": page,
        "type": "AnnotationPage",
        "limner": {"version": _VERSION, **image_fields(record)},
        "items": [
            {
                "id": f"{page}/{number}",
                "type": "Annotation",
                "motivation": "commenting",
                "body": {
                    "type": "TextualBody",
                    "value": f"Face {number} (score {face.score:.2f})",
                    "format": "text/plain",
                    "language": "en",
                },
                "target": {
                    "type": "SpecificResource",
                    "source": source,
                    "selector": [_outline(face), _rectangle(face, record)],
                },
                "limner": face_fields(face),
            }
            for number, face in enumerate(record.faces, 1)
        ],
    }


def _outline(face: Face) -> dict[str, str]:
    # On a canvas, whole numbers are the edges of pixels. Mirador draws only `path` elements.
    points = (face.points + 0.5).tolist()
    lines = ([points[i] for i in line if not math.isnan(points[i][0])] for line in OUTLINES)
    path = "".join("M" + "L".join(f"{x:.2f},{y:.2f}" for x, y in line) for line in lines if line)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg"><path d="{path}"/></svg>'
    return {"type": "SvgSelector", "value": svg}


def _rectangle(face: Face, record: Record) -> dict[str, str]:
    x0, y0, x1, y1 = (edge + 0.5 for edge in face.box)
    width, height = record.width or math.inf, record.height or math.inf
    left, top = int(min(max(x0, 0), width - 1)), int(min(max(y0, 0), height - 1))
    right, bottom = math.ceil(min(x1, width)), math.ceil(min(y1, height))
    return {
        "type": "FragmentSelector",
        "conformsTo": "http://www.w3.org/TR/media-frags/",
        "value": f"xywh={left},{top},{max(right - left, 1)},{max(bottom - top, 1)}",
    }
