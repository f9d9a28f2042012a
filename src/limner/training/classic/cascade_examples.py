"""The faces that a cascade is trained on: labelled pictures, and sketches made from them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from limner.collection.labelled import read_labelled
from limner.errors import UsageError
from limner.face import Face
from limner.geometry.crop import Crop
from limner.geometry.resizing import resize, scaled
from limner.images import View, read_reduced
from limner.parallel import available_cores, map_in_threads
from limner.progress import track
from limner.transfer.sketches import check_style, synthesise

# Each face is kept as a square of this many pixels and times its size: room for any view of it.
SIZE = 192
MARGIN = 1.8
ART_WEIGHT = 0.4
# With more of the paper's composites, sketches add nothing to what photos teach.
SKETCH_STYLES = ("paper", "tonal", "tonal", "tonal")


@dataclass(frozen=True, eq=False)
class Example:
    """A face's grey pixels, its `(68, 2)` points, and how much each of its views counts."""

    pixels: np.ndarray
    points: np.ndarray
    weight: float = 1.0


def read_examples(
    sources: Sequence[Path], sketches: Sequence[Sequence[str]] = (), *, prefix: str = ""
) -> list[list[Example]]:
    """The fully labelled faces of folders or files: a list of them as they are, then the sketches.

    Args:
        sketches: for each further list, the styles of `synthesise` that its faces take in turn.
        prefix: read only the images whose names start so.
    """
    labelled = [
        (path, face)
        for source in sources
        for path, faces in read_labelled(source)
        for face in faces
        if path.name.startswith(prefix) and np.isfinite(face.points).all()
    ]
    if not labelled:
        raise UsageError(f"no face with all 68 points in {', '.join(map(str, sources))}")

    def read(number: int) -> list[Example]:
        return _read(*labelled[number], [styles[number % len(styles)] for styles in sketches])

    reading = map_in_threads(read, range(len(labelled)), available_cores())
    kinds = zip(*track(reading, "Reading faces", total=len(labelled)), strict=True)
    return [list(kind) for kind in kinds]


def _read(path: Path, face: Face, styles: Sequence[str]) -> list[Example]:
    scan = read_reduced(path)
    face = scan.from_full(face)
    crop = Crop.from_box(face.box, margin=MARGIN)
    # A plain slice, for a border of grey would give the sketch edges that the photo lacks.
    (left, top), (right, bottom) = np.rint(crop.to_image(np.indices((2, 2))[0])).clip(0).astype(int)
    pixels = scan.pixels[top:bottom, left:right]
    if pixels.size == 0 or face.area < 4:
        raise UsageError(f"{path}: a face's points lie outside the image, or all in one place")
    face, shape = Face(face.points - (left, top)), scaled(pixels.shape, SIZE / crop.side)
    points = View.between(shape[::-1], pixels.shape[1::-1]).points_from_full(face.points)
    points = points.astype(np.float32)
    images = [resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), shape, sharp=True)]
    rng = np.random.default_rng(zlib.crc32(face.points.tobytes()))
    images += [synthesise(pixels, [face], style=style, shape=shape, rng=rng) for style in styles]
    return [Example(image, points) for image in images]


def mix(photos: Sequence[Example], sketches: Sequence[Example], alpha: float) -> list[Example]:
    """Photos of weight `alpha` and sketches of the rest, less any that weigh nothing."""
    kinds = ((photos, alpha), (sketches, 1 - alpha))
    return [replace(each, weight=weight) for kind, weight in kinds if weight for each in kind]


def joint_examples(
    photos: Sequence[Path],
    art: Sequence[Path] = (),
    *,
    alpha: float,
    styles: Sequence[str] = SKETCH_STYLES,
) -> list[Example]:
    """Labelled photos mixed with their sketches, and labelled art, which is not sketched."""
    for style in styles:
        check_style(style)
    works = [replace(work, weight=ART_WEIGHT) for work in read_examples(art)[0]] if art else []
    kinds = read_examples(photos, [styles] if alpha < 1 else [])
    return mix(kinds[0], kinds[-1], alpha) + works
