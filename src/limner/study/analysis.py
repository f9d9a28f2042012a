"""Everything that is worked out from a collection, each part when it is first asked for."""

from functools import cached_property

import cv2
import numpy as np

from limner.collection.sitters import Collection, Sitter, points_of
from limner.errors import MissingExtraError, ModelError, UsageError
from limner.geometry.crop import Crop
from limner.images import image_size
from limner.parallel import map_in_threads
from limner.progress import track
from limner.shape.natural import natural_face
from limner.shape.offsets import face_offsets
from limner.shape.proportions import Departure, contrasts, percent_changes
from limner.study import repeats
from limner.study.artist import Artist
from limner.study.atlas import COMPONENTS, FEWEST_WORKS, Atlas
from limner.study.attribution import Accuracy, Classifier
from limner.study.averages import average_of
from limner.study.features import Projection, join, log_signatures, one_sided_offsets
from limner.style.embedding import EMBEDDING_SIZE

# The ways to compare works, and the evidence that each takes.
KINDS = {"geometry": ("geometry",), "texture": ("texture",), "both": ("geometry", "texture")}


class Study:
    """The analysis of a collection that was read with `pictures=True`.

    Arrays have a row for each of `sitters`.

    Args:
        texture: whether to use VGG's texture; by default, if it can be had.
    """

    def __init__(self, collection: Collection, *, texture: bool | None = None, seed: int = 0):
        self.collection = collection.require_faces()
        self.sitters = collection.sitters
        self.groups = list(collection.groups)
        self.points = points_of(self.sitters)
        self.seed = seed
        self._texture = texture
        self._without_texture = "it was turned off."
        self._classifiers: dict[str, Classifier] = {}
        self._atlases: dict[str, Atlas] = {}
        places = {group: index for index, group in enumerate(self.groups)}
        self.truth = np.array([places.get(sitter.group, -1) for sitter in self.sitters])

    @cached_property
    def artists(self) -> dict[str, Artist]:
        """A model of each group."""
        groups = self.collection.groups.items()
        return {name: Artist.from_points(points_of(sitters), name) for name, sitters in groups}

    def average(self, group: str, size: int = 320) -> np.ndarray:
        """The average portrait of a group."""
        return average_of(self.collection.groups[group], size, threads=self.collection.threads)

    @cached_property
    def proportions(self) -> np.ndarray:
        """`(N, 13)`: by how many percent each of `PROPORTIONS` departs from natural."""
        return percent_changes(face_offsets(self.points), natural_face().points)

    def contrasts(self, group: str) -> list[Departure]:
        """How a group's proportions clearly differ from the other groups', the strongest first."""
        index = self.groups.index(group)
        own = self.proportions[self.truth == index]
        others = self.proportions[(self.truth != index) & (self.truth >= 0)]
        return [found for found in contrasts(own, others) if found.is_clear]

    @cached_property
    def thumbnails(self) -> np.ndarray:
        """`(N, 64, 64, 3)` upright faces."""

        def cut(sitter: Sitter) -> np.ndarray:
            return sitter.close_up().thumbnail(repeats.THUMBNAIL_SIZE)

        return np.array(list(self.collection.map(cut, self.sitters, "Cutting thumbnails")))

    @cached_property
    def works(self) -> np.ndarray:
        """`(N,)` labels, shared by the faces of one file and by files that show one work."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        first: dict[str, int] = {}
        pairs = [(first.setdefault(s.digest, i), i) for i, s in enumerate(self.sitters)]
        pairs += repeats.same_faces(self.thumbnails)
        links = coo_array((np.ones(len(pairs)), np.transpose(pairs)), (len(self.sitters),) * 2)
        return connected_components(links, directed=False)[1]

    @cached_property
    def textures(self) -> np.ndarray | None:
        """`(N, EMBEDDING_SIZE)` half-precision texture embeddings, if texture is used."""
        if self._texture is False:
            return None
        found = np.empty((len(self.sitters), EMBEDDING_SIZE), np.float16)
        # Torch spreads over the cores by itself; a second thread reads the next image meanwhile.
        threads = min(2, self.collection.threads)
        rows = map_in_threads(lambda sitter: sitter.scan.texture(), self.sitters, threads)
        try:
            for index, row in enumerate(track(rows, "Measuring texture", total=len(found))):
                found[index] = row
        except (MissingExtraError, ModelError) as error:
            if self._texture:
                raise
            self._without_texture = str(error)
            return None
        return found

    @property
    def texture_note(self) -> str | None:
        """Why texture is left out, if it is."""
        if self.textures is not None:
            return None
        return f"Texture is left out: {self._without_texture}"

    @property
    def kinds(self) -> list[str]:
        """Those of `KINDS` that can be had; the last is the best."""
        return ["geometry"] if self.textures is None else list(KINDS)

    @cached_property
    def _measures(self) -> dict[str, np.ndarray]:
        return _measures(self.points, self.textures)

    @cached_property
    def projections(self) -> dict[str, Projection]:
        """The PCA of "geometry" (offsets), "ratios" (the 99 values) and "texture"."""
        return {
            name: Projection.fit(values, standardise=name != "texture")
            for name, values in self._measures.items()
        }

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """The sitters' scores in each of `projections`."""
        return {name: self.projections[name](values) for name, values in self._measures.items()}

    def project(self, points: np.ndarray, texture: np.ndarray | None) -> dict[str, np.ndarray]:
        """`scores`, with one row, for a face from outside the collection."""
        measures = _measures(points[None], None if texture is None else texture[None])
        return {name: self.projections[name](values) for name, values in measures.items()}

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
        """By one of `kinds`, fitted to the sitters whose group is known; None under two groups."""
        if len(self.groups) < 2:
            return None
        if kind not in self._classifiers:
            evidence = {name: self.scores[name] for name in self._evidence(kind)}
            self._classifiers[kind] = self._fit(evidence, self.truth >= 0)
        return self._classifiers[kind]

    def classifier_without(self, kind: str, hidden: np.ndarray) -> Classifier | None:
        """`classifier`, blind to the sitters that `(N,)` `hidden` marks."""
        if not hidden.any() or len(self.groups) < 2:
            return self.classifier(kind)
        evidence = {name: self.scores[name] for name in self._evidence(kind)}
        shown = (self.truth >= 0) & ~hidden
        return self._fit(evidence, shown) if shown.any() else None

    def probabilities(self, kind: str) -> np.ndarray | None:
        """`(N, groups)`: where each sitter belongs, by a classifier that has not seen its label."""
        if (classifier := self.classifier(kind)) is None:
            return None
        probabilities = classifier.probabilities(self.scores)
        probabilities[self.truth >= 0] = classifier.held_out
        return probabilities

    def accuracy(self, kind: str) -> Accuracy | None:
        """Of `classifier`, cross-validated by work; None if it cannot be tested."""
        classifier = self.classifier(kind)
        return classifier.accuracy if classifier else None

    @cached_property
    def scan_qualities(self) -> np.ndarray:
        """`(N, 5)` logarithms: the image's sides and shape, and the face's size and sharpness."""

        def measure(sitter: Sitter) -> list[float]:
            width, height = image_size(sitter.work.path)
            grey = cv2.cvtColor(sitter.close_up().thumbnail(128, margin=1), cv2.COLOR_RGB2GRAY)
            sharpness = (cv2.Laplacian(grey, cv2.CV_32F).var() + 1) / (grey.var() + 1)
            face = Crop.around(sitter.face.points).side
            return [width, height, max(width, height) / min(width, height), face, sharpness]

        return np.log(list(self.collection.map(measure, self.sitters, "Measuring the scans")))

    @cached_property
    def control(self) -> Accuracy | None:
        """The accuracy from `scan_qualities` alone: what the making of the scans gives away."""
        if len(self.groups) < 2:
            return None
        scores = Projection.fit(self.scan_qualities, standardise=True)(self.scan_qualities)
        return self._fit({"scan": scores}, self.truth >= 0).accuracy

    def _fit(self, evidence: dict[str, np.ndarray], rows: np.ndarray) -> Classifier:
        chosen = {name: scores[rows] for name, scores in evidence.items()}
        return Classifier.fit(chosen, self.truth[rows], self.works[rows], len(self.groups))

    def _evidence(self, kind: str) -> tuple[str, ...]:
        if kind not in self.kinds:
            note = f". {self.texture_note}" if kind in KINDS else ""
            raise UsageError(f"compare by {' or '.join(self.kinds)}, not {kind!r}{note}")
        return KINDS[kind]


def _measures(points: np.ndarray, textures: np.ndarray | None) -> dict[str, np.ndarray]:
    measures = {
        "geometry": one_sided_offsets(points).reshape(len(points), -1),
        "ratios": log_signatures(points),
    }
    return measures if textures is None else {**measures, "texture": textures}
