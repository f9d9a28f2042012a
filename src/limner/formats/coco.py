"""COCO: keypoints, and plain boxes."""

import json
from dataclasses import dataclass
from pathlib import Path

from limner.face import Box
from limner.files import StrPath


@dataclass(frozen=True)
class LabelledBox:
    box: Box
    category: str
    iscrowd: bool


def read_boxes(path: StrPath) -> dict[Path, list[LabelledBox]]:
    path = Path(path)
    path = path / "boxes.json" if path.is_dir() else path
    data = json.loads(path.read_bytes())
    names = {c["id"]: c["name"] for c in data["categories"]}
    files = {i["id"]: path.parent / i["file_name"] for i in data["images"]}
    boxes: dict[Path, list[LabelledBox]] = {file: [] for file in files.values()}
    for a in data["annotations"]:
        x, y, w, h = a["bbox"]
        boxes[files[a["image_id"]]].append(
            LabelledBox((x, y, x + w, y + h), names[a["category_id"]], bool(a.get("iscrowd")))
        )
    return boxes
