"""Time and peak memory on giant scans, beside Pillow's plain open-and-shrink.

    python benchmarks/giant_scans.py [--megapixels 200] [--kinds jpeg tiled] [--keep FOLDER]

Every figure is one fresh process, start-up included.
"""

import argparse
import tempfile
import time
import timeit
from pathlib import Path

from harness import make_scan, run_python

# name: (suffix, bits, options of libvips' saver)
KINDS = {
    "jpeg": ("jpg", 8, "Q=90,subsample-mode=on"),
    "tiled": ("tif", 8, "tile,compression=jpeg,Q=85"),
    "pyramid": ("tif", 8, "tile,pyramid,compression=jpeg,Q=85"),
    "16-bit": ("tif", 16, "compression=none"),
    "progressive": ("jpg", 8, "Q=90,subsample-mode=on,interlace"),
    "16-bit-tiled": ("tif", 16, "tile,compression=deflate,level=1"),
    "png": ("png", 8, "compression=1"),
}
PILLOW = """
import sys
from PIL import Image
Image.MAX_IMAGE_PIXELS = None
Image.open(sys.argv[1]).thumbnail((3536, 3536), Image.Resampling.BOX, reducing_gap=1)
"""
COMMANDS = {
    "limner detect": ["-m", "limner", "detect"],
    "read_reduced": ["-c", "import sys, limner.images as i; i.read_reduced(sys.argv[1])"],
    "Pillow": ["-c", PILLOW],
}


def measure(arguments):
    seconds, cpu, megabytes, status = run_python(*arguments)
    return "failed" if status else f"{seconds:.1f} s ({cpu:.1f} s CPU), {megabytes} MB"


def ordinary(path):
    """For scale: CPU time on an 800 px JPEG. Last, because these imports raise the peak memory."""
    import numpy as np
    import skimage.data
    from PIL import Image

    from limner.images import read_image

    Image.fromarray(skimage.data.astronaut()).resize((640, 800)).save(path, quality=90)
    readers = {"read_image": lambda: read_image(path), "Pillow": lambda: np.array(Image.open(path))}
    for name, read in readers.items():
        seconds = min(timeit.repeat(read, timer=time.process_time, number=100))
        print(f"640 x 800 JPEG, {name}: {seconds * 10:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megapixels", type=float, default=200)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS)[:5])
    parser.add_argument("--keep", type=Path, help="keep the scans here, for the next run")
    options = parser.parse_args()
    print("| Scan | File |", " | ".join(COMMANDS), "|\n" + "|---" * (2 + len(COMMANDS)) + "|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for kind in options.kinds:
            suffix, bits, saver = KINDS[kind]
            path = folder / f"{kind}-{options.megapixels:g}.{suffix}"
            make_scan(path, options.megapixels, bits, saver)
            figures = [measure([*command, str(path)]) for command in COMMANDS.values()]
            print(f"| {kind} | {path.stat().st_size / 1e6:.0f} MB |", " | ".join(figures), "|")
        ordinary(Path(temporary, "ordinary.jpg"))


if __name__ == "__main__":
    main()
