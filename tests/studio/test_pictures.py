import threading
import time

import numpy as np
import pytest

import limner
from limner.images import read_reduced
from limner.studio.pictures import region
from limner.studio.render_queue import RenderQueue


def test_a_region_says_exactly_what_it_shows():
    pixels = np.zeros((600, 900, 3), np.uint8)
    pixels[300:303, 450:453] = 255
    view = region(read_reduced(pixels, max_pixels=60_000), np.array([[400, 250], [1e9, 400]]), 999)
    row, column, _ = np.unravel_index(view.pixels.argmax(), view.pixels.shape)
    assert (np.array([column, row]) * view.step + view.rect[:2]).tolist() == [450, 300]
    assert view.rect[0] + view.rect[2] == 900


def test_zooming_into_a_large_scan_shows_its_own_pixels(serve, tmp_path):
    stripes = np.tile(np.array([0, 255], np.uint8), (4100, 2050))
    limner.write_image(tmp_path / "scans/scan.jpg", stripes)
    (tmp_path / "scans/scan.ljson").write_text('{"version": 3, "groups": {}}')
    studio = serve(tmp_path / "scans")
    path = f"works/{studio.works()['scan.jpg']['id']}/picture"
    whole = studio.api.get(path)
    assert whole.headers["X-Rect"] == "0.0,0.0,4100.0,4100.0"
    assert limner.read_image(whole.content).std() < 5
    close = studio.api.get(path, params={"box": [100, 200, 163, 263], "side": 512})
    assert close.headers["X-Rect"] == "100.0,200.0,64.0,64.0"
    assert limner.read_image(close.content).std() > 120


def test_the_full_size_picture_is_the_librarys_and_the_preview_is_like_it(studio, folder):
    works = studio.works()
    path = f"works/{works['Long/0.jpg']['id']}"
    style = {
        "artists": ["collection:Wide"],
        "paintings": [works["Wide/1.jpg"]["id"]],
        "strength": 2,
    }
    job = studio.api.post(f"{path}/jobs", json=style).json()
    while job["state"] == "running":
        time.sleep(0.1)
        job = studio.api.get(f"jobs/{job['id']}").json()
    made = limner.read_image(studio.api.get(f"jobs/{job['id']}/picture?save=.png").content)
    wanted = limner.stylize(
        folder / "Long/0.jpg",
        folder / "Wide",
        folder / "Wide/1.jpg",
        strength=2,
        variety=0,
    )

    def gap(pixels):
        return np.abs(pixels.astype(int) - wanted).mean()

    assert gap(made) < 0.5
    true, quick = (
        limner.read_image(studio.api.post(f"{path}/preview?rough={quick}", json=style).content)
        for quick in (False, True)
    )
    assert gap(true) < 4
    assert gap(quick) < 0.75 * gap(limner.read_image(folder / "Long/0.jpg"))
    wrong = studio.api.post(f"{path}/preview", json={**style, "strength": 9})
    assert "strength must be" in wrong.json()["error"]


@pytest.mark.parametrize("ending", ["done", "cancelled", "failed"])
def test_a_job_shows_its_progress_and_how_it_ended(ending):
    halfway, go_on = threading.Event(), threading.Event()

    def task(progress):
        progress(0.5)
        halfway.set()
        go_on.wait()
        if ending == "failed":
            raise limner.LimnerError("no paint")
        progress(0.9)
        return np.zeros((1, 1, 3))

    job = RenderQueue().start(task, "picture")
    halfway.wait()
    assert (job.state, job.share) == ("running", 0.5)
    if ending == "cancelled":
        job.cancel()
    go_on.set()
    job.thread.join()
    assert (job.state, job.pixels is not None) == (ending, ending == "done")
    assert job.error == ("no paint" if ending == "failed" else "")
