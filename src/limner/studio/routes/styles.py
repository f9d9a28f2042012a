"""Stylising and sketching."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Response

from limner.geometry.resizing import shrunk
from limner.studio.errors import GoneError
from limner.studio.pictures import THUMBNAIL_SIDE
from limner.studio.renderer import Style, painter_paint
from limner.studio.routes.replies import attachment, picture, plain
from limner.studio.state import Studio

router = APIRouter()
_SHOWN_SIDE = 2048


@router.get("/painters/{name}")
def paint(name: str) -> Response:
    """A thumbnail of a painter's paint."""
    return picture(shrunk(painter_paint(name).pixels, THUMBNAIL_SIDE))


@router.post("/works/{id}/preview")
def preview(studio: Studio, id: str, style: Style, rough: bool = False) -> Response:
    return picture(studio.renderer.preview(studio.gallery.item(id), style, rough=rough))


@router.post("/works/{id}/jobs")
def start(studio: Studio, id: str, style: Style) -> Response:
    """Start making the picture at full size."""
    item = studio.gallery.item(id)
    name = f"{item.title}-{'sketch' if style.sketch else 'stylised'}"
    job = studio.jobs.start(partial(studio.renderer.finish, item, style), name)
    return plain(job.summary())


@router.get("/jobs/{id}")
def progress(studio: Studio, id: str) -> Response:
    return plain(studio.jobs.get(id).summary())


@router.delete("/jobs/{id}")
def cancel(studio: Studio, id: str) -> Response:
    studio.jobs.get(id).cancel()
    return progress(studio, id)


@router.get("/jobs/{id}/picture")
def result(studio: Studio, id: str, save: Literal[".png", ".jpg"] | None = None) -> Response:
    """The picture for the screen; or at full size, to `save` in this format."""
    job = studio.jobs.get(id)
    if (pixels := job.pixels) is None:
        raise GoneError("that picture has not been made")
    if save:
        return picture(pixels, save, attachment(job.name + save))
    return picture(shrunk(pixels, _SHOWN_SIDE))
