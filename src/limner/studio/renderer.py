"""Stylised pictures and sketches: small and at once while a slider moves, or at full size."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from limner.collection.faces import largest_first
from limner.errors import UsageError
from limner.face import Face
from limner.images import ImageSource, read_image
from limner.shape.signature import is_measurable
from limner.studio.errors import ConflictError, GoneError
from limner.studio.gallery import Gallery
from limner.studio.items import Item
from limner.studio.studies import Studies
from limner.study.artist import BUILT_IN, Artist, built_in_names
from limner.transfer.painters import painter, painter_names
from limner.transfer.portrait import Picture
from limner.transfer.sketches import SketchStyle
from limner.transfer.stages import Progress, part_of, silent
from limner.transfer.texture import Method, cross_fade

# Each has the area of a square of this side: a preview, the paint of a rough one, and a painting.
PREVIEW_SIDE, _ROUGH_SIDE, _PAINTING_SIDE = 768, 256, 1536
_GEOMETRY = {"blend", "strength", "variety", "seed"}
_TEXTURE = {"texture_blend", "keep_colours", "method", "seed"}


class Style(BaseModel):
    """Options of `limner.stylize`, or a `sketch` style instead.

    `artists` are keys for `find_artist`, or "" for no one; `paintings` are the ids of images, or
    "painter:NAME"; `amount` fades from the reshaped photo to the painted one.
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
    method: Method = "guided"
    sketch: SketchStyle | Literal[""] = ""


def find_artist(key: str, studies: Studies) -> Artist:
    """The model for "built-in:NAME" or "collection:NAME"."""
    kind, _, name = key.partition(":")
    if kind == "collection":
        return studies.artist(name)
    if name in built_in_names():
        return built_in(name)
    raise GoneError(f"there is no artist {name}")


@lru_cache
def built_in(name: str) -> Artist:
    return Artist.load(BUILT_IN / f"{name}.json")


def painter_paint(name: str) -> Picture:
    if name not in painter_names():
        raise GoneError(f"there is no painter {name}")
    return painter(name)


class Renderer:
    """Keeps what a moving slider would otherwise compute again."""

    def __init__(self, gallery: Gallery, studies: Studies) -> None:
        self.gallery, self.studies = gallery, studies
        self._reduced = lru_cache(6)(self._reduce)
        self._roughly_painted = lru_cache(2)(_paint_roughly)
        self._previews: Counter[str] = Counter()

    def preview(self, item: Item, style: Style, *, rough: bool = False) -> np.ndarray:
        """A small picture. A `rough` one is painted coarsely, once, and reshaped after."""
        turn = self._previews[item.id] = self._previews[item.id] + 1

        def give_way(_share: float) -> None:
            if turn != self._previews[item.id]:
                raise ConflictError("a newer preview is wanted")

        photo = self._picture(item, PREVIEW_SIDE)
        style = style.model_copy(update={"method": "guided"})
        if rough and style.paintings and not style.sketch:
            texture = Style(**style.model_dump(include=_TEXTURE))
            painted = self._roughly_painted(photo, texture, self._paintings(style))
            photo = Picture(cross_fade(photo.pixels, painted, style.amount), photo.faces)
            style = style.model_copy(update={"paintings": ()})
        # Painting is slow enough to hold up the previews that follow it.
        progress = give_way if style.paintings else silent
        return self._render(photo.pixels, _faces(photo), style, progress)

    def finish(self, item: Item, style: Style, progress: Progress) -> np.ndarray:
        """The picture at its full size."""
        source: Path | bytes | np.ndarray = self.gallery.source(item)
        if item.page:
            source = read_image(source, page=item.page)
        return self._render(source, self._whole_faces(item), style, progress)

    def _render(
        self, image: ImageSource, faces: list[Face], style: Style, progress: Progress
    ) -> np.ndarray:
        from limner.api.sketching import sketch
        from limner.api.stylizing import stylize

        if style.sketch:
            return sketch(image, style=style.sketch, faces=faces, progress=progress)
        if style.method == "gatys" and not style.paintings:
            raise UsageError("choose a painting first: Gatys's method takes its texture")
        artists = [find_artist(key, self.studies) for key in style.artists if key and faces]

        def make(paintings: tuple[Picture, ...], progress: Progress) -> np.ndarray:
            if not artists and not paintings:
                return read_image(image, keep_alpha=True)
            options = style.model_dump(include=_GEOMETRY | (_TEXTURE if paintings else set()))
            return stylize(image, artists, paintings, faces=faces, progress=progress, **options)

        if style.amount == 1 or not style.paintings:
            return make(self._paintings(style), progress)
        painted = make(self._paintings(style), part_of(progress, 0, 0.9))
        shaped = make((), part_of(progress, 0.9, 1))[..., : painted.shape[2]]
        return cross_fade(shaped, painted, style.amount)

    def _paintings(self, style: Style) -> tuple[Picture, ...]:
        return tuple(map(self._painting, style.paintings))

    def _painting(self, id: str) -> Picture:
        if id.startswith("painter:"):
            return painter_paint(id.removeprefix("painter:"))
        try:
            return self._picture(self.gallery.item(id), _PAINTING_SIDE)
        except GoneError as error:
            advice = "a chosen painting is no longer open: drop it on Texture again, or take it out"
            raise GoneError(advice, error.lost) from error

    def _picture(self, item: Item, side: int) -> Picture:
        return self._reduced(item, side, item.labels or self.gallery.labels(item))

    def _reduce(self, item: Item, side: int, _key: object) -> Picture:
        image = self.gallery.image(item)
        points = [image.points_from_full(face.points) for face in self._whole_faces(item)]
        return Picture(image.pixels, points).within(side)

    def _whole_faces(self, item: Item) -> list[Face]:
        labels = item.labels or self.gallery.labels(item)
        return [face for face in largest_first(labels.faces) if is_measurable(face.points)]


def _paint_roughly(photo: Picture, style: Style, paintings: tuple[Picture, ...]) -> np.ndarray:
    from limner.api.stylizing import stylize

    options = style.model_dump(include=_TEXTURE)
    return stylize(photo.pixels, None, paintings, faces=_faces(photo), size=_ROUGH_SIDE, **options)


def _faces(photo: Picture) -> list[Face]:
    return [Face(points) for points in photo.faces]
