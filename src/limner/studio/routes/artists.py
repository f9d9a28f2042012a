"""Artists: their lists, departures, plots and average portraits."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from limner.studio.renderer import find_artist
from limner.studio.routes.replies import figure, picture, plain
from limner.studio.state import State, Studio
from limner.study.artist import built_in_names

router = APIRouter()
_AVERAGE_SIDE = 320
_DEPARTURES = 6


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
    from limner.drawing.spreads import spread_figure

    return figure(spread_figure([find_artist(key, studio.studies)], captions=False), dpi=260)


@router.get("/artist/average")
def average(studio: Studio, key: str) -> Response:
    from limner.study.averages import average_of

    sitters = studio.studies.sitters(key.removeprefix("collection:"))
    return picture(average_of(sitters, _AVERAGE_SIDE))


def _profile(studio: State, key: str) -> dict[str, Any]:
    model = find_artist(key, studio.studies)
    return {"key": key, "name": model.name, "faces": model.n_faces}
