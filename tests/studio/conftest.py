import base64
import shutil
import threading
import time

import cv2
import httpx
import numpy as np
import pytest
import skimage.data
from playwright.sync_api import expect, sync_playwright

import limner
from limner.formats.ljson import read_ljson, write_ljson
from limner.formats.pts import write_pts
from limner.studio.app import create_app
from limner.studio.serving import address_of, listen, make_server

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
PATIENCE = 60
GIVE_FILE = """(target, [kind, name, content]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
    const options = { dataTransfer: transfer, clipboardData: transfer, bubbles: true };
    target.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""
MARGINS = np.array([24, 60])


class Running:
    """A studio in a thread of this process, and a client of it."""

    def __init__(self, folder=None, port=0, model="fast"):
        listener = listen(port)
        self.folder, self.port = folder, listener.getsockname()[1]
        self.app = create_app(folder, model=model)
        self.state = self.app.state.studio
        self.address = address_of(listener, self.state.secret.token)
        self.root = self.address.partition("?")[0]
        self.server = make_server(self.app)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()
        self.state.background.wake()
        self.api = httpx.Client(
            base_url=self.root + "api/",
            headers={"Authorization": f"token {self.state.secret.token}"},
            timeout=PATIENCE,
            trust_env=False,
        )

    def works(self):
        """The works by name, once all have been surveyed."""
        for _ in range(PATIENCE * 10):
            if all(item.is_surveyed for item in self.state.gallery.works.values()):
                return {work["name"]: work for work in self.api.get("collection").json()["works"]}
            time.sleep(0.1)
        raise TimeoutError

    def open(self, name):
        return self.api.get(f"works/{self.works()[name]['id']}").json()

    def save(self, work, faces, **options):
        corrections = {"faces": faces, "revision": work["revision"], **options}
        return self.api.put(f"works/{work['id']}/faces", json=corrections)

    def stop(self):
        self.api.close()
        self.server.should_exit = True
        self.thread.join()


class Tab:
    """A tab of the browser, and what a person does in it. All else is Playwright's page."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def another(self):
        return Tab(self.context.new_page())

    def edit(self, studio, name, rest=""):
        self.goto(f"{studio.address}#/work/{studio.works()[name]['id']}{rest}")
        self.wait_for_editor()

    def wait_for_editor(self):
        self.locator(".workspace:not([inert]) canvas[aria-busy=false]").wait_for()

    def button(self, name):
        return self.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.get_by_role("link", name=name, exact=True)

    def type(self, *keys):
        for key in keys:
            self.keyboard.press(key)

    def nudge(self, key):
        """Moves point 0."""
        self.type("Escape", ".", f"Shift+{key}")

    def give(self, name, content, kind="drop", on="body"):
        self.locator("main > *:not(noscript)").wait_for()
        given = [kind, name, base64.b64encode(content).decode()]
        self.locator(on).evaluate(GIVE_FILE, given)

    def on_screen(self, size, *places):
        """Where places lie, of an image of this size that is shown whole."""
        box = self.locator("canvas[aria-busy=false]").bounding_box()
        corner, room = np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])
        scale = ((room - 2 * MARGINS) / size).min()
        return ((np.array(places) + 0.5 - np.divide(size, 2)) * scale + corner + room / 2).tolist()

    def drag(self, size, start, end, midway=lambda: None):
        start, end = self.on_screen(size, start, end)
        self.mouse.move(*start)
        self.mouse.down()
        midway()
        self.mouse.move(*end, steps=2)
        self.mouse.up()

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline
            self.wait_for_timeout(100)

    def saved(self, path, holds=len):
        """The faces in a landmark file, once they meet a condition and the page has saved all."""
        self.until(lambda: path.exists() and holds(read_ljson(path)))
        expect(self.locator(".status")).to_have_text(f"Saved in {path.name}")
        return read_ljson(path)

    def download(self, name):
        with self.expect_download() as download:
            self.button(name).click()
        return download.value


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts studios, and stops them after the test."""
    # Not `LIMNER_CACHE`: the tests share their pictures, and so the faces found in them.
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    started = []

    def start(*arguments, **options):
        started.append(Running(*arguments, **options))
        return started[-1]

    yield start
    for studio in started:
        studio.stop()


@pytest.fixture(scope="session")
def portrait():
    """256 x 256 pixels with one face, and that face."""
    pixels = np.ascontiguousarray(skimage.data.astronaut()[:256, 96:352])
    return pixels, limner.detect(pixels, model="fast")[0]


@pytest.fixture
def folder(tmp_path, portrait):
    """Three works each by Long and Wide, who stretch the face, with `.pts` files."""
    (pixels, face), root = portrait, tmp_path / "works"
    for number in range(6):
        artist, more = ("Long", "Wide")[number % 2], 1.05 + 0.04 * number
        scale = (1, more) if artist == "Long" else (more, 1)
        path = root / artist / f"{number}.jpg"
        # Blotches keep the study from taking them for copies of one work; 0 and 3 stay clean.
        blotches = np.random.default_rng(number).integers(0, 256, (32, 32, 3), np.uint8)
        share = 0.7 if number % 3 else 0
        work = cv2.addWeighted(pixels, 1 - share, cv2.resize(blotches, (256, 256)), share, 0)
        limner.write_image(path, cv2.resize(work, None, fx=scale[0], fy=scale[1]))
        write_pts(path.with_suffix(".pts"), limner.Face((face.points + 0.5) * scale - 0.5))
    return root


@pytest.fixture
def crowd(tmp_path, portrait):
    """One work with a row of nine faces, each less sure than the one before."""
    (pixels, face), root = portrait, tmp_path / "crowd"
    limner.write_image(root / "row.jpg", np.tile(pixels, (1, 9, 1)))
    places = [face.points + np.array([256 * n, 0]) for n in range(9)]
    faces = [limner.Face(points, score=0.95 - n / 20) for n, points in enumerate(places)]
    write_ljson(root / "row.ljson", faces)
    return root


@pytest.fixture
def studio(serve, folder):
    return serve(folder)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser, request):
    """A tab. No tab of its window may raise an error or ask anything of another host."""
    options = getattr(request, "param", {"viewport": {"width": 1280, "height": 800}})
    context = browser.new_context(**options)
    context.set_default_timeout(PATIENCE * 1000)
    errors, addresses = [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: addresses.append(request.url.removeprefix("blob:")))
    yield Tab(context.new_page())
    context.close()
    assert not errors
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)
