"""One image: its pixels, its faces, and corrections to them."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, FiniteFloat

from limner.api.detection import heatmaps
from limner.detection.detector import HeatMaps
from limner.detection.fitting import fit_pinned
from limner.drawing.overlay import draw_faces
from limner.errors import UsageError
from limner.face import Face, Status
from limner.formats.parsing import make_face, reading
from limner.formats.plain import DECIMALS, listed
from limner.formats.record import Record
from limner.geometry.crop import Crop
from limner.images import image_size
from limner.markup import FEATURES, indices
from limner.studio import pictures
from limner.studio.archives import zipped
from limner.studio.downloads import files_of
from limner.studio.gallery import Gallery
from limner.studio.items import Item
from limner.studio.labels import Edit, Labels
from limner.studio.routes.replies import attachment, picture, plain
from limner.studio.state import Studio
from limner.study.measures import ANGLES

router = APIRouter()
Coordinate = Annotated[float, Field(gt=-1e7, lt=1e7)]
Place = tuple[Coordinate, Coordinate]


class MarkedFace(BaseModel):
    """A face as the page holds it; a point that its file leaves out is `[null, null]`.

    `status` is what the face is but for `checked`, and so what it goes back to.
    """

    points: list[tuple[FiniteFloat | None, FiniteFloat | None]]
    confidence: list[FiniteFloat] | None = None
    score: FiniteFloat = 1
    visible: list[bool] | None = None
    status: Literal["detected", "labelled"] | None = None
    checked: bool = False

    def face(self) -> Face:
        with reading("the face"):
            face = make_face(self.points, self.confidence, self.score)
        visible = face.visible if self.visible is None else np.array(self.visible)
        status = "checked" if self.checked else self.status or _unchecked(face)
        return replace(face, visible=visible, status=status)


class Corrections(BaseModel):
    """An `Edit`, and the `artist` of an image that it brings into the collection."""

    faces: list[MarkedFace]
    revision: str = ""
    overrule: bool = False
    keep: bool = False
    undone: bool = False
    artist: str = ""

    def edit(self) -> Edit:
        faces = [marked.face() for marked in self.faces]
        return Edit(faces, self.revision, self.overrule, self.keep, self.undone)


class DetectionRequest(BaseModel):
    model: str | None = None
    min_score: Annotated[float, Field(ge=0, le=1)] | None = None
    box: tuple[Place, Place] | None = None


class Drag(BaseModel):
    face: MarkedFace
    pins: dict[int, Place] = Field(min_length=1)


@router.post("/uploads")
async def upload(studio: Studio, request: Request, name: str = "image") -> Response:
    item = await run_in_threadpool(studio.gallery.upload, name, await request.body())
    return await run_in_threadpool(describe, studio, item.id)


@router.get("/uploads")
def uploads(studio: Studio) -> Response:
    """The images that are held in memory, oldest first."""
    return plain([item.summary() for item in list(studio.gallery.uploads.values())])


@router.get("/works/{id}")
def describe(studio: Studio, id: str) -> Response:
    item = studio.gallery.item(id)
    labels = studio.gallery.labels(item)
    width, height = image_size(studio.gallery.source(item), page=item.page)
    about = {"width": width, "height": height, "fault": labels.fault}
    return plain({**_whereabouts(item, labels), **about, "faces": list(map(_marked, labels.faces))})


@router.put("/works/{id}/faces")
def save(studio: Studio, id: str, corrections: Corrections) -> Response:
    item = studio.gallery.save(id, corrections.edit(), corrections.artist)
    return plain(_whereabouts(item, item.labels))


@router.post("/works/{id}/add")
def add(studio: Studio, id: str, artist: str = "") -> Response:
    return plain(_whereabouts(studio.gallery.add(id, artist), None))


@router.post("/works/{id}/detect")
def detect(studio: Studio, id: str, search: DetectionRequest) -> Response:
    """The faces that a model finds, or the one in a box. Nothing is saved."""
    gallery, item = studio.gallery, studio.gallery.item(id)
    if search.box is None:
        faces = gallery.detect(item, search.model, search.min_score)
    else:
        faces = [gallery.face_in_box(item, np.array(search.box), search.model)]
    return plain(list(map(_marked, faces)))


@router.post("/pose")
def pose(marked: MarkedFace) -> Response:
    """The head's angles in degrees; null if it has too few points to tell."""
    return plain(dict(zip(ANGLES, listed(np.array(marked.face().pose)), strict=True)))


@router.post("/works/{id}/follow")
def follow(studio: Studio, id: str, drag: Drag) -> Response:
    """The points of a face, once the others of their features have followed the pinned ones."""
    face = drag.face.face()
    if not np.isfinite(face.points).all():
        raise UsageError("some points of this face are missing: fit it again first")
    # The heat maps would pull a feature that a person has placed back to where the model sees it.
    parts = [part for part in FEATURES.values() if drag.pins.keys() & set(indices(part))]
    is_placed = any((face.confidence[part] == 1).all() for part in parts)
    item = studio.gallery.item(id)
    heat = None if is_placed else _heat(studio.gallery, item, face.points.tobytes())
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
    pixels = pictures.thumbnail(studio.gallery.source(item), item.page, chosen)
    return picture(pixels, headers={"Cache-Control": "private, max-age=3600"})


@router.post("/works/{id}/download")
def download(studio: Studio, id: str, format: str, corrections: Corrections) -> Response:
    """The faces that the page holds, saved or not: in a format, or as "picture" over the image."""
    item, faces = studio.gallery.item(id), corrections.edit().faces
    image, name = studio.gallery.image(item), item.work.path if item.work else Path(item.name)
    if format == "picture":
        drawn = draw_faces(image.pixels, list(map(image.from_full, faces)), numbered=True)
        return picture(drawn, ".png", attachment(f"{name.stem}-points.png"))
    checked = bool(faces) and all(face.status == "checked" for face in faces)
    record = Record(
        name.name, faces, image.width, image.height, page=item.page or None, checked=checked
    )
    if not (files := files_of(record, studio.gallery.source(item), format)):
        raise UsageError(f"there is no face, and so no {format} file")
    if len(files) > 1:
        content = b"".join(zipped(files.items()))
        return Response(content, 200, attachment(f"{name.stem}.zip"), "application/zip")
    ((file, content),) = files.items()
    return Response(content, 200, attachment(file), "application/octet-stream")


def _marked(face: Face) -> dict[str, Any]:
    """The fields of a `MarkedFace`."""
    is_checked = face.status == "checked"
    return {
        "points": listed(face.points),
        "confidence": listed(face.confidence),
        "score": round(face.score, DECIMALS),
        "visible": face.visible.tolist(),
        "status": _unchecked(face) if is_checked else face.status,
        "checked": is_checked,
    }


def _unchecked(face: Face) -> Status:
    """A face's status without its check. A point that a person has placed is certain."""
    return "labelled" if face.confidence.max() == 1 else "detected"


def _whereabouts(item: Item, labels: Labels | None) -> dict[str, Any]:
    return {
        "id": item.id,
        "name": item.name,
        "title": item.title,
        "artist": item.artist,
        "fields": dict(item.work.fields) if item.work else {},
        "inCollection": item.work is not None,
        "revision": labels.revision if labels else "",
        "file": labels and labels.file,
    }


@lru_cache(maxsize=2)
def _heat(gallery: Gallery, item: Item, points: bytes) -> HeatMaps | None:
    """The heat maps of a face as it was when a drag began; None if the model has none."""
    face = Face(np.frombuffer(points, np.float32).reshape(-1, 2))
    with suppress(UsageError):
        image = gallery.image(item)
        found = heatmaps(image.levelled, image.from_full(face), model=gallery.model)
        return found.in_full(image)
    return None
