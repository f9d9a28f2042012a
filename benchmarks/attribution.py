"""Attribution among the painters of a collection, and checks that the scans do not give it away.

The first run takes a few minutes, for the textures; later ones read them from the cache.
"""

import argparse
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from tables import table

import limner
from limner.collection.sitters import measurable
from limner.geometry.crop import Crop
from limner.images import image_size, write_image
from limner.study.attribution import Accuracy, Classifier
from limner.study.features import Projection

FOLDS = StratifiedGroupKFold(10, shuffle=True, random_state=0)
# The faces of the levelled copies have this many pixels.
FACE = 48


def row(name, accuracy):
    low, high = accuracy.interval
    shares = (accuracy.right, accuracy.within(3), accuracy.calibration_error)
    right, top, error = (f"{share:.1%}" for share in shares)
    return [name, accuracy.count, right, f"{low:.0%} to {high:.0%}", top, error]


def fit(study, evidence, rows):
    chosen = {name: scores[rows] for name, scores in evidence.items()}
    return Classifier.fit(chosen, study.truth[rows], study.designs.works[rows], len(study.groups))


def nested(study):
    """Ten folds, with the PCA and the calibration fitted inside each: nothing sees a test work."""
    rows, probabilities = (
        np.flatnonzero(study.labelled),
        np.zeros((len(study.truth), len(study.groups))),
    )
    for train, test in FOLDS.split(rows, study.truth[rows], study.designs.works[rows]):
        scores = {}
        for name in ("geometry", "texture"):
            values, standardise = study.measures[name], name == "texture" and study.texture is True
            scores[name] = Projection.fit(values[rows[train]], standardise=standardise)(values)
        probabilities[rows[test]] = fit(study, scores, rows[train]).probabilities(scores)[
            rows[test]
        ]
    return Accuracy(probabilities[rows], study.truth[rows])


def forest(study):
    """The control again, by a classifier that can learn exact sizes."""
    trees = RandomForestClassifier(100, min_samples_leaf=2, random_state=0)
    arguments = {"groups": study.designs.works, "cv": FOLDS, "method": "predict_proba"}
    return Accuracy(
        cross_val_predict(trees, study.scan_qualities, study.truth, **arguments), study.truth
    )


def one_size(study):
    """A study of only the works that have the commonest size in pixels."""
    sizes = [image_size(sitter.work.path) for sitter in study.sitters]
    usual = max(set(sizes), key=sizes.count)
    sitters = tuple(s for s, size in zip(study.sitters, sizes, strict=True) if size == usual)
    return limner.Study(replace(study.collection, sitters=sitters), texture=study.texture), usual


def levelled(study, folder):
    """A study of copies in which all faces have one small size."""
    sitters = []
    for index, sitter in enumerate(study.sitters):
        crop = Crop.from_box(sitter.face.box, margin=2)
        # A random blur swamps whatever difference in sharpness is left.
        sigma = np.random.default_rng(index).uniform(0.3, 0.9)
        head = cv2.GaussianBlur(crop.cut(sitter.scan.image.pixels, 2 * FACE), (0, 0), sigma)
        box = limner.Face(crop.to_units(sitter.face.points) * 2 * FACE - 0.5).box
        write_image(path := folder / f"{index}.png", head)
        work, face = (
            replace(sitter.work, path=path),
            measurable(limner.detect(head, boxes=[box])[0]),
        )
        sitters.append(replace(sitter, work=work, face=face, digest=""))
    copy = limner.Study(replace(study.collection, sitters=tuple(sitters)), texture=study.texture)
    copy.designs = study.designs
    return copy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--vgg", action="store_true", help="the paper's texture; needs torch")
    options = parser.parse_args()
    # Among the files of one size, some painters have fewer works than there are folds.
    warnings.filterwarnings("ignore", "The least populated class")
    collection = limner.read_collection(options.data / "collections", pictures=True)
    study = limner.Study(collection, texture="vgg" if options.vgg else True)
    header = ["Evidence", "Faces", "Right", "95% interval", "First three", "Calibration error"]

    rows = [row(kind.capitalize(), study.accuracy(kind)) for kind in study.kinds]
    rows.append(row("Both, in ten nested folds", nested(study)))
    rows.append(
        row(
            "The 99 ratios", fit(study, {"ratios": study.scores["ratios"]}, study.labelled).accuracy
        )
    )
    title = (
        f"{len(study.groups)} painters, {len(collection.catalogue.works)} files, "
        f"{len(study.sitters)} usable faces, {study.labelled.sum()} distinct works"
    )
    print(table(title, header, rows))

    rows = [row("Size and sharpness alone", study.control)]
    rows.append(row("Size and sharpness alone, random forest", forest(study)))
    same, (width, height) = one_size(study)
    name = f"Only {width} x {height} px files ({len(same.groups)} painters)"
    rows += [row(f"{name}: {kind}", same.accuracy(kind)) for kind in same.kinds]
    rows.append(row(f"{name}: size and sharpness, forest", forest(same)))
    with tempfile.TemporaryDirectory() as folder:
        copy = levelled(study, Path(folder))
        rows += [row(f"Levelled copies: {kind}", copy.accuracy(kind)) for kind in copy.kinds]
    print(table("Controls", header, rows))


if __name__ == "__main__":
    main()
