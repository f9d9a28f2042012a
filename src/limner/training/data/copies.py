"""Artistic copies of labelled faces, made ahead of training as in *The Face of Art*."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, get_args

import cv2
import numpy as np

from limner.errors import ImageError, UsageError, needs_extra
from limner.face import Face, bounding_box
from limner.files import StrPath, write_atomically
from limner.formats.pts import write_pts
from limner.geometry.crop import Crop
from limner.geometry.warp import spline_warp
from limner.images import View, read_reduced, write_image
from limner.parallel import available_cores, map_in_threads
from limner.training.data.deform import deform

CopyTexture = Literal["gatys", "fast", "none"]
TEXTURES = get_args(CopyTexture)
SETTINGS_FILE = "augment.json"
VERSION = 1
# Wider than the network's crop, so that training can still shift and turn it.
MARGIN = 1.7
SIZES = range(32, 2049)
_BORDER = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1) if (x, y) != (0.5, 0.5)])

# Takes (N, S, S, 3) photos, a style for each, and a seed for each.
Painter = Callable[[np.ndarray, Sequence[np.ndarray], Sequence[int]], np.ndarray]


@dataclass(frozen=True)
class CopyRecipe:
    """What decides how a copy looks. Copies in one folder share one recipe.

    Attributes:
        texture: "gatys" for the paper's optimisation, "fast" for `training.texture`, or "none".
        geometry: whether to give each copy other proportions, by `training.deform`.
        crop: whether a copy shows a square round the face, or the whole image.
        size: a copy's longer side in pixels.
        steps: of Gatys' optimisation; by default, those of style transfer.
    """

    texture: CopyTexture = "gatys"
    geometry: bool = True
    crop: bool = True
    size: int = 256
    steps: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.texture not in TEXTURES:
            raise UsageError(f"texture must be one of {', '.join(TEXTURES)}, not {self.texture!r}")
        if self.texture == "none" and not self.geometry:
            raise UsageError("without texture and without geometry, nothing would change")
        if self.size not in SIZES:
            raise UsageError(f"size must be from {SIZES[0]} to {SIZES[-1]} px, not {self.size}")
        if self.seed < 0 or (self.steps is not None and self.steps < 1):
            raise UsageError("seed must be at least 0, and steps at least 1")


@dataclass(frozen=True)
class Copy:
    """One copy of one face. `path` is its image, with a `.pts` file beside it."""

    source: Path
    face: Face
    path: Path
    style: Path | None
    seed: int


def plan_copies(
    labelled: Mapping[Path, Sequence[Face]],
    root: Path,
    styles: Sequence[Path],
    output: Path,
    count: int,
    seed: int,
) -> list[Copy]:
    """Copy k of `root/a/b.png` is `output/k/a/b.jpg`; every face's first copy comes first."""
    named: dict[str, tuple[str, Path, Face]] = {}
    for image, faces in labelled.items():
        stem = image.relative_to(root).with_suffix("").as_posix()
        for face in faces:
            name, number = stem, 1
            while name.casefold() in named:
                number += 1
                name = f"{stem}-face{number}"
            named[name.casefold()] = name, image, face
    copies = []
    for k in range(1, count + 1):
        for name, image, face in named.values():
            key = zlib.crc32(name.encode(errors="surrogatepass"))
            choice, own_seed = np.random.SeedSequence([seed, key, k]).generate_state(2).tolist()
            style = styles[choice % len(styles)] if styles else None
            copies.append(Copy(image, face, output / str(k) / f"{name}.jpg", style, own_seed))
    return copies


def claim_folder(output: Path, recipe: CopyRecipe, styles: Sequence[Path]) -> None:
    """Mark `output` as holding this recipe's copies; refuse a folder that holds anything else."""
    names = json.dumps([style.name for style in styles]).encode()
    settings = json.dumps({"version": VERSION, **asdict(recipe), "styles": zlib.crc32(names)})
    marker = output / SETTINGS_FILE
    if marker.is_file():
        if marker.read_bytes().strip() != settings.encode():
            raise UsageError(f"{output} holds copies made with other settings: see {marker}")
    elif output.exists() and (output.is_file() or any(output.glob("[!.]*"))):
        raise UsageError(f"{output} is in use: choose a new or empty folder")
    write_atomically(marker, settings + "\n")


def make_copies(
    copies: Sequence[Copy],
    recipe: CopyRecipe,
    *,
    batch: int | None = None,
    weights: StrPath | None = None,
    device: str | None = None,
) -> Iterator[Copy | ImageError]:
    """Write each copy and yield it, or yield why it cannot be made. Stop whenever you like.

    Args:
        batch: how many go through VGG16 together; by default, 32 on a GPU and 2 without.
        weights, device: as for `style.vgg.load_vgg`.
    """
    if not copies:
        return
    paint, usual_batch = _painter(recipe, weights, device)
    threads = available_cores()
    square = (recipe.size, recipe.size)

    def load(copy: Copy) -> tuple[Copy, np.ndarray, np.ndarray, np.ndarray] | ImageError:
        try:
            photo, points = frame(copy, recipe)
            return copy, photo, points, _square(copy.style, recipe.size) if copy.style else photo
        except ImageError as error:
            return error

    def save(job: tuple[Copy, np.ndarray, np.ndarray, np.ndarray]) -> Copy:
        copy, photo, points, painted = job
        pixels = cv2.resize(painted, photo.shape[1::-1], interpolation=cv2.INTER_AREA)
        if recipe.geometry:
            pixels, points = _reshape(pixels, points, np.random.default_rng(copy.seed))
        # The image comes last: a copy whose image exists is complete.
        write_pts(copy.path.with_suffix(".pts"), Face(points))
        write_image(copy.path, pixels, quality=95)
        return copy

    loading = map_in_threads(load, copies, threads)
    while loaded := list(islice(loading, batch or usual_batch)):
        yield from (item for item in loaded if isinstance(item, ImageError))
        if good := [item for item in loaded if not isinstance(item, ImageError)]:
            own, photos, points, styles = zip(*good, strict=True)
            squares = np.stack([cv2.resize(photo, square) for photo in photos])
            painted = paint(squares, styles, [copy.seed for copy in own])
            yield from map_in_threads(save, zip(own, photos, points, painted, strict=True), threads)


def frame(copy: Copy, recipe: CopyRecipe) -> tuple[np.ndarray, np.ndarray]:
    """The part of its source that a copy shows, at the copy's size, and the points there."""
    scan = read_reduced(copy.source)
    if recipe.crop:
        face = scan.from_full(copy.face)
        crop = Crop.from_box(face.box, margin=MARGIN)
        return crop.cut(scan.pixels, recipe.size), crop.to_units(face.points) * recipe.size - 0.5
    full = np.array([scan.width, scan.height])
    size = np.ceil(full * recipe.size / full.max()).astype(int)
    pixels = cv2.resize(scan.pixels, size.tolist(), interpolation=cv2.INTER_AREA)
    return pixels, View.of(pixels, (scan.width, scan.height)).from_full(copy.face).points


def _reshape(
    pixels: np.ndarray, points: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Give a face other proportions. It keeps its place and size, and what is far from it stays."""
    moved = deform(points, rng, swell=False)
    before, after = (Crop.from_box(bounding_box(own), margin=2.2) for own in (points, moved))
    moved = before.to_image(after.to_units(moved))
    border = before.to_image(_BORDER)
    return spline_warp(pixels, np.vstack([points, border]), np.vstack([moved, border])), moved


def _square(style: Path, size: int) -> np.ndarray:
    """The middle of an artwork, so that all styles have one shape and go through in one batch."""
    pixels = read_reduced(style, max_pixels=16 * size**2).pixels
    height, width = pixels.shape[:2]
    return Crop((width - 1) / 2, (height - 1) / 2, 0.98 * min(width, height)).cut(pixels, size)


def _painter(
    recipe: CopyRecipe, weights: StrPath | None, device: str | None
) -> tuple[Painter, int]:
    """The recipe's texture step, and the batch that suits it."""
    if recipe.texture == "none":
        return lambda photos, styles, seeds: photos, 32
    if recipe.texture == "fast":
        return _paint_fast, 32
    from limner.style.vgg import load_vgg
    from limner.transfer import gatys

    vgg = load_vgg(Path(weights) if weights else None, device=device, half=True)

    def paint(photos: np.ndarray, styles: Sequence[np.ndarray], seeds: Sequence[int]) -> np.ndarray:
        return gatys.transfer(photos, styles, steps=recipe.steps or gatys.STEPS, vgg=vgg)

    at_256_px = 2 if vgg.device.type == "cpu" else 32
    return paint, max(1, min(at_256_px, at_256_px * 256**2 // recipe.size**2))


def _paint_fast(
    photos: np.ndarray, styles: Sequence[np.ndarray], seeds: Sequence[int]
) -> np.ndarray:
    with needs_extra("neural", "Texture augmentation"):
        import torch
    from limner.training.data.texture import restyle

    painted = []
    # One at a time, so that a copy does not depend on the batch that it falls in.
    for photo, style, seed in zip(photos, styles, seeds, strict=True):
        pair = torch.from_numpy(np.stack([photo, style])).permute(0, 3, 1, 2) / 255
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            result = restyle(pair[:1], pair[1:])[0]
        painted.append((255 * result).round().byte().permute(1, 2, 0).numpy())
    return np.stack(painted)
