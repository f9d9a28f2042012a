"""IIIF Presentation 3: an annotation page for each image, or a manifest that holds them all.

Viewers draw the SVG outline. The exact values lie under the key `limner`, which they pass over.
"""

import html
import json
import math
import mimetypes
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from limner.face import Face
from limner.files import printable
from limner.formats.frames import sized
from limner.formats.locating import each_located
from limner.formats.names import is_url, relative_name
from limner.formats.parsing import reading
from limner.formats.plain import dumps, face_fields, face_from, image_fields, record_from
from limner.formats.record import Record
from limner.formats.target import LabelTarget
from limner.markup import N_POINTS, OUTLINES

_CONTEXT = "http://iiif.io/api/presentation/3/context.json"
_VERSION = 1


def url_of(name: str, base_url: str) -> str:
    """The address of a file, if `base_url` shows the current folder."""
    if is_url(name):
        return name
    way = relative_name(name, Path())
    return f"{base_url.rstrip('/')}/{quote(way, errors='surrogateescape')}"


def page_text(record: Record, base_url: str) -> str:
    """The content of an image's annotation page."""
    return dumps({"@context": _CONTEXT, **_page(sized(record), base_url)}) + "\n"


def write_manifest(records: Iterable[Record], to: LabelTarget) -> None:
    """Write a manifest that a viewer opens as it is: each image, with its faces."""
    address = url_of(to.address or str(to.path), to.base_url)
    labels: dict[str | None, Any] = {}
    with to.open() as file:
        head = {"@context": _CONTEXT, "id": address, "type": "Manifest"}
        file.write(dumps(head)[:-1] + ',"items":[')
        for canvas, group in groupby(map(sized, records), lambda r: _canvas_id(r, to.base_url)):
            shown = list(group)
            if any(record.error is None for record in shown):
                file.write("," * bool(labels) + "\n" + dumps(_canvas(canvas, shown, to.base_url)))
                labels[shown[0].manifest] = _described(shown[0], "manifest").get("label")
        # The canvases of one museum's manifest keep its name.
        label = next(iter(labels.values())) if len(labels) == 1 else None
        ours = {"none": ["Faces found by limner"]}
        tail = {"label": label, "summary": ours} if label else {"label": ours}
        file.write(f"],{dumps(tail)[1:]}\n")


def read_iiif(path: Path, images: Path | None) -> Iterator[Record]:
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
    return each_located(records, path, images, as_typed=True)


def _canvas_id(record: Record, base_url: str) -> str:
    image = url_of(record.image, base_url).split("#")[0].replace("?", "%3F")
    return record.canvas or f"{image}/canvas/{(record.page or 0) + 1}"


def _described(record: Record, part: str) -> dict[str, Any]:
    """What the museum's manifest said of the "manifest", the "canvas" or the "painting"."""
    described = (record.iiif or {}).get(part)
    return described if isinstance(described, dict) else {}


def _canvas(canvas: str, records: list[Record], base_url: str) -> dict[str, Any]:
    measured = [record for record in records if record.error is None]
    first = measured[0]
    if not first.width or not first.height:
        with reading(first.image):
            raise ValueError("a manifest needs the image's size, and the image cannot be read")
    # Without their descriptions, it is not known where further images lie.
    paintings = [_described(record, "painting") for record in records]
    url = url_of(first.image, base_url)
    image = {"id": url, "type": "Image", "format": mimetypes.guess_type(url)[0] or "image/jpeg"}
    annotations = [
        {
            "id": f"{canvas}/painting/{number}",
            "type": "Annotation",
            "motivation": "painting",
            "target": canvas,
            **painting,
        }
        for number, painting in enumerate(
            filter(None, paintings) if any(paintings) else [{"body": image}], 1
        )
    ]
    return {
        "id": canvas,
        "type": "Canvas",
        **_labels(first),
        "width": first.width,
        "height": first.height,
        "items": [{"id": f"{canvas}/painting", "type": "AnnotationPage", "items": annotations}],
        "annotations": [_page(record, base_url) for record in measured],
    }


def _labels(record: Record) -> dict[str, Any]:
    """A canvas's label, credit and metadata: the museum's, and those of the user's catalogue."""
    labels = {"label": {"none": [record.metadata.get("title") or printable(record.image)]}}
    labels |= _described(record, "manifest") | _described(record, "canvas")
    labels.pop("id", None)
    catalogue = [
        {"label": {"none": [column]}, "value": {"none": [_not_html(cell)]}}
        for column, cell in record.metadata.items()
        if cell
    ]
    metadata = {"metadata": [*labels.get("metadata", ()), *catalogue]} if catalogue else {}
    return labels | metadata | _part_of(record)


def _not_html(text: str) -> str:
    """Viewers take a value that starts and ends like a tag for HTML."""
    return f"<span>{html.escape(text)}</span>" if text[0] + text[-1] == "<>" else text


def _part_of(record: Record) -> dict[str, Any]:
    if not record.manifest or not is_url(record.manifest):
        return {}
    manifest = {"id": record.manifest, "type": "Manifest"}
    label = _described(record, "manifest").get("label")
    return {"partOf": [{**manifest, "label": label} if label else manifest]}


def _caption(number: int, face: Face, record: Record) -> str:
    """What a viewer shows beside a face."""
    facts = [f"score {face.score:.2f}"]
    angles = {"turn": face.turn, "nod": face.nod, "tilt": face.tilt}
    facts += [
        f"{name} {round(angle)}\N{DEGREE SIGN}"
        for name, angle in angles.items()
        if math.isfinite(angle)
    ]
    if hidden := int((~face.visible).sum()):
        facts.append(f"{hidden} of {N_POINTS} points hidden")
    work = ", ".join(filter(None, map(record.metadata.get, ("title", "artist", "date"))))
    return f"Face {number} ({', '.join(facts)})" + f" in {work}" * bool(work)


def _page(record: Record, base_url: str) -> dict[str, Any]:
    canvas = _canvas_id(record, base_url)
    source = {"id": canvas, "type": "Canvas", **_part_of(record)}
    # One canvas may show several images, or one twice, each with a page of its own.
    target = _described(record, "painting").get("target", canvas)
    place = dumps(record.image) + dumps(target) * (target != canvas)
    page = f"{canvas}/faces/{zlib.crc32(place.encode()):08x}"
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
                    "value": _caption(number, face, record),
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
    runs = (
        run for line in OUTLINES for seen, run in groupby(line, face.visible.__getitem__) if seen
    )
    path = "".join("M" + "L".join("{:.2f},{:.2f}".format(*points[i]) for i in run) for run in runs)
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
