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
    sets.MET: (0.005, 0.3),
    sets.PEOPLE: (0.02, 0.2),
    sets.PAINTED_SCENES: (0.015, 0.2),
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
    sets.MET: 0.06,
    sets.PEOPLE: 0.18,
    sets.PAINTED_SCENES: 0.12,
    sets.CARTOONS: 0.16,
    sets.ICONS: 0.06,
    sets.COINS: 0.03,
    **dict.fromkeys(sets.WORLD[:3], 0.04),
    "world/train/sculpture": 0.02,
    sets.STYLES: 0.19,
    sets.FLOWERS: 0.04,
}
_HARD_TO_FIND = {
    sets.HUMAN_CARTOONS: 0.07,
    sets.PAINTED_SCENES: 0.04,
    sets.PEOPLE: 0.04,
    sets.ICONS: 0.02,
    **dict.fromkeys(sets.WORLD[:3], 0.015),
}
# The sets whose regions limner labels for the parser: the share of samples, and the most images.
MODEL_PARSED = {
    sets.ART[0]: (0.17, 2200),
    sets.MET: (0.12, 800),
    sets.PHOTOS: (0.17, 2200),
    sets.PROFILES: (0.015, 200),
    sets.SITTERS: (0.03, 200),
}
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


def scout_samples(library: Library, size: int, margin: float, *, late: bool = False) -> FaceSamples:
    """The mix of the small network, which takes the first look at whatever it is given."""
    mix = face_samples(library, size, margin)
    # A box tells that something is a face, though not where its points are.
    shares = dict.fromkeys((sets.PEOPLE, sets.PAINTED_SCENES, sets.CARTOONS, sets.ICONS), 0.015)
    if late:
        shares |= {sets.CARTOONS: 0, sets.HUMAN_CARTOONS: 0.03}
    boxed = [
        Source(faces_in(library[name]), share, 0.2, points=False) for name, share in shares.items()
    ]
    return replace(mix, sources=[*mix.sources, *boxed], negatives=0.14, rough=0.22, hidden=0.15)


def verifier_sources(library: Library, *, late: bool = False) -> list[Source]:
    """Faces of every kind, with photos the least."""
    photos = (sets.PHOTOS, sets.SHUT, sets.BLINKS, sets.PROFILES, sets.HARD_POSES)
    sources = [
        Source(faces, share * (0.15 if name in photos else 4 if name.startswith("world") else 1))
        for name, (share, _) in _FACES.items()
        if (faces := [pair for pair in faces_in(library[name]) if pair[1].points is not None])
    ]
    return [*sources, Source(faces_in(library[sets.HUMAN_CARTOONS]), 0.25)] if late else sources


def scene_samples(library: Library, *, late: bool = False) -> SceneSamples:
    """The finder's mix. In `late` rounds it knows tilts, and real art needs less disguise."""
    scenes = [
        (known, share)
        for name, share in _BACKDROPS.items()
        if (known := [image for image in library[name] if image.complete or image.faces])
    ]
    photos, *others = _sources(library)
    portraits = [replace(photos, share=0.08), *others]
    mix = SceneSamples(scenes, portraits, library[sets.STYLES])
    if not late:
        return mix
    # Faces in real scenes are fewer than the portraits, and much harder.
    hard = [Source(faces_in(library[name]), share) for name, share in _HARD_TO_FIND.items()]
    return replace(
        mix,
        portraits=[*portraits, *hard],
        pasted=2.6,
        slanted=0.16,
        upright=22,
        texture=0.16,
        tilt_weight=0.5,
    )


def region_samples(
    library: Library, size: int, margin: float, *, taught: float = 1.0
) -> RegionSamples:
    """The parser's mix: masks that people drew, rendered heads, and whatever a model has parsed.

    `taught` scales the shares of the last.
    """

    def is_rare(image: TrainingImage) -> bool:
        assert image.regions is not None
        share = {name: np.mean(image.regions == index) for index, name in enumerate(REGIONS)}
        return share["hat"] > 0.01 or share["glasses"] > 0.005 or share["hair"] < 0.06

    photos = library[sets.PARSING]
    sources = [
        Source(faces_in(photos), 0.42, 0.12),
        Source(faces_in(list(filter(is_rare, photos))), 0.08, 0.15),
        Source(faces_in(library[sets.PAINTED]), 0.015, 0.4),
    ]
    for name, (share, _) in MODEL_PARSED.items():
        parsed = [image for image in library[name] if image.regions is not None]
        sources.append(Source(faces_in(parsed), taught * share, 0.08))
    return RegionSamples(size, margin, sources, library[sets.STYLES])
