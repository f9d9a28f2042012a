"""Stylised pictures and sketches: small and at once while a slider moves, or at full size."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from limner.errors import NoFaceError, UsageError
from limner.face import Face
from limner.images import read_image
from limner.shape.artist import BUILT_IN, Artist, built_in_names
from limner.shape.signature import is_measurable
from limner.studio.errors import GoneError
from limner.studio.gallery import Gallery
from limner.studio.items import Item
from limner.studio.studies import Studies
from limner.transfer.texture import Picture, cross_fade

# A preview has the area of a square of this side.
PREVIEW_SIDE = 768
_PAINTING_SIDE = 1536


class Style(BaseModel):
    """Options of `limner.stylize`, or a `sketch` style instead.

    `artists` are keys for `find_artist`; `paintings` are the ids of images; `amount` fades from
    the reshaped photo to the painted one.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    artists: tuple[str, ...] = Field((), max_length=2)
    blend: float = 0.5
    strength: float = 1
    variety: float = 0
    seed: int = 0
    paintings: tuple[str, ...] = Field((), max_length=2)
    texture_blend: float = 0.5
    amount: float = Field(1, ge=0, le=1)
    keep_colours: bool = False
    method: Literal["guided", "gatys"] = "guided"
    sketch: str | None = None


def find_artist(key: str, studies: Studies) -> Artist:
    """The model for "built-in:NAME" or "collection:NAME"."""
    kind, _, name = key.partition(":")
    if kind == "collection":
        return studies.artist(name)
    if name in built_in_names():
        return _built_in(name)
    raise GoneError(f"there is no artist {name}")


@lru_cache
def _built_in(name: str) -> Artist:
    return Artist.load(BUILT_IN / f"{name}.json")


class Renderer:
    """Keeps what a moving slider would otherwise compute again."""

    def __init__(self, gallery: Gallery, studies: Studies) -> None:
        self.gallery, self.studies = gallery, studies
        self._reduced = lru_cache(6)(self._reduce)
        self._unshaped = lru_cache(2)(self._paint_unshaped)

    def preview(self, item: Item, style: Style, *, quick: bool = False) -> np.ndarray:
        """A small picture. A `quick` one is painted first and reshaped after, which looks alike."""
        photo = self._picture(item, PREVIEW_SIDE)
        if quick and style.paintings and not style.sketch:
            texture = {"paintings", "texture_blend", "keep_colours"}
            paintings = tuple(self._paintings(style))
            painted = self._unshaped(photo, Style(**style.model_dump(include=texture)), paintings)
            photo = Picture(cross_fade(photo.pixels, painted, style.amount), photo.faces)
            style = style.model_copy(update={"paintings": ()})
        return self._render(photo, style.model_copy(update={"method": "guided"}))

    def finish(self, item: Item, style: Style, progress: Callable[[float], None]) -> np.ndarray:
        """The picture at its full size."""
        pixels = read_image(self.gallery.source(item))
        return self._render(Picture(pixels, self._points(item)), style, progress)

    def _render(
        self, photo: Picture, style: Style, progress: Callable[[float], None] | None = None
    ) -> np.ndarray:
        faces = [Face(points) for points in photo.faces]
        if style.sketch:
            from limner.api.sketching import sketch

            return sketch(photo.pixels, style=style.sketch, faces=faces)

        from limner.api.stylizing import Stylist

        if style.method == "gatys" and not style.paintings:
            raise UsageError("choose a painting first: Gatys's method takes its texture")
        if style.artists and not faces and not style.paintings:
            raise NoFaceError("this image has no face to reshape: draw a box round one first")
        artists = [find_artist(key, self.studies) for key in style.artists] if faces else []
        shape = style.model_dump(include={"blend", "strength", "variety", "seed"})
        if artists:
            photo = Stylist(artists, **shape).reshape(photo)
        if not style.paintings:
            return photo.pixels
        paint = style.model_dump(include={"texture_blend", "keep_colours", "method", "seed"})
        faces = [Face(points) for points in photo.faces]
        painted = Stylist(None, self._paintings(style), **paint).stylize(
            photo.pixels, faces=faces, progress=progress
        )
        return cross_fade(photo.pixels, painted, style.amount)

    def _paint_unshaped(self, photo: Picture, style: Style, _key: object) -> np.ndarray:
        return self._render(photo, style)

    def _paintings(self, style: Style) -> list[Picture]:
        return [self._picture(self.gallery.item(id), _PAINTING_SIDE) for id in style.paintings]

    def _picture(self, item: Item, side: int) -> Picture:
        if item.labels is None:
            self.gallery.labels(item)
        return self._reduced(item, side, item.labels)

    def _reduce(self, item: Item, side: int, _key: object) -> Picture:
        image = self.gallery.image(item)
        points = [image.points_from_full(each) for each in self._points(item)]
        return Picture(image.pixels, points).within(side)

    def _points(self, item: Item) -> list[np.ndarray]:
        labels = item.labels or self.gallery.labels(item)
        faces = sorted(labels.faces, key=lambda face: -face.area)
        return [face.points for face in faces if is_measurable(face.points)]
