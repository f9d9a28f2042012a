"""Training pictures, with what is known about the faces in them."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from limner.collection.labelled import read_labelled
from limner.collection.walk import find_images
from limner.detection.regions import REGIONS
from limner.errors import FormatError
from limner.face import Box, Face
from limner.files import atomic_path
from limner.formats.coco import LabelledBox, read_boxes
from limner.geometry.crop import MARGIN, Crop
from limner.images import read_image
from limner.markup import N_POINTS
from limner.parallel import available_cores, map_in_threads

# In a picture's regions, a pixel that has no label.
UNKNOWN = 255
# The region of each of CelebAMask-HQ's classes.
_MASK_REGIONS = (
    "background", "skin", "skin", "glasses", "eyes", "eyes", "brows", "brows", "skin", "skin",
    "mouth", "lips", "lips", "hair", "hat", "clothes", "clothes", "skin", "clothes",
)  # fmt: skip

_LABELS_VERSION = 1


@dataclass(frozen=True, eq=False)
class Mark:
    """A face. Without `points` its crop comes from a box, and is rough and has no tilt.

    `doubt` is each label's expected error in crop units: zero where people placed the points.
    """

    crop: Crop
    points: np.ndarray | None = None
    doubt: np.ndarray = field(default_factory=lambda: np.zeros(N_POINTS, np.float32))


@dataclass(eq=False)
class TrainingImage:
    """An image and its labels.

    Attributes:
        people: boxes that may hold a face that nobody marked.
        unsure: crops that may or may not be faces.
        mistakes: crops that a finder took for faces, and are not.
        regions: `(H, W)` indices into `REGIONS`, or `UNKNOWN`.
        complete: whether all that is not marked, `unsure` or in `people` is known to be no face.
    """

    name: str
    pixels: np.ndarray
    faces: list[Mark] = field(default_factory=list)
    people: list[Box] = field(default_factory=list)
    unsure: list[Crop] = field(default_factory=list)
    mistakes: list[Crop] = field(default_factory=list)
    regions: np.ndarray | None = None
    complete: bool = True

    def unexplained_people(self) -> list[Box]:
        """The boxes of the people whose face is not marked."""
        return [
            box for box in self.people if not any(inside(mark.crop, box) for mark in self.faces)
        ]


def inside(crop: Crop, box: Box) -> bool:
    """Whether the crop's centre lies in the box."""
    return box[0] < crop.x < box[2] and box[1] < crop.y < box[3]


def is_held_out(path: Path) -> bool:
    """One image in 25 is kept from the networks, for fitting constants."""
    return zlib.crc32(path.stem.encode()) % 25 == 0


def load_scenes(folder: Path, box_rule: tuple[float, float] | None) -> list[TrainingImage]:
    """The images of a folder; with the faces of its `boxes.json`, if it has a rule for boxes."""
    boxes = read_boxes(folder) if box_rule else {path: [] for path in find_images(folder)}
    images = read_images(path for path in boxes if not is_held_out(path))
    for path, image in images.items():
        if box_rule:
            _mark_boxes(image, boxes[path], *box_rule)
    return list(images.values())


def load_labelled(
    source: Path, *, skip: Callable[[Path], bool] = lambda _: False
) -> list[TrainingImage]:
    """The pictures of a labelled folder or file that have a face with all 68 points."""
    faces = {
        path: complete
        for path, found in read_labelled(source)
        if not skip(path) and (complete := [face for face in found if _is_complete(face)])
    }
    pictures = read_images(faces)
    for path, picture in pictures.items():
        picture.faces = [Mark(Crop.around(face.points), face.points) for face in faces[path]]
    return list(pictures.values())


def load_parsed(folder: Path) -> list[TrainingImage]:
    """Aligned photos, each with a `NAME.mask.png` beside it."""
    pictures = read_images(path for path in find_images(folder) if not path.stem.endswith(".mask"))
    for path, picture in pictures.items():
        picture.regions = read_mask(path)
        height, width = picture.regions.shape
        # Where the alignment puts the box of the points.
        picture.faces = [Mark(Crop(0.5 * width, 0.64 * height, 0.54 * MARGIN * width))]
    return list(pictures.values())


def read_mask(photo: Path) -> np.ndarray:
    """The regions in the CelebAMask-HQ mask beside a photo."""
    with Image.open(photo.with_suffix(".mask.png")) as mask:
        return np.array([REGIONS.index(name) for name in _MASK_REGIONS], np.uint8)[np.asarray(mask)]


def _is_complete(face: Face) -> bool:
    return bool(np.isfinite(face.points).all())


def read_images(paths: Iterable[Path]) -> dict[Path, TrainingImage]:
    """Each path's image, with no labels yet."""
    paths = list(paths)
    images = map_in_threads(read_image, paths, available_cores(), "Reading")
    return {
        path: TrainingImage(path.stem, pixels) for path, pixels in zip(paths, images, strict=True)
    }


def _mark_boxes(
    picture: TrainingImage, boxes: list[LabelledBox], share: float, drop: float
) -> None:
    for labelled in boxes:
        height = labelled.box[3] - labelled.box[1]
        if labelled.iscrowd or labelled.category == "person":
            picture.people.append(labelled.box)
        else:
            whole = Crop.from_box(labelled.box)
            picture.faces.append(Mark(Crop(whole.x, whole.y + drop * height, share * whole.side)))


def save_labels(
    library: Mapping[str, list[TrainingImage]], folders: Iterable[str], path: Path
) -> None:
    """Write the faces, unsure crops and mistakes of `folders`."""
    rows = [
        (f"{folder}/{picture.name}", kind, mark)
        for folder in folders
        for picture in library[folder]
        for kind, marks in (
            ("faces", picture.faces),
            ("unsure", map(Mark, picture.unsure)),
            ("mistakes", map(Mark, picture.mistakes)),
        )
        for mark in marks
    ]
    pointed = [mark for _, _, mark in rows if mark.points is not None]
    with atomic_path(path) as temporary:
        np.savez_compressed(
            temporary,
            version=_LABELS_VERSION,
            folders=list(folders),
            names=[name for name, _, _ in rows],
            kinds=[kind for _, kind, _ in rows],
            crops=np.array([astuple(mark.crop) for _, _, mark in rows], np.float32),
            has_points=[mark.points is not None for _, _, mark in rows],
            points=np.array([mark.points for mark in pointed], np.float32),
            doubt=np.array([mark.doubt for mark in pointed], np.float16),
        )


def load_labels(library: Mapping[str, list[TrainingImage]], path: Path) -> None:
    """Replace the labels of the folders that `save_labels` wrote to `path`."""
    with np.load(path) as file:
        saved = dict(file)
    if saved.get("version") != _LABELS_VERSION:
        raise FormatError(f"{path} is not a labels file of this version of limner")
    pointed = zip(saved["points"], saved["doubt"].astype(np.float32), strict=True)
    marks = defaultdict(list)
    for name, kind, crop, has_points in zip(
        saved["names"], saved["kinds"], saved["crops"].tolist(), saved["has_points"], strict=True
    ):
        marks[name, kind].append(Mark(Crop(*crop), *(next(pointed) if has_points else ())))
    for folder in saved["folders"]:
        for picture in library[folder]:
            name = f"{folder}/{picture.name}"
            picture.faces = marks[name, "faces"]
            picture.unsure = [mark.crop for mark in marks[name, "unsure"]]
            picture.mistakes = [mark.crop for mark in marks[name, "mistakes"]]
