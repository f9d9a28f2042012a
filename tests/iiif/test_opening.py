import io
import json
import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import limner
from limner.collection.walk import Walk
from limner.errors import LimnerError
from limner.face import Face
from limner.geometry.mean_face import mean_face
from limner.iiif.image_api import ImageService
from limner.iiif.opening import OVERVIEW_SIDE, is_unchanged, open_remote
from limner.images import View
from limner.jobs import HttpPolicy
from limner.runs.inputs import find_jobs
from limner.runs.measure import measure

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
    return view.points_to_full(np.array(centre))


def open_only_image(url):
    (job,) = find_jobs([url], HttpPolicy(), Walk())
    return open_remote(job, HttpPolicy())


@pytest.mark.parametrize(
    ("version", "server"),
    [*product([2, 3], SERVERS), (1, "level 1"), (1, "level 0 with tiles"), (1, "bare level 0")],
)
def test_every_kind_of_server_gives_canvas_coordinates(museum, marked, version, server):
    body = museum.add_image("a", marked, version, **SERVERS[server])
    opened = open_only_image(museum.add_manifest("m", [body], (1500, 1000), max(version, 2)))
    expected = (MARK[:2] + MARK[2:]) / 2 * (1500, 1000) / SIZE - 0.5
    closeup = opened.closeup(Face((mean_face() - 0.5) * 150 + expected), 384)

    assert (opened.width, opened.height, museum.refused) == (1500, 1000, [])
    assert mark_in(opened) == pytest.approx(expected, abs=0.4)
    assert mark_in(closeup) == pytest.approx(expected, abs=0.15)
    assert closeup.step == pytest.approx(0.5, abs=0.03)
    if server != "bare level 0":
        assert max(opened.pixels.shape) < 1.2 * OVERVIEW_SIDE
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
    assert opened.rect == pytest.approx((100, 200, 500, 500))
    assert mark_in(opened) == pytest.approx((369.5, 459.5), abs=0.1)


def turned_manifest(museum, source, way, rotation, size):
    """The two ways of the cookbook's recipe 0040, and version 2's CSS."""
    turn = f"rotate({rotation}deg) translateY(-582px)"
    css = f".rotated {{ transform-origin: 761px 1344px; transform: {turn}; }}"
    if way == "css 2":
        body = {"@type": "oa:SpecificResource", "full": source, "style": "rotated"}
        url = museum.add_manifest("m", [body], size, version=2)
        museum.routes["/m"]["sequences"][0]["canvases"][0]["images"][0]["stylesheet"] = {
            "chars": css
        }
        return url
    body = {"type": "SpecificResource", "source": source}
    if way == "selector":
        selector = {"type": "ImageApiSelector", "rotation": rotation}
        return museum.add_manifest("m", [body | {"selector": selector}], size)
    url = museum.add_manifest("m", [body | {"styleClass": "rotated"}], size)
    sheet = {"type": "CssStylesheet", "value": css}
    museum.routes["/m"]["items"][0]["items"][0]["items"][0]["stylesheet"] = sheet
    return url


@pytest.mark.parametrize(
    ("way", "rotation", "served"),
    [
        ("css", "90", True),
        ("css", "90", False),
        ("css 2", "180", True),
        ("selector", "270", True),
        ("selector", "!90", True),
        ("selector", "30", True),
    ],
)
def test_an_image_turned_onto_its_canvas(museum, marked, way, rotation, served):
    source = museum.add_image("a", marked)
    if not served:
        del source["service"]
    shown = ImageOps.mirror(marked) if rotation[0] == "!" else marked
    shown = shown.rotate(-int(rotation.lstrip("!")), expand=True)
    expected = mark_in(View.of(np.asarray(shown)[..., None]))
    opened = open_only_image(turned_manifest(museum, source, way, rotation, shown.size))
    # The corners beside an image at a slant are white too.
    around = opened.cut(*opened.points_from_full(expected + np.array([[-99], [99]])).ravel())
    closeup = opened.closeup(Face((mean_face() - 0.5) * 150 + expected), 384)
    around_closely = closeup.cut(
        *closeup.points_from_full(expected + np.array([[-60], [60]])).ravel()
    )
    assert opened.rect == pytest.approx((0, 0, *shown.size), abs=0.01)
    assert mark_in(around) == pytest.approx(expected, abs=0.8)
    assert mark_in(around_closely) == pytest.approx(expected, abs=0.4 if rotation == "30" else 0.1)
    assert closeup.step == pytest.approx(1, abs=0.01)


def test_a_rotation_that_does_not_fit_its_canvas_is_an_error(museum, marked):
    url = turned_manifest(museum, museum.add_image("a", marked), "css", "90", SIZE)
    with pytest.raises(LimnerError, match=r"canvas/0: .* does not have the shape"):
        open_only_image(url)


@pytest.mark.parametrize("name", ["a.jp2", "a.tif", "a"])
@pytest.mark.parametrize("answer", ["redirect", "nothing", "page"])
def test_the_bare_address_of_a_service(museum, astronaut, name, answer):
    museum.add_image(name, Image.fromarray(astronaut))
    museum.routes[f"/iiif/{name}"] = {
        "redirect": lambda: (303, {"Location": f"{name}/info.json"}, b""),
        "nothing": None,
        "page": b"<html>A viewer</html>",
    }[answer]
    opened = open_only_image(f"{museum.url}/iiif/{name}")
    assert np.abs(opened.pixels - astronaut.astype(int)).mean() < 4


@pytest.mark.parametrize("stated", ["real", "gone"])
def test_images_are_asked_of_the_id_in_info_json_if_it_has_them(museum, marked, stated):
    museum.add_image("real", marked)
    body = museum.add_image("alias", marked)
    museum.routes["/iiif/alias/info.json"]["id"] = f"{museum.url}/iiif/{stated}"
    open_only_image(museum.add_manifest("m", [body]))
    asked = [path.split("/")[2] for path in museum.asked if path.endswith(".jpg")]
    assert asked == {"real": ["real"], "gone": ["gone", "alias"]}[stated]


def test_without_info_json_the_canvass_own_image_is_used(museum, marked):
    url = museum.add_manifest("m", [museum.add_image("a", marked)], SIZE)
    museum.routes["/iiif/a/info.json"] = lambda: (503, {}, b"")
    with pytest.raises(LimnerError, match="503"):
        open_only_image(url)
    del museum.routes["/iiif/a/info.json"]
    assert mark_in(open_only_image(url)) == pytest.approx((MARK[:2] + MARK[2:]) / 2 - 0.5, abs=0.1)
    del museum.services["a"]
    with pytest.raises(LimnerError, match=r"info\.json.*404"):
        open_only_image(url)


def test_every_page_of_a_file_on_the_web(museum, astronaut):
    first, second = Image.fromarray(astronaut), Image.fromarray(astronaut[:300])
    first.save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=[second])
    museum.routes["/book.pdf"] = pdf.getvalue()
    opened = open_only_image(f"{museum.url}/book.pdf")
    assert [opened.page(number).height for number in range(opened.pages)] == [512, 300]


def test_an_image_that_changed_on_the_server_is_noticed(museum, astronaut):
    url = museum.add_manifest("m", [museum.add_image("a", Image.fromarray(astronaut))])
    (job,) = find_jobs([url], HttpPolicy(), Walk())
    stamp = open_remote(job, HttpPolicy()).stamp
    assert is_unchanged(job, stamp, HttpPolicy())
    assert not is_unchanged(job, "", HttpPolicy())
    museum.add_image("a", Image.fromarray(astronaut[:, ::-1]))
    assert not is_unchanged(job, stamp, HttpPolicy())
    museum.answer = lambda _: (503, {}, b"")
    assert is_unchanged(job, stamp, HttpPolicy())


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
        centre = mark_in(View.of(pixels))
        side = np.sqrt(pixels[..., 0].sum() / 255)
        return [Face((mean_face() - 0.5) * side + centre, score=0.5 if boxes else 0.9)]


def test_faces_are_found_in_an_overview_and_placed_in_their_regions(museum, marked):
    url = museum.add_manifest("m", [museum.add_image("a", marked)], (6002, 4006))
    (job,) = find_jobs([url], HttpPolicy(), Walk())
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
    # The finished images are asked for once, to see whether they have changed.
    assert sorted(museum.asked) == [sly, "/iiif/a/full/512,512/0/default.jpg", late, "/m"]
    lines = [json.loads(line) for line in (out / "r.jsonl").read_text().splitlines()]
    assert [(line["canvas"], len(line["faces"])) for line in lines] == [
        (f"{url}/canvas/{n}", 1) for n in range(3)
    ]
    assert [path.parent for path in tmp_path.rglob("*.jpg")] == [out / "crops"] * 3


def test_a_stopped_run_does_not_fetch_its_manifests_again(museum, astronaut, tmp_path):
    url = museum.add_manifest("m", [museum.add_image("a", Image.fromarray(astronaut))])

    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        limner.run_detection(url, tmp_path / "r.jsonl", model="fast", progress=stop)
    museum.asked.clear()
    limner.run_detection(url, tmp_path / "r.jsonl", model="fast")
    assert museum.asked == []


def test_a_finished_run_measures_an_image_that_has_changed(museum, astronaut, tmp_path):
    url = museum.add_manifest("m", [museum.add_image("a", Image.fromarray(astronaut))], (512, 512))
    middles = []
    for pixels in astronaut, np.roll(astronaut, 100, axis=1):
        museum.add_image("a", Image.fromarray(pixels))
        limner.run_detection(url, tmp_path / "r.jsonl", model="fast")
        (record,) = limner.read_records(tmp_path / "r.jsonl")
        middles.append(record.faces[0].points.mean(axis=0))
    assert middles[1] - middles[0] == pytest.approx((100, 0), abs=3)
