"""Everything that is worked out from a collection, each part when it is first asked for."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from limner.collection.sitters import Collection, Sitter, faces_of
from limner.errors import UsageError
from limner.geometry.crop import Crop
from limner.images import image_size
from limner.parallel import map_in_threads
from limner.shape.frontal import FrontalViews
from limner.shape.natural import natural_face
from limner.shape.proportions import percent_changes
from limner.study import repeats
from limner.study.artist import Artist
from limner.study.atlas import COMPONENTS, FEWEST_WORKS, Atlas
from limner.study.attribution import Accuracy, Classifier
from limner.study.averages import average_of
from limner.study.features import Projection, cached_texture, join, shape_measures
from limner.study.poses import Poses
from limner.study.statistics import describe, means_by
from limner.study.verdicts import Attribution, Resemblance, Standing

# True is the shipped network's features of the face; "vgg" is the paper's, which needs torch.
Texture = bool | Literal["vgg"]
# The ways to compare works, and the evidence that each takes.
KINDS = {"geometry": ("geometry",), "texture": ("texture",), "both": ("geometry", "texture")}
THUMBNAIL_SIZE = 64


class Study:
    """The analysis of a collection that was read with `pictures=True`.

    Arrays have a row for each of `sitters`. Faces of one design count once in every figure.

    Args:
        texture: True for the shipped network's features, "vgg" for the paper's, False for none.
        seed: of the atlas's layout, and of the shuffles and resamples in the report.
    """

    def __init__(self, collection: Collection, *, texture: Texture = True, seed: int = 0) -> None:
        if texture not in (True, False, "vgg"):
            raise UsageError(f'texture is True, False or "vgg", not {texture!r}')
        self.collection = collection.require_faces()
        self.sitters = collection.sitters
        self.groups = list(collection.groups)
        self.texture, self.seed = texture, seed
        self._classifiers: dict[str, Classifier] = {}
        self._atlases: dict[str, Atlas] = {}
        places = {group: index for index, group in enumerate(self.groups)}
        self.truth = np.array([places.get(sitter.group, -1) for sitter in self.sitters])

    def __repr__(self) -> str:
        return f"Study({self.collection!r}, texture={self.texture!r})"

    @cached_property
    def designs(self) -> repeats.Designs:
        """Which faces repeat others, and which belong to one work."""
        return repeats.Designs.of(self.sitters, self.collection.threads)

    @cached_property
    def work_in_group(self) -> np.ndarray:
        """`(N,)` labels of the unit of every test. A design filed in two groups counts in each."""
        return self.designs.works.astype(int) * (len(self.groups) + 1) + self.truth + 1

    @cached_property
    def labelled(self) -> np.ndarray:
        """`(N,)` bool: the faces that count for a group."""
        return self.designs.counted & (self.truth >= 0)

    def rows_of(self, group: str) -> np.ndarray:
        """The indices of the faces that count for a group."""
        return np.flatnonzero(self.labelled & (self.truth == self.groups.index(group)))

    @cached_property
    def _views(self) -> FrontalViews:
        return natural_face().frontal(faces_of(self.sitters))

    @cached_property
    def offsets(self) -> np.ndarray:
        """`(N, 68, 2)`, as `face_offsets` gives them."""
        return natural_face().offsets(self._views)

    @cached_property
    def proportions(self) -> np.ndarray:
        """`(N, 14)`, as `proportions_of` gives them."""
        return percent_changes(self._views.points, natural_face().points, self._views.shown)

    @cached_property
    def poses(self) -> Poses:
        return Poses(*np.array([sitter.face.pose[:2] for sitter in self.sitters]).T)

    @cached_property
    def years(self) -> np.ndarray:
        """`(N,)`, NaN for an undated work."""
        return np.array([sitter.work.year for sitter in self.sitters], float)

    @cached_property
    def artists(self) -> dict[str, Artist]:
        """A model of each group."""

        def fit(group: str) -> Artist:
            rows = self.rows_of(group)
            measured = describe(means_by(self.proportions[rows], self.designs.works[rows]))
            return Artist.from_offsets(self.offsets[rows], group, plain=False, measured=measured)

        return {group: fit(group) for group in self.groups}

    def average(self, group: str, size: int = 320) -> np.ndarray:
        """The average portrait of a group."""
        sitters = [self.sitters[row] for row in self.rows_of(group)]
        return average_of(sitters, size, threads=self.collection.threads)

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """What `repeats.repeats_of` searches."""
        return repeats.all_edges(self.sitters, self.collection.threads)

    @cached_property
    def _pictures(self) -> tuple[np.ndarray, ...]:
        def look(sitter: Sitter) -> tuple[np.ndarray, list[float]]:
            close_up = sitter.close_up()
            width, height = image_size(sitter.work.path, page=sitter.work.page)
            grey = cv2.cvtColor(close_up.thumbnail(128, margin=1), cv2.COLOR_RGB2GRAY)
            sharpness = (cv2.Laplacian(grey, cv2.CV_32F).var() + 1) / (grey.var() + 1)
            face = Crop.around(sitter.face.points).side
            qualities = [width, height, max(width, height) / min(width, height), face, sharpness]
            return close_up.thumbnail(THUMBNAIL_SIZE), qualities

        found = map_in_threads(look, self.sitters, self.collection.threads, "Cutting thumbnails")
        return tuple(map(np.array, zip(*found, strict=True)))

    @property
    def thumbnails(self) -> np.ndarray:
        """`(N, 64, 64, 3)` upright faces."""
        return self._pictures[0]

    @property
    def scan_qualities(self) -> np.ndarray:
        """`(N, 5)` logarithms: the image's sides and shape, and the face's size and sharpness."""
        return np.log(self._pictures[1])

    @cached_property
    def textures(self) -> np.ndarray | None:
        """`(N, D)` half-precision textures, if texture is used."""
        if not self.texture:
            return None

        def measure(face: tuple[Sitter, float]) -> np.ndarray:
            return face[0].scan.texture() if self.texture == "vgg" else cached_texture(*face)

        faces = list(zip(self.sitters, self._views.turns.tolist(), strict=True))
        # VGG16 spreads over the cores by itself; a second thread reads the next image.
        threads = min(2 if self.texture == "vgg" else len(faces), self.collection.threads)
        return np.array(list(map_in_threads(measure, faces, threads, "Measuring texture")))

    @property
    def texture_note(self) -> str | None:
        """That texture is left out, if it is."""
        return None if self.texture else "Texture is left out: it was turned off."

    @property
    def kinds(self) -> list[str]:
        """Those of `KINDS` that can be had; the last is the best."""
        return list(KINDS) if self.texture else ["geometry"]

    @cached_property
    def measures(self) -> dict[str, np.ndarray]:
        """The sitters' "geometry" (frontal points), "ratios" (the 99 values) and "texture"."""
        found = shape_measures(self._views)
        return found if self.textures is None else {**found, "texture": self.textures}

    @cached_property
    def projections(self) -> dict[str, Projection]:
        """The PCA of each of `measures`."""
        mixed_units = ("ratios", "texture") if self.texture is True else ("ratios",)
        return {
            name: Projection.fit(values[self.designs.counted], standardise=name in mixed_units)
            for name, values in self.measures.items()
        }

    def project(self, measures: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The scores in `projections` of any faces' `measures`."""
        return {name: self.projections[name](values) for name, values in measures.items()}

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """The sitters' scores in each of `projections`."""
        return self.project(self.measures)

    def signatures(self, kind: str, scores: dict[str, np.ndarray] | None = None) -> np.ndarray:
        """The paper's style signatures of the sitters, or of other `scores`."""
        names = ["ratios" if name == "geometry" else name for name in self._evidence(kind)]
        blocks = []
        for name in names:
            spread = np.sqrt(self.scores[name][:, :COMPONENTS].var(axis=0).sum())
            blocks.append((scores or self.scores)[name][:, :COMPONENTS] / max(spread, 1e-12))
        return join(blocks)

    def atlas(self, kind: str) -> Atlas | None:
        """The t-SNE map by one of `kinds`; None if there are too few works to map."""
        if len(self.sitters) < FEWEST_WORKS:
            return None
        if kind not in self._atlases:
            self._atlases[kind] = Atlas.fit(self.signatures(kind), seed=self.seed)
        return self._atlases[kind]

    def classifier(self, kind: str) -> Classifier | None:
        """By one of `kinds`, fitted to the `labelled` faces; None under two groups."""
        if len(self.groups) < 2:
            return None
        if kind not in self._classifiers:
            evidence = {name: self.scores[name] for name in self._evidence(kind)}
            self._classifiers[kind] = Classifier.fit(*self._training(evidence, self.labelled))
        return self._classifiers[kind]

    def accuracy(self, kind: str) -> Accuracy | None:
        """Of `classifier`, cross-validated by work; None if it cannot be tested."""
        classifier = self.classifier(kind)
        return classifier.accuracy if classifier else None

    @cached_property
    def attribution(self) -> Attribution | None:
        """By the best of `kinds`; None under two groups."""
        if (classifier := self.classifier(self.kinds[-1])) is None:
            return None
        return Attribution(self.groups, classifier, self._resemblance(self.labelled))

    def attribution_without(self, hidden: np.ndarray) -> Attribution | None:
        """`attribution`, blind to the sitters that `(N,)` `hidden` marks."""
        rows = self.labelled & ~hidden
        if (rows == self.labelled).all():
            return self.attribution
        if len(set(self.truth[rows])) < 2:
            return None
        evidence = {name: self.scores[name] for name in KINDS[self.kinds[-1]]}
        classifier = Classifier.fit(*self._training(evidence, rows))
        return Attribution(self.groups, classifier, self._resemblance(rows))

    def scaled(self, measures: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Any faces' `measures`, as `Resemblance` takes them."""
        return {n: self.projections[n].scaled(measures[n]) for n in KINDS[self.kinds[-1]]}

    def probabilities(self, kind: str) -> np.ndarray | None:
        """`(N, groups)`: where each sitter belongs, by a classifier that has not seen its work."""
        if (classifier := self.classifier(kind)) is None:
            return None
        return self._unseen(classifier.probabilities(self.scores), classifier.held_out)

    @cached_property
    def standings(self) -> list[Standing] | None:
        """Each sitter's, by an `attribution` that has not seen its work."""
        found, probabilities = self.attribution, self.probabilities(self.kinds[-1])
        if found is None or probabilities is None:
            return None
        scores = found.resemblance.scores(self.scaled(self.measures))
        return list(
            map(found.standing, probabilities, self._unseen(scores, found.resemblance.held_out))
        )

    @cached_property
    def control(self) -> Accuracy | None:
        """The accuracy from `scan_qualities` alone: what the making of the scans gives away."""
        if len(self.groups) < 2:
            return None
        scores = Projection.fit(self.scan_qualities, standardise=True)(self.scan_qualities)
        return Classifier.fit(*self._training({"scan": scores}, self.labelled)).accuracy

    def _unseen(self, fitted: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        fitted[self.labelled] = held_out
        return fitted[self.designs.stand_ins]

    def _resemblance(self, rows: np.ndarray) -> Resemblance:
        return Resemblance.fit(*self._training(self.scaled(self.measures), rows))

    def _training(
        self, evidence: Mapping[str, np.ndarray], rows: np.ndarray
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, int]:
        chosen = {name: values[rows] for name, values in evidence.items()}
        return chosen, self.truth[rows], self.designs.works[rows], len(self.groups)

    def _evidence(self, kind: str) -> tuple[str, ...]:
        if kind not in self.kinds:
            note = f". {self.texture_note}" if kind in KINDS else ""
            raise UsageError(f"compare by {' or '.join(self.kinds)}, not {kind!r}{note}")
        return KINDS[kind]
