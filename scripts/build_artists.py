"""Make the natural face, the built-in artist models, the demo's samples and the docs' pictures.

Run it again whenever the detector changes.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import limner
from limner.collection.sitters import faces_of
from limner.drawing.figures import save_figure
from limner.drawing.spreads import spread_figure
from limner.images import write_image
from limner.pose import Pose
from limner.shape.natural import NaturalFace
from limner.shape.offsets import face_offsets
from limner.study.artist import BUILT_IN, Artist, distance_unit
from limner.study.averages import average_of
from limner.training.data.head_mesh import HeadMesh
from limner.training.data.posed_heads import marked_points, random_shape
from limner.training.data.rendered_heads import render_head

PROJECT = Path(__file__).parents[1]
# Each artist's folder or key in the data, short name, and name as it is spelt.
ARTISTS = {
    "Albrecht Durer": ("durer", "Albrecht Dürer"),
    "Amedeo Modigliani": ("modigliani", "Amedeo Modigliani"),
    "Comics": ("comics", "Comics"),
    "Diego Velazquez": ("velazquez", "Diego Velázquez"),
    "Edgar Degas": ("degas", "Edgar Degas"),
    "Edouard Manet": ("manet", "Édouard Manet"),
    "Egon Schiele": ("schiele", "Egon Schiele"),
    "El Greco": ("el-greco", "El Greco"),
    "Fernand Leger": ("leger", "Fernand Léger"),
    "Francisco Goya": ("goya", "Francisco Goya"),
    "Henri Matisse": ("matisse", "Henri Matisse"),
    "Hindu Gods": ("hindu-gods", "Hindu gods"),
    "Israhel van Meckenem": ("van-meckenem", "Israhel van Meckenem"),
    "Jan van Eyck": ("van-eyck", "Jan van Eyck"),
    "John Bratby": ("bratby", "John Bratby"),
    "Kazimir Malevich": ("malevich", "Kazimir Malevich"),
    "Leonardo da Vinci": ("leonardo", "Leonardo da Vinci"),
    "Marc Chagall": ("chagall", "Marc Chagall"),
    "Mikhail Vrubel": ("vrubel", "Mikhail Vrubel"),
    "Moise Kisling": ("kisling", "Moïse Kisling"),
    "Otto Dix": ("dix", "Otto Dix"),
    "Pablo Picasso": ("picasso", "Pablo Picasso"),
    "Paul Gauguin": ("gauguin", "Paul Gauguin"),
    "Peter Paul Rubens": ("rubens", "Peter Paul Rubens"),
    "Pierre-Auguste Renoir": ("renoir", "Pierre-Auguste Renoir"),
    "Raphael": ("raphael", "Raphael"),
    "Rembrandt": ("rembrandt", "Rembrandt"),
    "Roy Lichtenstein": ("lichtenstein", "Roy Lichtenstein"),
    "Sandro Botticelli": ("botticelli", "Sandro Botticelli"),
    "Titian": ("titian", "Titian"),
    "Utagawa Kunisada": ("kunisada", "Utagawa Kunisada"),
    "Vincent van Gogh": ("van-gogh", "Vincent van Gogh"),
}
SAMPLES = ("Sandro Botticelli", "El Greco", "Amedeo Modigliani", "Pierre-Auguste Renoir")
PLOTTED = ("modigliani", "el-greco", "renoir")
STRIP = (
    "Sandro Botticelli", "Raphael", "El Greco", "Rembrandt", "Pierre-Auguste Renoir",
    "Vincent van Gogh", "Amedeo Modigliani",
)  # fmt: skip
# Rendered heads: for the slide of the jaw, and for the detector's drift.
HEADS, DETECTED_HEADS = 300, 320
# A pooled model departs at least this share as far as the paper's own works do.
KEPT_MANNER = 0.9


def build_natural_face(data):
    mesh, random = HeadMesh.load(data / "head.npz"), np.random.default_rng(0)
    heads, turned = [], []
    for _ in range(HEADS):
        shape = random_shape(mesh, random, calm=True)
        turns = random.uniform(0, 10) + np.arange(0, 60, 10)
        heads += [marked_points(mesh, shape, Pose(0, 0, 0))] * len(turns)
        turned += [marked_points(mesh, shape, Pose(turn, random.normal(5, 6), 0)) for turn in turns]
    photos = faces_of(limner.read_collection(data / "neutral").sitters)
    natural = NaturalFace.fit(photos, np.array(heads), np.array(turned))
    pairs = [detected_pair(mesh, random) for _ in range(DETECTED_HEADS)]
    natural.with_drift(*zip(*filter(None, pairs), strict=True)).save()


def detected_pair(mesh, random):
    """The faces found on one rendered head, frontal and turned; None unless both are found."""
    shape, seed = random_shape(mesh, random, calm=True), random.integers(2**32)
    found = []
    for turn in (0.01, random.choice([-1, 1]) * random.uniform(42, 54)):
        look = np.random.default_rng(seed)
        head = render_head(mesh, "painting", Pose(turn, 5, 0), look, vertices=shape)
        found += limner.detect(head.pixels)[:1]
    return found if len(found) == 2 else None


def departure(artist):
    """How far its mean face is from the natural one."""
    return np.linalg.norm(artist.mean) * distance_unit(artist.natural)


def pooled(papers, ours, name):
    """The paper's works, and as many of ours as keep their manner, the most alike first.

    The paper chose each artist's most characteristic works, and our collection holds any. Pooling
    all would halve Modigliani.
    """
    manner = Artist.from_points(papers)
    ours = sorted(ours, key=lambda face: -np.nansum(face_offsets(face) * manner.mean))
    models = (Artist.from_points(papers + ours[:count], name) for count in range(len(ours), -1, -1))
    return next(model for model in models if departure(model) >= KEPT_MANNER * departure(manner))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    build_natural_face(data)

    study = limner.Study(limner.read_collection(data / "collections", pictures=True))
    sitters = {name: [study.sitters[row] for row in study.rows_of(name)] for name in study.groups}
    marked = json.loads((data / "artist-points.json").read_bytes())
    for key, (short_name, name) in ARTISTS.items():
        ours = faces_of(sitters.get(key, []))
        papers = [limner.Face(points) for points in marked.get(key.replace(" ", "_"), [])]
        artist = pooled(papers, ours, name) if papers else Artist.from_points(ours, name)
        artist.save(BUILT_IN / f"{short_name}.json")
        print(f"{short_name:<12} {artist.n_faces:>3} faces, {departure(artist):.1f} from natural")

    for key in SAMPLES:
        path = PROJECT / f"src/limner/samples/{ARTISTS[key][0]}.jpg"
        write_image(path, average_of(sitters[key], 448), quality=92)
    strip = np.hstack([average_of(sitters[key], 256) for key in STRIP])
    write_image(PROJECT / "docs/images/averages.jpg", strip)
    plotted = [Artist.load(name) for name in PLOTTED]
    save_figure(spread_figure(plotted), PROJECT / "docs/images/artists.png")
    comparison = limner.compare(study, "Modigliani", "Renoir")
    save_figure(comparison.figure(), PROJECT / "docs/images/comparison.png")


if __name__ == "__main__":
    main()
