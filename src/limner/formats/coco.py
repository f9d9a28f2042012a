"""COCO: keypoints, and plain boxes."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from limner.face import Box, Face
from limner.files import StrPath
from limner.formats.frames import sized
from limner.formats.locating import each_located
from limner.formats.names import locate
from limner.formats.numbering import Numbering
from limner.formats.parsing import DECIMALS, make_face, reading
from limner.formats.plain import dumps, face_fields, image_fields, record_from
from limner.formats.record import Record
from limner.formats.target import LabelTarget
from limner.markup import EDGES, FEATURES, N_POINTS, indices

_UNLABELLED, _HIDDEN, _VISIBLE = 0, 1, 2
_HIDDEN_CONFIDENCE = 0.25
# mmpose gives a box by its centre, and by its longer side in units of this many pixels.
_MMPOSE_UNIT = 200
_CATEGORY = {
    "id": 1,
    "name": "face",
    "supercategory": "person",
    "keypoints": [f"{name}_{i}" for name, part in FEATURES.items() for i in indices(part)],
    "skeleton": [[start + 1, end + 1] for start, end in EDGES],
}


@dataclass(frozen=True)
class LabelledBox:
    """An `(x0, y0, x1, y1)` box round something; `iscrowd` means "ignore what is found here"."""

    box: Box
    category: str
    iscrowd: bool


def read_boxes(path: StrPath) -> dict[Path, list[LabelledBox]]:
    """The boxes of every image in a COCO file, or in a folder's `boxes.json`."""
    path = Path(path)
    path = path / "boxes.json" if path.is_dir() else path
    with reading(path):
        content = json.loads(path.read_bytes())
        names = {str(category["id"]): category["name"] for category in content["categories"]}
        boxes = {}
        for image, annotations in _by_image(content):
            found = boxes[Path(locate(image["file_name"], path.parent))] = list[LabelledBox]()
            for annotation in annotations:
                x, y, width, height = map(float, annotation["bbox"])
                name = names[str(annotation["category_id"])]
                found.append(LabelledBox((x, y, x + width, y + height), name, _crowd(annotation)))
        return boxes


def read_coco(path: Path, folder: Path | None) -> Iterator[Record]:
    """The images and their faces. An image whose annotations all lack points is not labelled."""
    with reading(path):
        content = json.loads(path.read_bytes(), object_hook=_packed)
        images = _by_image(content)
        categories = {str(each.get("id")): each for each in content.get("categories") or ()}

    @cache
    def numbering(category: str) -> tuple[list[str], Numbering | None]:
        names = list(map(str, categories.get(category, {}).get("keypoints") or ()))
        return names, Numbering(names) if names and len(set(names)) == len(names) else None

    def face(annotation: dict[str, Any]) -> Face | None:
        # COCO-WholeBody keeps the face's 68 points apart from the body's.
        values = annotation.get("face_kpts", annotation.get("keypoints", np.empty(0)))
        if values.size % 3:
            raise ValueError(f"keypoints are x, y and v for each point, not {values.size} numbers")
        triples = values.reshape(-1, 3)
        triples[triples[:, 2] <= _UNLABELLED, :2] = np.nan
        if _crowd(annotation) or np.isnan(triples[:, 0]).all():
            return None
        if "face_kpts" not in annotation:
            names, order = numbering(str(annotation.get("category_id")))
            triples = order.arranged(names, triples) if order else triples
        return _face(triples, annotation)

    records = []
    for image, annotations in images:
        with reading(f"{path}, image {image.get('file_name', image['id'])}"):
            faces = list(filter(None, map(face, annotations)))
            if faces or not annotations:
                records.append(record_from({**image, "image": image["file_name"]}, faces))
    with reading(path):
        if content.get("annotations") and not any(record.faces for record in records):
            raise ValueError("it has boxes, but no keypoints")
    return each_located(records, path, folder, subfolders=_image_folders(path))


def _image_folders(path: Path) -> list[str]:
    """Where COCO and CVAT keep the images of `annotations/person_keypoints_SUBSET.json`."""
    words = path.stem.split("_")
    subsets = ["_".join(words[start:]) for start in range(len(words))]
    places = [f"{top}{subset}" for subset in (*subsets, "default") for top in ("images/", "")]
    return [p for p in places if any((path.parent / up / p).is_dir() for up in (".", ".."))]


def _packed(fields: dict[str, Any]) -> dict[str, Any]:
    """Arrays take a quarter of the memory of lists, while the rest of the file is parsed."""
    if "image_id" in fields:
        for name in fields.keys() & {"keypoints", "face_kpts", "confidence"}:
            fields[name] = np.array(fields[name] or (), float)
    return fields


def _by_image(content: Any) -> list[tuple[dict[str, Any], list[dict[str, Any]]]]:
    if isinstance(content, list):
        raise ValueError('a list of COCO results names no files: it needs "images" beside it')
    images: dict[str, Any] = {str(image["id"]): (image, []) for image in content["images"]}
    if len(images) < len(content["images"]):
        raise ValueError("two images have the same id")
    for annotation in content.get("annotations", ()):
        if (key := str(annotation["image_id"])) not in images:
            raise ValueError(f"an annotation is of image {key}, which is not among the images")
        images[key][1].append(annotation)
    return list(images.values())


def _crowd(annotation: dict[str, Any]) -> bool:
    return bool(float(annotation.get("iscrowd") or 0))


def _face(triples: np.ndarray, annotation: dict[str, Any]) -> Face:
    points, hidden = triples[:, :2], triples[:, 2] == _HIDDEN
    score, confidence = annotation.get("score"), annotation.get("confidence", np.empty(0))
    if confidence.shape == (N_POINTS,):
        # Our own; before it had a status, its v told of confidence, not of what is in view.
        status, checksum = annotation.get("status"), annotation.get("checksum")
        visible = ~hidden if status else None
        return make_face(
            points, confidence, score, visible=visible, status=status, checksum=checksum
        )
    # A file tells what is hidden only if it uses both values: COCO-WholeBody gives every point a 1.
    hidden &= (triples[:, 2] == _VISIBLE).any()
    return make_face(
        points,
        np.where(hidden, _HIDDEN_CONFIDENCE, 1),
        score,
        visible=~hidden if hidden.any() else None,
        status="labelled" if score is None or float(score) >= 1 else "detected",
    )


def write_coco(records: Iterable[Record], to: LabelTarget) -> None:
    """Write the images that could be read. Annotations wait on disk for the images to end."""
    faces = 0
    with to.open() as file, tempfile.TemporaryFile("w+", dir=to.path.parent) as waiting:
        file.write(f'{{"info":{{"description":"Faces with {N_POINTS} landmarks"}},"licenses":[],\n')
        file.write(f'"categories":[{dumps(_CATEGORY)}],\n"images":[')
        for number, record in enumerate((sized(r) for r in records if r.error is None), 1):
            fields = image_fields(record)
            fields.pop("iiif", None)
            image = {"id": number, "file_name": to.name(fields.pop("image")), **fields}
            file.write("," * (number > 1) + "\n" + dumps(image))
            for face in record.faces:
                faces += 1
                annotation = {"id": faces, "image_id": number, **_annotation(face)}
                waiting.write("," * (faces > 1) + "\n" + dumps(annotation))
        file.write('],\n"annotations":[')
        waiting.seek(0)
        shutil.copyfileobj(waiting, file)
        file.write("]}\n")


def _annotation(face: Face) -> dict[str, Any]:
    fields = face_fields(face)
    keypoints: list[float] = []
    for (x, y), visible in zip(fields["points"], fields.pop("visible"), strict=True):
        keypoints += (0, 0, _UNLABELLED) if x is None else (x, y, _VISIBLE if visible else _HIDDEN)
    x0, y0, x1, y1 = fields.pop("box")
    return {
        "category_id": _CATEGORY["id"],
        "iscrowd": 0,
        "bbox": [x0, y0, round(x1 - x0, DECIMALS), round(y1 - y0, DECIMALS)],
        "area": round((x1 - x0) * (y1 - y0), 1),
        "center": [round((x0 + x1) / 2, DECIMALS), round((y0 + y1) / 2, DECIMALS)],
        "scale": round(max(x1 - x0, y1 - y0) / _MMPOSE_UNIT, 6),
        "num_keypoints": sum(x is not None for x, _ in fields.pop("points")),
        "keypoints": keypoints,
        **fields,
    }
