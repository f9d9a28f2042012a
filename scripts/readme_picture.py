"""Make the README's picture, from public-domain portraits."""

import argparse
from pathlib import Path

import numpy as np

import limner
from limner.drawing.overlay import draw_faces
from limner.geometry.crop import Crop

PAINTERS = ("Amedeo_Modigliani", "Vincent_van_Gogh", "Raphael", "Albrecht_Durer", "El_Greco")
SIDE = 320


def portrait(folder: Path) -> np.ndarray:
    """The painter's largest face that has room round it, with its points."""
    candidates = []
    for record in limner.detect_many(folder, max_faces=1):
        for face in record.faces:
            crop = Crop.from_box(face.box, margin=1.6)
            room = min(crop.x, crop.y, record.width - crop.x, record.height - crop.y)
            if room > crop.side / 2 and face.confidence.mean() > 0.7:
                candidates.append((crop.side, record.image, crop, face))
    _, image, crop, face = max(candidates, key=lambda candidate: candidate[0])
    moved = limner.Face(crop.to_units(face.points) * SIDE - 0.5, face.confidence)
    return draw_faces(crop.cut(limner.read_image(image), SIDE), [moved])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    collections = parser.parse_args().data / "collections"
    strip = np.hstack([portrait(collections / painter) for painter in PAINTERS])
    limner.write_image("docs/images/faces.jpg", strip, quality=88)
