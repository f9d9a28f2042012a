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
    "limner accurate": ("accurate", None),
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
        """Artistic-Faces under each of `METHODS` whose network is there."""
        return {
            label: self.evaluate("art", model, fit)
            for label, (model, fit) in METHODS.items()
            if model in self.models
        }


def comparison(bench):
    rows = [[f"{name}, published", *figures] for name, figures in PUBLISHED.items()]
    for label, (model, fit) in {**METHODS, "limner fast": ("fast", None)}.items():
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
        ocular, *others = scores["nme_by"].values()
        interval = "{:.2f} to {:.2f}".format(*scores["nme_interval"])
        rest = f"{scores['auc']:.3f}", scores["failure_rate"], scores["confidence_correlation"]
        rows.append([f"limner {model}", ocular, interval, *others, *rest])
    header = ["", "Inter-ocular", "95% interval", "Inter-pupil", "Box diagonal", "AUC"]
    return table("Artistic-Faces", [*header, "Failures, %", "Confidence against error"], rows)


def augmentations(bench):
    rows = [
        [
            name,
            *(
                f"{bench.nme('art', name, fit):.2f} ({theirs:.2f})"
                for fit, theirs in zip(PAPER_FITS, published, strict=True)
            ),
            *(bench.nme(other, name, "E") for other in ("caricatures", "common")),
        ]
        for name, published in AUGMENTATIONS.items()
        if name in bench.models
    ]
    header = ["Augmentation", *PAPER_FITS, "Caricatures, E", "300-W common, E"]
    return table("Augmentation, on Artistic-Faces (theirs in brackets)", header, rows)


def network_options(bench):
    """Every other network of the folder, against the one with both augmentations."""
    names = [name for name in bench.models if name not in (*SHIPPED, *AUGMENTATIONS)]
    rows = [
        [
            name,
            *(bench.nme("art", name, fit) for fit in PAPER_FITS),
            *(bench.nme(other, name, "E") for other in ("caricatures", "common")),
        ]
        for name in ("both", *names)
    ]
    header = ["Network", *PAPER_FITS, "Caricatures, E", "300-W common, E"]
    return table("Network and training options, on Artistic-Faces", header, rows)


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
    artists = list(columns["limner accurate"])
    rows = [[name.replace("_", " "), *(kl[name] for kl in columns.values())] for name in artists]
    rows.append(["Mean", *(float(np.mean(list(kl.values()))) for kl in columns.values())])
    return table("KL divergence from the true points, by artist", ["", *columns], rows)


TABLES = (comparison, normalisers, variants, augmentations, network_options, divergences)
