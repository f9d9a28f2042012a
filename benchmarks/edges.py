"""The edge forest beside Canny on BSDS500: ODS F-measure, and time for a 481 x 321 photo.

    python benchmarks/edges.py [DATA] [--speed-only]

The rule is that of the BSDS benchmark. Edges are thresholded and thinned, and matched one to one
with each annotator's boundaries, within 0.0075 of the diagonal. Recall counts over all annotators;
an edge pixel is right if it is matched for any. ODS is the best F of one threshold for all photos.
Unlike there, the matching is a largest one grown from the nearest pairs, not the shortest of all.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import thin

from limner.compiled import compiled
from limner.detection.edge_channels import smooth
from limner.detection.edge_forest import EdgeForest, shipped_forest
from limner.training.classic.edge_forest import boundaries, read_segmented

TOLERANCE = 0.0075


def ridges(strength):
    """Keep the strength only where it is greatest across the edge."""
    wide = smooth(strength, 4)
    xx, yy, xy = (cv2.Sobel(wide, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    across = np.arctan2(-2 * xy, yy - xx) / 2
    y, x = np.indices(strength.shape, np.float32)
    keep = np.ones(strength.shape, bool)
    for step in (-1, 1):
        places = x + step * np.cos(across), y + step * np.sin(across)
        keep &= 1.01 * strength >= cv2.remap(strength, *places, cv2.INTER_LINEAR)
    return strength * keep


@compiled
def match(ours, theirs, n_ours, n_theirs):
    """Which of our pixels are in a largest matching, given possible pairs, nearest first.

    scipy's `maximum_bipartite_matching` takes minutes on the long chains that contours make.
    """
    mate_of_ours, mate_of_theirs = np.full(n_ours, -1), np.full(n_theirs, -1)
    for our, their in zip(ours, theirs):  # noqa: B905 (numba's zip takes no options)
        if mate_of_ours[our] < 0 and mate_of_theirs[their] < 0:
            mate_of_ours[our], mate_of_theirs[their] = their, our
    order = np.argsort(theirs, kind="mergesort")
    near, starts = ours[order], np.searchsorted(theirs[order], np.arange(n_theirs + 1))
    reached_from = np.full(n_ours, -1)
    for root in np.flatnonzero(mate_of_theirs < 0):
        queue, seen, free, head = [root], [0][:0], -1, 0
        while head < len(queue) and free < 0:
            for our in near[starts[queue[head]] : starts[queue[head] + 1]]:
                if reached_from[our] < 0:
                    reached_from[our] = queue[head]
                    seen.append(our)
                    if mate_of_ours[our] < 0:
                        free = our
                        break
                    queue.append(mate_of_ours[our])
            head += 1
        if free < 0:
            continue  # What a failed search reached can never help, so it stays marked.
        while free >= 0:
            their = reached_from[free]
            mate_of_ours[free] = their
            mate_of_theirs[their], free = free, mate_of_theirs[their]
        reached_from[np.array(seen)] = -1
    return mate_of_ours >= 0


def counts(edges, truths):
    """Edge pixels that are right, all edge pixels, true pixels found, all true pixels."""
    points = KDTree(np.argwhere(thin(edges, max_num_iter=3)))
    right, found = np.zeros(points.n, bool), 0
    for truth in truths:
        pairs = points.sparse_distance_matrix(
            truth, TOLERANCE * np.hypot(*edges.shape), output_type="ndarray"
        )
        pairs = pairs[np.argsort(pairs["v"], kind="stable")]
        matched = match(pairs["i"].copy(), pairs["j"].copy(), points.n, truth.n)
        right |= matched
        found += matched.sum()
    return right.sum(), points.n, found, sum(truth.n for truth in truths)


def ods(photos, detect):
    """The best F-measure, and its index, among the binary maps that `detect` gives a photo."""
    totals = sum(
        np.array([counts(edges, truths) for edges in detect(pixels)]) for pixels, truths in photos
    )
    precision, recall = totals[:, 0] / totals[:, 1], totals[:, 2] / totals[:, 3]
    scores = 2 * precision * recall / (precision + recall)
    return scores.max(), scores.argmax()


def with_boundaries(folder):
    return [
        (pixels, [KDTree(np.argwhere(thin(boundaries(labels), 3))) for labels in segmentations])
        for pixels, segmentations in read_segmented(folder)
    ]


def forest_maps(forest, pixels, thresholds):
    thinned = ridges(forest.edges(pixels))
    return [thinned > threshold for threshold in thresholds]


def canny_map(pixels, sigma, high):
    grey = cv2.GaussianBlur(np.float32(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)), None, sigma)
    dx, dy = (cv2.Sobel(grey, -1, *order) for order in ((1, 0), (0, 1)))
    scale = 1000 / np.hypot(dx, dy).max()
    return (
        cv2.Canny(np.int16(dx * scale), np.int16(dy * scale), 400 * high, 1000 * high, None, True)
        > 0
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--forest", type=Path, help="a forest other than the shipped one")
    parser.add_argument("--speed-only", action="store_true")
    options = parser.parse_args()
    forest = EdgeForest.load(options.forest) if options.forest else shipped_forest()
    folder = options.data / "bsds500" / "val"

    cv2.setNumThreads(1)
    times = []
    for pixels, _ in read_segmented(folder):
        start = time.process_time()
        forest.edges(pixels)
        times.append(time.process_time() - start)
    print(f"edge map: {1000 * np.median(times):.1f} ms on one core (median of {len(times)} photos)")
    if options.speed_only:
        return

    photos = with_boundaries(folder)
    thresholds = np.arange(0.08, 0.17, 0.015)
    score, best = ods(photos, lambda pixels: forest_maps(forest, pixels, thresholds))
    print(f"forest: ODS {score:.3f} at threshold {thresholds[best]:.3f}")
    settings = [(sigma, high) for sigma in (1.5, 2, 3) for high in (0.3, 0.4, 0.5)]
    score, best = ods(photos, lambda pixels: [canny_map(pixels, *each) for each in settings])
    print(f"Canny: ODS {score:.3f} at (sigma, upper threshold) {settings[best]}")


if __name__ == "__main__":
    main()
