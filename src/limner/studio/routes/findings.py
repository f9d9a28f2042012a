"""What the study of the collection finds: the atlas, likenesses, comparisons and repeats."""

from dataclasses import asdict
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from limner.errors import NoFaceError, UsageError
from limner.shape.signature import is_measurable
from limner.studio.errors import GoneError
from limner.studio.routes.replies import figure, picture, plain
from limner.studio.routes.works import MarkedFace
from limner.studio.state import State, Studio

if TYPE_CHECKING:
    from limner.study.analysis import Study
    from limner.study.comparison import Comparison
    from limner.study.repeats import Repeat

router = APIRouter()
_NEAREST = 8
_MOST_PAIRS = 200
_OVERLAY_SIDE = 320


class LikenessRequest(BaseModel):
    face: MarkedFace
    texture: bool = True


@router.get("/atlas")
def atlas(studio: Studio, kind: Literal["geometry", "texture", "both"] = "both") -> Response:
    from limner.drawing.figures import colour_of
    from limner.study.atlas import FEWEST_WORKS

    with studio.studies.use(texture=kind != "geometry") as study:
        if (found := study.atlas(kind)) is None:
            raise NoFaceError(f"an atlas needs at least {FEWEST_WORKS} works with a clear face")
    places = zip(study.sitters, found.cells.tolist(), study.truth.tolist(), strict=True)
    return plain({
        "shape": found.shape,
        "groups": [{"name": name, "colour": colour_of(i)} for i, name in enumerate(study.groups)],
        "works": [
            {**studio.studies.key_of(s), "cell": cell, "group": s.group, "colour": colour_of(group)}
            for s, cell, group in places
        ],
    })  # fmt: skip


@router.post("/works/{id}/similar")
def similar(studio: Studio, id: str, request: LikenessRequest) -> Response:
    from limner.study.likeness import likeness_of

    image, face = studio.gallery.image(studio.gallery.item(id)), request.face.face()
    face, (height, width) = image.from_full(face), image.pixels.shape[:2]
    x, y = face.points.mean(axis=0)
    if not (is_measurable(face.points) and 0 <= x < width and 0 <= y < height):
        raise UsageError("only a face that lies in the image, with all 68 points, can be compared")
    with studio.studies.use(texture=request.texture) as study:
        likeness = likeness_of(study, image.pixels, face, count=_NEAREST)
    return plain({
        "verdict": likeness.verdict_words,
        "remarks": likeness.sentences(),
        "ranking": likeness.summary()["ranking"],
        "traits": [str(trait) for trait in likeness.traits],
        "nearest": [
            {**studio.studies.key_of(sitter), "likeness": cosine}
            for sitter, cosine in likeness.nearest
        ],
    })  # fmt: skip


def _comparison(
    studio: Studio,
    first: str,
    second: str | None = None,
    by: str = "artist",
    adjust_for: str | None = None,
) -> "Comparison":
    from limner.api.findings import compare

    with studio.studies.use(by=by, texture=False) as study:
        return compare(study, first, second, adjust_for=adjust_for)


Compared = Annotated["Comparison", Depends(_comparison)]


@router.get("/comparison")
def comparison(found: Compared) -> Response:
    measures = [
        {**asdict(row), "title": name.replace("_", " "), "clear": bool(row.clear)}
        for name, row in found.measures.items()
    ]
    return plain({"heading": found.heading, "notes": found.sentences(), "measures": measures})


@router.get("/comparison/figure")
def comparison_figure(found: Compared) -> Response:
    return figure(found.figure(), dpi=150)


@router.get("/repeats")
def repeats(studio: Studio) -> Response:
    found = _repeats(studio)
    pairs = [
        {
            "key": _key(pair),
            "faces": [studio.studies.key_of(sitter) for sitter in pair.sitters],
            "mirrored": bool(pair.mirrored),
            "likeness": float(pair.likeness),
        }
        for pair in found[:_MOST_PAIRS]
    ]
    return plain({"pairs": pairs, "total": len(found)})


@router.get("/repeats/overlay")
def overlay(studio: Studio, key: str) -> Response:
    """The edges of a pair's faces, aligned; the page has the faces themselves."""
    for pair in _repeats(studio):
        if _key(pair) == key:
            return picture(pair.overlay(_OVERLAY_SIDE)[:, -_OVERLAY_SIDE:])
    raise GoneError("those faces are no longer a pair")


def _repeats(studio: State) -> list["Repeat"]:
    with studio.studies.use(texture=False) as study:
        return _repeats_in(study)


@lru_cache(1)
def _repeats_in(study: "Study") -> list["Repeat"]:
    from limner.api.findings import repeats

    return repeats(study)


def _key(pair: "Repeat") -> str:
    return f"{pair.first} {pair.first_face} {pair.second} {pair.second_face}"
