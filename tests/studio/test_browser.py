"""The studio from end to end, in Chromium."""

import base64
import errno
import re
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import limner
from limner.formats.ljson import read_ljson
from limner.formats.pts import read_pts
from limner.formats.table import read_table, write_table
from limner.images import encode_image, image_size
from limner.studio import labels

GIVE_FILE = """([kind, name, content]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
    const options = { dataTransfer: transfer, clipboardData: transfer, bubbles: true };
    document.body.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""
MARGINS = np.array([24, 60])


def give(page, kind, name, content):
    page.locator("main > *:not(noscript)").wait_for()
    page.evaluate(GIVE_FILE, [kind, name, base64.b64encode(content).decode()])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def drag(page, size, start, end):
    """Between two places of an image of this size, which is shown whole."""
    box = page.locator("canvas[aria-busy=false]").bounding_box()
    corner, room = np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])
    scale = ((room - 2 * MARGINS) / size).min()
    start, end = (
        (np.array([start, end]) + 0.5 - np.divide(size, 2)) * scale + corner + room / 2
    ).tolist()
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def saved(page, path, holds):
    """The faces in a landmark file, once they meet a condition and the page has no more to save."""
    deadline = time.monotonic() + 60
    while not (path.exists() and holds(read_ljson(path))):
        assert time.monotonic() < deadline, f"{path} never got the correction"
        page.wait_for_timeout(100)
    expect(page.locator(".status")).to_have_text(f"Saved in {path.name}")
    return read_ljson(path)


def edit(page, studio, name):
    page.goto(f"{studio.address}#/work/{studio.works()[name]['id']}")
    page.locator("canvas[aria-busy=false]").wait_for()


def nudge(page, key):
    """Moves point 0."""
    for each in ("Escape", ".", f"Shift+{key}"):
        page.keyboard.press(each)


def test_drop_correct_reload_and_find_it_in_the_file_and_the_study(
    page, studio, folder, portrait, cli, tmp_path
):
    pixels, face = portrait
    page.goto(studio.address)
    give(page, "drop", "notes.jpg", b"Dear curator")
    expect(page.locator("#toast")).to_contain_text("notes.jpg: not an image")
    give(page, "drop", "sitter.png", encode_image(pixels))
    expect(page.get_by_role("heading", name="1 face")).to_be_visible()

    chin = face.points[8] + (0, 14)
    drag(page, (256, 256), face.points[8], chin)
    path = folder / "sitter.ljson"
    saved(page, path, lambda faces: faces[0].points[7, 1] > face.points[7, 1] + 4)
    page.keyboard.press("c")
    expect(page.locator(".faces")).to_contain_text("Checked")
    expect(page.locator(".status")).to_have_text("Saved in sitter.ljson")

    page.reload()
    expect(page.locator(".faces")).to_contain_text("Checked")
    (corrected,) = read_ljson(path)
    assert corrected.points[8] == pytest.approx(chin, abs=0.6)
    assert corrected.points[17:] == pytest.approx(face.points[17:], abs=0.01)
    with page.expect_download() as download:
        press(page, "Download")
    assert read_ljson(download.value.path())[0].points == pytest.approx(corrected.points)

    assert cli("study", folder, "-o", tmp_path / "report.html", "--no-texture")[0] == 0
    rows = read_table(tmp_path / "report-files/signatures.csv")
    row = next(row for row in rows if row["file"] == "sitter.png")
    studied = [float(row[name]) for name in limner.SIGNATURE_NAMES]
    assert studied == pytest.approx(limner.signature(corrected.points), rel=1e-3, abs=1e-3)
    assert studied != pytest.approx(limner.signature(face.points), rel=1e-3, abs=1e-3)


def test_features_keys_undo_boxes_and_models(page, studio, folder):
    path, size = folder / "Long/0.ljson", image_size(folder / "Long/0.jpg")
    face = read_pts(path.with_suffix(".pts"))
    edit(page, studio, "Long/0.jpg")

    page.keyboard.down("Shift")
    drag(page, size, face.points[19], face.points[19] - (0, 10))
    page.keyboard.up("Shift")
    shift = saved(page, path, len)[0].points - face.points
    assert shift[17:22] == pytest.approx(np.tile([0, -10], (5, 1)), abs=0.6)
    assert np.abs(np.delete(shift, range(17, 22), axis=0)).max() < 0.01

    nudge(page, "ArrowLeft")
    saved(page, path, lambda faces: faces[0].points[0, 0] < face.points[0, 0] - 2)
    for key in ("Control+z", "Control+z"):
        page.keyboard.press(key)
    saved(page, path, lambda faces: np.allclose(faces[0].points, face.points, atol=0.01))
    page.keyboard.press("Control+Shift+z")
    saved(page, path, lambda faces: faces[0].points[19, 1] < face.points[19, 1] - 9)

    page.keyboard.press("Delete")
    saved(page, path, lambda faces: not faces)
    press(page, "Add a face")
    drag(page, size, face.box[2:], face.box[:2])
    (found,) = saved(page, path, len)
    (wanted,) = limner.detect(folder / "Long/0.jpg", boxes=[face.box])
    assert np.abs(found.points - wanted.points).mean() < 1

    before = path.read_bytes()
    page.get_by_label("Model").select_option("fast")
    expect(page.locator(".hint")).to_contain_text("What the fast model finds")
    assert path.read_bytes() == before
    press(page, "Use these points")
    saved(page, path, lambda _: path.read_bytes() != before)


def test_two_tabs_and_a_folder_that_cannot_be_written(page, studio, folder, monkeypatch):
    path, other = folder / "Long/0.ljson", page.context.new_page()
    x, y = read_pts(path.with_suffix(".pts")).points[0]
    for tab in (page, other):
        edit(tab, studio, "Long/0.jpg")
    nudge(other, "ArrowUp")
    saved(other, path, lambda faces: faces[0].points[0, 1] < y - 2)
    nudge(page, "ArrowLeft")
    expect(page.get_by_role("alert")).to_contain_text("changed in another tab")
    press(page, "Keep mine")
    saved(page, path, lambda faces: faces[0].points[0, 0] < x - 2)
    (kept,) = (folder / "Long" / labels.ORIGINALS).iterdir()
    assert read_ljson(kept)[0].points[0, 1] < y - 2

    def refuse(*_):  # Permissions would not stop root, who runs some CI jobs.
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as patch:
        patch.setattr(labels, "write_atomically", refuse)
        nudge(page, "ArrowDown")
        expect(page.get_by_role("alert")).to_contain_text("Not saved: Long/0.jpg (Read-only")
    saved(page, path, lambda faces: faces[0].points[0, 1] > y + 2)
    expect(page.get_by_role("alert")).to_be_empty()


def test_an_edit_outlives_a_killed_server_and_its_tab(page, serve, folder):
    command = [sys.executable, "-m", "limner", "studio", folder, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.search(r"http://127\.0\.0\.1:(\d+)/", line) for line in process.stderr)
            address = next(filter(None, lines))
            page.goto(address[0])
            page.locator(".tile").first.click()
            page.locator("canvas[aria-busy=false]").wait_for()
        finally:
            process.kill()
    nudge(page, "ArrowLeft")
    expect(page.get_by_role("alert")).to_contain_text("Not saved: Long/0.jpg")
    again, url, path = page.context.new_page(), page.url, folder / "Long/0.ljson"
    page.close()
    assert not path.exists()

    serve(folder, port=int(address[1]))
    again.goto(url)
    x = read_pts(path.with_suffix(".pts")).points[0, 0]
    saved(again, path, lambda faces: faces[0].points[0, 0] < x - 2)


def test_browse_review_export_and_compare_with_names_that_look_like_code(page, serve, folder):
    name = "<img src=x onerror=\"document.title='run'\">/歌麿 & #1"
    rows = [[f"{n}.jpg", name if n % 2 else "Long", f"<b>{n}</b>", name] for n in range(6)]
    write_table(folder / "metadata.csv", ["file", "artist", "title", "<i>note</i>"], rows)
    (folder / "Wide/3.pts").unlink()
    (folder / "Long/torn.jpg").write_bytes(b"\xff\xd8\xff")
    page.goto(serve(folder).address)
    expect(page.locator(".lede")).to_have_text("7 works · 6 faces · 0 checked")
    expect(page.locator(".grid h2")).to_have_text([f"{name}3 works", "Long4 works"])
    expect(page.locator(".tile", has_text="torn")).to_contain_text("Cannot be read")

    page.get_by_role("link", name="Review").click()
    expect(page.locator(".tile").first).to_contain_text("<b>3</b>")
    page.locator(".tile").first.press("Enter")
    expect(page.locator("h1")).to_have_text("<b>3</b>")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("<b>0</b>")
    page.keyboard.press("s")
    expect(page.locator("h1")).to_have_text("<b>2</b>")
    page.get_by_role("link", name="Works most like this").click()
    expect(page.locator(".ranking li")).to_have_count(2)
    expect(page.locator(".wall .tile").first).to_be_visible()

    page.get_by_role("link", name="Review").click()
    with page.expect_download() as download:
        press(page, "Export checked faces")
    assert "Wide/3.ljson" in zipfile.ZipFile(download.value.path()).namelist()

    page.get_by_role("link", name="Atlas").click()
    for key in ("ArrowRight", "Enter"):
        page.locator(".pale canvas").press(key)
    expect(page.locator("h1")).to_have_text(re.compile(r"<b>\d</b>"))

    page.goto(re.sub("#.*", "#/artists/collection:Long", page.url))
    page.get_by_label("Compared with").select_option(label=name)
    expect(page.locator(".profile h2")).to_have_text(["Long3 faces", f"{name}3 faces"])
    page.locator(".figures img").evaluate_all("(all) => Promise.all(all.map((i) => i.decode()))")
    expect(page.locator(".departures li")).to_have_count(12)
    assert page.title() == "works · limner studio"


def test_paste_stylise_sketch_and_cancel_without_a_collection(page, serve, portrait, monkeypatch):
    from limner.transfer.texture import Technique

    def endless(_technique, _photo, _paintings, progress):
        while True:
            progress(0.25)
            time.sleep(0.02)

    def shown():
        page.locator(".compare[aria-busy=false]").wait_for()
        url = page.locator(".compare canvas").evaluate("(canvas) => canvas.toDataURL()")
        return limner.read_image(base64.b64decode(url.partition(",")[2])).astype(int)

    def downloaded():
        with page.expect_download() as download:
            press(page, "Save at full size")
        return limner.read_image(download.value.path())

    pixels = portrait[0]
    page.goto(serve().address + "#/stylise")
    give(page, "paste", "me.png", encode_image(pixels))
    reshaped = shown()
    page.get_by_label("Strength").fill("0")
    assert np.abs(shown() - pixels).mean() < np.abs(reshaped - pixels).mean() / 1.5
    page.locator(".paintings [value]").first.click()
    assert np.abs(shown() - pixels).mean() > 10
    assert np.abs(downloaded() - shown()).mean() < 4

    monkeypatch.setattr(Technique, "_gatys", endless)
    press(page, "Paint by Gatys's method")
    expect(page.get_by_role("progressbar", name="Progress")).to_have_attribute("value", "0.25")
    press(page, "Cancel")
    expect(page.locator("#toast")).to_have_text("Cancelled.")

    page.get_by_label("Make a").select_option("pencil")
    sketch = downloaded()
    assert sketch.shape == pixels.shape
    assert np.ptp(sketch, axis=2).max() < 3 < sketch.std()

    page.get_by_role("link", name="See its points").click()
    page.locator("canvas[aria-busy=false]").wait_for()
    nudge(page, "ArrowLeft")
    expect(page.get_by_role("alert")).to_contain_text("are in no file")
    with page.expect_download():
        press(page, "Download")
    expect(page.get_by_role("alert")).to_be_empty()
