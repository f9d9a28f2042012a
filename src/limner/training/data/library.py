"""Every set of training images, read or made when it is first asked for."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from limner.collection.labelled import read_labelled
from limner.errors import UsageError
from limner.face import Face
from limner.geometry.crop import Crop
from limner.training.data import pictures
from limner.training.data.cartoons import draw_cartoon
from limner.training.data.face_samples import pick, random_view
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.pictures import Mark, TrainingImage, is_held_out
from limner.training.data.posed_heads import SIZE
from limner.training.data.profiles import fill_profile, profile_templates
from limner.training.data.rendered_heads import Medium, random_pose, render_head
from limner.training.data.shut_eyes import eye_opening, shut_eyes
from limner.transfer.sketches import synthesise

# Folders of face crops whose points people placed, and those whose points a model placed.
PHOTOS, HARD_POSES, PROFILES = "300w/train", "wflw", "profiles/train"
ART = tuple(f"art-faces/{kind}" for kind in ("paintings", "caricatures", "sketches", "cartoons"))
CARTOONS, ICONS, COINS = (f"world/train/{kind}" for kind in ("cartoons", "icons", "coins"))
PEOPLE, PAINTED_SCENES, MET = "artworks/people", "painted-heads/train", "artworks/met"
# Folders of whole scenes. Each has its own idea of a box: the share of its longer side that the
# points' box takes, and how far below its centre, in heights, that box's centre lies.
SCENES = {
    "wider": (0.8, 0.1),
    MET: (1.0, 0.03),
    PEOPLE: (0.8, 0.1),
    PAINTED_SCENES: (0.62, 0.12),
    CARTOONS: (0.8, 0.08),
    ICONS: (0.4, 0.08),
}
WORLD = tuple(
    f"world/train/{kind}"
    for kind in ("chinese", "japanese", "indian", "tibetan", "sculpture", "buddhas")
)
# Works without people.
STYLES, FLOWERS = "styles/train", "world/train/flowers"
PARSING, SITTERS = "parsing/train", "sitters/train"
HEAD_MESH = "head.npz"
# What limner makes itself. COPIES are stylised photos, as `limner augment` writes them.
DRAWN, SKETCHED, SHUT, BLINKS, COPIES = "drawn", "sketched", "shut", "blinks", "copies"
# The cartoons again, with only their human and human-like faces marked.
HUMAN_CARTOONS = "human cartoons"
CARVED, PAINTED = "carved heads", "painted heads"

NEEDED = (
    PHOTOS, HARD_POSES, PROFILES, *ART, *SCENES, COINS, *WORLD, STYLES, FLOWERS, PARSING, SITTERS,
)  # fmt: skip
# Their boxes, if they have any, leave many faces out.
_INCOMPLETE = (ICONS, COINS, *WORLD, SITTERS)


class Library(dict[str, list[TrainingImage]]):
    """The images below `data`, by folder. `scale` is the share of the made images to make."""

    def __init__(self, data: Path, *, copies: Path | None = None, scale: float = 1.0) -> None:
        self.data, self.copies, self.scale = data, copies, min(scale, 1)
        self._original: Library | None = None

    def require_all(self) -> None:
        """Raise before hours of training, and not after, if the recipe would lack a folder."""
        needed = (*NEEDED, HEAD_MESH)
        if missing := [name for name in needed if not (self.data / name).exists()]:
            raise UsageError(f"{self.data} lacks the training data {', '.join(missing)}")

    def with_own_labels(self) -> "Library":
        """The same images with the labels that they came with, to be changed freely."""
        library = Library(self.data, copies=self.copies, scale=self.scale)
        library._original = self
        return library

    @cached_property
    def mesh(self) -> HeadMesh:
        return HeadMesh.load(self.data / HEAD_MESH)

    def __missing__(self, name: str) -> list[TrainingImage]:
        if self._original is None:
            self[name] = self._load(name)
        else:
            self[name] = [replace(image) for image in self._original[name]]
        return self[name]

    def _load(self, name: str) -> list[TrainingImage]:
        makers: dict[str, Callable[[], list[TrainingImage]]] = {
            DRAWN: partial(self._made, 1000, self._cartoon),
            SKETCHED: partial(self._made, 600, self._sketch),
            SHUT: partial(self._made, 700, self._shut),
            CARVED: partial(
                self._made, 1400, partial(self._head, ("coin", "coin", "relief", "bust"))
            ),
            PAINTED: partial(
                self._made, 1200, partial(self._head, ("painting", "drawing", "drawing"))
            ),
            BLINKS: self._blinks,
            HUMAN_CARTOONS: self._human_cartoons,
            COPIES: lambda: (
                pictures.load_labelled(self.copies, skip=is_held_out) if self.copies else []
            ),
        }
        return makers[name]() if name in makers else self._read(name)

    def _read(self, name: str) -> list[TrainingImage]:
        folder = self.data / name
        if not folder.is_dir():
            raise UsageError(f"{self.data} lacks the training data {name}")
        if name in (PHOTOS, HARD_POSES, *ART):
            return pictures.load_labelled(folder, skip=is_held_out)
        if name == PROFILES:
            return self._profiles(folder)
        if name == PARSING:
            return pictures.load_parsed(folder)
        images = pictures.load_scenes(folder, SCENES.get(name))
        for image in images:
            image.complete = name not in _INCOMPLETE
        return images

    def _profiles(self, folder: Path) -> list[TrainingImage]:
        templates = profile_templates(self.mesh)
        faces = {path: found for path, found in read_labelled(folder) if not is_held_out(path)}
        images = pictures.read_images(faces)
        for path, image in images.items():
            filled = (fill_profile(face.points, templates) for face in faces[path])
            image.faces = [Mark(Crop.around(points), points, doubt) for points, doubt in filled]
        return list(images.values())

    def _blinks(self) -> list[TrainingImage]:
        return [
            image
            for image in (*self[PHOTOS], *self[HARD_POSES])
            if eye_opening(_points(image)) < 0.14
        ]

    def _human_cartoons(self) -> list[TrainingImage]:
        # Model-labelled: for each frame, which of its boxes hold no animal, robot or thing.
        humans = json.loads(Path(__file__).with_name("human-cartoons.json").read_bytes())
        return [
            replace(image, faces=[image.faces[index] for index in humans[image.name]])
            for image in self[CARTOONS]
            if image.name in humans
        ]

    def _made(
        self, count: int, make: Callable[[np.random.Generator], TrainingImage]
    ) -> list[TrainingImage]:
        numbers = range(max(round(count * self.scale), 1))
        return [make(np.random.default_rng([count, number])) for number in numbers]

    def _cartoon(self, rng: np.random.Generator) -> TrainingImage:
        pose, background = _points(pick(self[PHOTOS], rng)), pick(self[STYLES], rng).pixels
        return _exact(*draw_cartoon(pose, background, rng))

    def _sketch(self, rng: np.random.Generator) -> TrainingImage:
        photo = pick(self[PHOTOS], rng)
        grey = synthesise(photo.pixels, [Face(_points(photo))], style="tonal")
        return replace(photo, pixels=cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))

    def _shut(self, rng: np.random.Generator) -> TrainingImage:
        photo = pick(self[PHOTOS], rng)
        return _exact(*shut_eyes(photo.pixels, _points(photo), rng))

    def _head(self, media: tuple[Medium, ...], rng: np.random.Generator) -> TrainingImage:
        medium = media[rng.integers(len(media))]
        backdrop = random_view(self[STYLES], SIZE, rng) if rng.random() < 0.65 else None
        head = render_head(self.mesh, medium, random_pose(medium, rng), rng, backdrop=backdrop)
        return replace(_exact(head.pixels, head.points), regions=head.regions)


def _points(image: TrainingImage) -> np.ndarray:
    points = image.faces[0].points
    assert points is not None
    return points


def _exact(pixels: np.ndarray, points: np.ndarray) -> TrainingImage:
    return TrainingImage("", pixels, [Mark(Crop.around(points), points)])
