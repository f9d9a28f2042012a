"""Stylising and sketching."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Response

from limner.geometry.resizing import shrunk
from limner.studio.easel import Style
from limner.studio.errors import GoneError
from limner.studio.routes.replies import attachment, picture, plain
from limner.studio.state import Studio

router = APIRouter()
_SHOWN_SIDE = 2048


@router.post("/works/{id}/preview")
def preview(studio: Studio, id: str, style: Style, quick: bool = False) -> Response:
    return picture(studio.easel.preview(studio.gallery.item(id), style, quick=quick))


@router.post("/works/{id}/jobs")
def start(studio: Studio, id: str, style: Style) -> Response:
    """Start making the picture at full size."""
    job = studio.jobs.start(partial(studio.easel.finish, studio.gallery.item(id), style))
    return plain(job.summary())


@router.get("/jobs/{id}")
def progress(studio: Studio, id: str) -> Response:
    return plain(studio.jobs.get(id).summary())


@router.delete("/jobs/{id}")
def cancel(studio: Studio, id: str) -> Response:
    studio.jobs.get(id).cancel()
    return progress(studio, id)


@router.get("/jobs/{id}/picture")
def result(
    studio: Studio, id: str, save: Literal[".png", ".jpg"] | None = None, name: str = "picture"
) -> Response:
    """The picture for the screen; or at full size, to `save` in this format."""
    if (pixels := studio.jobs.get(id).pixels) is None:
        raise GoneError("that picture has not been made")
    if save:
        return picture(pixels, save, attachment(name + save))
    return picture(shrunk(pixels, _SHOWN_SIDE))
