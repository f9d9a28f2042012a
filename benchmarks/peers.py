"""limner beside MediaPipe, dlib and MTCNN: the same images, one core, one run. Needs Linux.

docs/benchmarks.md says how to make the peers' environment, and what each figure means.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tables import publish, table

import limner
from limner.collection.walk import find_images
from limner.formats.coco import read_boxes
from limner.formats.record import Record
from limner.formats.registry import write_records
from limner.geometry.resizing import shrunk
from limner.models import SAMPLES

TIMED_IMAGES = 60
SETS = ("painted-heads/test", "styles/test", "artistic-faces", "caricatures")
# Each of limner's models, and the peer that it is meant to replace.
RIVALS = {"limner accurate": "MTCNN with dlib", "limner fast": "MediaPipe"}


@dataclass(frozen=True)
class Tool:
    python: str
    name: str
    argument: str
    packages: tuple[str, ...]

    @contextmanager
    def started(self):
        """A function that puts a request to `peer_worker.py`, in a new process."""
        read, write = os.pipe()
        script = Path(__file__).with_name("peer_worker.py")
        with (
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(
                [self.python, script, self.name, self.argument, str(write)],
                stdin=subprocess.PIPE, stdout=log, stderr=log, text=True, pass_fds=[write],
            ) as worker,
            os.fdopen(read) as answers,
        ):  # fmt: skip
            os.close(write)

            def ask(**request):
                print(json.dumps(request, default=str), file=worker.stdin, flush=True)
                if not (answer := answers.readline()):
                    log.seek(0)
                    sys.exit(f"{self.name} failed:\n{log.read()}")
                return json.loads(answer)

            yield ask


def timed_portraits(data, output):
    """Paintings with one head, at 800 px, which no network was trained or timed on."""
    boxes = read_boxes(data / SETS[0])
    single = sorted(image for image, heads in boxes.items() if len(heads) == 1)[-TIMED_IMAGES:]
    for path in find_images(data / "portraits"):
        single.append(output / "portraits" / f"{path.stem}.png")
        limner.write_image(single[-1], shrunk(limner.read_image(path), 800))
    return single


def measure_speed(tools, data, predictor, output):
    """The speed table, and each tool's milliseconds for a portrait.

    The tools take turns at each picture, and see it once, as they would in use.
    """
    portraits, rows, colds = timed_portraits(data, output), [], {}
    with ExitStack() as stack:
        workers = {name: stack.enter_context(tool.started()) for name, tool in tools.items()}
        for name, ask in workers.items():
            ask(image=SAMPLES / "renoir.jpg")
            colds[name] = ask(packages=tools[name].packages)
        turns = [{name: ask(image=path) for name, ask in workers.items()} for path in portraits]
    shared = np.array([all(answer["points"] for answer in turn.values()) for turn in turns])
    every = {name: np.array([1000 * turn[name]["seconds"] for turn in turns]) for name in tools}
    times = {name: float(values[shared].mean()) for name, values in every.items()}
    for name, cold in colds.items():
        size = cold["installed_bytes"] + (predictor.stat().st_size if "dlib" in name else 0)
        ratios = [None, None]
        if rival := RIVALS.get(name):
            overall = every[rival].sum() / every[name].sum()
            ratios = [f"{times[rival] / times[name]:.2f} x {rival}", f"{overall:.2f} x"]
        megabytes = round(cold["peak_bytes"] / 1e6), round(size / 1e6)
        rows.append([name, times[name], *ratios, cold["total_seconds"], *megabytes])
    header = ["", f"ms a portrait, of {shared.sum()}", "Speed", f"On all {len(shared)}"]
    header += ["Start-up, s", "Memory, MB", "Installed, MB"]
    return table("Time, memory and size", header, rows), times


def measure_accuracy(tools, data, output):
    """The accuracy table, and each tool's two headline shares."""
    scores = {}
    for name, tool in tools.items():
        with tool.started() as ask:
            records = [
                Record(str(path), [limner.Face(points) for points in ask(image=path)["points"]])
                for path in find_images(data / folder for folder in SETS)
            ]
        saved = output / f"{name}.jsonl"
        write_records(records, saved, "jsonl")
        scores[name] = (
            limner.evaluate_finder(data / SETS[0], predictions=saved).summary(),
            limner.evaluate_finder(data / SETS[1], predictions=saved, no_faces=True).summary(),
            *(limner.evaluate(data / folder, predictions=saved) for folder in SETS[2:]),
        )
    shared = np.all([np.isfinite(art.errors) for _, _, art, _ in scores.values()], axis=0)
    rows, shares = [], {}
    for name, (heads, empty, art, caricatures) in scores.items():
        usable = [evaluation.summary()["usable"] for evaluation in (art, caricatures)]
        shares[name] = heads["heads_found"], usable[0]
        rows.append(
            [
                name,
                f"{heads['heads_found']:.0f}%",
                f"{empty['false_per_100']:.1f}",
                *(f"{share:.0f}%" for share in usable),
                f"{art.nme:.2f} ({art.found})",
                float(art.errors[shared].mean()),
            ]
        )
    header = ["", "Heads found", "False faces per 100", "Usable, Artistic-Faces"]
    header += ["Usable, caricatures", "NME (faces found)", f"NME, the {shared.sum()} all find"]
    return table("Accuracy, unaided", header, rows), shares


def plot(times, shares):
    figure = Figure(figsize=(9.5, 3.8), layout="constrained")
    titles = "Painted heads found, %", "Artistic-Faces found with NME under 8, %"
    for column, (axes, title) in enumerate(zip(figure.subplots(1, 2), titles, strict=True)):
        for name, time in times.items():
            place = time, shares[name][column]
            axes.scatter(*place, s=60, color="#c2410c" if name in RIVALS else "0.4", zorder=3)
            axes.annotate(name, place, (0, -15), textcoords="offset points", ha="center")
        axes.set(xscale="log", ylim=(0, 102), title=title, xlabel="ms a portrait, on one core")
        axes.set_xlim(min(times.values()) / 2.2, max(times.values()) * 2.6)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument(
        "--predictor", type=Path, default="/usr/share/dlib/shape_predictor_68_face_landmarks.dat"
    )
    parser.add_argument("--output", type=Path, default=Path("runs/peers"))
    parser.add_argument("--timings", action="store_true", help="measure speed alone")
    parser.add_argument("--docs", type=Path, help="the docs folder, to be brought up to date")
    options = parser.parse_args()

    # The workers inherit both.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OMP_NUM_THREADS"] = "1"
    predictor = str(options.predictor)
    tools = {
        "limner accurate": Tool(sys.executable, "limner", "accurate", ("limner",)),
        "limner fast": Tool(sys.executable, "limner", "fast", ("limner",)),
        "MediaPipe": Tool(options.peers, "mediapipe", "", ("mediapipe",)),
        "dlib": Tool(options.peers, "dlib", predictor, ("dlib-bin", "numpy")),
        "MTCNN with dlib": Tool(options.peers, "mtcnn", predictor, ("facenet-pytorch", "dlib-bin")),
    }
    speed, times = measure_speed(tools, options.data, options.predictor, options.output)
    page = options.docs and options.docs / "benchmarks.md"
    publish(speed, page)
    if not options.timings:
        accuracy, shares = measure_accuracy(tools, options.data, options.output)
        publish(accuracy, page)
        folder = options.docs / "images" if options.docs else options.output
        plot(times, shares).savefig(folder / "peers.png", dpi=110)


if __name__ == "__main__":
    main()
