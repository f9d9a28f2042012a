"""How much of each kind of data each network sees."""

from dataclasses import replace

import numpy as np

from limner.detection.regions import REGIONS
from limner.training.data import library as sets
from limner.training.data.face_samples import FaceSamples, Source
from limner.training.data.library import Library
from limner.training.data.pictures import Mark, TrainingImage
from limner.training.data.region_samples import RegionSamples
from limner.training.data.scene_samples import SceneSamples

# For each set of faces: its share of the samples, and the share given artistic texture.
_FACES = {
    sets.PHOTOS: (0.29, 0.3),
    sets.COPIES: (0.05, 0.15),
    sets.HARD_POSES: (0.02, 0.4),
    sets.PROFILES: (0.11, 0.45),
    sets.SKETCHED: (0.02, 0.15),
    sets.SHUT: (0.05, 0.2),
    sets.BLINKS: (0.025, 0.2),
    "art-faces/paintings": (0.08, 0.3),
    "art-faces/caricatures": (0.07, 0.3),
    "art-faces/sketches": (0.01, 0.2),
    "art-faces/cartoons": (0.005, 0.3),
    sets.DRAWN: (0.02, 0.3),
    sets.CARVED: (0.08, 0.15),
    sets.PAINTED: (0.06, 0.35),
    # From here on, a face has points only once limner has labelled it.
    "wider": (0.01, 0.4),
    "artworks/met": (0.005, 0.3),
    "artworks/people": (0.02, 0.2),
    "painted-heads/train": (0.015, 0.2),
    sets.CARTOONS: (0.03, 0.1),
    sets.ICONS: (0.02, 0.15),
    sets.COINS: (0.06, 0.1),
    "world/train/chinese": (0.015, 0.15),
    "world/train/japanese": (0.02, 0.15),
    "world/train/indian": (0.015, 0.15),
    "world/train/tibetan": (0.002, 0.15),
    "world/train/sculpture": (0.01, 0.15),
    "world/train/buddhas": (0.005, 0.15),
}
# The share of the finder's canvases that each set fills.
_BACKDROPS = {
    "wider": 0.08,
    "artworks/met": 0.06,
    "artworks/people": 0.18,
    "painted-heads/train": 0.12,
    sets.CARTOONS: 0.16,
    sets.ICONS: 0.06,
    sets.COINS: 0.03,
    **dict.fromkeys(sets.WORLD[:3], 0.04),
    "world/train/sculpture": 0.02,
    sets.STYLES: 0.19,
    sets.FLOWERS: 0.04,
}
# The sets whose regions limner labels for the parser: the share of samples, and the most images.
MODEL_PARSED = {sets.ART[0]: (0.15, 900), sets.SITTERS: (0.04, 200)}
# A face with a smaller crop than this, in pixels, teaches only that it is a face.
_LEGIBLE = 36


def faces_in(images: list[TrainingImage]) -> list[tuple[TrainingImage, Mark]]:
    """Each face, with its image."""
    return [(image, mark) for image in images for mark in image.faces]


def _sources(library: Library) -> list[Source]:
    return [Source(faces_in(library[name]), *shares) for name, shares in _FACES.items()]


def face_samples(library: Library, size: int, margin: float) -> FaceSamples:
    """The landmark networks' mix."""
    sources = []
    for source in _sources(library):
        pointed = [
            (image, mark)
            for image, mark in source.faces
            if mark.points is not None and mark.crop.side > _LEGIBLE
        ]
        sources.append(replace(source, faces=pointed))
    everything = [image for name in _BACKDROPS for image in library[name]]
    mistakes = [(image, crop) for image in everything for crop in image.mistakes]
    scenes = [image for image in everything if image.complete]
    return FaceSamples(
        size, sources, library[sets.STYLES], scenes, mistakes,
        negatives=0.06, geometry=0.45, rough=0.08, hidden=0.1, margin=margin,
    )  # fmt: skip


def scout_samples(library: Library, size: int, margin: float) -> FaceSamples:
    """The mix of the small network, which takes the first look at whatever it is given."""
    mix = face_samples(library, size, margin)
    # A box tells that something is a face, though not where its points are.
    boxed = [
        Source(faces_in(library[name]), 0.015, 0.2, points=False)
        for name in ("artworks/people", "painted-heads/train", sets.CARTOONS, sets.ICONS)
    ]
    return replace(mix, sources=[*mix.sources, *boxed], negatives=0.14, rough=0.22, hidden=0.15)


def verifier_sources(library: Library) -> list[Source]:
    """Faces of every kind, with photos the least."""
    photos = (sets.PHOTOS, sets.SHUT, sets.BLINKS, sets.PROFILES, sets.HARD_POSES)
    return [
        Source(faces, share * (0.15 if name in photos else 4 if name.startswith("world") else 1))
        for name, (share, _) in _FACES.items()
        if (faces := [pair for pair in faces_in(library[name]) if pair[1].points is not None])
    ]


def scene_samples(library: Library) -> SceneSamples:
    """The finder's mix."""
    scenes = [
        (known, share)
        for name, share in _BACKDROPS.items()
        if (known := [image for image in library[name] if image.complete or image.faces])
    ]
    photos, *others = _sources(library)
    portraits = [replace(photos, share=0.08), *others]
    return SceneSamples(scenes, portraits, library[sets.STYLES])


def region_samples(library: Library, size: int, margin: float, *, art: bool) -> RegionSamples:
    """The parser's mix: masks that people drew, and with `art` rendered and model-labelled ones."""

    def is_rare(image: TrainingImage) -> bool:
        assert image.regions is not None
        share = {name: np.mean(image.regions == index) for index, name in enumerate(REGIONS)}
        return share["hat"] > 0.01 or share["glasses"] > 0.005 or share["hair"] < 0.06

    photos = library[sets.PARSING]
    rare, styles = list(filter(is_rare, photos)), library[sets.STYLES]
    texture = 0.2 if art else 0.35
    sources = [Source(faces_in(photos), 0.8, texture), Source(faces_in(rare), 0.2, texture)]
    if not art:
        return RegionSamples(size, margin, sources, styles)
    for name, (share, _) in MODEL_PARSED.items():
        parsed = [image for image in library[name] if image.regions is not None]
        sources.append(Source(faces_in(parsed), share, 0.15))
    sources.append(Source(faces_in(library[sets.PAINTED]), 0.05, 0.4))
    return RegionSamples(size, margin, sources, styles, wide=0.12, disguised=0.65)
