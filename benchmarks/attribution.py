"""Attribution among the painters of a collection, and checks that the scans do not give it away.

The first run takes a few minutes, for VGG's features; later ones read them from the cache.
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
from limner.geometry.crop import Crop
from limner.images import image_size, write_image
from limner.study.attribution import Accuracy, Classifier
from limner.study.features import Projection, one_sided_offsets

FOLDS = StratifiedGroupKFold(10, shuffle=True, random_state=0)
# Levelled copies: faces of this many pixels for geometry, pictures of that many for texture.
FACE, PICTURE = 48, 128


def row(name, accuracy):
    low, high = accuracy.interval
    shares = (accuracy.right, accuracy.within(3), accuracy.calibration_error)
    right, top, error = (f"{share:.1%}" for share in shares)
    return [name, accuracy.count, right, f"{low:.0%} to {high:.0%}", top, error]


def fit(study, evidence, rows=slice(None)):
    chosen = {name: scores[rows] for name, scores in evidence.items()}
    return Classifier.fit(chosen, study.truth[rows], study.works[rows], len(study.groups))


def nested(study):
    """Ten folds, with the PCA and the calibration fitted inside each: nothing sees a test work."""
    offsets = one_sided_offsets(study.points).reshape(len(study.points), -1)
    probabilities = np.zeros((len(study.truth), len(study.groups)))
    for train, test in FOLDS.split(offsets, study.truth, study.works):
        scores = {
            "geometry": Projection.fit(offsets[train], standardise=True)(offsets),
            "texture": Projection.fit(study.textures[train])(study.textures),
        }
        probabilities[test] = fit(study, scores, train).probabilities(scores)[test]
    return Accuracy(probabilities, study.truth)


def forest(study):
    """The control again, by a classifier that can learn exact sizes."""
    trees = RandomForestClassifier(100, min_samples_leaf=2, random_state=0)
    arguments = {"groups": study.works, "cv": FOLDS, "method": "predict_proba"}
    return Accuracy(
        cross_val_predict(trees, study.scan_qualities, study.truth, **arguments), study.truth
    )


def one_size(study):
    """A study of only the works that have the commonest size in pixels."""
    sizes = [image_size(sitter.work.path) for sitter in study.sitters]
    usual = max(set(sizes), key=sizes.count)
    sitters = tuple(s for s, size in zip(study.sitters, sizes, strict=True) if size == usual)
    return limner.Study(replace(study.collection, sitters=sitters), texture=True), usual


def levelled(study, folder):
    """A study of copies in which all faces have one small size, and all pictures another."""
    sitters = []
    for index, sitter in enumerate(study.sitters):
        random, pixels = np.random.default_rng(int(sitter.digest, 16)), sitter.scan.image.pixels
        height, width = pixels.shape[:2]
        square = Crop((width - 1) / 2, (height - 1) / 2, min(width, height)).cut(pixels, PICTURE)
        crop = Crop.from_box(sitter.face.box, margin=2)
        head = crop.cut(pixels, 2 * FACE)
        # A random blur swamps whatever difference in sharpness is left.
        square, head = (
            cv2.GaussianBlur(p, (0, 0), random.uniform(0.3, 0.9)) for p in (square, head)
        )
        box = limner.Face(crop.to_units(sitter.face.points) * 2 * FACE - 0.5).box
        write_image(path := folder / f"{index}.png", square)
        work, face = replace(sitter.work, path=path), limner.detect(head, boxes=[box])[0]
        sitters.append(replace(sitter, work=work, face=face, digest=""))
    copy = limner.Study(replace(study.collection, sitters=tuple(sitters)), texture=True)
    copy.works = study.works
    return copy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    # Among the files of one size, some painters have fewer works than there are folds.
    warnings.filterwarnings("ignore", "The least populated class")
    collection = limner.read_collection(parser.parse_args().data / "collections", pictures=True)
    study = limner.Study(collection, texture=True)
    header = ["Evidence", "Faces", "Right", "95% interval", "First three", "Calibration error"]

    rows = [row(kind.capitalize(), study.accuracy(kind)) for kind in study.kinds]
    rows.append(row("Both, in ten nested folds", nested(study)))
    rows.append(row("The 99 ratios", fit(study, {"ratios": study.scores["ratios"]}).accuracy))
    title = (
        f"{len(study.groups)} painters, {len(collection.catalogue.works)} files, "
        f"{len(study.sitters)} usable faces, {len(set(study.works))} distinct works"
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
