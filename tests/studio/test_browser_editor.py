"""Correcting and saving faces, in Chromium."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import limner
from limner.formats.ljson import read_ljson, write_ljson
from limner.formats.pts import read_pts
from limner.formats.table import read_table
from limner.images import encode_image, image_size
from limner.markup import CHIN, LEFT_BROW, LEFT_MOUTH_CORNER, MOUTH, UPPER_LIP_TOP
from limner.studio.labels import ORIGINALS

# Root may write anywhere, so it first gives up its privileges; it stays able to read the code.
AS_A_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
AS_A_USER += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


@pytest.fixture
def first(folder):
    """The LJSON path, size and face of the work Long/0.jpg."""
    path = folder / "Long/0.ljson"
    return path, image_size(folder / "Long/0.jpg"), read_pts(path.with_suffix(".pts"))


@pytest.fixture
def home():
    """A folder that any user can reach and write, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


def copies(path):
    return [read_ljson(copy) for copy in (path.parent / ORIGINALS).glob("*")]


def statuses(faces):
    return [face.status for face in faces]


def test_drop_correct_reload_drop_again_and_find_it_in_the_study(tab, studio, folder, portrait):
    (pixels, face), name = portrait, "a very long name " * 4 + ".png"
    tab.goto(studio.address)
    tab.give("notes.jpg", b"Dear curator")
    expect(tab.locator("#toast")).to_contain_text("notes.jpg: not an image")
    tab.give(name, encode_image(pixels))
    expect(tab.get_by_role("heading", name="1 face")).to_be_visible()
    expect(tab.locator("#toast")).to_be_hidden()
    tab.give(name, encode_image(pixels))

    chin = face.points[CHIN] + (0, 14)
    tab.drag((256, 256), face.points[CHIN], chin)
    path = folder / f"{name[:60]}.ljson"
    tab.saved(path, lambda faces: faces[0].points[CHIN - 1, 1] > face.points[CHIN - 1, 1] + 4)
    tab.type("c")
    (corrected,) = tab.saved(path, lambda faces: statuses(faces) == ["checked"])
    assert corrected.points[CHIN] == pytest.approx(chin, abs=0.6)
    assert corrected.points[17:] == pytest.approx(face.points[17:], abs=0.01)

    tab.link("Collection").click()
    tab.reload()
    tab.give(name, encode_image(pixels))
    expect(tab.locator(".faces")).to_contain_text("Checked")
    assert read_ljson(tab.download("Download").path())[0].points == pytest.approx(corrected.points)
    sitters = limner.read_collection(folder).sitters
    (studied,) = (sitter for sitter in sitters if sitter.work.path.stem == path.stem)
    assert studied.face.points == pytest.approx(corrected.points)


def test_features_keys_undo_boxes_models_and_hidden_points(tab, studio, folder, first):
    path, size, face = first
    tab.edit(studio, "Long/0.jpg")
    expect(tab.locator(".pose")).to_contain_text(f"Turn {abs(round(face.turn))}°")

    tab.keyboard.down("Shift")
    tab.drag(size, face.points[19], face.points[19] - (0, 10))
    tab.keyboard.up("Shift")
    shift = tab.saved(path)[0].points - face.points
    assert shift[LEFT_BROW] == pytest.approx(np.tile([0, -10], (5, 1)), abs=0.6)
    assert np.abs(np.delete(shift, LEFT_BROW, axis=0)).max() < 0.01

    tab.nudge("ArrowLeft")
    tab.saved(path, lambda faces: faces[0].points[0, 0] < face.points[0, 0] - 2)
    tab.type("Control+z", "Control+z")
    expect(tab.locator(".status")).to_contain_text("From 0.pts")
    assert not path.exists()
    tab.type("Control+Shift+z")
    tab.saved(path, lambda faces: faces[0].points[19, 1] < face.points[19, 1] - 9)

    tab.type("Escape", ",", "v")
    tab.saved(path, lambda faces: not faces[0].visible[67])
    expect(tab.locator(".hint")).to_have_text("Point 67, mouth, hidden")
    tab.button("Mark as visible").click()
    tab.saved(path, lambda faces: faces[0].visible[67])

    tab.type("Delete")
    tab.saved(path, lambda faces: not faces)
    tab.button("Add a face").click()
    tab.drag(size, face.box[2:], face.box[:2])
    (found,) = tab.saved(path)
    (wanted,) = limner.detect(folder / "Long/0.jpg", boxes=[face.box], model="fast")
    assert np.abs(found.points - wanted.points).mean() < 1

    before = path.read_bytes()
    tab.get_by_label("Model").select_option("accurate")
    expect(tab.locator(".hint")).to_contain_text("What the accurate model finds")
    assert path.read_bytes() == before
    tab.button("Use these points").click()
    tab.saved(path, lambda _: path.read_bytes() != before)


def test_a_check_that_is_undone_leaves_no_file_and_a_moved_feature_stays(
    tab, serve, tmp_path, portrait
):
    (pixels, face), path = portrait, tmp_path / "one/a.ljson"
    limner.write_image(path.with_suffix(".png"), pixels)
    tab.edit(serve(path.parent), "a.png")
    for undo in ("Control+z", "c"):
        tab.type("c")
        tab.saved(path)
        tab.type(undo)
        expect(tab.locator(".status")).to_contain_text("Detected")
        assert list(path.parent.iterdir()) == [path.with_suffix(".png")]

    tab.keyboard.down("Shift")
    tab.drag((256, 256), face.points[UPPER_LIP_TOP], face.points[UPPER_LIP_TOP] + (0, 4))
    tab.keyboard.up("Shift")
    (moved,) = tab.saved(path)
    tab.reload()
    corner = moved.points[LEFT_MOUTH_CORNER]
    with tab.expect_response("**/follow"):
        tab.drag((256, 256), corner, corner - (2, 0))
    (after,) = tab.saved(path, lambda faces: faces[0].points[MOUTH][1, 0] != moved.points[49, 0])
    assert np.abs(after.points - moved.points)[MOUTH, 1].max() < 1


def test_the_threshold_brings_more_faces_and_keeps_a_checked_one(tab, serve, tmp_path, portrait):
    (pixels, face), path = portrait, tmp_path / "one/a.ljson"
    limner.write_image(path.with_suffix(".png"), np.hstack([pixels, pixels]))
    write_ljson(path, [limner.Face(face.points + 2, status="checked")])
    tab.edit(serve(path.parent), "a.png")
    with tab.expect_request("**/detect") as asked:
        tab.get_by_label("Detection threshold").fill("0.3")
    assert asked.value.post_data_json["min_score"] == 0.3
    expect(tab.locator(".hint")).to_contain_text("2 faces")
    tab.button("Use these points").click()
    kept, found = tab.saved(path, lambda faces: len(faces) == 2)
    assert statuses([kept, found]) == ["checked", "detected"]
    assert kept.points == pytest.approx(face.points + 2, abs=0.01)


def test_two_windows_lose_nothing(tab, studio, first):
    (path, size, face), other = first, tab.another()
    x, y = face.points[0]
    for each in (other, tab):
        each.edit(studio, "Long/0.jpg")
    other.nudge("ArrowUp")
    other.saved(path)

    def gain_focus():  # In Playwright, every tab has it always.
        tab.evaluate("dispatchEvent(new Event('focus'))")
        expect(tab.locator(".status")).to_have_text("Saved in 0.ljson")

    tab.drag(size, face.points[19], face.points[19] - (0, 10), gain_focus)
    (both,) = tab.saved(path, lambda faces: faces[0].points[19, 1] < face.points[19, 1] - 9)
    assert both.points[0, 1] < y - 2

    other.nudge("ArrowLeft")
    expect(other.get_by_role("alert")).to_contain_text("changed in another tab")
    other.button("Take theirs").click()
    expect(other.get_by_role("alert")).to_be_empty()
    assert not copies(path)
    other.type("Control+z")
    other.saved(path, lambda faces: faces[0].points[0, 0] < x - 2)
    ((theirs,),) = copies(path)
    assert theirs.points[19] == pytest.approx(both.points[19])

    tab.nudge("ArrowRight")
    tab.button("Keep mine").click()
    tab.saved(path, lambda faces: faces[0].points[0, 0] > x + 2)
    assert len(copies(path)) == 2


def test_with_the_studio_stopped_edits_are_kept_or_really_discarded(tab, serve, folder, first):
    (path, size, face), studio = first, serve(folder)
    tabs = [tab.another(), tab.another()]
    for each in (*tabs, tab):
        each.edit(studio, "Long/0.jpg")

    def stop():
        studio.stop()
        expect(tab.get_by_role("alert")).to_contain_text("The studio is not running")

    # The alert comes in the middle of the drag, and must not move the picture.
    tab.drag(size, face.points[19], face.points[19] - (0, 10), stop)
    (draft,) = tab.evaluate("Object.values(localStorage)")
    dropped = json.loads(draft)["faces"][0]["points"][19]
    assert dropped == pytest.approx(face.points[19] - (0, 10), abs=0.6)
    tab.button("Discard my changes").click()
    expect(tab.locator(".status")).to_contain_text("From 0.pts")

    for each, key in zip(tabs, ("ArrowLeft", "ArrowUp"), strict=True):
        each.nudge(key)
        expect(each.get_by_role("alert")).to_contain_text("Not saved: Long/0.jpg")
    for each in tabs:
        each.close()
    serve(folder, port=studio.port)
    # The tab that stayed open saves one of the two edits, and asks about the other.
    tab.button("Keep mine").click()
    tab.until(lambda: copies(path))
    tab.nudge("ArrowRight")
    (last,) = tab.saved(path)
    ((other,),) = copies(path)
    moves = [(each.points - face.points)[0, 1] < -2 for each in (last, other)]
    assert sorted(moves) == [False, True]
    assert last.points[19] == pytest.approx(face.points[19], abs=0.01)


def test_a_draft_that_version_0_1_left_in_the_browser_is_saved(tab, studio, folder, first):
    path, _, face = first
    marked = {"points": (face.points + 3).tolist(), "confidence": [1] * 68, "score": 1}
    draft = {**studio.open("Long/0.jpg"), "faces": [{**marked, "turn": 1.5, "checked": False}]}
    entry = json.dumps([f"limner-draft-1:{folder}:0b1e", json.dumps(draft)])
    tab.add_init_script(f"localStorage.setItem(...{entry})")
    tab.edit(studio, "Long/0.jpg")
    assert tab.saved(path)[0].points == pytest.approx(face.points + 3, abs=0.01)


def test_a_folder_that_the_user_cannot_write(tab, folder, first, home):
    folder, face = shutil.copytree(folder, home / "works"), first[2]
    path = folder / "Long/0.ljson"
    path.parent.chmod(0o555)
    command = [sys.executable, "-m", "limner", "studio", folder, "--model=fast", "--no-browser"]
    own = {name: str(home) for name in ("HOME", "XDG_STATE_HOME", "LIMNER_CACHE")}
    with subprocess.Popen(
        [*AS_A_USER * (os.geteuid() == 0), *command, "--port=0"],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | own,
    ) as process:
        try:
            lines = (re.search(r"http://\S+", line) for line in process.stderr)
            tab.goto(next(filter(None, lines))[0])
            tab.locator(".tile").first.click()
            tab.wait_for_editor()
            tab.nudge("ArrowLeft")
            expect(tab.get_by_role("alert")).to_contain_text(re.compile("Not saved.*ermission"))
            assert read_ljson(tab.download("Download").path())[0].points[0, 0] < face.points[0, 0]
            tab.on("dialog", lambda dialog: dialog.accept())
            tab.reload()
            expect(tab.get_by_role("alert")).to_contain_text("Not saved: Long/0.jpg")
            path.parent.chmod(0o777)
            tab.saved(path, lambda faces: faces[0].points[0, 0] < face.points[0, 0] - 2)
            expect(tab.get_by_role("alert")).to_be_empty()
        finally:
            process.kill()
    assert path.stat().st_uid != 0


def test_keys_and_clicks_act_once_and_on_a_face_that_is_seen(tab, serve, crowd):
    path = crowd / "row.ljson"
    tab.edit(serve(crowd), "row.jpg", "/8/review")
    expect(tab.button("Face 9 55% sure")).to_be_in_viewport(ratio=1)
    zoomed = lambda: float(re.search(r"at=([\d.]+)", tab.url)[1]) // 256  # noqa: E731
    tab.until(lambda: "at=" in tab.url)

    tab.button("Delete").dblclick()
    tab.saved(path, lambda faces: len(faces) == 8)
    tab.until(lambda: zoomed() == 7)
    tab.type("Space", "Enter")
    faces = tab.saved(path, lambda faces: faces[-1].status == "checked")
    assert statuses(faces) == ["detected"] * 7 + ["checked"]

    tab.button("Check and go on").dblclick()
    faces = tab.saved(path, lambda faces: faces[6].status == "checked")
    assert statuses(faces).count("checked") == 2

    # Panned away from the face, Enter brings it back and checks nothing.
    tab.type(*["ArrowLeft"] * 25, "Enter")
    tab.until(lambda: zoomed() == 5)
    expect(tab.locator(".faces [aria-pressed=true]")).to_have_text("Face 670% sure")

    # A button that is reached by keyboard does take Enter.
    tab.button("Add a face").focus()
    tab.type("Enter")
    expect(tab.locator(".hint")).to_contain_text("Drag a box")

    tab.get_by_label("Format").select_option("coco")
    download = tab.download("Download")
    download.save_as(saved := crowd / download.suggested_filename)
    assert statuses(next(limner.read_records(saved)).faces) == statuses(faces)


def test_the_queue_always_gives_the_least_sure_face_that_was_not_just_skipped(
    tab, serve, folder, portrait
):
    face = portrait[1]
    scores = {"Long/0": (0.9, 0.6), "Long/2": (0.7,), "Wide/1": (0.8,)}
    for name, theirs in scores.items():
        write_ljson(folder / f"{name}.ljson", [limner.Face(face.points, score=s) for s in theirs])
    studio = serve(folder)
    studio.works()
    tab.goto(f"{studio.address}#/review")

    def expect_current(percent):
        current = tab.locator(".workspace:not([inert]) .faces [aria-pressed=true]")
        expect(current).to_contain_text(f"{percent}% sure")

    tab.locator(".tile").first.click()
    for percent in (60, 70):
        expect_current(percent)
        tab.type("s")
    expect_current(80)
    tab.link("Review").click()
    tab.locator(".tile", has_text="80% sure").click()
    for percent in (80, 60, 70, 90):
        expect_current(percent)
        tab.type("Enter")


def test_works_that_move_and_one_that_joins_a_flat_folder(tab, serve, folder, first, portrait):
    (path, size, face), studio = first, serve(folder)
    tab.edit(studio, "Long/0.jpg")
    (folder / "Long").rename(folder / "Tall")
    tab.drag(size, face.points[19], face.points[19] - (0, 10))
    tab.type("c")
    tab.saved(folder / "Tall/0.ljson", lambda faces: statuses(faces) == ["checked"])
    assert not path.parent.exists()

    tab.edit(studio, "Wide/1.jpg")
    tab.type("c")
    tab.saved(folder / "Wide/1.ljson")
    tab.link("Review").click()
    (folder / "Wide/1.jpg").unlink()
    archive = zipfile.ZipFile(tab.download("Export checked faces").path())
    assert archive.namelist() == ["Tall/0.jpg", "Tall/0.ljson", "metadata.csv"]
    expect(tab.locator("#toast")).to_contain_text("the image has gone: Wide/1.jpg")

    flat = folder / "Tall"
    (flat / "metadata.csv").write_text("file,artist\n0.jpg,Goya\n2.jpg,Titian\n4.jpg,Titian\n")
    tab.goto(serve(flat).address)
    tab.give("new.png", encode_image(portrait[0]))
    tab.get_by_label("Among the works of").select_option("Titian")
    tab.button("Add to collection").click()
    expect(tab.locator(".artist")).to_have_text("Titian")
    groups = limner.read_collection(flat, model="fast", keep_all=True).groups
    assert {name: len(sitters) for name, sitters in groups.items()} == {"Goya": 1, "Titian": 3}
    assert len(list(read_table(flat / "metadata.csv"))) == 3
