"""The time and memory of `limner study`: first with an empty cache, then again.

`--times 10` also runs on ten times the works: copies that are cropped and tinted a little, so that
no cache can tell them for the same. That takes some minutes. Needs Linux.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from harness import make_collection, run_python
from tables import table

from limner.collection.walk import find_images


def measure(collection, scratch):
    """Seconds on the clock, seconds of CPU, and the most memory in MB."""
    command = ["-m", "limner", "study", collection, "-o", scratch / "report.html"]
    seconds, cpu, megabytes, status = run_python(*command, cache=scratch / "cache")
    if status:
        sys.exit(f"limner study {collection} failed")
    return [f"{seconds:.1f}", f"{cpu:.1f}", megabytes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--times", type=int, default=1)
    options = parser.parse_args()
    rows = []
    for times in sorted({1, options.times}):
        with tempfile.TemporaryDirectory() as folder:
            scratch, collection = Path(folder), options.data / "collections"
            count = times * len(list(find_images(collection)))
            if times > 1:
                collection = make_collection(collection, scratch / "works", count)
            rows += [[count, run, *measure(collection, scratch)] for run in ("first", "second")]
    print(table("limner study", ["Works", "Run", "Seconds", "CPU seconds", "MB"], rows))


if __name__ == "__main__":
    main()
