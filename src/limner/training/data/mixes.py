"""How much of each kind of data each network sees."""

from dataclasses import replace

import cv2
import numpy as np

from limner.face import Face
from limner.geometry.crop import Crop
from limner.parallel import available_cores, map_in_threads
from limner.training.data.cartoons import draw_cartoon
from limner.training.data.face_samples import FaceSamples, Source, pick
from limner.training.data.pictures import ART, PHOTOS, SCENES, STYLES, Library, Mark, Picture
from limner.training.data.scene_samples import SceneSamples
from limner.training.networks.architectures import Design
from limner.transfer.sketches import synthesise

DRAWN = "drawn"
COPIES = "copies"
SKETCHED = "sketched"

# For each folder of face crops: its share of the samples, and the share given artistic texture.
_PORTRAITS = {
    "300w/train": (0.28, 0.45),
    COPIES: (0.09, 0.15),
    "wflw": (0.04, 0.5),
    "art-faces/paintings": (0.22, 0.35),
    "art-faces/caricatures": (0.16, 0.35),
    "art-faces/sketches": (0.03, 0.2),
    "art-faces/cartoons": (0.01, 0.3),
    DRAWN: (0.03, 0.3),
}
# The same for faces found in scenes.
_FOUND = {
    "wider": (0.04, 0.5),
    "artworks/met": (0.02, 0.3),
    "artworks/people": (0.07, 0.25),
    "painted-heads/train": (0.03, 0.3),
}
_BACKDROPS = {
    "wider": 0.17,
    "artworks/met": 0.14,
    "artworks/people": 0.28,
    "painted-heads/train": 0.15,
    STYLES: 0.26,
}
# A face with a smaller crop than this, in pixels, teaches only that it is a face.
_LEGIBLE = 40


def add_cartoons(library: Library, count: int) -> None:
    """Draw `count` cartoons in the poses of the photos."""
    rng = np.random.default_rng(0)
    library[DRAWN] = []
    for number in range(count):
        pose = pick(library[PHOTOS[0]], rng).faces[0].points
        assert pose is not None
        pixels, points = draw_cartoon(pose, pick(library[STYLES], rng).pixels, rng)
        library[DRAWN].append(Picture(str(number), pixels, [Mark(Crop.around(points), points)]))


def add_sketches(library: Library) -> None:
    """Draw each training photo as a tonal sketch."""

    def sketched(photo: Picture) -> Picture:
        faces = [Face(mark.points) for mark in photo.faces if mark.points is not None]
        grey = synthesise(photo.pixels, faces, style="tonal")
        return replace(photo, pixels=cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))

    library[SKETCHED] = list(map_in_threads(sketched, library[PHOTOS[0]], available_cores()))


def faces_in(pictures: list[Picture]) -> list[tuple[Picture, Mark]]:
    """Each face, with its picture."""
    return [(picture, mark) for picture in pictures for mark in picture.faces]


def _portraits(library: Library, *, art_points: bool = True) -> list[Source]:
    return [
        Source(faces_in(library[folder]), share, texture)
        if art_points or folder not in ART
        else Source(faces_in(library[folder]), share / 4, texture, points=False)
        for folder, (share, texture) in _PORTRAITS.items()
    ]


def face_samples(library: Library, size: int, *, art_points: bool = True) -> FaceSamples:
    """The landmark networks' mix. Without `art_points`, no model-labelled point is learnt."""
    sources = _portraits(library, art_points=art_points)
    for folder, (share, texture) in _FOUND.items():
        found = [
            (picture, mark if mark.crop.side > _LEGIBLE else replace(mark, points=None))
            for picture, mark in faces_in(library[folder])
        ]
        sources.append(Source(found, share if art_points else share / 3, texture))
    scenes = [picture for folder in (*SCENES, STYLES) for picture in library[folder]]
    mistakes = [(picture, crop) for picture in scenes for crop in picture.mistakes]
    return FaceSamples(size, sources, library[STYLES], scenes + library[STYLES], mistakes)


def polishing_samples(library: Library, design: Design) -> FaceSamples:
    """The mix for the end of training: clearer crops, with most points placed by people."""
    mix = face_samples(library, design.size)
    photos, *others = mix.sources
    sketches = Source(faces_in(library[SKETCHED]), 0.12, 0.15)
    return replace(
        mix,
        sources=[replace(photos, share=1.1, texture=0.35), sketches, *others],
        negatives=0.06,
        geometry=0.5,
        rough=0.06,
        hidden=0.1,
        margin=design.margin,
    )


def scene_samples(library: Library) -> SceneSamples:
    """The finder's mix."""
    scenes = [(library[folder], share) for folder, share in _BACKDROPS.items() if library[folder]]
    return SceneSamples(scenes, _portraits(library), library[STYLES])
