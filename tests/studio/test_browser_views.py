"""The views of a collection, and stylising, in Chromium."""

import base64
import re
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

import limner
from limner.formats.pts import read_pts, write_pts
from limner.formats.table import write_table
from limner.images import encode_image
from limner.studio.gallery import Gallery

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
CODE = "<img src=x onerror=\"document.title='run'\">/歌麿 & #1"
IS_ON_TOP = """(element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest.fixture
def described(serve, folder):
    """A studio whose works have a table, with one artist whose name looks like code."""
    artists = ["Édouard", CODE]
    rows = [[f"{n}.jpg", artists[n % 2], f"<b>{n}</b>", 1600 + n, "fm"[n > 2]] for n in range(6)]
    write_table(folder / "metadata.csv", ["file", "artist", "title", "date", "sex"], rows)
    studio = serve(folder)
    studio.works()
    return studio


def shown(tab):
    tab.locator(".compare[aria-busy=false]").wait_for()
    url = tab.locator(".compare canvas").evaluate("(canvas) => canvas.toDataURL()")
    return limner.read_image(base64.b64decode(url.partition(",")[2])).astype(int)


def gap(first, second):
    return np.abs(first.astype(int) - second).mean()


def test_the_collection_is_listed_searched_filtered_and_sorted(tab, described, folder):
    (folder / "Vincent").mkdir()
    (folder / "Vincent/torn.jpg").write_bytes(b"\xff\xd8\xff")
    tab.goto(described.address)
    tab.button("Look again").click()
    expect(tab.locator(".lede")).to_have_text("7 works · 6 faces · 0 checked")
    headings = [f"{CODE}3 works", "Édouard3 works", "Vincent1 work"]
    expect(tab.locator(".grid h2")).to_have_text(headings)
    tab.get_by_text("1 file cannot be read").click()
    expect(tab.locator(".notes[open] li")).to_contain_text("Vincent/torn.jpg: ")
    expect(tab.locator(".tile").first).to_have_attribute("title", re.compile("<b>1</b>, 1601"))

    titles = tab.locator(".tile .caption:last-of-type")
    tab.get_by_label("Sort by").select_option("elongation")
    expect(titles).to_have_text([f"<b>{n}</b>" for n in (4, 2, 0, 1, 3, 5)])
    tab.get_by_label("Filter by").select_option("sex")
    tab.get_by_label("Value").select_option("f")
    tab.get_by_label("Order").select_option(label="Lowest first")
    tab.get_by_label("Search").fill("edouard")
    tab.reload()
    expect(titles).to_have_text(["<b>0</b>", "<b>2</b>"])
    assert tab.title() == "works · limner studio"


def test_findings_are_the_librarys_with_texture_and_in_its_words(tab, described, folder):
    work, face = folder / "Long/2.jpg", read_pts(folder / "Long/2.pts")
    write_pts(folder / "Long/2_2.pts", face)
    write_pts(folder / "Long/2.pts", limner.Face(face.points / 3))
    tab.edit(described, "Long/2.jpg", "/1")
    tab.link("Works most like this").click()
    wanted = limner.similar(work, folder, face=face, count=8)
    assert wanted.same_work
    expect(tab.locator(".verdict")).to_have_text(wanted.verdict_words)
    expect(tab.locator(".remarks")).to_contain_text("holds this very work")
    expect(tab.locator(".remarks")).to_contain_text("not proof of authorship")
    nearest = tab.locator(".wall .tile")
    expect(nearest).to_contain_text([f"{s.work.title}, 160" for s, _ in wanted.nearest])
    expect(nearest).to_contain_text([f"{cosine:.2f}" for _, cosine in wanted.nearest])
    tab.locator(".likeness .tile").first.click()
    expect(tab.locator(".faces [aria-pressed=true]")).to_contain_text("Face 2")

    tab.link("Compare").click()
    tab.get_by_label("Group", exact=False).nth(1).select_option("Édouard")
    found = limner.compare(folder, "Édouard").measures["elongation"]
    row = tab.get_by_role("row", name="elongation")
    expect(row).to_contain_text(
        "{:+.1f}%{:+.1f} to {:+.1f}".format(found.difference, *found.interval)
    )
    tab.locator("img.figure").evaluate("(image) => ((image.loading = 'eager'), image.decode())")
    tab.get_by_label("Group by").select_option("sex")
    expect(tab.locator(".page h2")).to_contain_text("f (")

    mirrored = limner.read_image(folder / "Long/0.jpg")[:, ::-1]
    limner.write_image(folder / "Wide/copy.png", mirrored)
    described.api.post("collection/reread")
    tab.link("Repeats").click()
    pair = tab.locator(".repeat", has_text="copy").filter(has_text="<b>0</b>")
    expect(pair).to_contain_text("Mirrored")
    pair.locator("figure img").evaluate("(image) => ((image.loading = 'eager'), image.decode())")


def test_back_and_reload_keep_your_place(tab, described):
    tab.goto(f"{described.address}#/atlas")
    canvas = tab.locator(".pale canvas")
    canvas.press("+")
    tab.button("Édouard").click()
    zoom = re.search("at=[^&]+", tab.url)[0]
    canvas.press("ArrowRight")
    canvas.press("Enter")
    tab.wait_for_editor()
    tab.go_back()
    expect(tab.button("Édouard")).to_have_attribute("aria-pressed", "true")
    tab.wait_for_timeout(300)
    assert zoom.split("%2C")[2] == re.search("at=[^&]+", tab.url)[0].split("%2C")[2]

    # The built-in artists' plots are slow to draw, and do not matter here.
    tab.route("**/artist/plot?*built-in*", lambda route: route.abort())
    tab.link("Artists").click()
    tile = tab.locator(".tile", has_text="Titian")
    expect(tile).to_contain_text("built in")
    tile.scroll_into_view_if_needed()
    scrolled = tab.locator("main").evaluate("(main) => main.scrollTop")
    assert scrolled > 100
    tile.click()
    tab.get_by_label("Compared with").press("ArrowDown")
    expect(tab.locator(".profile h2")).to_contain_text(["Titian (built in)", CODE])
    expect(tab.get_by_label("Compared with")).to_be_focused()
    tab.reload()
    expect(tab.locator(".departures li")).to_have_count(12)
    tab.go_back()
    tab.until(lambda: tab.locator("main").evaluate("(main) => main.scrollTop") == scrolled)


def test_views_catch_up_with_the_search_and_with_a_restart(tab, serve, folder, monkeypatch):
    go_on, survey = threading.Event(), Gallery.survey

    def held_back(gallery, item):
        if not threading.current_thread().name.startswith("AnyIO"):
            go_on.wait()
        survey(gallery, item)

    monkeypatch.setattr(Gallery, "survey", held_back)
    studio = serve(folder)
    tab.route("**/artist/plot?*", lambda route: route.abort())
    try:
        tab.goto(f"{studio.address}#/artists/collection:Wide")
        expect(tab.locator(".profile h2")).to_have_text("Wide3 faces")
        tab.link("Artists").click()
        expect(tab.locator(".head")).to_contain_text("3 works not yet searched")
    finally:
        go_on.set()
    expect(tab.locator(".tile", has_text="Long")).to_contain_text("3 faces")
    expect(tab.locator(".head")).not_to_contain_text("not yet searched")

    studio.stop()
    tab.link("Repeats").click()
    expect(tab.locator(".fault")).to_have_text("The studio is not running.")
    serve(folder, port=studio.port)
    expect(tab.locator(".fault")).to_have_count(0)
    expect(tab.get_by_role("alert")).to_be_empty()


def test_stylise_through_a_reload_and_a_restart(tab, serve, portrait):
    pixels, studio = portrait[0], serve()
    tab.goto(studio.address + "#/stylise")
    tab.give("me.png", encode_image(pixels), "paste")
    reshaped = shown(tab)
    tab.get_by_label("Blended with").select_option("built-in:modigliani")
    tab.get_by_role("combobox", name="Artist").select_option(label="No one")
    assert gap(shown(tab), reshaped) == 0
    tab.get_by_label("Strength").fill("0")
    assert gap(shown(tab), pixels) < gap(reshaped, pixels) / 1.5

    painting = encode_image(np.ascontiguousarray(pixels[..., ::-1]))
    with tab.expect_request("**/preview?rough=true"):
        tab.give("blue.png", painting, on="[data-drop]")
    expect(tab.locator("h1")).to_have_text("me")
    painted = shown(tab)
    assert gap(painted, pixels) > 5
    other = tab.another()
    other.goto(tab.url)
    expect(other.get_by_label("Strength")).to_have_value("0")
    expect(other.button("blue")).to_have_attribute("aria-pressed", "true")
    assert gap(shown(other), painted) == 0

    with tab.expect_download() as download:
        tab.button("Save at full size").click()
        tab.get_by_label("Make a").select_option("pencil")
    assert download.value.suggested_filename == "me-stylised.jpg"
    assert gap(limner.read_image(download.value.path()), painted) < 4
    sketch = limner.read_image(tab.download("Save at full size").path())
    assert np.ptp(sketch, axis=2).max() < 3 < sketch.std()

    studio.stop()
    studio = serve(port=studio.port)
    studio.api.post("uploads?name=me.png", content=encode_image(pixels))
    # This tab never had the painting's file, so it cannot give it to the new studio.
    other.get_by_label("Amount").fill("0.5")
    expect(other.locator(".hint")).to_contain_text("painting is no longer open")
    download = tab.download("Save at full size")
    assert download.suggested_filename == "me-sketch.jpg"
    assert gap(limner.read_image(download.path()), sketch) == 0
    other.close()

    tab.get_by_label("Make a").select_option(label="Painting")
    assert gap(shown(tab), painted) == 0
    tab.button("blue").click()
    tab.give("wall.png", encode_image(np.full((64, 64, 3), 200, np.uint8)))
    expect(tab.locator(".hint")).to_contain_text("No face was found")
    assert shown(tab).mean() == pytest.approx(200, abs=1)

    tab.link("Add a face").click()
    tab.wait_for_editor()
    tab.type("b", "Enter")
    expect(tab.get_by_role("alert")).to_contain_text("are in no file")
    tab.download("Download")
    expect(tab.get_by_role("alert")).to_be_empty()


def test_a_painter_by_name_then_gatys_with_its_progress_and_cancel(tab, studio, folder):
    from limner.style.vgg import load_vgg

    load_vgg()  # Its download may take longer than the page is waited for.
    tab.goto(f"{studio.address}#/stylise/{studio.works()['Long/0.jpg']['id']}")
    tab.get_by_role("group", name="Painters").get_by_role("button", name="van Gogh").click()
    assert gap(shown(tab), limner.stylize(folder / "Long/0.jpg", like="van-gogh", variety=0)) < 4
    for control in tab.locator(".panel :is(input, select, button):visible").all():
        control.scroll_into_view_if_needed()
        assert control.evaluate(IS_ON_TOP)

    with tab.expect_response("**/jobs") as started:
        tab.button("Paint by Gatys's method").click()
    job = studio.state.jobs.get(started.value.json()["id"])
    bar = tab.get_by_role("progressbar", name="Progress")
    # Reshaping takes the first tenth.
    tab.until(lambda: bar.evaluate("(bar) => bar.value") > 0.1)
    tab.button("Cancel").click()
    expect(tab.locator("#toast")).to_have_text("Cancelled.")
    job.thread.join(60)
    assert not job.thread.is_alive()
    assert job.share < 0.5


@pytest.mark.parametrize("tab", [PHONE], indirect=True)
def test_on_a_phone_any_two_paintings_are_found_and_blended(tab, studio, folder):
    for number in range(40):
        limner.write_image(folder / f"Zorn/wall {number}.png", np.full((8, 8, 3), number, np.uint8))
    studio.api.post("collection/reread")
    tab.route("**/preview?rough=false", lambda route: route.abort())
    tab.goto(f"{studio.address}#/stylise/{studio.works()['Long/0.jpg']['id']}")
    tab.get_by_label("Blend two paintings").tap()
    tab.button("Wide: 1").tap()
    tab.get_by_label("Find a painting").fill("zorn 9")
    tab.button("Zorn: wall 9").tap()
    expect(tab.locator(".paintings [aria-pressed=true]")).to_have_count(2)
    tab.get_by_label("Share of the second painting").scroll_into_view_if_needed()
    expect(tab.locator(".compare")).to_be_in_viewport(ratio=1)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
