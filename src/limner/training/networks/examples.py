"""Proposals whose truth is known: they teach the verifier, and those set aside fit the checks."""

import math
import zlib
from collections.abc import Callable
from itertools import chain

import numpy as np

from limner.detection.detector import Detector
from limner.detection.networks import Network
from limner.progress import track
from limner.training.data import library as sets
from limner.training.data import mixes
from limner.training.data.face_samples import Arrays, pick, pick_source
from limner.training.data.library import Library
from limner.training.data.pictures import TrainingImage
from limner.training.networks.labelling import Sighting, repeats, sight
from limner.training.networks.verifying import varied_features

# The sets that limner labels.
LABELLED = (
    sets.STYLES, sets.FLOWERS, sets.CARTOONS, sets.ICONS, sets.COINS, *sets.WORLD,
    sets.PAINTED_SCENES, sets.PEOPLE,
)  # fmt: skip
# How many faces, and as many mistakes, the verifier sees in disguise.
_VARIED = 1200
# Of the proposals in works without people, how many a work gives, and the share that is hard.
_TEMPTATIONS, _HARD = 10, 0.12

# Each image that was looked at, with its set's name and what was seen.
Sighted = list[tuple[str, TrainingImage, list[Sighting]]]


def is_set_aside(image: TrainingImage) -> bool:
    """One image in five with labels is kept from the verifier, to fit the checks on."""
    return bool(image.complete or image.faces) and zlib.crc32(image.name.encode()) % 5 == 1


def without_set_aside(library: Library) -> Library:
    """The library, less the images that are set aside."""
    rest = library.with_own_labels()
    for name in (*LABELLED, sets.HUMAN_CARTOONS):
        rest[name] = [image for image in rest[name] if not is_set_aside(image)]
    return rest


def look_at(
    library: Library,
    look: Callable[[TrainingImage], list[Sighting]],
    *,
    aside: bool = False,
    people: int | None = None,
) -> Sighted:
    """Look at the images that are set `aside`, or at the others. `people` limits People-Art's."""
    chosen = [
        (name, image)
        for name in LABELLED
        for image in library[name][: people if name == sets.PEOPLE else None]
        if is_set_aside(image) == aside and name != sets.COINS
    ]
    images = track(chosen, "Looking for faces", total=len(chosen))
    return [(name, image, look(image)) for name, image in images]


def known(library: Library, sighted: Sighted, *, late: bool) -> list[Sighting]:
    """The sightings that are surely human faces, or surely no faces.

    Cartoons' boxes hold animals too. Until the `late` rounds, a human is one whom the points fit.
    """
    humans = {frame.name: frame for frame in library[sets.HUMAN_CARTOONS]}

    def is_known(name: str, one: Sighting) -> bool:
        if not one.truth or name != sets.CARTOONS:
            return one.truth is not None
        frame = humans.get(one.image.name)
        return bool(frame and repeats(one.crop, frame)) if late else one.is_trusted

    return [one for name, _, sightings in sighted for one in sightings if is_known(name, one)]


def for_verifier(
    verifier: Network, library: Library, sighted: Sighted, rng: np.random.Generator, *, late: bool
) -> Arrays:
    """The `features` of known sightings and of disguised crops, and whether each `is_face`."""
    return _with_disguises(
        verifier, library, known(library, sighted, late=late), rng, late, _VARIED
    )


def hard_mistakes(detector: Detector, library: Library, rng: np.random.Generator) -> Arrays:
    """As `for_verifier`, from what it likes best in works without people."""
    rest = without_set_aside(library)
    works = [*rest[sets.STYLES], *rest[sets.FLOWERS]]
    seen = (
        sight(detector, work, _TEMPTATIONS) for work in track(works, "Tempting", total=len(works))
    )
    wrong = sorted(chain.from_iterable(seen), key=lambda one: -one.odds)
    hard = wrong[: math.ceil(_HARD * len(wrong))]
    return _with_disguises(
        detector.bundle.network("verifier"), library, hard, rng, True, 2 * _VARIED
    )


def cartoon_animals(verifier: Network, library: Library, rng: np.random.Generator) -> Arrays:
    """As `for_verifier`: the cartoons' animals, robots and things, twice each, as non-faces."""
    humans = {frame.name: frame.faces for frame in library[sets.HUMAN_CARTOONS]}
    views = 2 * [
        (frame.pixels, mark.crop)
        for frame, mark in mixes.faces_in(library[sets.CARTOONS])
        if not is_set_aside(frame) and mark not in humans.get(frame.name, ())
    ]
    return {
        "features": varied_features(verifier, views, rng),
        "is_face": np.zeros(len(views), bool),
    }


def _with_disguises(
    verifier: Network,
    library: Library,
    sure: list[Sighting],
    rng: np.random.Generator,
    late: bool,
    count: int,
) -> Arrays:
    count = max(round(count * library.scale), 2)
    sources = mixes.verifier_sources(without_set_aside(library) if late else library, late=late)
    faces = [pick(pick_source(sources, rng).faces, rng) for _ in range(count)]
    views = [(image.pixels, mark.crop) for image, mark in faces]
    if mistakes := [(one.image.pixels, one.crop) for one in sure if not one.truth]:
        views += [pick(mistakes, rng) for _ in range(count)]
    varied = varied_features(verifier, views, rng)
    return {
        "features": np.vstack([*(one.features for one in sure), varied]),
        "is_face": np.array([*(one.truth for one in sure), *(np.arange(len(views)) < count)]),
    }
