"""Where a portrait belongs in a collection: the nearest works, the likeliest artists, and why."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from limner import markup
from limner.collection.scans import CloseUp, cut_close_up
from limner.collection.sitters import Sitter, doubt_about, measurable
from limner.errors import UsageError
from limner.face import Face
from limner.images import ImageSource, read_reduced
from limner.notebook import Headlined
from limner.shape.natural import natural_face
from limner.shape.proportions import PROPORTIONS, proportions_of
from limner.study.analysis import Study
from limner.study.attribution import Accuracy, Classifier
from limner.study.features import shape_measures, texture_of
from limner.study.repeats import repeats_of
from limner.study.statistics import describe
from limner.study.verdicts import Standing
from limner.style.embedding import embed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The parts of the face between which the geometric evidence is shared out.
PARTS = {
    "outline": markup.JAW,
    "brows": markup.BROWS,
    "nose": markup.NOSE,
    "eyes": markup.EYES,
    "mouth": markup.MOUTH,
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
class Likeness(Headlined):
    """How a portrait compares with a collection.

    Attributes:
        kind: "geometry", or "both" with texture.
        nearest: works and the cosine of their style signatures with the portrait's, nearest first.
        ranking: groups and their probabilities, given that the portrait belongs to one of them.
        standing: how much it resembles the first group, beside that group's works and outsiders.
        evidence: for texture and each part of the face, the factor by which it raises the odds of
            the first group over the typical one; the strongest first.
        traits: proportions in which the portrait and the first group both stand out.
        accuracy: of this way of ranking, on the collection's own works.
        same_work: the collection's faces of the same design, which were set aside.
        cautions: reasons to trust the result less.
    """

    face: Face
    close_up: CloseUp
    kind: str
    nearest: list[tuple[Sitter, float]]
    ranking: list[tuple[str, float]]
    standing: Standing | None
    evidence: list[tuple[str, float]]
    traits: list[Trait]
    accuracy: Accuracy | None
    same_work: list[Sitter]
    cautions: list[str]

    @property
    def verdict(self) -> str | None:
        """The group that the portrait is clearly like, if any."""
        return self.standing.verdict if self.standing else None

    @property
    def verdict_words(self) -> str:
        """The verdict, in a sentence."""
        if not self.standing:
            return (
                "No verdict: that needs two groups or more, such as a sub-folder for each artist."
            )
        if self.verdict:
            return f"Verdict: like the works filed under {self.verdict}."
        if np.isinf(self.standing.threshold):
            return "No verdict: the collection has too few works to tell its own from outsiders."
        return (
            f"No verdict: it is not clearly like any of these {len(self.ranking)} groups, and may "
            "belong to none."
        )

    def sentences(self) -> list[str]:
        """What a reader must know beside the verdict and the ranking."""
        return list(self._sentences())

    def _sentences(self) -> Iterator[str]:
        if (standing := self.standing) and np.isfinite(standing.threshold):
            own, figures, group = standing.own_scores, standing.summary(), standing.group
            yield (
                f"Its resemblance to {group} is above that of {(own < standing.score).sum()} of "
                f"the group's own {len(own)} works, and above the best resemblance to any group of "
                f"{figures['among_outsiders']:.0%} of outsiders."
            )
            yield (
                f"Left out in turn, {round(standing.hit_rate * len(own))} of those {len(own)} "
                f"works get the verdict {group}. Outsiders, which are works whose whole group is "
                f"left out, get a verdict {figures['outsider_rate']:.0%} of the time."
            )
        if accuracy := self.accuracy:
            low, high = accuracy.interval
            yield (
                f"Cross-validated accuracy on this collection: {accuracy.right:.0%} of "
                f"{accuracy.count} faces (95% interval {low:.0%} to {high:.0%}); always naming the "
                f"largest group gets {accuracy.chance:.0%}."
            )
        elif self.ranking:
            yield "The accuracy is unknown: no group has a second work to test it with."
        if self.same_work:
            names = ", ".join(dict.fromkeys(sitter.work.name for sitter in self.same_work))
            yield f"The collection holds this very work or its design, which was set aside: {names}"
        yield from self.cautions
        yield "This is likeness within one collection, not proof of authorship."

    def _headlines(self) -> Iterator[tuple[str, str]]:
        yield "Verdict", self.verdict or "none"
        yield "Ranking", ", ".join(f"{group} {chance:.0%}" for group, chance in self.ranking[:3])
        yield "Nearest", ", ".join(sitter.name for sitter, _ in self.nearest[:3])
        yield from (("", sentence) for sentence in self.sentences())

    def __repr__(self) -> str:
        return f"Likeness(verdict={self.verdict!r}, first={[name for name, _ in self.ranking[:3]]})"

    def summary(self) -> dict[str, Any]:
        """The result as plain values, for JSON."""
        return {
            "verdict": self.verdict,
            "verdict_words": self.verdict_words,
            "standing": self.standing.summary() if self.standing else None,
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

    def figure(self) -> "Figure":
        """Its resemblance to the first group, among that group's own works and outsiders."""
        from limner.drawing.dots import standing_figure

        if (standing := self.standing) is None:
            raise UsageError(self.verdict_words)
        sets = {standing.group: standing.own_scores, "Outsiders": standing.outsider_scores}
        return standing_figure(sets, standing.score, standing.threshold)

    def sheet(self, size: int = 256) -> np.ndarray:
        """A picture of the portrait's face, then those of the nearest works."""
        from limner.drawing.sheet import contact_sheet

        close_ups = [self.close_up, *(sitter.close_up() for sitter, _ in self.nearest)]
        labels = [f"{cosine:.2f} {s.group or s.work.title}" for s, cosine in self.nearest]
        faces = [close_up.thumbnail(size, margin=1.8) for close_up in close_ups]
        return contact_sheet(
            faces, ["This portrait", *labels], columns=min(len(faces), 6), cell=size
        )


def likeness_of(study: Study, image: ImageSource, face: Face, *, count: int = 5) -> Likeness:
    """Compare a face in an image with a collection, and name its `count` nearest works."""
    scan, face = read_reduced(image), measurable(face)
    close_up = cut_close_up(scan.pixels, scan.from_full(face))
    works = study.designs.works
    hidden = np.isin(works, works[repeats_of(close_up, *study.edges)])

    kind, views = study.kinds[-1], natural_face().frontal(face)
    measures = shape_measures(views)
    if study.texture:
        texture = embed(image) if study.texture == "vgg" else texture_of(close_up, views.turns[0])
        measures["texture"] = texture[None]
    scores = study.project(measures)
    own, others = study.signatures(kind, scores)[0], study.signatures(kind)
    cosines = others @ own / np.maximum(np.linalg.norm(others, axis=1) * np.linalg.norm(own), 1e-12)
    listed = study.designs.counted & ~hidden
    order = [index for index in np.argsort(-cosines) if listed[index]][:count]

    ranking, standing, evidence, traits = [], None, [], []
    if found := study.attribution_without(hidden):
        probabilities, scaled = found.classifier.probabilities(scores)[0], study.scaled(measures)
        places = np.argsort(-probabilities, kind="stable")
        ranking = [(study.groups[place], float(probabilities[place])) for place in places]
        standing = found.standing(probabilities, found.resemblance.scores(scaled)[0])
        evidence = _evidence(study, found.classifier, scaled, places[0])
        traits = _traits(study, face, places[0], study.labelled & ~hidden)

    cautions = [note for note in (study.texture_note,) if note]
    if doubt := doubt_about(face):
        cautions.append(f"This face would be left out of a collection ({doubt})")
    return Likeness(
        face=face,
        close_up=close_up,
        kind=kind,
        nearest=[(study.sitters[index], float(cosines[index])) for index in order],
        ranking=ranking,
        standing=standing,
        evidence=evidence,
        traits=traits,
        accuracy=study.accuracy(kind),
        same_work=[study.sitters[index] for index in np.flatnonzero(hidden)],
        cautions=cautions,
    )


def _evidence(
    study: Study, classifier: Classifier, scaled: dict[str, np.ndarray], group: int
) -> list[tuple[str, float]]:
    """The classifier is linear, so its log odds split exactly between the things it measures."""
    terms = {
        name: scaled[name][0]
        * (study.projections[name].axes @ (each[:, group] - each.mean(axis=1)))
        for name, each in classifier.weights.items()
    }
    by_point = terms.pop("geometry").reshape(markup.N_POINTS, 2)
    terms |= {part: by_point[indices] for part, indices in PARTS.items()}
    ordered = sorted(((name, values.sum()) for name, values in terms.items()), key=lambda t: -t[1])
    return [(name, float(np.exp(min(value, 700)))) for name, value in ordered]


def _traits(study: Study, face: Face, group: int, rows: np.ndarray) -> list[Trait]:
    sets = (rows & (study.truth == group), rows & (study.truth != group), rows)
    (inside, theirs, _), (outside, others, _), (*_, spread) = (
        describe(study.proportions[members]).T for members in sets
    )
    here = proportions_of(face)[0]
    # The log likelihood ratio of two Gaussians of one variance.
    support = ((here - others) ** 2 - (here - theirs) ** 2) / (2 * spread**2 + 1e-9)
    support[(inside == 0) | (outside == 0)] = 0
    names = list(PROPORTIONS)
    best = [index for index in np.argsort(-support)[:3] if support[index] > 0]
    return [Trait(names[i], float(here[i]), float(theirs[i]), float(others[i])) for i in best]
