import io
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from limner.face import Face
from limner.geometry.mean_face import mean_face
from limner.geometry.view import View
from limner.iiif.image_api import ImageService
from limner.iiif.opening import OVERVIEW_SIDE, open_remote
from limner.jobs import HttpPolicy
from limner.runs.destination import Destination
from limner.runs.inputs import find_jobs
from limner.runs.measure import measure
from limner.runs.runner import Spread, run
from limner.runs.settings import Settings

SIZE = (3001, 2003)
# A white square's edges, in the pixels of the full image.
MARK = np.array([2010, 990, 2070, 1050])
SIZES = [{"width": 376, "height": 251}, {"width": 1501, "height": 1002}]
TILES = [{"width": 512, "scaleFactors": [1, 2, 4, 8]}]
SERVERS = {
    "level 1": {},
    "width limit": {"maxWidth": 700},
    "height and area limits": {"maxWidth": 900, "maxHeight": 500, "maxArea": 300_000},
    "level 0 with tiles": {"level": 0, "tiles": TILES},
    "level 0 with sizes": {"level": 0, "sizes": SIZES},
    "bare level 0": {"level": 0},
}


@pytest.fixture(scope="module")
def marked():
    image = Image.new("L", SIZE)
    ImageDraw.Draw(image).rectangle((MARK - (0, 0, 1, 1)).tolist(), fill=255)
    return image


def mark_in(view):
    """The white square's centre, in the coordinates that the view reports."""
    weights = np.where(view.pixels[..., 0] > 30, view.pixels[..., 0], 0)
    centre = [
        np.average(np.arange(weights.shape[1 - axis]), weights=weights.sum(axis)) for axis in (0, 1)
    ]
    return view.outward(Face(np.tile(centre, (68, 1)))).points[0]


def open_only_image(url):
    (job,) = find_jobs([url], HttpPolicy())
    return open_remote(job, HttpPolicy())


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("server", SERVERS)
def test_every_kind_of_server_gives_canvas_coordinates(museum, marked, version, server):
    body = museum.add_image("a", marked, version, **SERVERS[server])
    opened = open_only_image(museum.add_manifest("m", [body], (1500, 1000), version))
    expected = (MARK[:2] + MARK[2:]) / 2 * (1500, 1000) / SIZE - 0.5
    closeup = opened.closeup(Face((mean_face() - 0.5) * 150 + expected), 384)

    assert (opened.width, opened.height, museum.refused) == (1500, 1000, [])
    assert mark_in(opened.overview) == pytest.approx(expected, abs=0.4)
    assert mark_in(closeup) == pytest.approx(expected, abs=0.15)
    assert closeup.step[0] == pytest.approx(0.5, abs=0.03)
    if server != "bare level 0":
        assert max(opened.overview.pixels.shape) < 1.2 * OVERVIEW_SIDE
    if server not in ("bare level 0", "level 0 with sizes"):
        assert closeup.rect[2] < 800


@pytest.mark.parametrize("served", [True, False])
def test_part_of_an_image_on_part_of_a_canvas(museum, marked, served):
    source = museum.add_image("a", marked)
    if not served:
        del source["service"]
    selector = {"type": "ImageApiSelector", "region": "1500,500,1000,1000"}
    body = {"type": "SpecificResource", "source": source, "selector": selector}
    opened = open_only_image(
        museum.add_manifest("m", [body], (900, 900), fragment="#xywh=100,200,500,500")
    )
    assert opened.overview.rect == pytest.approx((100, 200, 500, 500))
    assert mark_in(opened.overview) == pytest.approx((369.5, 459.5), abs=0.1)


@given(*[st.integers(1, 20_000)] * 2, *[st.integers(100, 3000)] * 2, st.floats(0.001, 2))
def test_requests_keep_within_the_limits(width, height, widest, tallest, scale):
    limits = {"maxWidth": widest, "maxHeight": tallest, "maxArea": widest * tallest // 2}
    info = {"type": "ImageService3", "profile": "level1", "width": width, "height": height}
    (piece,) = ImageService.from_info("s", info | limits).plan((0, 0, width, height), scale)
    assert 1 <= piece.size[0] <= min(width, widest)
    assert 1 <= piece.size[1] <= min(height, tallest)
    assert math.prod(piece.size) <= limits["maxArea"]


class MarkFinder:
    """Takes the white square for a face, so that the true points are known."""

    def detect(self, pixels, *, boxes=None, max_faces=None):
        centre = mark_in(View(pixels, (0, 0, *pixels.shape[1::-1])))
        side = np.sqrt(pixels[..., 0].sum() / 255)
        return [Face((mean_face() - 0.5) * side + centre, score=0.5 if boxes else 0.9)]


def test_faces_are_found_in_an_overview_and_placed_in_their_regions(museum, marked):
    url = museum.add_manifest("m", [museum.add_image("a", marked)], (6002, 4006))
    (job,) = find_jobs([url], HttpPolicy())
    ((record, _),) = measure(job, MarkFinder(), None, HttpPolicy())

    assert (record.canvas, record.manifest, record.width) == (f"{url}/canvas/0", url, 6002)
    expected = (mean_face() - 0.5) * 120 + MARK[:2] + MARK[2:] - 0.5
    assert record.faces[0].points == pytest.approx(expected, abs=0.3)
    assert record.faces[0].score == 0.9
    overview, region = [path for path in museum.asked if path.endswith(".jpg")]
    assert overview.startswith(f"/iiif/a/full/{OVERVIEW_SIDE},")
    x, y, width, height = map(int, region.split("/")[3].split(","))
    assert x < MARK[0] < MARK[2] < x + width < x + 150
    assert y < MARK[1] < MARK[3] < y + height < y + 150


def test_a_run_over_a_manifest_retries_failures_and_keeps_to_its_folders(
    museum, astronaut, cli, tmp_path
):
    Image.fromarray(astronaut).save(jpeg := io.BytesIO(), "JPEG")
    sly, late = "/..%2F..%2F..%2Fescape.jpg", "/late.jpg"
    museum.routes[sly] = jpeg.getvalue()
    bodies = [museum.add_image("a", Image.fromarray(astronaut))]
    url = museum.add_manifest("m", bodies + [{"id": museum.url + path} for path in (sly, late)])
    out = tmp_path / "a" / "b" / "c"
    command = ["detect", url, "-o", out / "r.jsonl", "--crops", out / "crops", "--max-faces", 1]
    assert cli(*command)[0] == 1

    museum.routes[late] = jpeg.getvalue()
    museum.asked.clear()
    assert cli(*command)[0] == 0
    assert museum.asked == ["/m", late]
    lines = [json.loads(line) for line in (out / "r.jsonl").read_text().splitlines()]
    assert [(line["canvas"], len(line["faces"])) for line in lines] == [
        (f"{url}/canvas/{n}", 1) for n in range(3)
    ]
    assert [path.parent for path in tmp_path.rglob("*.jpg")] == [out / "crops"] * 3


def test_a_stopped_run_does_not_fetch_its_manifests_again(museum, astronaut, tmp_path):
    url = museum.add_manifest("m", [museum.add_image("a", Image.fromarray(astronaut))])
    arguments = [url], Destination.choose(tmp_path / "r.jsonl", None), Settings("fast"), Spread()
    stopped = run(*arguments)
    next(stopped)
    stopped.close()
    museum.asked.clear()
    assert [outcome.reused for outcome in run(*arguments)] == [True]
    assert museum.asked == []
