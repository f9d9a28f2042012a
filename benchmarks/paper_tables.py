"""The first paper's tables, with our figures beside theirs. `paper.py` runs this."""

import math
from functools import cache

import numpy as np
from tables import table

import limner
from limner.detection.fitting import FITS

SHIPPED = ("accurate", "fast")
PAPER_FITS = ("E", "ECT", "ECpTp:out")
# The networks of the ablation folder, by file name.
AUGMENTATIONS = {
    "basic": (5.93, 5.33, 5.37),
    "geometry": (6.75, 5.60, 5.93),
    "texture": (5.10, 4.84, 4.63),
    "both": (5.06, 4.81, 4.52),
}
# The three detectors that the paper's figures compare, as we rebuild them.
METHODS = {
    "ECT": ("basic", "ECT"),
    "ECT, augmented": ("both", "ECT"),
    "ECpTp, augmented": ("both", "ECpTp:out"),
}
PUBLISHED = {
    "MDM": (4.83, 7.07, 10.67, 5.63),
    "SAN": (3.41, 9.74, 14.50, 5.60),
    "DAN": (3.19, 16.05, 18.66, 5.21),
    "ECT": ("4.66 (inter-pupil)", 6.26, 10.52, 5.21),
    "The Face of Art": (3.29, 3.67, 5.52, 4.52),
}


class Bench:
    """The test sets and the networks; each evaluation is made once."""

    def __init__(self, sets, ablation):
        self.sets = sets
        self.models = {name: name for name in SHIPPED}
        self.models |= {path.stem: path for path in sorted(ablation.glob("*.onnx"))}
        self.evaluate = cache(self._evaluate)

    def _evaluate(self, name, model, fit, unaided=False):
        return limner.evaluate(self.sets[name], model=self.models[model], fit=fit, unaided=unaided)

    def nme(self, name, model, fit):
        return self.evaluate(name, model, fit).nme if model in self.models else math.nan

    def methods(self):
        """Artistic-Faces by the paper's methods, or else by `accurate` under its variants."""
        if all(model in self.models for model, _ in METHODS.values()):
            chosen = {**METHODS, "limner accurate": ("accurate", None)}
        else:
            chosen = {fit: ("accurate", fit) for fit in PAPER_FITS}
        return {label: self.evaluate("art", *method) for label, method in chosen.items()}


def comparison(bench):
    rows = [[f"{name}, published", *figures] for name, figures in PUBLISHED.items()]
    for label, (model, fit) in (
        METHODS | {f"limner {name}": (name, None) for name in SHIPPED}
    ).items():
        if model in bench.models:
            others = ("common, augmented", "indoor, augmented", "art")
            natural = bench.evaluate("common", model, fit, unaided=True)
            found = f"{natural.nme:.2f} ({natural.found})"
            name = label if model in SHIPPED else f"{label}, our small network"
            rows.append([name, found, *(bench.nme(other, model, fit) for other in others)])
    header = ["", "300-W common, unaided (faces found)", "common, augmented"]
    header += ["test set, augmented", "Artistic-Faces"]
    return table("Natural, augmented and artistic faces", header, rows)


def normalisers(bench):
    rows = [["The Face of Art, published", 4.52, None, 6.47, 2.01, None, None, None]]
    for model in SHIPPED:
        scores = bench.evaluate("art", model, None).summary()
        by = ("inter-ocular", "inter-pupil", "box-diagonal")
        ocular, *others = (scores["nme_by"][name] for name in by)
        interval = "{:.2f} to {:.2f}".format(*scores["nme_interval"])
        rest = f"{scores['auc']:.3f}", scores["failure_rate"], scores["confidence_correlation"]
        rows.append([f"limner {model}", ocular, interval, *others, *rest])
    header = ["", "Inter-ocular", "95% interval", "Inter-pupil", "Box diagonal", "AUC"]
    return table("Artistic-Faces", [*header, "Failures, %", "Confidence against error"], rows)


def ablation(bench):
    """The four augmentations, then every other network of the ablation folder."""

    def cell(ours, theirs):
        return ("-" if math.isnan(ours) else f"{ours:.2f}") + (f" ({theirs:.2f})" if theirs else "")

    rows = []
    for name in {**AUGMENTATIONS, **bench.models}:
        if name not in SHIPPED:
            ours = (bench.nme("art", name, fit) for fit in PAPER_FITS)
            others = (bench.nme(other, name, "E") for other in ("caricatures", "common"))
            rows.append([name, *map(cell, ours, AUGMENTATIONS.get(name, [None] * 3)), *others])
    header = ["Network", *PAPER_FITS, "Caricatures, E", "300-W common, E"]
    return table("The ablation, on Artistic-Faces (theirs in brackets)", header, rows)


def variants(bench):
    sets = {"Artistic-Faces": "art", "Caricatures": "caricatures"}
    rows = [
        [model, title, *(bench.nme(name, model, fit) for fit in FITS)]
        for model in SHIPPED
        for title, name in sets.items()
    ]
    return table("Fitting variants", ["Model", "Set", *FITS], rows)


def divergences(bench):
    columns = {
        label: {name: own.kl_divergence for name, own in evaluation.by_artist().items()}
        for label, evaluation in bench.methods().items()
    }
    artists = list(columns["ECT"])
    rows = [[name.replace("_", " "), *(kl[name] for kl in columns.values())] for name in artists]
    rows.append(["Mean", *(float(np.mean(list(kl.values()))) for kl in columns.values())])
    return table("KL divergence from the true points, by artist", ["", *columns], rows)


TABLES = (comparison, normalisers, variants, ablation, divergences)
