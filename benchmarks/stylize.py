"""Style transfer: the warp's accuracy, its speed beside scikit-image's, and guided texture's speed.

Times are CPU seconds on one thread; set OMP_NUM_THREADS=1.
"""

import argparse
import resource
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import skimage.transform

import limner
from limner.collection.labelled import read_labelled
from limner.evaluation.metrics import nme
from limner.images import read_image
from limner.study.artist import built_in_names
from limner.transfer.portrait import Picture
from limner.transfer.reshaping import reshape, target_points


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def picture(path, faces):
    return Picture(read_image(path), [face.points for face in faces])


def warp_speed(photo):
    photo = photo.resized((3000, 4000))
    (points,), offsets = photo.faces[:1], limner.Stylist("modigliani").offsets()
    targets = target_points(points, offsets)
    ours = seconds(lambda: limner.warp(photo.pixels, points, targets))
    guarded = seconds(lambda: reshape(photo.pixels, [points], [offsets]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    spline = skimage.transform.ThinPlateSplineTransform.from_estimate(targets, points)

    def in_strips(places):  # In one piece, it would need over 10 GB.
        return np.vstack([spline(strip) for strip in np.array_split(places, 3000)])

    theirs = seconds(lambda: skimage.transform.warp(photo.pixels, in_strips), 1)
    print(f"Warp of 12 megapixels; scikit-image takes {theirs:.1f} s")
    print(f"  limner.warp: {ours:.3f} s, {theirs / ours:.0f} x faster")
    print(f"  with stylize's guards: {guarded:.3f} s, {theirs / guarded:.0f} x faster")
    print(f"  peak memory of the process: {peak:.0f} MB")


def stylize_speed(photo):
    cell = photo.resized((200, 200))
    corners = [(200 * column, 200 * row) for row in range(10) for column in range(10)]
    crowd = Picture(np.tile(cell.pixels, (10, 10, 1)), [cell.faces[0] + at for at in corners])
    cases = {f"{side} px": photo.resized((side, side)) for side in (128, 512, 1024)}
    cases |= {"12 megapixels": photo.resized((3000, 4000)), "100 faces, 2000 px": crowd}
    geometry, texture = limner.Stylist("modigliani"), limner.Stylist(texture="van-gogh")
    print("Stylist.stylize, with the faces given")
    for name, case in cases.items():
        faces = [limner.Face(points) for points in case.faces]
        shaped, painted = (
            seconds(lambda s=stylist, c=case, f=faces: s.stylize(c.pixels, faces=f), 2)
            for stylist in (geometry, texture)
        )
        print(f"  {name}: geometry {shaped:.3f} s, guided texture {painted:.3f} s")


def accuracy(labelled):
    """Detect, reshape by a draw from each artist in turn, and detect again."""
    errors, shortfalls, moves, lost = [], [], [], 0
    for seed, ((path, _), name) in enumerate(zip(labelled, cycle(built_in_names()))):
        pixels = read_image(path)
        if not (faces := limner.detect(pixels, max_faces=1)):
            continue
        points, offsets = faces[0].points, limner.Stylist(name, seed=seed).offsets()
        targets = target_points(points, offsets)
        warped, (moved,) = reshape(pixels, [points], [offsets])
        moves.append(nme(points, targets))
        shortfalls.append(nme(moved, targets))
        if found := limner.detect(warped):
            errors.append(min(nme(face.points, targets) for face in found))
        else:
            lost += 1
    print(f"NME against the targets (% of inter-ocular), {len(errors)} photos; {lost} faces lost")
    print(f"  before the warp: {np.mean(moves):.2f}")
    print(f"  where the warp puts the points: {np.mean(shortfalls):.2f}")
    print(f"  detected on the warped photo: {np.mean(errors):.2f}")


def main():
    parts = ["warp", "stylize", "accuracy"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    photos = list(islice(read_labelled(options.data / "300w" / "common"), 0, None, 3))
    if "warp" in options.only:
        warp_speed(picture(*photos[0]))
    if "stylize" in options.only:
        stylize_speed(picture(*photos[0]))
    if "accuracy" in options.only:
        accuracy(photos)


if __name__ == "__main__":
    main()
