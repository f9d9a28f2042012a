"""The studio's settings, the list of works, and the data set."""

from importlib.util import find_spec

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from limner.drawing.overlay import confidence_colours
from limner.formats.registry import FORMATS
from limner.markup import FEATURES, OUTLINES
from limner.studio.archives import data_set, zipped
from limner.studio.guard import LARGEST_UPLOAD
from limner.studio.routes.replies import attachment, plain
from limner.studio.state import Studio

router = APIRouter()


@router.get("/settings")
def settings(studio: Studio) -> Response:
    """What stays the same while the studio runs."""
    gallery = studio.gallery
    return plain({
        "collection": gallery.folder and gallery.catalogue.name,
        "folder": gallery.folder and str(gallery.folder.root),
        "models": gallery.models,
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
    items = list(gallery.works.values())
    if edition == now["edition"]:
        return plain({**now, "works": [item.summary() for item in items if item.change > since]})
    notes = gallery.catalogue.mismatches
    answer = plain({**now, "works": [item.summary() for item in items], "notes": notes})
    studio.survey.wake()
    return answer


@router.post("/collection/reread")
def reread(studio: Studio) -> Response:
    studio.gallery.list_works(afresh=True)
    return works(studio)


@router.get("/data-set")
def export(studio: Studio) -> Response:
    headers = attachment(f"{studio.gallery.catalogue.name}-checked.zip")
    return StreamingResponse(zipped(data_set(studio.gallery)), 200, headers, "application/zip")
