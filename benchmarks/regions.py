"""`limner.parse` on CelebAMask-HQ: each region's intersection over union, and the time for a face.

Times are CPU seconds on one thread; set OMP_NUM_THREADS=1.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

import limner
from limner.collection.walk import find_images
from limner.detection.regions import REGIONS
from limner.geometry.resizing import shrunk
from limner.training.data.pictures import read_mask


def measure(masks):
    """Each region's IoU over all the photos of these mask files, and the median time."""
    count = len(REGIONS)
    confusion, times = np.zeros(count * count), []
    for mask in masks:
        photo = mask.with_name(mask.name.replace(".mask.png", ".webp"))
        pixels, faces = limner.read_image(photo), limner.detect(photo)
        start = time.process_time()
        labels = limner.parse(pixels, faces=faces)
        times.append((time.process_time() - start) / max(len(faces), 1))
        truth = read_mask(photo)
        confusion += np.bincount((count * truth + labels).ravel(), minlength=count * count)
    confusion = confusion.reshape(count, count)
    both = np.diag(confusion)
    scores = both / np.maximum(confusion.sum(axis=0) + confusion.sum(axis=1) - both, 1)
    return dict(zip(REGIONS, scores, strict=True)), np.median(times)


def with_bodies(paintings):
    """The mean time for a portrait of up to 1024 px, in which there is a body to find too."""
    times = []
    for path in paintings:
        pixels = shrunk(limner.read_image(path), 1024)
        faces = limner.detect(pixels, max_faces=1)
        start = time.process_time()
        limner.parse(pixels, faces=faces)
        times.append(time.process_time() - start)
    return np.mean(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    cv2.setNumThreads(1)
    data = parser.parse_args().data
    scores, seconds = measure(sorted((data / "parsing/test").glob("*.mask.png")))
    for name, score in scores.items():
        print(f"{name}: {score:.3f}")
    print(f"{1000 * seconds:.1f} ms a face")
    print(f"{1000 * with_bodies(find_images(data / 'portraits')):.1f} ms a painted portrait")


if __name__ == "__main__":
    main()
