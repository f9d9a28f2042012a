"""Every feature through Python, the command line and the studio, on small and large inputs.

It looks for slow corners, so each figure is one run. docs/speed.md says what the inputs are.
"""

import argparse
import multiprocessing
import os
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
from harness import make_collection, make_scan, run_python, studio
from tables import publish, table

PORTRAIT, PAINTING = "Titian/*", "Vincent_van_Gogh/Vincent_van_Gogh_1.*"
ARTIST, PAINTER = "el-greco", "van-gogh"
GROUP = "Vincent van Gogh"


def apart(function, *arguments):
    """Call it in a process of its own, so that this one stays small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(call):
    start = time.perf_counter()
    call()
    return seconds_text(time.perf_counter() - start)


def seconds_text(seconds):
    return f"{seconds:.2g}" if seconds < 10 else f"{seconds:.0f}"


def command(*arguments, cache=None):
    cost = run_python("-m", "limner", *arguments, cache=cache)
    if cost.status:
        raise SystemExit(f"limner {' '.join(map(str, arguments))} failed")
    return f"{seconds_text(cost.seconds)} ({cost.megabytes} MB)"


def painted_heads(data, count, size):
    import limner
    from limner.collection.faces import find_faces
    from limner.geometry.crop import Crop

    paths = sorted((data / "art-faces/paintings").glob("*.webp"))
    return [
        Crop.around(find_faces(path).faces[0].points, margin=2).cut(limner.read_image(path), size)
        for path in paths[:: len(paths) // count][:count]
    ]


def grid(cells, columns):
    import numpy as np

    return np.vstack([np.hstack(cells[at : at + columns]) for at in range(0, len(cells), columns)])


def make_images(data, folder, megapixels):
    import limner
    from limner.geometry.resizing import resize, scaled

    heads = painted_heads(data, 100, 200)
    portrait = limner.read_image(min((data / "collections").glob(PORTRAIT)))
    images = {
        "Thumbnail": resize(heads[0], (96, 96)),
        "Portrait": resize(portrait, scaled(portrait.shape, 800 / max(portrait.shape))),
        "100 faces": grid(heads, 10),
    }
    paths = {name: folder / f"{name}.jpg" for name in images}
    for name, pixels in images.items():
        limner.write_image(paths[name], pixels)
    return paths | {f"{megapixels:g} megapixels": make_scan(folder / "scan.jpg", megapixels)}


def image_in_python(image, painting, warm_up):
    import limner

    calls = {
        "detect": lambda path: limner.detect(path),
        "detect, fast": lambda path: limner.detect(path, model="fast"),
        "detect, cpr": lambda path: limner.detect(path, model="cpr"),
        "stylize, geometry": lambda path: limner.stylize(path, ARTIST),
        "stylize, both": lambda path: limner.stylize(path, ARTIST, painting),
        "stylize, like": lambda path: limner.stylize(path, like=PAINTER),
        "sketch": lambda path: limner.sketch(path),
        "parse": lambda path: limner.parse(path),
        "align": lambda path: limner.align(path, limner.detect(path, max_faces=1)[0]),
        "draw": lambda path: limner.draw(path, limner.detect(path)),
    }
    for call in calls.values():
        call(warm_up)
    return {name: timed(lambda call=call: call(image)) for name, call in calls.items()}


def image_in_commands(image, painting, output):
    shape = ["stylize", image, "--artist", ARTIST, "-o", output / "made.jpg"]
    return {
        "detect": command("detect", image),
        "detect --draw --crops": command(
            "detect", image, "--draw", output / "drawn", "--crops", output / "crops"
        ),
        "stylize, geometry": command(*shape),
        "stylize, both": command(*shape, "--texture", painting),
        "stylize --like": command("stylize", image, "--like", PAINTER, *shape[-2:]),
        "stylize --animate": command(*shape[:-1], output / "made.webp", "--animate"),
        "sketch": command("sketch", image, "-o", output / "made.jpg"),
    }


def client_of(address):
    hooks = {"response": [httpx.Response.raise_for_status]}
    root, _, token = address.partition("?token=")
    return httpx.Client(
        base_url=f"{root}api", headers={"Authorization": f"token {token}"}, timeout=600,
        event_hooks=hooks, trust_env=False,
    )  # fmt: skip


def upload(api, path):
    return api.post("uploads", params={"name": path.name}, content=path.read_bytes()).json()


def image_in_studio(api, image, painting):
    found, shape = {}, {"artists": [f"built-in:{ARTIST}"]}
    both = shape | {"paintings": [upload(api, painting)["id"]]}
    like = {"artists": [f"built-in:{PAINTER}"], "paintings": [f"painter:{PAINTER}"]}
    times = {"drop, to its points": timed(lambda: found.update(upload(api, image)))}
    work, face = f"works/{found['id']}", found["faces"][0]
    drag = {"face": face, "pins": {48: face["points"][49]}}

    def finish():
        job = api.post(f"{work}/jobs", json=both).json()
        while (state := api.get(f"jobs/{job['id']}").json()["state"]) == "running":
            time.sleep(0.02)
        assert state == "done"

    return times | {
        "show": timed(lambda: api.get(f"{work}/picture")),
        "start a drag": timed(lambda: api.post(f"{work}/follow", json=drag)),
        "first preview, geometry": timed(lambda: api.post(f"{work}/preview", json=shape)),
        "first preview, both": timed(lambda: api.post(f"{work}/preview", json=both)),
        "rough preview, like": timed(lambda: api.post(f"{work}/preview?rough=true", json=like)),
        "stylise at full size": timed(finish),
    }


def measure_images(options, scratch):
    images = apart(make_images, options.data, scratch, options.megapixels)
    painting = next((options.data / "collections").glob(PAINTING))
    (empty := scratch / "empty").mkdir()
    columns = {name: {} for name in images}
    for name, image in images.items():
        columns[name]["Python"] = apart(image_in_python, image, painting, images["Portrait"])
        columns[name]["Command"] = image_in_commands(image, painting, scratch / "out")
    with studio(empty, scratch / "cache") as address, client_of(address) as api:
        image_in_studio(api, painting, painting)
        for name, image in images.items():
            columns[name]["Studio"] = image_in_studio(api, image, painting)
    return as_table("One image, in seconds", columns)


def collection_in_commands(works, portrait, output):
    results, labels, fast = output / "faces.jsonl", output / "faces.csv", ["--model", "fast"]
    commands = {
        "detect": ["detect", works, "-o", results, *fast],
        "detect, resumed": ["detect", works, "-o", results, *fast],
        "convert": ["convert", results, "-o", labels],
        "evaluate --predictions": ["evaluate", results, "--predictions", labels],
        "signature, no face cached": ["signature", works, "-o", output / "ratios.csv", *fast],
        "artist fit": ["artist", "fit", works, "-o", output / "artist.json", *fast],
        "average": ["average", works, "-o", output / "average.png", *fast],
        "similar": ["similar", portrait, "--in", works, "--no-texture", *fast],
        "study": ["study", works, "-o", output / "report.html", "--no-texture", *fast],
        "repeats": ["repeats", works, "-o", output / "pairs.csv", *fast],
        "sheet": ["sheet", works, "--sort", "elongation", "-o", output / "sheet.jpg", *fast],
        "compare": ["compare", works, "--groups", GROUP, *fast],
    }
    return {name: command(*words, cache=output / "cache") for name, words in commands.items()}


def collection_in_python(works, portrait, output):
    os.environ["LIMNER_CACHE"] = str(output / "cache")
    import logging

    import limner

    logging.disable(logging.WARNING)
    limner.detect(portrait, model="fast")
    found = []
    times = {
        "detect_many": timed(lambda: list(limner.detect_many(works, model="fast"))),
        "read_collection": timed(
            lambda: found.append(limner.read_collection(works, model="fast", pictures=True))
        ),
        "Artist.fit": timed(lambda: limner.Artist.fit(found[0])),
    }
    study = limner.Study(found[0], texture=False)
    for name in ("similar", "similar, again"):
        times[name] = timed(lambda: limner.similar(portrait, study, model="fast"))
    return times | {
        "repeats": timed(lambda: limner.repeats(study)),
        "sheet": timed(lambda: limner.sheet(study, "elongation")),
        "compare": timed(lambda: limner.compare(study, GROUP)),
    }


def collection_in_studio(works, portrait, output):
    with studio(works, output / "cache", "--model=fast") as address, client_of(address) as api:

        def survey():
            waiting, known = None, {}
            while waiting is None or waiting:
                answer = api.get("collection", params=known).json()
                known = {"edition": answer["edition"], "since": answer["changes"]}
                done = {w["id"] for w in answer["works"] if w["faces"] is not None or w["error"]}
                waiting = (waiting or {work["id"] for work in answer["works"]}) - done
                time.sleep(0.05 * bool(waiting))

        times = {"every work's faces": timed(survey)}
        work = upload(api, portrait)
        comparison = {"face": work["faces"][0]}
        return times | {
            "artists": timed(lambda: api.get("artists", params={"kind": "collection"})),
            "similar": timed(lambda: api.post(f"works/{work['id']}/similar", json=comparison)),
            "repeats": timed(lambda: api.get("repeats")),
            "compare": timed(lambda: api.get("comparison", params={"first": GROUP})),
        }


def measure_collections(options, scratch):
    source = options.data / "collections"
    portrait = min(source.glob(PORTRAIT))
    few = scratch / "few"
    for painter in ("Vincent_van_Gogh", "Rembrandt"):
        (few / painter).mkdir(parents=True)
        for path in sorted((source / painter).iterdir())[:5]:
            shutil.copy(path, few / painter)
    many = apart(make_collection, source, scratch / "many", options.works)
    columns = {}
    for name, works in (("10 works", few), (f"{options.works:,} works", many)):
        given = works, portrait, scratch / f"{works.name}-out"
        columns[name] = {
            "Command": collection_in_commands(*given),
            "Python": apart(collection_in_python, *given),
            "Studio": collection_in_studio(*given),
        }
    return as_table("A collection, in seconds", columns)


def as_table(title, columns):
    rows = [
        [interface, feature, *(column[interface][feature] for column in columns.values())]
        for interface, features in next(iter(columns.values())).items()
        for feature in features
    ]
    return table(title, ["Through", "Feature", *columns], rows)


def measure_layouts(options, _scratch):
    """Faces far apart on a scroll, and close together on a contact sheet."""
    import numpy as np

    import limner

    heads = painted_heads(options.data, 400, 160)
    scroll = np.full((800, 60_000, 3), (214, 196, 160), np.uint8)
    for index, head in enumerate(heads[::60]):
        scroll[90 * index :, 1500 + 9300 * index :][:160, :160] = head
    layouts = {"A 60,000 px scroll, 7 faces": scroll, "A contact sheet, 400 faces": grid(heads, 20)}
    rows = [[name] for name in layouts]
    for model in ("accurate", "fast"):
        limner.detect(heads[0], model=model)
        for row, pixels in zip(rows, layouts.values(), strict=True):
            start = time.perf_counter()
            count = len(limner.detect(pixels, model=model))
            row.append(f"{count} in {seconds_text(time.perf_counter() - start)} s")
    return table("Faces found in odd layouts", ["Layout", "`accurate`", "`fast`"], rows)


def main():
    parts = {
        "images": measure_images,
        "collections": measure_collections,
        "layouts": measure_layouts,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--megapixels", type=float, default=200)
    parser.add_argument("--works", type=int, default=5000)
    parser.add_argument("--docs", type=Path, help="the docs folder, to be brought up to date")
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            text = apart(parts[name], options, Path(folder))
            publish(text, options.docs and options.docs / "speed.md")


if __name__ == "__main__":
    main()
