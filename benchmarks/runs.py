"""`limner detect` from the command line: speed, memory, resuming, kills and Ray. Linux only.

    python benchmarks/runs.py one speed memory kills ray [--data ../shared/data] [--scale 1]

The images are the 193 paintings of `painted-heads/test` as 800 px JPEGs, repeated by links. Every
time is that of a whole command, start-up included.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from PIL import Image
from tables import table

DETECT = [sys.executable, "-m", "limner", "detect"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
# The baseline: what a user would write without the command.
LOOP = """
import sys, pathlib, limner
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    limner.detect(path, model=sys.argv[2])
"""


class Bench:
    def __init__(self, data, work, scale):
        self.work, self.scale = work, scale
        self.output = work / "out" / "results.jsonl"
        self.originals = []
        for path in sorted((data / "painted-heads" / "test").iterdir()):
            if path.suffix != ".json":
                self.originals.append(work / f"{path.stem}.jpg")
                Image.open(path).convert("RGB").save(self.originals[-1], quality=90)

    def images(self, count):
        count = round(count * self.scale)
        folder = self.work / str(count)
        if not folder.exists():
            folder.mkdir()
            for number in range(count):
                original = self.originals[number % len(self.originals)]
                (folder / f"{number:06}.jpg").symlink_to(original)
        return folder, count

    def fresh(self, folder, model, *options):
        """The command of a run that has nothing to go on from."""
        shutil.rmtree(self.output.parent, ignore_errors=True)
        return [*DETECT, folder, "-o", self.output, "--model", model, *options]


def family(pid):
    children = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(int(child) for path in children for child in path.read_text().split())]


def timed(command, interval=None):
    """Seconds; and, if sampled every `interval`, the sum of each process's peak memory in MB."""
    peaks = {}
    start = time.perf_counter()
    process = subprocess.Popen(command, **QUIET)
    while interval and process.poll() is None:
        with suppress(OSError, IndexError):
            for pid in family(process.pid):
                status = Path(f"/proc/{pid}/status").read_text()
                peaks[pid] = int(status.split("VmHWM:")[1].split()[0]) / 1000
        time.sleep(interval)
    if process.wait():
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, round(sum(peaks.values()))


def one(bench):
    rows = []
    for model in ("accurate", "fast"):
        command = [*DETECT, bench.originals[0], "--model", model]
        seconds = statistics.median(timed(command)[0] for _ in range(5))
        rows.append([model, seconds, timed(command, 0.002)[1]])
    return table("One image", ["Model", "Seconds", "MB"], rows)


def speed(bench):
    rows = []
    for model, count in (("fast", 3000), ("accurate", 600)):
        folder, count = bench.images(count)
        loop = timed([sys.executable, "-c", LOOP, folder, model])[0]
        single, double = (timed(bench.fresh(folder, model, "--workers", n))[0] for n in "12")
        rates = [round(count / seconds) for seconds in (loop, single, double)]
        rows.append([model, count, *rates, single / double])
    header = ["Model", "Images", "Python loop", "1 worker", "2 workers", "2 over 1"]
    return table("Images a second", header, rows)


def memory(bench):
    rows = []
    for count in (2000, 20_000):
        folder, count = bench.images(count)
        command = bench.fresh(folder, "fast")
        rows.append([count, *timed(command, 0.25), timed(command)[0]])
    header = ["Images", "Seconds", "MB, all processes", "Seconds to resume it"]
    return table("Memory and resuming (fast)", header, rows)


def kills(bench):
    def written():
        files = (path for path in bench.output.parent.rglob("*") if path.is_file())
        return {path: hash(path.read_bytes()) for path in files if ".run.db" not in path.name}

    folder, count = bench.images(2000)
    arguments = folder, "fast", "--crops", bench.output.parent / "crops"
    seconds = timed(bench.fresh(*arguments))[0]
    clean = written()
    start_up = timed([*DETECT, *bench.originals[:2], "--model", "fast"])[0]
    command, rng, lines = bench.fresh(*arguments), random.Random(0), []
    for _ in range(20):
        process = subprocess.Popen(command, **QUIET)
        time.sleep(rng.uniform(0.3 * start_up, start_up + seconds / 10))
        if process.poll() is None:
            process.kill()
            process.wait()
            lines.append(bench.output.read_bytes().count(b"\n") if bench.output.exists() else 0)
    timed(command)
    row = [count, len(lines), f"{min(lines)} to {max(lines)}", len(clean), written() == clean]
    return table("Kills", ["Images", "Kills", "At lines", "Files", "Same as a clean run"], [row])


def ray(bench):
    folder, count = bench.images(20_000)
    seconds, results = [], []
    for engine in ("local", "ray"):
        seconds.append(timed(bench.fresh(folder, "fast", "--engine", engine))[0])
        results.append(bench.output.read_bytes())
    rates = [count / each for each in seconds]
    row = [count, *map(round, rates), rates[1] / rates[0], results[0] == results[1]]
    header = ["Images", "Local", "Ray", "Ray over local", "Same results"]
    return table("Images a second on a local Ray (fast)", header, [row])


def main():
    parts = {part.__name__: part for part in (one, speed, memory, kills, ray)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--scale", type=float, default=1, help="times the number of images")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options.data, Path(work), options.scale)
        for name in options.parts:
            print(parts[name](bench), flush=True)


if __name__ == "__main__":
    main()
