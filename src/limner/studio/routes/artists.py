"""Artists, the atlas, and the works most like a face."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from limner.errors import UsageError
from limner.shape.artist import built_in_names
from limner.shape.signature import is_measurable
from limner.studio.easel import find_artist
from limner.studio.routes.replies import picture, plain
from limner.studio.routes.works import MarkedFace
from limner.studio.state import State, Studio

router = APIRouter()
_AVERAGE_SIDE = 320
_DEPARTURES = 6


class Comparison(BaseModel):
    face: MarkedFace
    texture: bool = False


@router.get("/artists")
def artists(studio: Studio, kind: Literal["built-in", "collection"]) -> Response:
    """The built-in artists; or the collection's, with the works that their models leave out."""
    if kind == "built-in":
        profiles = [_profile(studio, f"built-in:{name}") for name in built_in_names()]
        return plain({"artists": profiles, "leftOut": []})
    found = studio.studies.collection()
    profiles = [
        {"key": f"collection:{name}", "name": name, "faces": len(sitters)}
        for name, sitters in found.groups.items()
    ]
    return plain({"artists": profiles, "leftOut": [str(entry) for entry in found.left_out]})


@router.get("/artist")
def artist(studio: Studio, key: str, other: str | None = None) -> Response:
    """An artist's main departures from the natural face, and the distance to another."""
    model = find_artist(key, studio.studies)
    departures = [
        {"words": d.change, "percent": d.percent, "interval": d.interval, "clear": bool(d.is_clear)}
        for d in model.departures()[:_DEPARTURES]
    ]
    distance = model.distance(find_artist(other, studio.studies)) if other else None
    return plain({**_profile(studio, key), "departures": departures, "distance": distance})


@router.get("/artist/plot")
def plot(studio: Studio, key: str) -> Response:
    from limner.drawing.figures import encode_figure
    from limner.drawing.spreads import spread_figure

    figure = spread_figure([find_artist(key, studio.studies)], captions=False)
    return Response(encode_figure(figure, "png", dpi=260), media_type="image/png")


@router.get("/artist/average")
def average(studio: Studio, key: str) -> Response:
    from limner.study.averages import average_of

    sitters = studio.studies.sitters(key.removeprefix("collection:"))
    return picture(average_of(sitters, _AVERAGE_SIDE))


@router.get("/atlas")
def atlas(studio: Studio, kind: Literal["geometry", "texture", "both"] = "geometry") -> Response:
    from limner.drawing.figures import colour_of
    from limner.study.atlas import FEWEST_WORKS

    with studio.studies.use(texture=kind != "geometry") as study:
        if (found := study.atlas(kind)) is None:
            raise UsageError(f"an atlas needs at least {FEWEST_WORKS} works with a clear face")
    ids = _ids(studio)
    places = zip(study.sitters, found.cells.tolist(), study.truth.tolist(), strict=True)
    return plain({
        "shape": found.shape,
        "groups": [{"name": name, "colour": colour_of(i)} for i, name in enumerate(study.groups)],
        "works": [
            {"id": ids[sitter.work.path], "cell": cell, "group": group, "colour": colour_of(group)}
            for sitter, cell, group in places
        ],
    })  # fmt: skip


@router.post("/works/{id}/similar")
def similar(studio: Studio, id: str, comparison: Comparison) -> Response:
    from limner.study.likeness import compare

    image, face = studio.gallery.image(studio.gallery.item(id)), comparison.face.face()
    face, (height, width) = image.from_full(face), image.pixels.shape[:2]
    x, y = face.points.mean(axis=0)
    if not (is_measurable(face.points) and 0 <= x < width and 0 <= y < height):
        raise UsageError("only a face that lies in the image, with all 68 points, can be compared")
    with studio.studies.use(texture=comparison.texture) as study:
        likeness = compare(study, image.pixels, face, count=8)
    ids, summary = _ids(studio), likeness.summary()
    for entry, (sitter, _) in zip(summary["nearest"], likeness.nearest, strict=True):
        entry["id"] = ids.get(sitter.work.path)
    summary["cautions"] = [note for note in likeness.cautions if note != study.texture_note]
    return plain({**summary, "traits": [str(trait) for trait in likeness.traits]})


def _profile(studio: State, key: str) -> dict[str, Any]:
    model = find_artist(key, studio.studies)
    return {"key": key, "name": model.name, "faces": model.n_faces}


def _ids(studio: State) -> dict[object, str]:
    return {item.source: item.id for item in studio.gallery.works.values()}
