"""Where a portrait belongs in a collection: the nearest works, the likeliest artists, and why."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from limner.collection.scans import CloseUp, cut_close_up
from limner.collection.sitters import Sitter, doubt_about
from limner.face import Face
from limner.images import ImageSource, read_reduced
from limner.markup import FEATURES, N_POINTS
from limner.shape.natural import natural_face
from limner.shape.offsets import face_offsets
from limner.shape.proportions import PROPORTIONS, percent_changes
from limner.study import repeats
from limner.study.analysis import Study
from limner.study.attribution import Accuracy, Classifier
from limner.study.features import one_sided_offsets
from limner.style.embedding import embed

# The parts of the face between which the geometric evidence is shared out.
PARTS = {
    "outline": FEATURES["jaw"],
    "brows": slice(FEATURES["left_brow"].start, FEATURES["right_brow"].stop),
    "nose": FEATURES["nose"],
    "eyes": slice(FEATURES["left_eye"].start, FEATURES["right_eye"].stop),
    "mouth": FEATURES["mouth"],
}


@dataclass(frozen=True)
class Trait:
    """A proportion, in percent from natural: in the portrait, the likeliest group, and the rest."""

    measure: str
    here: float
    group: float
    others: float

    def __str__(self) -> str:
        here, group, others = (f"{round(p):+d}%" for p in (self.here, self.group, self.others))
        name = self.measure.replace("_", " ")
        return f"{name}, from natural: {here} here, {group} in their works, {others} in the rest"


@dataclass(frozen=True, eq=False)
class Likeness:
    """How a portrait compares with a collection.

    Attributes:
        kind: "geometry", or "both" with texture.
        nearest: works and the cosine of their style signatures with the portrait's, nearest first.
        ranking: groups and their probabilities, given that the portrait belongs to one of them.
        evidence: for texture and each part of the face, the factor by which it raises the odds of
            the first group over the typical one; the strongest first.
        traits: proportions in which the portrait and the first group both stand out.
        accuracy: of this way of ranking, on the collection's own works.
        same_work: the portrait's own files in the collection, which were set aside.
        cautions: reasons to trust the result less.
    """

    face: Face
    close_up: CloseUp
    kind: str
    nearest: list[tuple[Sitter, float]]
    ranking: list[tuple[str, float]]
    evidence: list[tuple[str, float]]
    traits: list[Trait]
    accuracy: Accuracy | None
    same_work: list[Sitter]
    cautions: list[str]

    def summary(self) -> dict[str, Any]:
        """The result as plain values, for JSON."""
        return {
            "by": self.kind,
            "nearest": [
                {"file": s.work.name, "title": s.work.title, "group": s.group, "likeness": cosine}
                for s, cosine in self.nearest
            ],
            "ranking": [{"group": group, "probability": chance} for group, chance in self.ranking],
            "evidence": dict(self.evidence),
            "traits": [asdict(trait) for trait in self.traits],
            "accuracy": self.accuracy.summary() if self.accuracy else None,
            "same_work": [sitter.work.name for sitter in self.same_work],
            "cautions": self.cautions,
        }

    def sheet(self, size: int = 256) -> np.ndarray:
        """A picture of the portrait's face, then those of the nearest works."""
        from limner.drawing.sheet import contact_sheet

        close_ups = [self.close_up, *(sitter.close_up() for sitter, _ in self.nearest)]
        labels = [f"{cosine:.2f} {s.group or s.work.title}" for s, cosine in self.nearest]
        faces = [close_up.thumbnail(size, margin=1.8) for close_up in close_ups]
        return contact_sheet(
            faces, ["This portrait", *labels], columns=min(len(faces), 6), cell=size
        )


def compare(study: Study, image: ImageSource, face: Face, *, count: int = 5) -> Likeness:
    """Compare a face in an image with a collection, and name its `count` nearest works."""
    scan = read_reduced(image)
    close_up = cut_close_up(scan.pixels, scan.from_full(face))
    itself = repeats.faces_like(close_up.thumbnail(repeats.THUMBNAIL_SIZE), study.thumbnails)
    hidden = np.isin(study.works, study.works[itself])

    kind = study.kinds[-1]
    scores = study.project(face.points, None if study.textures is None else embed(image))
    own, others = study.signatures(kind, scores)[0], study.signatures(kind)
    cosines = others @ own / np.maximum(np.linalg.norm(others, axis=1) * np.linalg.norm(own), 1e-12)
    order = [index for index in np.argsort(-cosines) if not hidden[index]][:count]

    ranking, evidence, traits = [], [], []
    if classifier := study.classifier_without(kind, hidden):
        probabilities = classifier.probabilities(scores)[0]
        places = np.argsort(-probabilities)
        ranking = [(study.groups[place], float(probabilities[place])) for place in places]
        evidence = _evidence(study, classifier, face, scores, places[0])
        traits = _traits(study, face, places[0], hidden)

    cautions = [note for note in (study.texture_note,) if note]
    if doubt := doubt_about(face):
        cautions.append(f"This face would be left out of a collection ({doubt})")
    return Likeness(
        face=face,
        close_up=close_up,
        kind=kind,
        nearest=[(study.sitters[index], float(cosines[index])) for index in order],
        ranking=ranking,
        evidence=evidence,
        traits=traits,
        accuracy=study.accuracy(kind),
        same_work=[study.sitters[index] for index in np.flatnonzero(hidden)],
        cautions=cautions,
    )


def _evidence(
    study: Study, classifier: Classifier, face: Face, scores: dict[str, np.ndarray], group: int
) -> list[tuple[str, float]]:
    """The classifier is linear, so its log odds split exactly between the things it measures."""
    leads = {
        name: weights[:, group] - weights.mean(axis=1)
        for name, weights in classifier.weights.items()
    }
    projection = study.projections["geometry"]
    departures = one_sided_offsets(face.points[None]).ravel() - projection.centre
    by_point = (departures * (projection.axes @ leads["geometry"])).reshape(N_POINTS, 2)
    log_odds = {part: by_point[indices].sum() for part, indices in PARTS.items()}
    if "texture" in leads:
        log_odds["texture"] = scores["texture"][0] @ leads["texture"]
    ordered = sorted(log_odds.items(), key=lambda item: -item[1])
    return [(name, float(np.exp(min(value, 700)))) for name, value in ordered]


def _traits(study: Study, face: Face, group: int, hidden: np.ndarray) -> list[Trait]:
    inside = study.proportions[(study.truth == group) & ~hidden]
    outside = study.proportions[(study.truth != group) & (study.truth >= 0) & ~hidden]
    if not (len(inside) and len(outside)):
        return []
    here = percent_changes(face_offsets(face.points), natural_face().points)
    theirs, others = inside.mean(axis=0), outside.mean(axis=0)
    # The log likelihood ratio of two Gaussians of one variance.
    variance = np.maximum(study.proportions.var(axis=0), 1e-9)
    support = ((here - others) ** 2 - (here - theirs) ** 2) / (2 * variance)
    names = list(PROPORTIONS)
    best = [index for index in np.argsort(-support)[:3] if support[index] > 0]
    return [Trait(names[i], float(here[i]), float(theirs[i]), float(others[i])) for i in best]
