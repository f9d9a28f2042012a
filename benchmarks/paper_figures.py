"""The first paper's figures. `paper.py` runs this."""

import numpy as np
import skimage.data
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

import limner
from limner.collection.labelled import read_labelled
from limner.drawing.sheet import contact_sheet
from limner.drawing.spreads import spread_figure
from limner.evaluation.plots import error_curves
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.geometry.procrustes import align
from limner.images import read_image
from limner.markup import FEATURES, NOSE_TIP
from limner.shape.offsets import apply_offsets
from limner.study.artist import Artist
from limner.study.average_portrait import Averager
from limner.style.embedding import PICTURE_SIZE, embed

ARTISTS = ("Amedeo_Modigliani", "Utagawa_Kunisada", "Raphael")
BLUE, ORANGE, GREEN = "#2563eb", "#c2410c", "#15803d"


def faces_of(labelled, count=None):
    """(image, face) for `count` faces, spread evenly over the set."""
    faces = [(image, face) for image, faces in read_labelled(labelled) for face in faces]
    return faces[:: max(1, len(faces) // count)][:count] if count else faces


def bare(axes, title):
    axes.set(xticks=[], yticks=[], aspect="equal")
    axes.set_title(title, fontsize=10)


def texture_gap(bench):
    """t-SNE of Gram embeddings, with the distance from art to its nearest photo or copy."""
    groups = {"natural": "common", "augmented": "common, augmented", "artistic": "art"}
    count = min(len(faces_of(bench.sets[name])) for name in groups.values())
    vectors = {
        label: np.array(
            [
                embed(Crop.from_box(face.box).cut(read_image(image), PICTURE_SIZE))
                for image, face in faces_of(bench.sets[name], count)
            ]
        )
        for label, name in groups.items()
    }
    tsne = TSNE(perplexity=min(30, count), random_state=0)
    places = tsne.fit_transform(np.vstack(list(vectors.values()))).reshape(3, count, 2)
    figure = Figure(figsize=(6.4, 5.2), layout="constrained")
    axes = figure.subplots()
    for (label, own), spots, colour in zip(
        vectors.items(), places, (BLUE, GREEN, ORANGE), strict=True
    ):
        gap = NearestNeighbors(n_neighbors=1).fit(own).kneighbors(vectors["artistic"])[0].mean()
        note = "" if label == "artistic" else f": {gap:.3f} from a work of art to its nearest"
        axes.scatter(*spots.T, s=16, color=colour, label=label + note)
    bare(axes, f"t-SNE of VGG16 Gram embeddings, {count} faces of each kind")
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def point_spread(bench):
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    panels = figure.subplots(1, 4)
    for column, (label, name) in enumerate((("Natural", "common"), ("Artistic", "art"))):
        faces = faces_of(bench.sets[name], 80)
        units = align(np.array([face.points for _, face in faces]), mean_face())
        eyes = [units[:, FEATURES[eye]].mean(axis=1) for eye in ("left_eye", "right_eye")]
        five = np.stack([*eyes, *units[:, [NOSE_TIP, 48, 54]].swapaxes(0, 1)], axis=1)
        for axes, shapes in zip(panels[column::2], (units, five), strict=True):
            colours = np.tile(np.arange(shapes.shape[1]) % 10, len(shapes))
            axes.scatter(*shapes.reshape(-1, 2).T, s=3, c=colours, cmap="tab10", vmax=9)
            spread = 100 * np.sqrt(shapes.var(axis=0).sum(axis=1)).mean()
            bare(axes, f"{label}, {shapes.shape[1]} points\nspread {spread:.1f}% of the crop")
            axes.set(xlim=(-0.06, 1.06), ylim=(1.04, -0.08))
    return figure


def curves(bench):
    return error_curves(bench.methods())


def points_by_method(bench, artist):
    """The artist's cases, and their points: true, and by each method."""
    found = {label: own.by_artist()[artist].cases for label, own in bench.methods().items()}
    cases = found["ECT"]
    points = {label: [case.found.points for case in own] for label, own in found.items()}
    points = {"True points": [case.truth.points for case in cases], **points}
    return cases, {label: np.array(own) for label, own in points.items()}


def artist_distribution(bench):
    """Modigliani's artist model, from the true points and from each method's."""
    _, points = points_by_method(bench, ARTISTS[0])
    models = [Artist.from_points(own, label) for label, own in points.items()]
    return spread_figure(models)


def averages(bench, size=200):
    cells, labels = [], []
    for artist in ARTISTS:
        cases, points = points_by_method(bench, artist)
        images = [read_image(case.image) for case in cases]
        for label, shapes in points.items():
            averager = Averager.fit(shapes, size)
            cells.append(averager.average(map(averager.warp, images, shapes)))
            labels.append(label)
        cuts = [Crop.from_box(c.truth.box, margin=1.8) for c in cases]
        unaligned = [crop.cut(image, size) for crop, image in zip(cuts, images, strict=True)]
        cells.append(np.mean(unaligned, axis=0).astype(np.uint8))
        labels.append("Unaligned")
    return contact_sheet(cells, labels, columns=len(cells) // len(ARTISTS), cell=size)


def warps(bench, size=200):
    """NASA's portrait of Eileen Collins, warped to the mean of each method's artist model."""
    photo = skimage.data.astronaut()
    face = limner.detect(photo)[0]
    crop = Crop.from_box(face.box, margin=2)
    cells, labels = [], []
    for artist in (ARTISTS[0], "Fernand_Leger"):
        cells.append(crop.cut(photo, size))
        labels.append(f"To {artist.rpartition('_')[2]}, by:")
        for label, shapes in points_by_method(bench, artist)[1].items():
            moved = apply_offsets(face.points, Artist.from_points(shapes).mean)
            cells.append(crop.cut(limner.warp(photo, face.points, moved), size))
            labels.append(label)
    return contact_sheet(cells, labels, columns=len(cells) // 2, cell=size)


FIGURES = (texture_gap, point_spread, curves, artist_distribution, averages, warps)
