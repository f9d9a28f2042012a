"""The time and memory of `limner study` without texture: first with an empty cache, then again.

`--times 10` also runs on ten times the works: copies that are cropped and tinted a little, so that
no cache can tell them for the same. That takes some minutes. Needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tables import table

from limner.collection.walk import find_images
from limner.images import read_image, write_image


def multiply(source, target, times):
    random = np.random.default_rng(0)
    for path in find_images(source):
        pixels = read_image(path)
        for copy in range(times):
            top, left = random.integers(0, 8, 2)
            varied = (pixels[top:, left:] * random.uniform(0.85, 1, 3)).astype(np.uint8)
            write_image(target / path.parent.name / f"{path.stem}-{copy}.jpg", varied)


def measure(collection, scratch):
    """Seconds on the clock, seconds of CPU, and the most memory in MB."""
    command = [sys.executable, "-m", "limner", "study", collection, "--no-texture"]
    environment = {**os.environ, "LIMNER_CACHE": str(scratch / "cache")}
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "-o", scratch / "report.html"], env=environment, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"limner study {collection} failed")
    seconds = (time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    return [*(f"{value:.1f}" for value in seconds), usage.ru_maxrss // 1024]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--times", type=int, default=1)
    options = parser.parse_args()
    rows = []
    for times in sorted({1, options.times}):
        with tempfile.TemporaryDirectory() as folder:
            scratch, collection = Path(folder), options.data / "collections"
            if times > 1:
                multiply(collection, collection := scratch / "works", times)
            count = len(list(find_images(collection)))
            rows += [[count, run, *measure(collection, scratch)] for run in ("first", "second")]
    print(
        table("limner study --no-texture", ["Works", "Run", "Seconds", "CPU seconds", "MB"], rows)
    )


if __name__ == "__main__":
    main()
