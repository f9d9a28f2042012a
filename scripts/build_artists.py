"""Make the natural face, the built-in artist models, the demo's samples and the docs' pictures.

Run it again whenever the detector changes.
"""

import argparse
from pathlib import Path

import numpy as np

import limner
from limner.collection.labelled import read_labelled
from limner.collection.sitters import points_of
from limner.drawing.figures import save_figure
from limner.drawing.spreads import spread_figure
from limner.images import write_image
from limner.shape.natural import NATURAL_FILE, NaturalFace
from limner.study.artist import BUILT_IN
from limner.study.averages import average_of

PROJECT = Path(__file__).parents[1]
# Each painter's folder, short name, and name as it is spelt.
PAINTERS = {
    "Albrecht Durer": ("durer", "Albrecht Dürer"),
    "Amedeo Modigliani": ("modigliani", "Amedeo Modigliani"),
    "Diego Velazquez": ("velazquez", "Diego Velázquez"),
    "Edgar Degas": ("degas", "Edgar Degas"),
    "Edouard Manet": ("manet", "Édouard Manet"),
    "El Greco": ("el-greco", "El Greco"),
    "Francisco Goya": ("goya", "Francisco Goya"),
    "Jan van Eyck": ("van-eyck", "Jan van Eyck"),
    "Kazimir Malevich": ("malevich", "Kazimir Malevich"),
    "Leonardo da Vinci": ("leonardo", "Leonardo da Vinci"),
    "Mikhail Vrubel": ("vrubel", "Mikhail Vrubel"),
    "Paul Gauguin": ("gauguin", "Paul Gauguin"),
    "Peter Paul Rubens": ("rubens", "Peter Paul Rubens"),
    "Pierre-Auguste Renoir": ("renoir", "Pierre-Auguste Renoir"),
    "Raphael": ("raphael", "Raphael"),
    "Rembrandt": ("rembrandt", "Rembrandt"),
    "Sandro Botticelli": ("botticelli", "Sandro Botticelli"),
    "Titian": ("titian", "Titian"),
    "Vincent van Gogh": ("van-gogh", "Vincent van Gogh"),
}
SAMPLES = ("botticelli", "el-greco", "modigliani", "renoir")
PLOTTED = ("modigliani", "el-greco", "renoir")
STRIP = ("botticelli", "raphael", "el-greco", "rembrandt", "renoir", "van-gogh", "modigliani")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data

    photos = [face.points for _, faces in read_labelled(data / "300w/train") for face in faces]
    NaturalFace.fit(np.array(photos, float)).save(NATURAL_FILE)

    collection = limner.read_collection(data / "collections", pictures=True)
    sitters = {}
    for folder, (short_name, name) in PAINTERS.items():
        sitters[short_name] = collection.groups[folder]
        artist = limner.Artist.from_points(points_of(sitters[short_name]), name)
        artist.save(BUILT_IN / f"{short_name}.json")
        print(f"{short_name:<11} {artist.n_faces:>3} faces  {artist.departures()[0]}")

    for name in SAMPLES:
        picture = average_of(sitters[name], 448)
        write_image(PROJECT / f"src/limner/samples/{name}.jpg", picture, quality=92)
    strip = np.hstack([average_of(sitters[name], 256) for name in STRIP])
    write_image(PROJECT / "docs/images/averages.jpg", strip)
    plotted = [limner.Artist.load(name) for name in PLOTTED]
    save_figure(spread_figure(plotted), PROJECT / "docs/images/artists.png")


if __name__ == "__main__":
    main()
