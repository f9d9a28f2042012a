import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limner.collection.walk import Walk
from limner.errors import FormatError
from limner.iiif import crawl
from limner.iiif.css import css_rotation
from limner.iiif.presentation import read_document
from limner.jobs import HttpPolicy
from limner.runs.inputs import find_jobs

A, B = "http://museum.example/a.jpg", "http://museum.example/b.jpg"
SERVICE = "http://museum.example/iiif/a"


def jobs(url):
    return list(find_jobs([url], HttpPolicy(), Walk()))


@pytest.mark.parametrize(
    ("version", "body", "expected"),
    [
        (3, {"type": "Choice", "items": [{"id": A, "type": "Image"}, {"id": B}]}, (None, "full")),
        (2, {"@type": "oa:Choice", "default": {"@id": A}, "item": [{"@id": B}]}, (None, "full")),
        (2, {"@type": "oa:Choice", "default": "rdf:nil", "item": {"@id": A}}, (None, "full")),
        (2, {"@id": f"{A}#xywh=1,2,30,40", "@type": "dctypes:Image"}, (None, "1,2,30,40")),
        (
            3,
            {"id": A, "service": [{"@id": f"{SERVICE}/", "@type": "ImageService2"}]},
            (SERVICE, "full"),
        ),
        (3, {"id": A, "service": [{"@id": SERVICE, "@type": "ImageService1"}]}, (SERVICE, "full")),
        (3, {"id": A, "service": [{"id": B, "type": "AuthProbeService2"}]}, (None, "full")),
        (
            3,
            {
                "type": "SpecificResource",
                "source": {"id": A, "service": [{"id": SERVICE, "type": "ImageService3"}]},
                "selector": {"type": "ImageApiSelector", "region": "pct:0,0,50,50"},
            },
            (SERVICE, "pct:0,0,50,50"),
        ),
    ],
)
def test_bodies(museum, version, body, expected):
    url = museum.add_manifest("m", [body], version=version, fragment="#xywh=10,20,300,400")
    (job,) = jobs(url)
    assert (job.image, job.error) == (A, None)
    assert job.placement[:7] == (f"{url}/canvas/0", url, 1000, 1000, (10, 20, 300, 400), *expected)


def test_a_faulty_canvas_spoils_no_other_and_sound_is_passed_over(museum):
    turned = {"type": "SpecificResource", "source": A, "selector": {"rotation": "left"}}
    bodies = [{"id": A}, {"id": A, "type": "Sound"}, turned, {"id": B}]
    url = museum.add_manifest("m", bodies)
    del museum.routes["/m"]["items"][0]["width"]
    first, second, third = jobs(url)
    assert "canvas/0: 'width' is missing" in first.error
    assert "left is no rotation" in second.error
    assert (third.image, third.error) == (B, None)


def test_an_image_that_is_a_part_of_its_services_is_fetched_as_it_is(museum):
    requests = ["full/max/0", "0,0,90,90/max/0", "10,10,50,50/max/0", "full/max/90"]
    bodies = [{"id": f"{SERVICE}/{one}/default.jpg", "service": SERVICE} for one in requests]
    found = jobs(museum.add_manifest("m", bodies))
    assert [job.placement.service for job in found] == [SERVICE, SERVICE, None, None]


@pytest.mark.parametrize(
    ("declarations", "rotation"),
    [
        ("transform-origin: 761px 1344px; transform: rotate(90deg) translateY(-582px)", "90"),
        ("-webkit-transform: rotate(-0.25turn) !important", "270"),
        ("rotate: 3.14159rad", "180"),
        ("transform: scaleX(-1)", "!0"),
        ("transform: rotate(90deg) scale(-1, 1)", "!90"),
        ("transform: scaleX(-1) rotate(90deg)", "!270"),
        ("opacity: 0.5; /* transform: rotate(90deg) */ transform: none", "0"),
        ("transform: rotate(45deg)", None),
        ("transform: translate(10px, 0)", None),
        ("transform: matrix(0, 1, -1, 0, 0, 0)", None),
    ],
)
def test_css_gives_a_rotation_or_an_error(declarations, rotation):
    sheet = f".other {{ transform: rotate(180deg) }} img.turned, .too {{ {declarations} }}"
    if rotation is None:
        with pytest.raises(ValueError, match="CSS"):
            css_rotation(sheet, ["turned"])
    else:
        assert css_rotation(sheet, ["turned"]) == rotation


def test_collections_nest_page_and_loop(museum):
    m = [museum.add_manifest(f"m{n}", [{"id": f"{A}?{n}"}], version=2 + n % 2) for n in range(4)]
    embedded = {"type": "Collection", "id": "nowhere", "items": [{"id": m[1], "type": "Manifest"}]}
    museum.routes |= {
        "/top": {
            "type": "Collection",
            "items": [{"id": m[0]}, embedded, {"id": "old"}, {"id": "gone"}],
        },
        "/old": {"@type": "sc:Collection", "first": f"{museum.url}/page1"},
        "/page1": {"@type": "sc:Collection", "manifests": [{"@id": m[2]}], "next": "page2"},
        "/page2": {
            "@type": "sc:Collection",
            "collections": [{"@id": "top"}],
            "manifests": [{"@id": m[0]}, {"@id": m[3]}],
        },
    }
    *found, gone = jobs(f"{museum.url}/top")
    assert [job.image for job in found] == [f"{A}?{n}" for n in range(4)]
    assert "404" in gone.error


def test_collections_without_end_are_given_up(museum, monkeypatch):
    monkeypatch.setattr(crawl, "MAX_COLLECTIONS_IN_A_ROW", 5)
    museum.routes |= {f"/{n}": {"@type": "sc:Collection", "next": str(n + 1)} for n in range(50)}
    (job,) = jobs(f"{museum.url}/0")
    assert "lead to no manifest" in job.error


def test_other_json_is_an_error_and_anything_else_is_taken_for_an_image(museum):
    museum.routes |= {"/api": {"hello": 1}, "/torn": b'{"type": "Man', "/photo": b"\xff\xd8\xff"}
    assert "not a IIIF document" in jobs(f"{museum.url}/api")[0].error
    assert "not valid JSON" in jobs(f"{museum.url}/torn")[0].error
    assert jobs(f"{museum.url}/photo")[0].error is None


KEYS = ["id", "type", "items", "body", "service", "selector", "width", "height", "target", "source"]
LEAVES = ["Canvas", "Choice", "SpecificResource", A, "http://[", "#xywh=1,.,3,4", 9, math.inf, None]
JSON = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@given(JSON, JSON, JSON)
def test_any_json_gives_web_jobs_or_a_message(body, target, other):
    canvas = {"width": 9, "height": 9, "items": [{"items": [{"body": body, "target": target}]}]}
    listing = read_document({"type": "Manifest", "items": [canvas, other]}, A, ())
    assert all(job.remote and job.image.startswith("http://") for job in listing.jobs)
    with pytest.raises(FormatError):
        read_document([other], A, ())
