"""The studio's settings, the list of works, and the data set."""

from importlib.util import find_spec
from itertools import chain, islice

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from limner.drawing.overlay import confidence_colours
from limner.formats.plain import listed
from limner.formats.registry import FORMATS
from limner.markup import FEATURES, OUTLINES
from limner.shape.proportions import PROPORTIONS
from limner.studio.archives import data_set, zipped
from limner.studio.gallery import Gallery
from limner.studio.guard import LARGEST_UPLOAD
from limner.studio.items import id_of
from limner.studio.renderer import built_in
from limner.studio.routes.replies import attachment, plain
from limner.studio.state import Studio
from limner.study.artist import short_name
from limner.study.measures import ANGLES, MEASURES, measure_of, title_of
from limner.transfer.painters import painter_names

router = APIRouter()


@router.get("/settings")
def settings(studio: Studio) -> Response:
    """What stays the same while the studio runs."""
    gallery = studio.gallery
    return plain({
        "collection": gallery.folder and gallery.catalogue.name,
        "folder": _folder(gallery),
        "models": gallery.models,
        "minScore": gallery.min_score,
        "measures": [{"name": n, "title": title_of(n), "unit": _unit(n)} for n in MEASURES],
        "painters": list(map(_painter, painter_names())),
        "formats": list(FORMATS),
        "samples": [item.summary() for item in gallery.samples.values()],
        "features": {name: [part.start, part.stop] for name, part in FEATURES.items()},
        "outlines": OUTLINES,
        "colours": confidence_colours(np.linspace(0, 1, 21)).tolist(),
        "largestUpload": LARGEST_UPLOAD,
        "neural": all(map(find_spec, ["torch", "safetensors", "huggingface_hub"])),
    })  # fmt: skip


@router.get("/collection")
def works(studio: Studio, edition: str = "", since: int = 0) -> Response:
    """The works that have changed since an earlier answer; all, if the edition is another."""
    gallery = studio.gallery
    now = {"edition": gallery.edition, "changes": gallery.changes}
    now |= {"folder": _folder(gallery), "run": studio.run}
    items = list(gallery.works.values())
    if edition == now["edition"]:
        return plain({**now, "works": [item.summary() for item in items if item.change > since]})
    about = {"notes": gallery.catalogue.mismatches, "columns": sorted(gallery.catalogue.columns)}
    answer = plain({**now, **about, "works": [item.summary() for item in items]})
    studio.background.wake()
    return answer


@router.post("/collection/reread")
def reread(studio: Studio) -> Response:
    studio.gallery.list_works(afresh=True)
    return works(studio)


@router.get("/column")
def column(studio: Studio, name: str) -> Response:
    """Each work's value in a column, by the work's id."""
    labels = studio.gallery.catalogue.labels(name)
    return plain({id_of(work): value for work, value in labels.items()})


@router.get("/measure")
def measure(studio: Studio, name: str) -> Response:
    """A measure of each work's faces, by the work's id; null where a face does not show it."""
    items = list(studio.gallery.works.values())
    faces = {item.id: labels.faces for item in items if (labels := item.labels)}
    values = iter(listed(measure_of(list(chain.from_iterable(faces.values())), name)))
    return plain({id: list(islice(values, len(theirs))) for id, theirs in faces.items()})


@router.get("/data-set/summary")
def export_summary(studio: Studio) -> Response:
    members, missing = data_set(studio.gallery)
    works = sum(name.endswith(".ljson") for name, _ in members)
    return plain({"works": works, "missing": missing})


@router.get("/data-set")
def export(studio: Studio) -> Response:
    headers = attachment(f"{studio.gallery.catalogue.name}-checked.zip")
    return StreamingResponse(zipped(data_set(studio.gallery)[0]), 200, headers, "application/zip")


def _painter(key: str) -> dict[str, str]:
    """`short` is the words of the name that the key is made of, such as "van Gogh"."""
    name = built_in(key).name
    short = " ".join(word for word in name.split() if short_name(word) in key.split("-"))
    return {"id": f"painter:{key}", "key": f"built-in:{key}", "name": name, "short": short or name}


def _folder(gallery: Gallery) -> str | None:
    return str(gallery.folder.root) if gallery.folder else None


def _unit(measure: str) -> str:
    return "%" if measure in PROPORTIONS else "°" if measure in ANGLES else ""
