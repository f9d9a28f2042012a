"""Whether a sitter stays the sitter in paint and in pencil, and whose hand limner sees in `--like`.

The sitters are FairFace's, in seven ancestry groups. Colours are CIELAB, as means over small discs.
"""

import argparse
from collections import Counter
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

import limner
from limner import markup
from limner.geometry.crop import Crop
from limner.transfer.painters import painter_names


def read_sitters(folder):
    """Each photo's pixels and faces, the central one first, if that shows both its cheeks."""
    for path in sorted(folder.glob("*/*.webp")):
        pixels, faces = limner.read_image(path), limner.detect(path)
        middle = np.array(pixels.shape[1::-1]) / 2
        faces.sort(key=lambda face: np.linalg.norm(face.points.mean(axis=0) - middle))
        if faces and abs(faces[0].turn) < 45:
            yield pixels, faces


def colours(pixels, face):
    """The L*, a* and b* of the cheeks, and of the forehead."""
    points, lab = face.points, cv2.cvtColor(pixels.astype("f4") / 255, cv2.COLOR_RGB2LAB)
    cheeks = points[[[2, 31, 41], [14, 35, 46]]].mean(axis=1)
    brows = points[markup.BROWS].mean(axis=0)
    forehead = brows + 0.3 * (brows - points[markup.NOSE_BASE])
    radius = 0.04 * Crop.around(points, margin=1).side

    def mean(places):
        mask = np.zeros(pixels.shape[:2], np.uint8)
        for place in places:
            cv2.circle(mask, np.rint(place).astype(int).tolist(), round(radius), 1, -1)
        return cv2.mean(lab, mask)[:3]

    return mean(cheeks), mean([forehead])


def painted(sitters, textures, title):
    stylists = [limner.Stylist(texture=texture) for texture in textures]
    before, after = np.array([
        (colours(pixels, faces[0])[0], colours(stylist.stylize(pixels, faces=faces), faces[0])[0])
        for (pixels, faces), stylist in zip(sitters, cycle(stylists))
    ]).swapaxes(0, 1)  # fmt: skip
    slope, green = np.polyfit(before[:, 0], after[:, 0], 1)[0], (after[:, 1] < -1).sum()
    print(
        f"{title}: slope of the cheeks' L* {slope:.2f}; green (a* under -1) {green} of {len(after)}"
    )


def pencil(sitters):
    before, after = np.array([
        (colours(pixels, faces[0]), colours(limner.sketch(pixels, faces=faces), faces[0]))
        for pixels, faces in sitters
    ]).swapaxes(0, 1)[..., 0]  # fmt: skip
    darkest = np.argsort(before[:, 0])[: len(before) // 3]
    gaps = [np.abs(each[darkest, 0] - each[darkest, 1]).mean() for each in (after, before)]
    print(
        f"Pencil: correlation of the cheeks' L* {np.corrcoef(before[:, 0], after[:, 0])[0, 1]:.2f}"
    )
    print("  gap between cheeks and forehead, darkest third: {:.1f} (photos: {:.1f})".format(*gaps))


def attribution(sitters, collections, count):
    """Each painter repaints `count` sitters, and `limner.similar` ranks the artists."""
    study, right = limner.Study(limner.read_collection(collections, by="folder", pictures=True)), 0
    turns = cycle(sitters)
    for name in painter_names():
        stylist, named = limner.Stylist(like=name), Counter()
        for _, (pixels, faces) in zip(range(count), turns, strict=False):
            portrait = stylist.stylize(pixels, faces=faces)
            found = limner.detect(portrait)
            named[
                limner.similar(portrait, study, face=found[0]).ranking[0][0] if found else "-"
            ] += 1
        right += sum(n for group, n in named.items() if name.split("-")[-1] in group.lower())
        print(f"  {name}: {dict(named.most_common())}")
    print(f"Given to their painter: {right / count / len(painter_names()):.0%}")


def main():
    parts = ["paint", "pencil", "attribution"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sitters", default="test", choices=["train", "test"])
    parser.add_argument("--each", type=int, default=10, help="sitters for a painter to be named by")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    sitters = list(read_sitters(options.data / "sitters" / options.sitters))
    if "paint" in options.only:
        painted(sitters, painter_names(), "Built-in painters")
        painted(sitters, sorted(options.data.glob("portraits/*/*")), "Single paintings")
    if "pencil" in options.only:
        pencil(sitters)
    if "attribution" in options.only:
        attribution(sitters, options.data / "collections", options.each)


if __name__ == "__main__":
    main()
