"""What the benchmarks of speed share: their inputs, and the processes that they time. Needs Linux.

It imports nothing heavy, for a child's peak memory starts from its parent's.
"""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import cycle, islice
from typing import NamedTuple

_MAKE_SCAN = """
import sys, numpy, pyvips, skimage.data
path, side, bits = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
portrait = pyvips.Image.new_from_array(skimage.data.astronaut()).resize(side / 512, kernel="linear")
grain = numpy.random.default_rng(0).normal(0, 3, (509, 509, 1)).astype("f4")
scan = portrait + pyvips.Image.new_from_array(grain).embed(0, 0, side, side, extend="repeat")
scan = scan.cast("uchar") if bits == 8 else (scan * 257).cast("ushort")
scan.copy(interpretation="srgb" if bits == 8 else "rgb16").write_to_file(path)
"""


class Cost(NamedTuple):
    """Seconds on the clock and of CPU, the peak memory, and the exit status."""

    seconds: float
    cpu: float
    megabytes: int
    status: int


def run_python(*arguments, cache=None):
    """The cost of a new Python process, start-up included."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=_environment(cache),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return Cost(seconds, cpu, round(usage.ru_maxrss * 1024 / 1e6), status)


@contextmanager
def studio(collection, cache, *options):
    """The address of a running `limner studio`."""
    command = [sys.executable, "-m", "limner", "studio", collection, "--port=0", "--no-browser"]
    with subprocess.Popen(
        [*command, *options], stderr=subprocess.PIPE, text=True, env=_environment(cache)
    ) as process:
        try:
            yield next(filter(None, (re.search(r"http\S+", line) for line in process.stderr)))[0]
        finally:
            process.terminate()


def make_scan(path, megapixels, bits=8, saver="Q=90,subsample-mode=on"):
    """NASA's portrait of Eileen Collins, enlarged, with grain so that it compresses as scans do."""
    if not path.exists():
        side = round((megapixels * 1e6) ** 0.5)
        make = [sys.executable, "-c", _MAKE_SCAN, f"{path}[{saver}]", str(side), str(bits)]
        subprocess.run(make, check=True)
    return path


def make_collection(source, target, count):
    """`count` works with a metadata table: copies, cropped and tinted so that no two are equal."""
    import numpy as np

    from limner.collection.walk import find_images
    from limner.formats.table import write_table
    from limner.images import read_image, write_image

    random, rows = np.random.default_rng(0), []
    for number, path in enumerate(islice(cycle(find_images(source)), count)):
        top, left = random.integers(0, 8, 2)
        tint = random.uniform(0.85, 1, 3).astype(np.float32)
        varied = (read_image(path)[top:, left:] * tint).astype(np.uint8)
        write_image(target / path.parent.name / f"{number}.jpg", varied)
        rows.append([f"{number}.jpg", f"Portrait {number}", 1500 + number % 400])
    write_table(target / "metadata.csv", ["file", "title", "date"], rows)
    return target


def _environment(cache):
    return {**os.environ, "LIMNER_CACHE": str(cache)} if cache else None
