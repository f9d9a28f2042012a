"""Fit the constants of correction and tuning, and measure what those steps are worth.

The constants are fitted on the training photos that the networks never saw, and on artistic copies
of them. The test sets only measure.
"""

import argparse
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from tables import publish, table

import limner
from limner.collection.labelled import read_labelled
from limner.detection.bundle import shipped_bundle
from limner.detection.fitting import CONSTANTS, Constants, fit_points
from limner.evaluation.metrics import nme
from limner.formats.record import Record
from limner.formats.registry import write_records
from limner.training.data.deform import deform
from limner.training.data.pictures import is_held_out
from limner.training.networks.shapes import fit_shape_models


def held_out(data, output):
    """The held-out photos, and two artistic copies of each."""
    photos = [
        Record(str(image.resolve()), faces)
        for folder in ("300w/train", "wflw")
        for image, faces in read_labelled(data / folder)
        if is_held_out(image)
    ]
    listed, copies = output / "held-out.jsonl", output / "held-out"
    write_records(photos, listed, "jsonl")
    limner.augment(listed, copies, styles=data / "styles/train", copies=2, texture="fast")
    return [*read_labelled(listed), *read_labelled(copies)]


def shapes_in(folder):
    labelled = read_labelled(folder)
    return np.array([faces[0].points for image, faces in labelled if not is_held_out(image)])


def estimates(labelled, model):
    """For each face: the maps, their expected positions and spreads, and the truth, in units."""
    results = []
    for image, (truth, *_) in labelled:
        (face,) = limner.detect(image, boxes=[truth.box], model=model, fit="E", threads=1)
        heat = limner.heatmaps(image, face, model=model, threads=1)
        cells = (np.arange(heat.maps.shape[-1]) + 0.5) / heat.maps.shape[-1]
        marginals = np.stack([heat.maps.sum(axis=axis) for axis in (1, 2)], axis=1)
        points = marginals @ cells
        spread = np.sqrt((marginals @ cells**2 - points**2).sum(axis=1))
        results.append((heat.maps, points, spread, heat.crop.to_units(truth.points)))
    return results


def score(faces, fit, constants=CONSTANTS, models=None):
    models = models or shipped_bundle().shapes
    fitted = [fit_points(*seen, fit, models, constants=constants) for *seen, _ in faces]
    return float(nme(np.array(fitted), np.array([truth for *_, truth in faces])).mean())


def search(faces, models):
    """The constants under which ECT errs least."""

    def error(logarithms):
        return score(faces, "ECT", Constants(*np.exp(logarithms)), models)

    start = np.log(astuple(CONSTANTS))
    simplex = [start, *(start + np.diag([1.5, 0.3, 1.5, 1.5]))]
    best = minimize(
        error, start, method="Nelder-Mead", options={"maxfev": 60, "initial_simplex": simplex}
    )
    return Constants(*(float(f"{value:.2g}") for value in np.exp(best.x)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--output", type=Path, default=Path("runs/fitting"))
    parser.add_argument("--model", default="accurate")
    parser.add_argument("--search", action="store_true", help="fit the constants first")
    parser.add_argument("--docs", type=Path, help="the docs folder, to be brought up to date")
    options = parser.parse_args()

    data = options.data
    sets = {
        "Held out": held_out(data, options.output),
        "Artistic-Faces": read_labelled(data / "artistic-faces"),
        "Caricatures": read_labelled(data / "caricatures"),
    }
    sets = {name: estimates(labelled, options.model) for name, labelled in sets.items()}
    natural, art = shapes_in(data / "300w/train"), shapes_in(data / "art-faces")
    rng = np.random.default_rng(0)
    deformed = np.array([deform(points.astype(float), rng) for points in natural])
    shapes = {
        "photos": fit_shape_models(natural),
        "photos, art": fit_shape_models(np.concatenate([natural, art])),
        "photos, art, deformed": fit_shape_models(np.concatenate([natural, art, deformed])),
    }
    constants = search(sets["Held out"], shapes["photos, art"]) if options.search else CONSTANTS
    print(constants, end="\n\n")

    def row(fit, detail, source):
        own = replace(constants, detail=detail)
        scores = (score(faces, fit, own, shapes.get(source)) for faces in sets.values())
        return [
            fit,
            "-" if fit == "E" else "yes" if detail else "no",
            source,
            *(f"{value:.2f}" for value in scores),
        ]

    rows = [row("E", 0, "-")]
    rows += [row(fit, 0, "photos") for fit in ("ECT", "ECpTp:out")]
    rows += [row("ECT", constants.detail, source) for source in shapes]
    rows += [row(fit, constants.detail, "photos, art") for fit in ("EC", "ECpTp:jaw", "ECpTp:out")]
    header = ["Fit", "Off the model", "Shape models from", *sets]
    title = f"Correction and tuning of `{options.model}`"
    publish(table(title, header, rows), options.docs and options.docs / "paper.md")


if __name__ == "__main__":
    main()
