"""Found landmarks beside the true ones, and their scores."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from limner.evaluation import metrics
from limner.evaluation.matching import full_box
from limner.face import Face
from limner.geometry.crop import Crop
from limner.markup import FEATURES, N_POINTS
from limner.notebook import Headlined

_NOWHERE = np.full((N_POINTS, 2), np.nan)


@dataclass(frozen=True, eq=False)
class Case:
    """One labelled face, and the face found for it; None if it was missed."""

    image: Path
    truth: Face
    found: Face | None

    @property
    def crop(self) -> Crop:
        """The crop of the true box, not turned, as the first paper frames its faces."""
        return Crop.from_box(full_box(self.truth.points))


@dataclass(frozen=True, eq=False)
class Evaluation(Headlined):
    """The scores of some labelled faces. Errors are in percent of the length named by `by`.

    A missed face counts as a failure, and in the curve and its area. It has no error, so it is in
    no mean: read `nme` together with `found`.

    Attributes:
        unreadable: one message for each image that was left out.
        provenance: the "model", limner's "version" and the "settings" that gave these faces.
    """

    cases: list[Case]
    by: str = "inter-ocular"
    unreadable: list[str] = field(default_factory=list)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Evaluation(faces={len(self.cases)}, nme={self.nme:.2f}, by={self.by!r})"

    def _headlines(self) -> Iterator[tuple[str, str]]:
        scores = self.summary()
        low, high = map(figure, scores["nme_interval"])
        yield "Faces found", f"{self.found} of {scores['faces']}, on {scores['points']} points"
        if scores["unscored"]:
            yield "Not scored", f"{scores['unscored']}, whose labels lack the {self.by} length"
        yield "NME, %", f"{figure(scores['nme'])} {self.by} (95% interval {low} to {high})"
        others = {name: nme for name, nme in scores["nme_by"].items() if name != self.by and nme}
        yield "", ", ".join(f"{figure(nme)} {name}" for name, nme in others.items())
        yield "Median, %", figure(scores["median"])
        yield f"AUC at {self.limit:g}%", figure(scores["auc"], 3)
        yield "Failures", f"{figure(scores['failure_rate'], 1)}% are missed or over {self.limit:g}%"
        yield "Usable", f"{figure(scores['usable'], 1)}%"
        if (correlation := scores["confidence_correlation"]) is not None:
            yield "Confidence", f"{correlation:.2f} rank correlation with the error"

    @property
    def limit(self) -> float:
        """The error past which a face is a failure."""
        return metrics.failure_limit(self.by)

    @cached_property
    def point_errors(self) -> np.ndarray:
        """`(M, 68)`; NaN for missed faces and missing points."""
        return metrics.point_errors(
            _stack(case.found for case in self.cases),
            _stack(case.truth for case in self.cases),
            by=self.by,
        )

    @cached_property
    def errors(self) -> np.ndarray:
        """Each face's NME: infinite if it was missed, NaN if its labels lack the normaliser."""
        truth = _stack(case.truth for case in self.cases)
        errors = metrics.labelled_mean(self.point_errors, axis=1)
        errors[np.isnan(errors)] = np.inf
        return np.where(metrics.NORMALISERS[self.by](truth) > 0, errors, np.nan)

    @property
    def scored_errors(self) -> np.ndarray:
        """`errors`, without the faces that cannot be scored."""
        return self.errors[~np.isnan(self.errors)]

    @property
    def found(self) -> int:
        """How many faces were found and scored."""
        return int(np.isfinite(self.errors).sum())

    @property
    def nme(self) -> float:
        """The mean error of the faces found."""
        found = self.errors[np.isfinite(self.errors)]
        return float(found.mean()) if len(found) else math.nan

    @property
    def confidences(self) -> np.ndarray:
        """The mean confidence of each found face's points; NaN for a missed face."""
        return np.array([c.found.confidence.mean() if c.found else np.nan for c in self.cases])

    def in_crops(self) -> tuple[np.ndarray, np.ndarray]:
        """The true and found `(M, 68, 2)` points of the faces found, in their crops' units."""
        pairs = [
            case.crop.to_units(np.stack([case.truth.points, case.found.points]))
            for case in self.cases
            if case.found
        ]
        truth, found = np.reshape(pairs, (-1, 2, N_POINTS, 2)).swapaxes(0, 1)
        return truth, found

    @property
    def kl_divergence(self) -> float:
        """How far the found points' spread over these faces is from the true points' spread."""
        truth, found = self.in_crops()
        shared = ~np.isnan(truth + found).any(axis=(0, 2))
        return metrics.kl_divergence(truth[:, shared], found[:, shared])

    def by_artist(self) -> dict[str, "Evaluation"]:
        """The faces of each folder, named by its path below the folder that holds them all."""
        folders: dict[tuple[str, ...], list[Case]] = {}
        for case in self.cases:
            folders.setdefault(case.image.absolute().parent.parts, []).append(case)
        shared = len(os.path.commonprefix([parts[:-1] for parts in folders]))  # noqa: RUF071
        return {
            "/".join(parts[shared:]): Evaluation(cases, self.by) for parts, cases in folders.items()
        }

    def summary(self) -> dict[str, Any]:
        """Every score, as `limner evaluate --json` prints it; what is undefined is None."""
        found, scored = np.isfinite(self.errors), self.scored_errors
        failures = metrics.failure_rate(scored, self.limit)
        per_point = metrics.labelled_mean(self.point_errors, axis=0)
        return plain(
            {
                **self.provenance,
                "nme": self.nme,
                "median": np.median(self.errors[found]) if self.found else None,
                "normaliser": self.by,
                "nme_interval": metrics.bootstrap_interval(self.errors[found]),
                "nme_by": {name: replace(self, by=name).nme for name in metrics.NORMALISERS},
                "faces": len(scored),
                "found": self.found,
                "unscored": len(self.cases) - len(scored),
                "points": int(np.isfinite(per_point).sum()),
                "auc": metrics.auc(scored, self.limit),
                "failure_limit": self.limit,
                "failure_rate": failures,
                "usable": 100 - failures,
                "confidence_correlation": metrics.rank_correlation(
                    self.confidences[found], self.errors[found]
                ),
                "per_feature": {
                    name: metrics.labelled_mean(per_point[part], axis=0)
                    for name, part in FEATURES.items()
                },
                "per_landmark": per_point.tolist(),
                "per_artist": {
                    name: {
                        "faces": len(own.scored_errors),
                        "found": own.found,
                        "nme": own.nme,
                        "kl": own.kl_divergence,
                    }
                    for name, own in self.by_artist().items()
                },
                "unreadable": self.unreadable,
            }
        )


def figure(value: float | None, digits: int = 2) -> str:
    """A score of a summary, for reading."""
    return "n/a" if value is None else f"{value:.{digits}f}"


def plain(value: Any) -> Any:
    """Nested values fit for JSON: floats rounded, and None in place of NaN and infinity."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return round(float(value), 4) if math.isfinite(value) else None
    return value


def _stack(faces: Iterable[Face | None]) -> np.ndarray:
    return np.array([face.points if face else _NOWHERE for face in faces], dtype=np.float64)
