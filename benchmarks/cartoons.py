"""Cartoons: the error on drawn faces that training never saw, and sheets of the results.

The sheet of real comics and prints may not be published, so it goes to `--output`.
"""

import argparse
from pathlib import Path

import numpy as np
from tables import publish, table

import limner
from limner.collection.labelled import read_labelled
from limner.drawing.overlay import draw_faces
from limner.drawing.sheet import contact_sheet
from limner.evaluation.metrics import nme
from limner.geometry.crop import Crop
from limner.training.data.cartoons import draw_cartoon

COMICS = ("Comics", "Roy_Lichtenstein", "Utagawa_Kunisada")
CELL = 224


def drawn(data, count):
    """Cartoons in the poses of test photos, on a plain ground."""
    rng, ground = np.random.default_rng(1), np.full((8, 8, 3), 235, np.uint8)
    poses = [faces[0].points for _, faces in read_labelled(data / "300w/common")][:count]
    pictures = (draw_cartoon(pose, ground, rng) for pose in poses)
    return [(pixels, limner.Face(points)) for pixels, points in pictures]


def real(data):
    labelled = (item for name in COMICS for item in read_labelled(data / "artistic-faces" / name))
    return [(limner.read_image(path), faces[0]) for path, faces in labelled]


def locate(pictures, model):
    """The faces found from the true boxes, and their errors."""
    found = [limner.detect(pixels, boxes=[true.box], model=model)[0] for pixels, true in pictures]
    pairs = zip(found, pictures, strict=True)
    return found, [float(nme(face.points, true.points)) for face, (_, true) in pairs]


def sheet(pictures, columns):
    found, errors = locate(pictures, "accurate")
    cells = []
    for (pixels, true), face in zip(pictures, found, strict=True):
        crop = Crop.from_box(true.box, margin=1.6)
        shown = limner.Face(crop.to_units(face.points) * CELL - 0.5, face.confidence)
        cells.append(draw_faces(crop.cut(pixels, CELL), [shown]))
    return contact_sheet(cells, [f"NME {e:.1f}" for e in errors], columns=columns, cell=CELL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--output", type=Path, default=Path("runs/cartoons"))
    parser.add_argument("--docs", type=Path, help="the docs folder, to be brought up to date")
    options = parser.parse_args()
    sets = {"100 drawn": drawn(options.data, 100), "15 comics and prints": real(options.data)}
    rows = [
        [model, *(float(np.mean(locate(pictures, model)[1])) for pictures in sets.values())]
        for model in ("accurate", "fast")
    ]
    publish(
        table("Cartoons, from true boxes", ["NME", *sets], rows),
        options.docs and options.docs / "paper.md",
    )
    folder = options.docs / "images" if options.docs else options.output
    limner.write_image(folder / "cartoons.jpg", sheet(sets["100 drawn"][:12], 6), quality=82)
    limner.write_image(options.output / "comics.jpg", sheet(sets["15 comics and prints"], 5))


if __name__ == "__main__":
    main()
