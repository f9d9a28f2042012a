"""How much of the world's art limner finds: profiles, coins, cartoons, icons, any way up.

docs/model-card.md gives the rule for each row. The faces are kept in the output folder, so a
second run with the same model only counts.
"""

import argparse
import csv
import hashlib
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from tables import table

import limner
from limner.collection.labelled import read_labelled
from limner.collection.walk import find_images
from limner.detection.detector import get_detector
from limner.evaluation.matching import centred_in, finds, match_faces
from limner.evaluation.metrics import nme
from limner.formats.coco import read_boxes
from limner.geometry.resizing import shrunk
from limner.training.data.shut_eyes import eye_opening


class Faces:
    """A model's faces in the evaluation folders."""

    def __init__(self, data, model, min_score, output):
        self.data = data
        self.detector = get_detector(model, threads=1, min_score=min_score)
        self.output = output / self.detector.fingerprint

    def of(self, path, change=None):
        name = hashlib.sha256(f"{path.resolve()} {change and change.__name__}".encode()).hexdigest()
        saved = self.output / f"{name[:20]}.npy"
        if not saved.exists():
            pixels = limner.read_image(path)
            faces = self.detector.detect(change(pixels) if change else pixels)
            self.output.mkdir(parents=True, exist_ok=True)
            np.save(saved, [[face.score, *face.points.ravel()] for face in faces])
        return [limner.Face(row[1:].reshape(-1, 2), score=row[0]) for row in np.load(saved)]

    def in_box(self, path, box):
        return self.detector.detect(limner.read_image(path), boxes=[box])[0]


def size_of(box):
    return max(box[2] - box[0], box[3] - box[1])


def percent(values):
    return f"{100 * np.mean(list(values)):.1f}%"


def coins(faces):
    def head(path):
        height, width = limner.read_image(path).shape[:2]
        middle = (0.25 * width, 0.3 * height, 0.75 * width, 0.7 * height)
        fitting = (face for face in faces.of(path) if centred_in(face.box, middle))
        return next((f for f in fitting if 0.15 <= (f.box[3] - f.box[1]) / height <= 0.55), None)

    heads = [head(path) for path in find_images(faces.data / "world/test/coins")]
    yield "Coins found", percent(map(bool, heads))
    yield "Median turn on coins", f"{np.median([abs(face.turn) for face in heads if face]):.0f}"


def boxed(title, folder, rule):
    def measure(faces):
        found = (
            any(rule(face.box, label.box) for face in faces.of(path))
            for path, labels in read_boxes(faces.data / folder).items()
            for label in labels
            if not label.iscrowd
        )
        yield title, percent(found)

    return measure


def within(box, label):
    return centred_in(box, label) and 0.15 <= size_of(box) / size_of(label) <= 1.6


def chinese(faces):
    works = find_images(faces.data / "world/test/chinese")
    yield "Chinese figure paintings with a face found", percent(bool(faces.of(w)) for w in works)


def false_faces(faces):
    for title, folder in (
        ("works without people", "styles/test"),
        ("flowers", "world/test/flowers"),
    ):
        counts = [len(faces.of(path)) for path in find_images(faces.data / folder)]
        yield f"False faces per 100 {title}", f"{100 * np.mean(counts):.1f}"


def profiles(faces):
    errors = []
    for path, (truth,) in read_labelled(faces.data / "profiles/test"):
        misses = (np.linalg.norm(face.points - truth.points, axis=1) for face in faces.of(path))
        errors.append(100 * min(map(np.nanmean, misses), default=np.inf) / size_of(truth.box))
    yield "Profiles usable", percent(np.array(errors) < 6)
    yield "Profiles' median error", f"{np.median(errors):.2f}"


def upside_down(pixels):
    return cv2.rotate(shrunk(pixels, 384), cv2.ROTATE_180)


def grey_negative(pixels):
    grey = cv2.cvtColor(shrunk(pixels, 384), cv2.COLOR_RGB2GRAY)
    return 255 - cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def faded(pixels):
    return np.rint(128 + 0.15 * (shrunk(pixels, 384) - 128.0)).astype(np.uint8)


def prints(faces):
    @cache
    def small_truth(path, truth):
        pixels = limner.read_image(path)
        size = np.array(shrunk(pixels, 384).shape[1::-1])
        return (truth.points + 0.5) * size / pixels.shape[1::-1] - 0.5, size

    labelled = list(read_labelled(faces.data / "artistic-faces"))
    for title, change in (
        ("upside down", upside_down),
        ("as a grey negative", grey_negative),
        ("at 15% contrast", faded),
    ):
        usable = []
        for path, (truth,) in labelled:
            points, size = small_truth(path, truth)
            points = size - 1 - points if change is upside_down else points
            usable.append(any(nme(face.points, points) < 12 for face in faces.of(path, change)))
        yield f"Artistic-Faces {title}", percent(usable)


def pose(faces):
    with (faces.data / "pose/turns.csv").open() as file:
        rows = list(csv.DictReader(file))
    misses = []
    for row in rows:
        box = tuple(float(row[edge]) for edge in ("x0", "y0", "x1", "y1"))
        misses.append(
            faces.in_box(faces.data / "pose" / row["file"], box).turn - float(row["turn"])
        )
    yield "Mean error of `turn`, degrees", f"{np.abs(misses).mean():.2f}"


def shut_eyes(faces):
    labelled = read_labelled(faces.data / "300w/indoor")
    shut = sorted(labelled, key=lambda pair: eye_opening(pair[1][0].points))[:15]
    found = (match_faces([truth], faces.of(path))[0] for path, (truth, *_) in shut)
    openings = [eye_opening(face.points) for face in found if face]
    yield "Opening of shut eyes", f"{np.mean(openings):.3f}"


def ancestry(faces):
    """The sitters have no labels, so the error is that between a photo and its mirror image."""

    def mirrored(pixels):
        return cv2.flip(pixels, 1)

    for group in sorted((faces.data / "sitters/test").iterdir()):
        pairs = []
        for path in find_images(group):
            height, width = limner.read_image(path).shape[:2]
            middle = (0.3 * width, 0.3 * height, 0.7 * width, 0.7 * height)
            both = (faces.of(path), faces.of(path, mirrored))
            one, other = (
                next((f for f in some if centred_in(f.box, middle)), None) for some in both
            )
            back = other and other.points[limner.markup.MIRROR] * (-1, 1) + (width - 1, 0)
            gap = nme(back, one.points, by="box-diagonal") if one and other else np.nan
            pairs.append((bool(one), one.confidence[one.visible].mean() if one else np.nan, gap))
        found, confidence, gap = np.nanmean(pairs, axis=0)
        yield (
            f"{group.name}: found; confidence; mirror gap",
            (f"{round(found * len(pairs))} of {len(pairs)}; {confidence:.2f}; {gap:.2f}"),
        )


MEASURES = {
    "coins": coins,
    "cartoons": boxed("Cartoon faces found", "world/test/cartoons", within),
    "icons": boxed("Icons' heads found", "world/test/icons", within),
    "chinese": chinese,
    "heads": boxed("Painted heads found", "painted-heads/test", finds),
    "false": false_faces,
    "profiles": profiles,
    "prints": prints,
    "pose": pose,
    "eyes": shut_eyes,
    "ancestry": ancestry,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"some of {', '.join(MEASURES)}")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--output", type=Path, default=Path("runs/range"))
    parser.add_argument("--model", default="accurate")
    parser.add_argument("--min-score", type=float, default=0.5)
    options = parser.parse_args()

    cv2.setNumThreads(1)
    faces = Faces(options.data, options.model, options.min_score, options.output)
    rows = [row for name in options.measures or MEASURES for row in MEASURES[name](faces)]
    print(table(f"The range of `{options.model}`", ["Measure", "Measured"], rows))


if __name__ == "__main__":
    main()
