"""The experiment of Yang, Zou and Patras (2014), and the shipped cascade beside other models.

`variants` trains on the Helen images alone: the paper's four variants, and a sweep of alpha.
`seeds` sets limner's own sketches against photos alone, with three seeds.
`models` scores dlib, the shipped cascade and the networks; `speed` times the first two.
Every face is located from the box of its true points.
"""

import argparse
import json
import subprocess
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from tables import publish, table

import limner
from limner.collection.labelled import read_labelled
from limner.detection.cpr import Cascade
from limner.drawing.figures import save_figure
from limner.evaluation.landmarks import Case, Evaluation
from limner.evaluation.plots import landmark_errors
from limner.geometry.crop import Crop
from limner.models import MODELS
from limner.training.classic.cascade import PAPER, train_cascade
from limner.training.classic.cascade_examples import SKETCH_STYLES, mix, read_examples
from limner.training.classic.cascade_views import make_views

LINE_ART = ("Comics", "Israhel_van_Meckenem", "Roy_Lichtenstein", "Utagawa_Kunisada")
SWEEP = (0.2, 0.4, 0.6, 0.8)


def read_sets(data):
    """By name, lists of (path, pixels, true face)."""

    def read(*folders, prefix=""):
        labelled = (item for folder in folders for item in read_labelled(data / folder))
        kept = (item for item in labelled if item[0].name.startswith(prefix))
        return [(path, limner.read_image(path), faces[0]) for path, faces in kept]

    return {
        "sketches": read("sketches"),
        "line art": read(*(f"artistic-faces/{artist}" for artist in LINE_ART)),
        "LFPW": read("300w/common", prefix="lfpw"),
        "indoor": read("300w/indoor"),
    }


def with_cascade(cascade):
    return lambda faces: [
        limner.Face(*cascade.locate(pixels, Crop.from_box(face.box))) for _, pixels, face in faces
    ]


def with_network(model):
    return lambda faces: [
        limner.detect(pixels, boxes=[face.box], model=model)[0] for _, pixels, face in faces
    ]


def run_dlib(options, faces):
    """Each face's points and seconds."""
    job = json.dumps([str(options.predictor), [(str(path), face.box) for path, _, face in faces]])
    worker = [options.peers, Path(__file__).with_name("dlib_boxes.py")]
    return json.loads(subprocess.check_output(worker, input=job, text=True))


def score(locate, sets):
    def evaluation(faces):
        pairs = zip(faces, locate(faces), strict=True)
        return Evaluation([Case(path, truth, found) for (path, _, truth), found in pairs])

    return {name: evaluation(faces) for name, faces in sets.items()}


def report(title, scores, plotted, options):
    sets = list(scores[plotted[0]])
    rows = [[name, *(own[each].nme for each in sets)] for name, own in scores.items()]
    publish(table(title, ["", *sets], rows), options.docs and options.docs / "sketches.md")
    for each in sets:
        figure = landmark_errors({name: scores[name][each] for name in plotted})
        name = f"{title.split()[0]}-{each.replace(' ', '-')}.png".lower()
        save_figure(figure, options.output / name)


def on_helen(options, photos, sketches, alpha, seed=0):
    """A cascade with the paper's settings."""
    # Each image has two views, so 10 initial shapes; 20 where there are half as many images.
    recipe = replace(PAPER, stages=options.stages, shapes=10 if alpha in (0, 1) else 5)
    views = make_views(mix(photos, sketches, alpha), 2, seed=seed)
    return with_cascade(train_cascade(views, recipe, seed=seed))


def variants(options, sets):
    helen, styles = [options.data / "300w/train"], (["edges"], ["paper"])
    photos, edges, composites = read_examples(helen, styles, prefix="helen")
    mixes = {
        "photos": ([], 1),
        "photos and edges, alpha 0.4": (edges, 0.4),
        "composites alone": (composites, 0),
        **{f"photos and composites, alpha {alpha}": (composites, alpha) for alpha in SWEEP},
    }
    scores = {name: score(on_helen(options, photos, *own), sets) for name, own in mixes.items()}
    plotted = [*list(mixes)[:3], "photos and composites, alpha 0.4"]
    report("Variants trained on Helen", scores, plotted, options)


def seeds(options, sets):
    helen, styles = [options.data / "300w/train"], (["tonal"], ["paper"])
    photos, tonal, composites = read_examples(helen, styles, prefix="helen")
    turns = zip(tonal, composites, cycle(SKETCH_STYLES))
    mixed = [own if style == "tonal" else composite for own, composite, style in turns]
    mixes = {
        "photos": ([], 1),
        "photos, composites and tonal sketches": (mixed, 0.6),
        "photos and tonal sketches": (tonal, 0.6),
    }
    rows, real = [], {"sketches": sets["sketches"]}
    for name, own in mixes.items():
        cascades = (on_helen(options, photos, *own, seed) for seed in (1, 2, 3))
        errors = [score(cascade, real)["sketches"].nme for cascade in cascades]
        rows.append([name, *errors, float(np.mean(errors))])
    text = table("Joint training, by seed", ["NME on sketches", "1", "2", "3", "Mean"], rows)
    publish(text, options.docs and options.docs / "sketches.md")


def models(options, sets):
    locators = {"cpr": with_cascade(Cascade.load(options.cascade))}
    if options.peers:
        locators["dlib"] = lambda faces: [limner.Face(p) for p, _ in run_dlib(options, faces)]
    locators |= {model: with_network(model) for model in options.networks}
    scores = {name: score(locate, sets) for name, locate in locators.items()}
    report("Models compared", scores, list(scores), options)
    for name, own in scores["cpr"].items():
        print(f"cpr's confidence against error, {name}: {own.summary()['confidence_correlation']}")


def speed(options, sets):
    cv2.setNumThreads(1)
    locate, faces, seconds = with_cascade(Cascade.load(options.cascade)), sets["LFPW"], []
    for face in faces:
        start = time.process_time()
        locate([face])
        seconds.append(time.process_time() - start)
    ours = 1000 * np.median(seconds)
    print(f"cpr: {ours:.2f} ms a face, the median of {len(faces)}")
    if options.peers:
        theirs = 1000 * np.median([seconds for _, seconds in run_dlib(options, faces)])
        print(f"dlib: {theirs:.2f} ms, which is {theirs / ours:.2f} times as long")


def main():
    parts = {"variants": variants, "seeds": seeds, "models": models, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--output", type=Path, default=Path("runs/sketches"), help="for plots")
    parser.add_argument("--docs", type=Path, help="the docs folder, to be brought up to date")
    parser.add_argument("--stages", type=int, default=PAPER.stages, help="of each variant")
    parser.add_argument("--cascade", type=Path, default=MODELS / "cpr.npz")
    parser.add_argument("--networks", nargs="*", default=["fast", "accurate"])
    parser.add_argument("--peers", help="the Python of an environment with dlib")
    parser.add_argument(
        "--predictor", type=Path, default="/usr/share/dlib/shape_predictor_68_face_landmarks.dat"
    )
    options = parser.parse_args()
    sets = read_sets(options.data)
    for part in options.parts:
        parts[part](options, sets)


if __name__ == "__main__":
    main()
