"""Geometry-aware style transfer: a photo as an artist would have shaped and painted it."""

import copy
import logging
import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from limner.api.artist import get_artist
from limner.api.detection import faces_of
from limner.collection.walk import find_images
from limner.errors import ImageError, NoFaceError, UsageError
from limner.face import Face
from limner.files import StrPath
from limner.geometry.warp import resample
from limner.images import (
    IMAGE_SUFFIXES,
    MAX_PIXELS,
    REDUCED_PIXELS,
    ImageSource,
    name_of,
    read_reduced,
)
from limner.shape.artist import Artist, built_in_names, face_offsets
from limner.transfer.reshaping import part_way, plan, reshape
from limner.transfer.texture import Picture, Progress, Technique, cross_fade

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
    **options: Any,
) -> np.ndarray:
    """A photo with an artist's geometry, a painting's texture, or both: RGB, of the photo's size.

    Args:
        image: a path, the bytes of a file, a PIL image or an RGB array.
        artist, texture, options: as for `Stylist`.
        faces: the photo's faces, if you have them already.
        progress: called with the share of the texture that is done. Raise in it to cancel.

    Raises:
        NoFaceError: if the photo has no face and no texture is given.
    """
    return Stylist(artist, texture, **options).stylize(image, faces=faces, progress=progress)


class Stylist:
    """A style that is read once, for any number of photos.

    Args:
        artist: the geometry: a built-in name, a model or its file, a folder of works, or one
            portrait (its file, or a `Face`). Two are blended.
        texture: a painting, or a folder from which `seed` picks one. Two are blended.
        strength: of the geometry: 0 is none, 1 the artist's, and more is caricature.
        variety: how far the geometry is drawn from the artist's mean; 0 gives the mean.
        blend, texture_blend: the share of the second artist, and of the second texture.
        method: "guided", or the paper's "gatys", which needs the `neural` extra.
        keep_colours: take the painting's brushwork, and leave its palette.
        size: texture is made at no more than the area of a square of this side, then enlarged.
        steps, weights, device: for "gatys": the steps at full size, a safetensors file of VGG16,
            and a torch device.
        seed: the same seed gives the same picture.
        redetect, model: whether to ignore landmark files, and the detection model.
    """

    def __init__(
        self,
        artist: ArtistSource | Sequence[ArtistSource] | None = None,
        texture: TextureSource | Sequence[TextureSource] | None = None,
        *,
        strength: float = 1.0,
        variety: float = 0.4,
        blend: float = 0.5,
        texture_blend: float = 0.5,
        method: str = "guided",
        keep_colours: bool = False,
        size: int | None = None,
        steps: int | None = None,
        weights: StrPath | None = None,
        device: str | None = None,
        seed: int = 0,
        redetect: bool = False,
        model: StrPath = "accurate",
    ) -> None:
        artists, textures = _one_or_two(artist, "artist"), _one_or_two(texture, "texture")
        if not artists and not textures:
            raise UsageError("give an artist, a texture, or both")
        if method == "gatys" and not textures:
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
        self._detection: dict[str, Any] = {"redetect": redetect, "model": model}
        self.artists = [self._read_artist(source) for source in artists]
        self.textures = [self._read_texture(source) for source in textures]

    def stylize(
        self,
        image: ImageSource,
        *,
        faces: Sequence[Face] | None = None,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """One photo in this style; see `limner.stylize`."""
        return self._paint(self.reshape(self._read_photo(image, faces)), progress)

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
        photo = self._read_photo(image, faces, REDUCED_PIXELS).within(1.5 * GRID_CELL)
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
            cells += self._textures(shaped, columns, _part(progress, row, len(rows)))
        artists, textures = [each.name for each in self.artists], [n for n, _ in self.textures]
        labels = [
            "\n".join(_caption("Geometry", artists, row) + _caption("Texture", textures, column))
            for row, column in product(rows, columns)
        ]
        return contact_sheet(cells, labels, columns=count, cell=GRID_CELL)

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
        photo = self._read_photo(image, faces, max(REDUCED_PIXELS, 4 * side**2)).within(side)
        mapping, moved = plan(photo.pixels.shape, photo.faces, self._all_offsets(photo))
        shaped = Picture(resample(photo.pixels, mapping), moved)
        painted = self._paint(shaped, progress)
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

    def reshape(self, photo: Picture) -> Picture:
        """The geometry alone, for a photo that is already read: its pixels and moved points."""
        offsets = self._all_offsets(photo)
        return Picture(*reshape(photo.pixels, photo.faces, offsets)) if offsets else photo

    def _paint(
        self, photo: Picture, progress: Progress | None, blend: float | None = None
    ) -> np.ndarray:
        if not self.textures:
            return photo.pixels
        blend = self.texture_blend if blend is None else blend
        shares = (1 - blend, blend) if len(self.textures) == 2 else (1.0,)
        paintings = [(share, work) for share, (_, work) in zip(shares, self.textures, strict=True)]
        return self.technique.apply(photo, paintings, progress)

    def _textures(
        self, photo: Picture, weights: list[float], progress: Progress | None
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
        self, image: ImageSource, faces: Sequence[Face] | None, max_pixels: int = MAX_PIXELS
    ) -> Picture:
        photo, faces = self._read(image, faces, max_pixels)
        if not photo.faces:
            lack = "face with all 68 points" if faces else "face"
            message = f"no {lack} found in {name_of(image)}"
            if not self.textures:
                raise NoFaceError(f"{message}, so there is nothing to reshape")
            _log.warning("%s: only the texture is applied", message)
        return photo

    def _read_artist(self, source: ArtistSource) -> Artist:
        if isinstance(source, Artist):
            return source
        if isinstance(source, Face):
            name, faces = "portrait", [source]
        elif not _is_path(source):
            raise UsageError(f"artist must be a name, a path or an Artist, not {source!r:.60}")
        elif Path(source).suffix.lower() in IMAGE_SUFFIXES and not Path(source).is_dir():
            name, faces = Path(source).stem, faces_of(source, **self._detection)
        else:
            return get_artist(source, **self._detection)
        if not (points := _whole_faces(faces)):
            raise NoFaceError(f"no face found in {source}, so it has no geometry to copy")
        return Artist(name, face_offsets(points[0]), np.zeros((1, *points[0].shape)), 1)

    def _read_texture(self, source: TextureSource) -> tuple[str, Picture]:
        if isinstance(source, Picture):
            return "painting", source
        if not isinstance(source, str | os.PathLike):
            return "painting", self._read_painting(source)
        if not Path(source).is_dir():
            if str(source).lower() in built_in_names() and not Path(source).exists():
                raise UsageError(f"{source} is built in as geometry only: a texture is an image")
            return Path(source).stem, self._read_painting(source)
        works = list(find_images(source))
        for index in np.random.default_rng(self.seed).permutation(len(works)):
            try:
                return Path(source).resolve().name, self._read_painting(works[index])
            except ImageError as error:
                _log.warning("left out %s", error)
        raise ImageError(f"{source} holds no image that can be read")

    def _read_painting(self, source: ImageSource) -> Picture:
        return self._read(source, None, REDUCED_PIXELS)[0]

    def _read(
        self, source: ImageSource, faces: Sequence[Face] | None, max_pixels: int
    ) -> tuple[Picture, Sequence[Face]]:
        """The picture, and all its faces: those that lack a point too."""
        scan = read_reduced(source, max_pixels=max_pixels)
        if faces is None and not _is_path(source):
            faces = faces_of(scan.pixels, **self._detection)
        else:
            given = faces_of(source, **self._detection) if faces is None else faces
            faces = [scan.from_full(face) for face in given]
        return Picture(scan.pixels, _whole_faces(faces)), faces


def _whole_faces(faces: Sequence[Face]) -> list[np.ndarray]:
    """The points of the faces that lack none, largest first."""
    whole = [face for face in faces if np.isfinite(face.points).all()]
    return [face.points for face in sorted(whole, key=lambda face: -face.area)]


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


def _part(progress: Progress | None, index: int, count: int) -> Progress | None:
    """The callback for one of `count` equal parts of a job."""
    return (lambda done: progress((index + done) / count)) if progress else None


def _caption(axis: str, names: list[str], weight: float) -> list[str]:
    """A line of a grid's label; none for an axis that is not in use."""
    if not names:
        return []
    start, end = ["the photo", *names][-2:]
    text = f"{weight:.0%} {end}" if weight else start
    return [f"{axis}: {text}".replace("_", " ")]
