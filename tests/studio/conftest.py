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
from limner.formats.pts import write_pts
from limner.studio.app import create_app
from limner.studio.serving import address_of, listen, make_server

QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
PATIENCE = 60


class Running:
    """A studio in a thread of this process, and a client of it."""

    def __init__(self, folder=None, port=0, **options):
        listener = listen(port)
        self.address, self.port = address_of(listener), listener.getsockname()[1]
        self.app = create_app(folder, **options)
        self.server = make_server(self.app)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]], daemon=True)
        self.thread.start()
        self.api = httpx.Client(base_url=self.address + "api/", timeout=PATIENCE, trust_env=False)

    def works(self):
        """The works by name, once all have been surveyed."""
        for _ in range(PATIENCE * 10):
            if all(item.is_surveyed for item in self.app.state.studio.gallery.works.values()):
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


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts studios, and stops them after the test."""
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path / "cache"))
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
    return pixels, limner.detect(pixels)[0]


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
        write_pts(path.with_suffix(".pts"), face.resized(*scale))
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
def page(browser):
    """A tab. No tab of its window may raise an error or ask anything of another host."""
    context = browser.new_context(viewport={"width": 1100, "height": 760})
    context.set_default_timeout(PATIENCE * 1000)
    errors, addresses = [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: addresses.append(request.url.removeprefix("blob:")))
    yield context.new_page()
    context.close()
    assert not errors
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)
