"""Label Studio's JSON and JSON-MIN, which are only read: key points, in percent of the image."""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from limner.formats.locating import located
from limner.formats.names import find, is_url
from limner.formats.numbering import Numbering
from limner.formats.parsing import make_face, reading
from limner.formats.plain import record_from
from limner.formats.record import Record
from limner.images import IMAGE_SUFFIXES


def read_label_studio(path: Path, images: Path | None) -> Iterator[Record]:
    """The images that have key points. Those under one parent region are one face."""
    with reading(f"{path}, in Label Studio's JSON"):
        content = json.loads(path.read_bytes())
        tasks = [(task, _key_points(task)) for task in _listed(content)]
        names = dict.fromkeys(_label(point) for _, points in tasks for point in points)
        if not names:
            raise ValueError("it has no key points: label faces with KeyPointLabels named 0 to 67")
        numbering = Numbering(names)
    for task, points in (pair for pair in tasks if pair[1]):
        with reading(f"{path}, Label Studio's task {task.get('id')}"):
            groups: dict[str | None, list[dict[str, Any]]] = {}
            for point in points:
                groups.setdefault(point.get("parentID"), []).append(point)
            size = {side: points[0][f"original_{side}"] for side in ("width", "height")}
            scale = np.array(list(size.values()), float) / 100
            faces = []
            for group in groups.values():
                places = np.array([(point["x"], point["y"]) for point in group], float) * scale
                faces.append(make_face(numbering.arranged(list(map(_label, group)), places)))
            name = _image(task.get("data", task), images or path.parent)
            record = located(record_from({"image": name, **size}, faces), path, images)
        yield record


def _listed(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]


def _key_points(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Of a task's last annotation; in JSON-MIN, they lie under the labelling tool's name."""
    if "data" in task:
        done = [each for each in task.get("annotations", ()) if not each.get("was_cancelled")]
        regions = [
            {**each, **each.get("value", {})} for last in done[-1:] for each in last["result"]
        ]
    else:
        regions = [region for value in task.values() for region in _listed(value)]
    return [region for region in regions if isinstance(region, dict) and "keypointlabels" in region]


def _label(point: dict[str, Any]) -> str:
    return str(point["keypointlabels"][0])


def _image(data: dict[str, Any], folder: Path) -> str:
    """The name of a task's image, without what the server adds to it."""
    texts = [value for value in data.values() if isinstance(value, str)]
    names = [text for text in texts if PurePosixPath(text).suffix.lower() in IMAGE_SUFFIXES]
    if not (name := next(iter(names or filter(is_url, texts)), None)):
        raise ValueError("it names no image")
    if name.startswith("/data/upload/"):
        name = unquote(PurePosixPath(name).name)
        return name if find(name, folder, folder / "images") else re.sub(r"^[\da-f]{8}-", "", name)
    return unquote(name.partition("?d=")[2]) if name.startswith("/data/local-files/") else name
