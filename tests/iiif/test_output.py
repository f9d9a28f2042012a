"""The annotation pages and manifests that limner writes."""

import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from limner.collection.walk import Walk
from limner.face import Face
from limner.formats.record import Record
from limner.formats.registry import read_records, write_records
from limner.geometry.mean_face import mean_face
from limner.jobs import HttpPolicy
from limner.markup import RIGHT_EYE
from limner.runs.inputs import find_jobs

SITE = "https://example.org/iiif"
# What Presentation 3 requires of each type, beside an `id` that is a web address.
REQUIRED = {
    "Manifest": {"label", "items"},
    "Canvas": {"width", "height", "items"},
    "AnnotationPage": {"items"},
    "Annotation": {"motivation", "body", "target"},
}


def read_checked(path):
    """A document, after a check of its required properties, its ids and its language maps."""
    ids = []

    def check(node, is_reference):
        if isinstance(node, list):
            for item in node:
                check(item, is_reference)
        elif isinstance(node, dict):
            if node.get("type") in REQUIRED:
                assert re.fullmatch(r"https?://[!-~]+", node["id"])
                assert is_reference or REQUIRED[node["type"]] <= set(node)
                ids.extend([] if is_reference else [node["id"]])
            for texts in node.get("label", {}).values():
                assert {type(text) for text in [texts, *texts]} == {list, str}
            for key in set(node) - {"limner"}:
                check(node[key], is_reference or key in ("target", "partOf"))

    document = json.loads(Path(path).read_text())
    assert document["@context"] == "http://iiif.io/api/presentation/3/context.json"
    check(document, False)
    assert len(ids) == len(set(ids))
    return document


@pytest.fixture
def face():
    return Face(mean_face() * 100 + 10, score=0.9)


def test_an_annotation_outlines_what_is_visible_and_names_the_work(face, tmp_path):
    visible = np.ones(68, bool)
    visible[RIGHT_EYE] = visible[8] = False
    faces, row = [face, replace(face, visible=visible)], {"title": "Flora", "artist": "Titian"}
    record = Record(f"{SITE}/a.jpg", faces, 90, 200, canvas=f"{SITE}/1", metadata=row)
    write_records([record], tmp_path, "iiif")
    (path,) = tmp_path.rglob("*.json")
    whole, part = read_checked(path)["items"]

    assert whole["target"]["source"]["id"] == record.canvas
    outlines, boxes = zip(*(one["target"]["selector"] for one in (whole, part)), strict=True)
    lines = [ElementTree.fromstring(outline["value"])[0].get("d") for outline in outlines]
    places = [f"{x:.2f},{y:.2f}" for x, y in face.points + 0.5]
    assert lines[0].startswith(f"M{places[0]}L")
    assert [place in lines[1] for place in places] == visible.tolist()
    assert f"{places[7]}M{places[9]}" in lines[1]
    left, _, width, _ = map(int, boxes[0]["value"].removeprefix("xywh=").split(","))
    assert (left, left + width) == (int(face.box[0] + 0.5), 90)
    caption = r"Face 2 \(score 0.90, turn 0°, nod -?\d+°, tilt 0°, 7 of 68 points hidden\)"
    assert re.fullmatch(caption + " in Flora, Titian", part["body"]["value"])
    (back,) = read_records(path)
    assert (back.metadata, back.faces[1].visible.tolist()) == (row, visible.tolist())


def test_a_manifest_of_local_files_shows_their_catalogue_as_text(face, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    row = {"title": "Flora", "note": "<b>copy</b>"}
    records = [
        Record("a/Cézanne (1).jpg", [face], 200, 200, metadata=row),
        Record("b.jpg", error="unreadable"),
        Record("c.jpg", [], 200, 200),
    ]
    write_records(records, "m.json", "manifest", base_url="https://example.org/")
    first, second = read_checked("m.json")["items"]
    image = first["items"][0]["items"][0]["body"]
    assert image["id"] == "https://example.org/a/C%C3%A9zanne%20%281%29.jpg"
    assert [first["label"], second["label"]] == [{"none": ["Flora"]}, {"none": ["c.jpg"]}]
    assert first["metadata"][1]["value"] == {"none": ["<span>&lt;b&gt;copy&lt;/b&gt;</span>"]}


@pytest.mark.parametrize("version", [2, 3])
def test_a_manifest_keeps_the_museums_canvases(version, museum, astronaut, cli, tmp_path):
    """A region of one image, as in the cookbook's recipe 0299, under a second, as in 0036."""
    page, miniature = (museum.add_image(n, Image.fromarray(astronaut), version) for n in "ab")
    selector = {"type": "ImageApiSelector", "region": "100,0,256,256"}
    region = {"type": "SpecificResource", "source": page, "selector": selector}
    url = museum.add_manifest("m", [region], version=version)
    theirs = museum.routes["/m"]
    place = f"{url}/canvas/0#xywh=600,600,400,400"
    if version == 3:
        (canvas,) = theirs["items"]
        canvas["items"][0]["items"].append({"body": miniature, "target": place})
        theirs["label"], canvas["label"] = {"fr": ["Chroniques"]}, {"none": ["f. 33v"]}
        theirs["requiredStatement"] = {"label": {"en": ["By"]}, "value": {"none": ["BnF"]}}
    else:
        (canvas,) = theirs["sequences"][0]["canvases"]
        canvas["images"].append({"resource": miniature, "on": place})
        theirs["label"], canvas["label"] = {"@value": "Chroniques", "@language": "fr"}, "f. 33v"
        theirs["attribution"] = "BnF"
    assert cli("detect", url, "--model", "fast", "-o", tmp_path / "f.jsonl")[0] == 0
    assert (
        cli("convert", tmp_path / "f.jsonl", "--format", "manifest", "-o", tmp_path / "m.json")[0]
        == 0
    )

    ours = read_checked(tmp_path / "m.json")
    (canvas,) = ours["items"]
    assert (ours["label"], canvas["label"]) == ({"fr": ["Chroniques"]}, {"none": ["f. 33v"]})
    assert canvas["requiredStatement"]["value"] == {"none": ["BnF"]}
    assert [len(faces["items"]) for faces in canvas["annotations"]] == [1, 1]
    again, before = (
        list(find_jobs([one], HttpPolicy(), Walk())) for one in (tmp_path / "m.json", url)
    )
    assert len(again) == 2
    for new, old in zip(again, before, strict=True):
        assert (new.image, new.placement[2:8]) == (old.image, old.placement[2:8])
