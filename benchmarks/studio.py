"""How long a person waits for the studio, from the command or gesture to the drawn page.

It drives `limner studio` in the `chromium` that is on the PATH, with an empty cache. The
collection is 5,000 copies of real works with a metadata table, and its faces are being found in
the background all the while. `--screenshot` takes the picture in the docs instead.
"""

import argparse
import base64
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import cv2
from harness import make_collection, studio
from playwright.sync_api import sync_playwright
from tables import publish, table

from limner.images import encode_image, read_image, write_image

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PORTRAIT = "Rembrandt/Rembrandt_74.webp"
# Does something, and gives the milliseconds until a frame is drawn in which `selector` matches.
TIMED = """async (act, selector) => {
    const ready = new Promise((done) => {
        const observer = new MutationObserver((changes) => {
            if (changes.some(({ target }) => target.matches(selector))) {
                observer.disconnect();
                requestAnimationFrame(() => setTimeout(done));
            }
        });
        const attributeFilter = ["aria-busy", "data-preview", "hidden"];
        observer.observe(document.body, { subtree: true, attributeFilter });
    });
    const start = performance.now();
    act();
    await ready;
    return performance.now() - start;
}"""
DROP = f"""([name, content]) => {{
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(content), (c) => c.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], name));
    const drop = () => dispatchEvent(new DragEvent("drop", {{ dataTransfer }}));
    return ({TIMED})(drop, "canvas[aria-busy=false]");
}}"""
SLIDE = f"""(slider, [value, selector]) => {{
    slider.value = value;
    return ({TIMED})(() => slider.dispatchEvent(new Event("input")), selector);
}}"""
CLICK = f"(button, selector) => ({TIMED})(() => button.click(), selector)"
ANY_PREVIEW, TRUE_PREVIEW = ".compare:not([data-preview=stale])", ".compare[data-preview=true]"


def time_opening(page, collection, cache):
    start = time.perf_counter()
    with studio(collection, cache) as address:
        page.goto(address, wait_until="commit")
        page.locator(".tile").first.wait_for()
        return 1000 * (time.perf_counter() - start)


def time_drops(page, portrait, count):
    pixels = read_image(portrait)
    scale = (2e6 / (pixels.size / 3)) ** 0.5
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    for number in range(count):
        content = base64.b64encode(encode_image(pixels[number:], ".jpg")).decode()
        yield page.evaluate(DROP, [f"{number}.jpg", content])
        page.get_by_role("button", name="Face 1").wait_for()
        page.wait_for_timeout(600)


def time_slides(page, count):
    page.locator(".compare[aria-busy=false]").wait_for()
    page.wait_for_timeout(1000)
    slider = page.get_by_label("Strength")
    return [slider.evaluate(SLIDE, [0.5 + 0.1 * step, ANY_PREVIEW]) for step in range(count)]


def time_painters(page, places, selector):
    for place in places:
        yield page.locator(".painters button").nth(place).evaluate(CLICK, selector)
        page.locator(TRUE_PREVIEW).wait_for()


def time_cancels(page, count):
    for _ in range(count):
        page.get_by_role("button", name="Save at full size").click()
        page.wait_for_timeout(200)
        yield page.locator(".job button").evaluate(CLICK, ".job[hidden]")


def measure(page, works, scratch, count):
    make_collection(works, collection := scratch / "works", count)
    opening = [time_opening(page, collection, scratch / f"cache-{run}") for run in range(3)]
    with studio(collection, scratch / "cache") as address:
        page.goto(address)
        page.locator(".tile img").first.wait_for()
        drops = list(time_drops(page, works / PORTRAIT, 9))
        page.get_by_role("link", name="Stylise or sketch it").click()
        slides = time_slides(page, 15)
        rough = list(time_painters(page, range(3), ANY_PREVIEW))
        true = list(time_painters(page, range(3, 6), TRUE_PREVIEW))
        painted = time_slides(page, 15)
        cancels = list(time_cancels(page, 3))
    waits = {
        f"Start the command, to the grid of {count:,} works": (2000, opening),
        "Drop a 2-megapixel JPEG, to its points": (300, drops),
        "Move a geometry slider, to the preview": (100, slides),
        "The same, with a texture": (100, painted),
        "Choose a painter, to the rough preview": (300, rough),
        "The same, to the true preview": (2000, true),
        "Cancel a picture, to its end": (1000, cancels),
    }
    rows = [
        [name, aim, round(statistics.median(times)), round(max(times))]
        for name, (aim, times) in waits.items()
    ]
    return table("The studio, in milliseconds", ["Wait", "Aim", "Median", "Longest"], rows)


def screenshot(page, works, scratch, output):
    shown = scratch / "Portraits" / "Rembrandt" / "Self-Portrait.webp"
    shown.parent.mkdir(parents=True)
    shutil.copyfile(works / PORTRAIT, shown)
    with studio(shown.parents[1], scratch / "cache") as address:
        page.goto(address)
        page.locator(".tile:has(img)").first.click()
        page.locator("canvas[aria-busy=false]").wait_for()
        page.keyboard.press("1")
        page.keyboard.press("-")
        page.wait_for_timeout(1500)
        write_image(output, read_image(page.screenshot()), quality=88)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--works", type=int, default=5000)
    parser.add_argument("--screenshot", type=Path)
    parser.add_argument("--docs", type=Path, help="the docs folder, to be brought up to date")
    options = parser.parse_args()
    works = options.data / "collections"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1360, "height": 850})
        page.set_default_timeout(120_000)
        if options.screenshot:
            screenshot(page, works, Path(folder), options.screenshot)
        else:
            waits = measure(page, works, Path(folder), options.works)
            publish(waits, options.docs and options.docs / "studio.md")


if __name__ == "__main__":
    main()
