"""Make the README's picture, from works that are out of copyright."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import limner
from limner.collection.walk import find_images
from limner.geometry.crop import Crop
from limner.geometry.resizing import resize
from limner.pose import Pose
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.rendered_heads import render_head

# Where to look, and the least turn of the head in degrees.
SOURCES = (
    ("collections/Amedeo_Modigliani", 0),
    ("collections/Sandro_Botticelli", 55),
    ("artworks/people/kitagawa-utamaro_courtesan-karakot.webp", 0),
    ("world/test/icons", 0),
    ("collections/Albrecht_Durer", 25),
)
SIDE, MOST_WORKS = 280, 30


def portrait(source: Path, least_turn: float) -> np.ndarray:
    """The clearest large face that has room round it, with its points."""
    candidates = []
    for record in limner.detect_many(list(find_images(source))[:MOST_WORKS], max_faces=1):
        for face in record.faces:
            crop = Crop.from_box(face.box, margin=1.6)
            room = min(crop.x, crop.y, record.width - crop.x, record.height - crop.y)
            if abs(face.turn) >= least_turn:
                clarity = face.confidence[face.visible].mean() * min(crop.side, SIDE)
                candidates.append(((room > crop.side / 2, clarity), record.image, crop, face))
    _, image, crop, face = max(candidates, key=lambda candidate: candidate[0])
    moved = replace(face, points=crop.to_units(face.points) * SIDE - 0.5)
    return limner.draw(crop.cut(limner.read_image(image), SIDE), [moved])


def coin(data: Path) -> np.ndarray:
    """A coin that limner renders, since a photograph of a real one is its maker's."""
    mesh, rng = HeadMesh.load(data / "head.npz"), np.random.default_rng(4)
    pixels = resize(render_head(mesh, "coin", Pose(-88, 0, 0), rng).pixels, (SIDE, SIDE))
    return limner.draw(pixels, limner.detect(pixels))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    strip = np.hstack([*(portrait(data / source, turn) for source, turn in SOURCES), coin(data)])
    limner.write_image("docs/images/faces.jpg", strip, quality=88)
