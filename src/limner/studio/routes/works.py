"""One image: its pixels, its faces, and corrections to them."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, FiniteFloat

from limner.api.detection import heatmaps
from limner.detection.detector import HeatMaps
from limner.detection.fitting import fit_pinned
from limner.drawing.overlay import draw_faces
from limner.errors import UsageError
from limner.face import Face
from limner.formats.parsing import reading
from limner.formats.plain import face_fields, face_from, listed
from limner.formats.record import Record
from limner.geometry.crop import Crop
from limner.images import image_size
from limner.studio import pictures
from limner.studio.archives import zipped
from limner.studio.downloads import files_of
from limner.studio.gallery import Gallery
from limner.studio.items import Item
from limner.studio.labels import Labels
from limner.studio.routes.replies import attachment, picture, plain
from limner.studio.state import Studio

router = APIRouter()
Coordinate = Annotated[float, Field(gt=-1e7, lt=1e7)]
Place = tuple[Coordinate, Coordinate]


class MarkedFace(BaseModel):
    """A face as the page holds it; a point that its file leaves out is `[null, null]`."""

    points: list[tuple[FiniteFloat | None, FiniteFloat | None]]
    confidence: list[FiniteFloat] | None = None
    score: FiniteFloat = 1
    checked: bool = False

    def face(self) -> Face:
        with reading("the face"):
            return face_from(self.model_dump())


class Corrections(BaseModel):
    faces: list[MarkedFace]
    revision: str = ""
    overrule: bool = False

    def labels(self) -> Labels:
        faces = [marked.face() for marked in self.faces]
        return Labels(faces, [marked.checked for marked in self.faces], self.revision)


class Search(BaseModel):
    model: str | None = None
    box: tuple[Place, Place] | None = None


class Drag(BaseModel):
    face: MarkedFace
    pins: dict[int, Place] = Field(min_length=1)


@router.post("/uploads")
async def upload(studio: Studio, request: Request, name: str = "image") -> Response:
    item = await run_in_threadpool(studio.gallery.upload, name, await request.body())
    return await run_in_threadpool(describe, studio, item.id)


@router.get("/works/{id}")
def describe(studio: Studio, id: str) -> Response:
    item = studio.gallery.item(id)
    labels = studio.gallery.labels(item)
    width, height = image_size(studio.gallery.source(item))
    about = {"width": width, "height": height, "fields": dict(item.fields), "fault": labels.fault}
    pairs = zip(labels.faces, labels.checked, strict=True)
    faces = [{**face_fields(face), "checked": checked} for face, checked in pairs]
    return plain({**_whereabouts(item, labels), **about, "faces": faces})


@router.put("/works/{id}/faces")
def save(studio: Studio, id: str, corrections: Corrections) -> Response:
    item = studio.gallery.save(id, corrections.labels(), overrule=corrections.overrule)
    return plain(_whereabouts(item, item.labels))


@router.post("/works/{id}/add")
def add(studio: Studio, id: str, artist: str = "") -> Response:
    return plain(_whereabouts(studio.gallery.add(id, artist), None))


@router.post("/works/{id}/detect")
def detect(studio: Studio, id: str, search: Search) -> Response:
    """The faces that a model finds, or the one in a box. Nothing is saved."""
    gallery, item = studio.gallery, studio.gallery.item(id)
    if search.box is None:
        faces = gallery.detect(item, search.model)
    else:
        faces = [gallery.face_in_box(item, np.array(search.box), search.model)]
    return plain([{**face_fields(face), "checked": False} for face in faces])


@router.post("/works/{id}/follow")
def follow(studio: Studio, id: str, drag: Drag) -> Response:
    """The points of a face, once the others of their features have followed the pinned ones."""
    face = drag.face.face()
    if not np.isfinite(face.points).all():
        raise UsageError("some points of this face are missing: fit it again first")
    heat = _heat(studio.gallery, studio.gallery.item(id), face.points.tobytes())
    crop = heat.crop if heat else Crop.around(face.points)
    pins = {index: tuple(crop.to_units(np.array(place))) for index, place in drag.pins.items()}
    units = fit_pinned(heat.maps if heat else None, crop.to_units(face.points), pins)
    return plain(listed(crop.to_image(units)))


@router.get("/works/{id}/picture")
def region(
    studio: Studio,
    id: str,
    side: Annotated[int, Query(ge=16, le=4096)] = 2048,
    box: Annotated[list[FiniteFloat] | None, Query(min_length=4, max_length=4)] = None,
) -> Response:
    """The whole image or a box of it. `X-Rect` says exactly what is shown: x, y, width, height."""
    item = studio.gallery.item(id)
    corners = np.reshape(box or [0, 0, np.inf, np.inf], (2, 2))
    image = studio.gallery.image(item, step=float(np.ptp(corners, axis=0).max()) / side)
    view = pictures.region(image, corners, side)
    return picture(view.pixels, headers={"X-Rect": ",".join(map(str, view.rect))})


@router.get("/works/{id}/thumbnail")
def thumbnail(studio: Studio, id: str, face: int | None = None) -> Response:
    """A face by its index, or else the largest. The page varies the address with each change."""
    item = studio.gallery.item(id)
    faces = item.labels.faces if item.labels else ()
    largest = max(faces, key=lambda each: each.area, default=None)
    chosen = faces[face] if face in range(len(faces)) else largest  # type: ignore[index]
    pixels = pictures.thumbnail(studio.gallery.source(item), chosen)
    return picture(pixels, headers={"Cache-Control": "private, max-age=3600"})


@router.post("/works/{id}/download")
def download(studio: Studio, id: str, format: str, corrections: Corrections) -> Response:
    """The faces that the page holds, saved or not: in a format, or as "picture" over the image."""
    item, labels = studio.gallery.item(id), corrections.labels()
    image, name = studio.gallery.image(item), Path(item.name)
    if format == "picture":
        drawn = draw_faces(image.pixels, [image.from_full(face) for face in labels.faces])
        return picture(drawn, ".png", attachment(f"{name.stem}-points.png"))
    checked = bool(labels.faces) and all(labels.checked)
    record = Record(name.name, labels.faces, image.width, image.height, checked=checked)
    if not (files := files_of(record, format)):
        raise UsageError(f"there is no face, and so no {format} file")
    if len(files) > 1:
        content = b"".join(zipped(files.items()))
        return Response(content, 200, attachment(f"{name.stem}.zip"), "application/zip")
    ((file, content),) = files.items()
    return Response(content, 200, attachment(file), "application/octet-stream")


def _whereabouts(item: Item, labels: Labels | None) -> dict[str, Any]:
    return {
        "id": item.id,
        "name": item.name,
        "title": item.title,
        "artist": item.artist,
        "inCollection": isinstance(item.source, Path),
        "revision": labels.revision if labels else "",
        "file": labels and labels.file,
    }


@lru_cache(maxsize=2)
def _heat(gallery: Gallery, item: Item, points: bytes) -> HeatMaps | None:
    """The heat maps of a face as it was when a drag began; None if the model has none."""
    face = Face(np.frombuffer(points, np.float32).reshape(-1, 2))
    with suppress(UsageError):
        image = gallery.image(item)
        found = heatmaps(image.pixels, image.from_full(face), model=gallery.model)
        return found.in_full(image)
    return None
