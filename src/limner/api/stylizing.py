"""Geometry-aware style transfer: a photo as an artist would have shaped and painted it."""

import copy
import logging
import os
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from limner.api.pictures import PictureReader
from limner.collection.walk import find_images
from limner.errors import ImageError, NoFaceError, UsageError
from limner.face import Face
from limner.files import StrPath
from limner.geometry.resizing import resize
from limner.geometry.warp import resample
from limner.images import IMAGE_SUFFIXES, MAX_PIXELS, REDUCED_PIXELS, ImageSource, name_of
from limner.notebook import shown
from limner.shape.offsets import face_offsets
from limner.study.artist import BUILT_IN, Artist, built_in_names, get_artist, short_name
from limner.transfer.painters import painter, painter_names
from limner.transfer.portrait import Picture
from limner.transfer.reshaping import part_way, plan, reshape
from limner.transfer.stages import Progress, part_of, silent
from limner.transfer.texture import Method, Technique, cross_fade

ArtistSource = StrPath | Artist | Face
TextureSource = ImageSource | Picture

MOST_STRENGTH = 5
GRID_CELL, ANIMATION_SIDE = 320, 512
_log = logging.getLogger("limner")


def stylize(
    image: ImageSource,
    artist: ArtistSource | Sequence[ArtistSource] | None = None,
    texture: TextureSource | Sequence[TextureSource] | None = None,
    *,
    faces: Sequence[Face] | None = None,
    progress: Progress | None = None,
    like: str | Sequence[str] | None = None,
    strength: float = 1.0,
    variety: float = 0.4,
    blend: float = 0.5,
    texture_blend: float | None = None,
    method: Method = "guided",
    keep_colours: bool = False,
    size: int | None = None,
    steps: int | None = None,
    weights: StrPath | None = None,
    device: str | None = None,
    seed: int = 0,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> np.ndarray:
    """A photo with an artist's geometry, a painting's texture, or both.

    The result has the photo's size. It is RGB, or RGBA if the photo is partly transparent.
    `Stylist` describes the other arguments.

    Args:
        image: a path, the bytes of a file, a PIL image or an array.
        faces: the photo's faces, if you have them already.
        progress: called with the share of the work that is done. Raise in it to cancel.

    Raises:
        NoFaceError: if the photo has no face and no texture is given.
    """
    stylist = Stylist(
        artist,
        texture,
        like=like,
        strength=strength,
        variety=variety,
        blend=blend,
        texture_blend=texture_blend,
        method=method,
        keep_colours=keep_colours,
        size=size,
        steps=steps,
        weights=weights,
        device=device,
        seed=seed,
        redetect=redetect,
        model=model,
        min_score=min_score,
    )
    return stylist.stylize(image, faces=faces, progress=progress)


class Stylist:
    """A style that is read once, for any number of photos.

    Args:
        artist: the geometry: a built-in name, a model or its file, a folder of works, or one
            portrait (its file, or a `Face`). Two are blended.
        texture: a painting, a folder from which `seed` picks one, or a built-in painter's name.
            Two are blended.
        like: a built-in painter, or two, for both geometry and texture, where those are not given.
        strength: of the geometry: 0 is none, 1 the artist's, and more is caricature.
        variety: how far the geometry is drawn from the artist's mean; 0 gives the mean.
        blend, texture_blend: the share of the second artist, and of the second texture. That
            is 0.5 by default or, with `like`, the same as `blend`.
        method: "guided", or the paper's "gatys", which needs the `neural` extra.
        keep_colours: take the painting's brushwork, and leave its palette.
        size: texture is made at no more than the area of a square of this side, then enlarged.
        steps, weights, device: for "gatys": the steps at full size, a safetensors file of VGG16,
            and a torch device.
        seed: the same seed gives the same picture.
        redetect, model, min_score: how faces are found, as for `detect`.
    """

    def __init__(
        self,
        artist: ArtistSource | Sequence[ArtistSource] | None = None,
        texture: TextureSource | Sequence[TextureSource] | None = None,
        *,
        like: str | Sequence[str] | None = None,
        strength: float = 1.0,
        variety: float = 0.4,
        blend: float = 0.5,
        texture_blend: float | None = None,
        method: Method = "guided",
        keep_colours: bool = False,
        size: int | None = None,
        steps: int | None = None,
        weights: StrPath | None = None,
        device: str | None = None,
        seed: int = 0,
        redetect: bool = False,
        model: StrPath = "accurate",
        min_score: float = 0.5,
    ) -> None:
        painters = [_painter_name(name) for name in _one_or_two(like, "painter")]
        artists = _one_or_two(artist, "artist") or [
            Artist.load(BUILT_IN / f"{name}.json") for name in painters
        ]
        textures = _one_or_two(texture, "texture")
        if texture_blend is None:
            texture_blend = 0.5 if textures else blend
        if not artists and not textures:
            raise UsageError("name a painter to be like, or give an artist, a texture, or both")
        if method == "gatys" and not (textures or painters):
            raise UsageError("the method gatys needs a texture: artists carry geometry only")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise UsageError(f"seed must be a whole number from 0 up, not {seed!r}")
        _check_range(MOST_STRENGTH, strength=strength, variety=variety)
        _check_range(1, blend=blend, texture_blend=texture_blend)
        self.strength: float = strength
        self.variety: float = variety
        self.blend: float = blend
        self.texture_blend: float = texture_blend
        self.seed: int = seed
        self.technique = Technique(method, keep_colours, seed, size, steps, weights, device)
        self._reader = PictureReader(redetect, model, min_score)
        self.artists = [self._read_artist(source) for source in artists]
        self.textures = [self._read_texture(source) for source in textures] or [
            (name, painter(name)) for name in painters
        ]

    def stylize(
        self,
        image: ImageSource,
        *,
        faces: Sequence[Face] | None = None,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """One photo in this style; see `limner.stylize`."""
        progress = progress or silent
        if not self.textures:
            photo = self._read_photo(image, faces, MAX_PIXELS)[0]
            return shown(self.reshape(photo, progress).pixels)
        # Paint hides what a giant photo loses by being reduced, and it is held only once.
        photo, shape = self._read_photo(image, faces)
        photo = self.reshape(photo, part_of(progress, 0, 0.1))
        return shown(resize(self._paint(photo, part_of(progress, 0.1, 1)), shape, sharp=True))

    def grid(
        self,
        image: ImageSource,
        count: int = 3,
        *,
        faces: Sequence[Face] | None = None,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """A labelled sheet: `count` weights of geometry down, by `count` of texture across.

        A weight runs from the first artist or texture to the second or, where there is only
        one, from the photo to it.
        """
        from limner.drawing.sheet import contact_sheet

        if not 2 <= count <= 9:
            raise UsageError(f"a grid has from 2 to 9 cells a side, not {count}")
        photo = self._read_photo(image, faces)[0].within(1.5 * GRID_CELL)
        rows, columns = (
            np.linspace(0, 1, count).tolist() if sources else [0.0]
            for sources in (self.artists, self.textures)
        )
        cells: list[np.ndarray] = []
        for row, weight in enumerate(rows):
            stylist = copy.copy(self)
            stylist.blend = weight
            stylist.strength *= weight if len(self.artists) == 1 else 1
            shaped = stylist.reshape(photo)
            cells += self._textures(shaped, columns, _part(progress or silent, row, len(rows)))
        artists, textures = [each.name for each in self.artists], [n for n, _ in self.textures]
        labels = [
            "\n".join(_caption("Geometry", artists, row) + _caption("Texture", textures, column))
            for row, column in product(rows, columns)
        ]
        cells = [Picture(cell).rgb for cell in cells]
        return shown(contact_sheet(cells, labels, columns=count, cell=GRID_CELL))

    def animate(
        self,
        image: ImageSource,
        count: int = 24,
        *,
        faces: Sequence[Face] | None = None,
        progress: Progress | None = None,
    ) -> list[np.ndarray]:
        """`count` frames from photo to portrait: the face changes shape, then the paint comes."""
        if count < 2:
            raise UsageError(f"an animation needs at least 2 frames, not {count}")
        side = self.technique.size or ANIMATION_SIDE
        photo = self._read_photo(image, faces)[0].within(side)
        mapping, moved = plan(photo.pixels.shape, photo.faces, self._all_offsets(photo))
        shaped = photo.warped(mapping, moved)
        painted = self._paint(shaped, progress or silent)
        start, end = (0 if self.artists and photo.faces else 1), (2 if self.textures else 1)
        frames = []
        for time in np.linspace(start, end, count):
            share = 0.5 - 0.5 * np.cos(np.pi * time)  # Eases up to 1 at time 1, then back down.
            if time < 1:
                frames.append(resample(photo.pixels, part_way(mapping, share)))
            else:
                frames.append(cross_fade(painted, shaped.pixels, share))
        return frames

    def offsets(self, index: int = 0) -> np.ndarray:
        """The `(68, 2)` offsets for a photo's largest face or, by `index`, a later one."""
        first, last = (
            artist.sample(np.random.default_rng([self.seed, index]), variety=self.variety)
            for artist in (self.artists[0], self.artists[-1])
        )
        return self.strength * (first + self.blend * (last - first))

    def _all_offsets(self, photo: Picture) -> list[np.ndarray]:
        return [self.offsets(index) for index in range(len(photo.faces))] if self.artists else []

    def reshape(self, photo: Picture, progress: Progress = silent) -> Picture:
        """The geometry alone, for a photo that is already read: its pixels and moved points."""
        offsets = self._all_offsets(photo)
        if offsets and self.textures:
            return photo.warped(*plan(photo.pixels.shape, photo.faces, offsets, progress))
        return Picture(*reshape(photo.pixels, photo.faces, offsets, progress)) if offsets else photo

    def _paint(self, photo: Picture, progress: Progress, blend: float | None = None) -> np.ndarray:
        if not self.textures:
            return photo.pixels
        blend = self.texture_blend if blend is None else blend
        shares = (1 - blend, blend) if len(self.textures) == 2 else (1.0,)
        paintings = [(share, work) for share, (_, work) in zip(shares, self.textures, strict=True)]
        return self.technique.apply(photo, paintings, progress)

    def _textures(
        self, photo: Picture, weights: list[float], progress: Progress
    ) -> list[np.ndarray]:
        """The photo at each weight of texture."""
        if len(self.textures) < 2:
            first, last = photo.pixels, self._paint(photo, progress)
        elif self.technique.method == "guided":  # Its blends are mixtures of the two ends.
            first, last = (self._paint(photo, _part(progress, end, 2), end) for end in (0, 1))
        else:
            parts = [_part(progress, index, len(weights)) for index in range(len(weights))]
            return [self._paint(photo, *each) for each in zip(parts, weights, strict=True)]
        return [cross_fade(first, last, weight) for weight in weights]

    def _read_photo(
        self, image: ImageSource, faces: Sequence[Face] | None, max_pixels: int = REDUCED_PIXELS
    ) -> tuple[Picture, tuple[int, int]]:
        photo, shape = self._reader.read(image, faces, max_pixels)
        if not photo.faces:
            message = f"no face found in {name_of(image)}"
            if not self.textures:
                raise NoFaceError(f"{message}, so there is nothing to reshape")
            _log.warning("%s: only the texture is applied", message)
        return photo, shape

    def _read_artist(self, source: ArtistSource) -> Artist:
        if isinstance(source, Artist):
            return source
        if isinstance(source, Face):
            name, faces = "portrait", [source]
        elif not _is_path(source):
            raise UsageError(f"artist must be a name, a path or an Artist, not {source!r:.60}")
        elif Path(source).suffix.lower() in IMAGE_SUFFIXES and not Path(source).is_dir():
            name, faces = Path(source).stem, self._reader.faces(source)
        else:
            return get_artist(source, **asdict(self._reader))
        if not faces or np.isnan(offsets := face_offsets(faces[0])).all():
            raise NoFaceError(f"no face found in {source}, so it has no geometry to copy")
        return Artist(name, np.nan_to_num(offsets), np.zeros((1, *offsets.shape)), 1)

    def _read_texture(self, source: TextureSource) -> tuple[str, Picture]:
        if isinstance(source, Picture):
            return "painting", source
        if not isinstance(source, str | os.PathLike):
            return "painting", self._reader.read(source)[0]
        if not Path(source).exists() and (name := short_name(source)) in built_in_names():
            return name, painter(_painter_name(name))
        if not Path(source).is_dir():
            return Path(source).stem, self._reader.read(source)[0]
        works = list(find_images(source))
        for index in np.random.default_rng(self.seed).permutation(len(works)):
            try:
                return Path(source).resolve().name, self._reader.read(works[index])[0]
            except ImageError as error:
                _log.warning("left out %s", error)
        raise ImageError(f"{source} holds no image that can be read")


def _painter_name(given: str) -> str:
    name, names = short_name(str(given)), painter_names()
    if name not in names:
        fault = "is built in as geometry only" if name in built_in_names() else "is not built in"
        raise UsageError(f"{given!s:.60} {fault}: the painters are {', '.join(names)}")
    return name


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _one_or_two(given: Any, name: str) -> list[Any]:
    sources = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
    if len(sources) > 2:
        raise UsageError(f"give one {name}, or two to blend, not {len(sources)}")
    return sources


def _check_range(most: float, **values: float) -> None:
    for name, value in values.items():
        if not 0 <= value <= most:
            raise UsageError(f"{name} must be from 0 to {most}, not {value}")


def _part(progress: Progress, index: int, count: int) -> Progress:
    """The callback for one of `count` equal parts of a job."""
    return part_of(progress, index / count, (index + 1) / count)


def _caption(axis: str, names: list[str], weight: float) -> list[str]:
    """A line of a grid's label; none for an axis that is not in use."""
    if not names:
        return []
    start, end = ["the photo", *names][-2:]
    text = f"{weight:.0%} {end}" if weight else start
    return [f"{axis}: {text}".replace("_", " ")]
