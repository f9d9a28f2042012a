"""An artist model: a Gaussian over how an artist's faces depart from the mean natural face.

It follows *The Face of Art* (Yaniv, Newman and Shamir 2019), with two departures: head pose is
taken out first, and the covariance is shrunk. `plain=True` gives the paper's offsets.
"""

import json
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from limner.errors import ModelError, NoFaceError, UsageError
from limner.files import StrPath, write_atomically
from limner.geometry.mean_face import mean_face
from limner.markup import N_POINTS, NOSE_TIP
from limner.models import MODELS
from limner.notebook import table_html
from limner.shape.frontal import Faces, mirror, points_and_visibility, shows_enough
from limner.shape.natural import first_natural_face, natural_face
from limner.shape.offsets import face_offsets
from limner.shape.proportions import PROPORTIONS, percent_changes, proportions_of
from limner.study.departures import Departure, departures_of
from limner.study.statistics import centred, describe, means_by

if TYPE_CHECKING:
    from limner.collection.sitters import Collection, Conditions, Sitter
    from limner.collection.walk import Inputs

BUILT_IN = MODELS / "artists"
FILE_KIND, FILE_VERSION = "limner-artist", 2
# The natural covariance counts for this many faces beside the artist's own.
PRIOR_FACES = 10
KEPT_VARIANCE = 0.99


def built_in_names() -> list[str]:
    """The short names of the models that ship with limner."""
    return sorted(path.stem for path in BUILT_IN.glob("*.json"))


def short_name(name: StrPath) -> str:
    """Such as "van-gogh" for "Van Gogh", and "durer" for "Dürer"."""
    letters = unicodedata.normalize("NFKD", str(name)).encode("ascii", "ignore").decode()
    return "-".join(letters.lower().replace("_", " ").split())


@dataclass(frozen=True, eq=False)
class Artist:
    """How an artist bends the face.

    Attributes:
        name: as shown in plots.
        mean: `(68, 2)` mean offsets from `natural`, in units in which a face is about 0.77 long.
        modes: `(K, 68, 2)` principal ways in which the offsets vary, each one sigma long.
        n_faces: how many faces it was fitted to.
        plain: whether the offsets are the paper's, with head pose left in.
        measured: `(14, 3)`: for each of `PROPORTIONS`, how many works show it, and the mean and
            standard deviation of their departures in percent. A blend has none.
    """

    name: str
    mean: np.ndarray
    modes: np.ndarray
    n_faces: int
    plain: bool = False
    measured: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"Artist({self.name!r}, n_faces={self.n_faces})"

    def _repr_html_(self) -> str:
        rows = [(d.words, d.interval, "clear" * d.is_clear) for d in self.departures()]
        return table_html((f"{self.name} ({self.n_faces})", "95% interval", ""), rows)

    @classmethod
    def fit(
        cls,
        inputs: "Inputs | Collection",
        *,
        name: str | None = None,
        plain: bool = False,
        metadata: StrPath | None = None,
        where: "Conditions" = (),
        all_faces: bool = False,
        redetect: bool = False,
        model: StrPath = "accurate",
        min_score: float = 0.5,
    ) -> "Artist":
        """Fit to the main sitters of files, folders and globs; logs the works that it leaves out.

        Args:
            name: by default, that of the folder.
            plain: the paper's form, which keeps head pose, unsure faces and copies.
            metadata, where, all_faces, redetect, model, min_score: as for `read_collection`.
        """
        from limner.study.reading import as_collection

        collection = as_collection(
            inputs, metadata=metadata, where=where, all_faces=all_faces, keep_all=plain,
            redetect=redetect, model=model, min_score=min_score, pictures=not plain,
        )  # fmt: skip
        if name is None:
            groups = list(collection.groups)
            name = groups[0] if len(groups) == 1 else collection.catalogue.name
        return artist_of(collection.sitters, name, plain=plain, threads=collection.threads)

    @classmethod
    def from_points(
        cls, points: Faces, name: str = "", *, plain: bool = False, works: np.ndarray | None = None
    ) -> Self:
        """Fit to an artist's faces, or their `(N, 68, 2)` points. One face is enough.

        Args:
            works: `(N,)` labels; faces that share one count once in the intervals.
        """
        shapes, visible = points_and_visibility(points)
        if not len(shapes):
            raise NoFaceError("an artist model needs at least one face")
        if not all(map(shows_enough, shapes, visible)):
            raise UsageError("each face needs a dozen finite, visible points, spread over an area")
        offsets = face_offsets(points, plain=plain).reshape(shapes.shape)
        if plain:
            changes = percent_changes(
                mean_face() + np.nan_to_num(offsets), mean_face(), np.isfinite(offsets)
            )
        else:
            changes = proportions_of(points)
        measured = describe(changes if works is None else means_by(changes, works))
        return cls.from_offsets(offsets, name, plain=plain, measured=measured)

    @classmethod
    def from_offsets(
        cls, offsets: np.ndarray, name: str, *, plain: bool, measured: np.ndarray | None
    ) -> Self:
        """Fit to the `(N, 68, 2)` results of `face_offsets`."""
        count = len(offsets)
        if not plain:
            # Each face counts with its mirror image, so the side that sitters show is no style.
            offsets = np.concatenate([offsets, mirror(offsets)])
        mean, deviations = centred(offsets)
        deviations = deviations.reshape(len(offsets), -1)
        scatter = deviations.T @ deviations * (count / len(offsets))
        prior = _natural_covariance(plain)
        # Painters vary more than photographs do: the prior lends its pattern, and less its size.
        size = (np.trace(scatter) / np.trace(prior) + 1) / count
        covariance = (scatter + PRIOR_FACES * size * prior) / (count - 1 + PRIOR_FACES)
        return cls(name, mean, _principal_modes(covariance), count, plain, measured)

    @classmethod
    def load(cls, source: StrPath) -> Self:
        """Read a model file, or a built-in model by a short name such as "modigliani"."""
        path, names = Path(source), built_in_names()
        if not path.is_file():
            if short_name(source) not in names:
                raise ModelError(
                    f"{source} is neither a model file nor a built-in artist ({', '.join(names)})"
                )
            path = BUILT_IN / f"{short_name(source)}.json"
        try:
            return cls._from_document(json.loads(path.read_bytes()))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ModelError(f"{path} is not a usable artist model: {reason}") from error

    @classmethod
    def _from_document(cls, document: dict) -> Self:
        if not isinstance(document, dict) or document.get("kind") != FILE_KIND:
            raise ValueError("`limner artist fit` did not write it")
        if (version := document["version"]) not in (1, FILE_VERSION):
            raise ValueError(
                f"its version is {version}, and this limner reads 1 and {FILE_VERSION}"
            )
        plain, count = bool(document["plain"]), int(document["n_faces"])
        # The mean face is what a model means, whatever natural face it was measured from.
        then = (
            document["natural"] if version > 1 else mean_face() if plain else first_natural_face()
        )
        points = sum(
            np.array(part, float).reshape(N_POINTS, 2) for part in (then, document["mean"])
        )
        modes = np.array(document["modes"], float).reshape(-1, N_POINTS, 2)
        measured = None
        if rows := document.get("proportions"):
            measured = np.array([rows[name] for name in PROPORTIONS], float).reshape(-1, 3)
        numbers = (points, modes, 0 if measured is None else measured)
        if not (all(np.isfinite(values).all() for values in numbers) and count > 0):
            raise ValueError("some of its numbers are missing or out of range")
        return cls(str(document["name"]), points - _natural(plain), modes, count, plain, measured)

    def save(self, path: StrPath) -> None:
        """Write the model as JSON."""
        write_atomically(path, self.to_json())

    def to_json(self) -> str:
        """The text of the model's file."""
        document = {
            "kind": FILE_KIND,
            "version": FILE_VERSION,
            "name": self.name,
            "n_faces": self.n_faces,
            "plain": self.plain,
            "natural": self.natural.astype(float).round(6).tolist(),
            "mean": self.mean.round(6).tolist(),
            "modes": self.modes.round(4).reshape(len(self.modes), -1).tolist(),
        }
        if self.measured is not None:
            rows = self.measured.round(3).tolist()
            document["proportions"] = dict(zip(PROPORTIONS, rows, strict=True))
        return json.dumps(document, separators=(",", ":")) + "\n"

    @property
    def natural(self) -> np.ndarray:
        """`(68, 2)`: the face from which the offsets are measured."""
        return _natural(self.plain)

    @property
    def points(self) -> np.ndarray:
        """`(68, 2)`: the artist's mean face."""
        return self.natural + self.mean

    @property
    def covariance(self) -> np.ndarray:
        """`(136, 136)`, of the offsets in the order x0, y0, x1, y1 and so on."""
        flat = self.modes.reshape(-1, 2 * N_POINTS)
        return flat.T @ flat

    def sample(
        self, seed: int | np.random.Generator | None = None, *, variety: float = 1.0
    ) -> np.ndarray:
        """Draw `(68, 2)` offsets. `variety` scales the spread round the mean: 0 gives the mean."""
        draws = np.random.default_rng(seed).standard_normal(len(self.modes))
        return self.mean + variety * np.tensordot(draws, self.modes, 1)

    def blend(self, other: "Artist", weight: float = 0.5) -> Self:
        """The model between this one (at `weight` 0) and `other` (at 1)."""
        if not 0 <= weight <= 1:
            raise UsageError(f"a blend's weight must be from 0 to 1, not {weight}")
        points = (1 - weight) * self.points + weight * other.points
        covariance = (1 - weight) * self.covariance + weight * other.covariance
        # The blend's mean is as sure as that of this many faces.
        count = round(1 / ((1 - weight) ** 2 / self.n_faces + weight**2 / other.n_faces))
        name = f"{1 - weight:.0%} {self.name} and {weight:.0%} {other.name}"
        _require_one_form([self, other])
        modes = _principal_modes(covariance)
        return type(self)(name, points - self.natural, modes, count, self.plain)

    def distance(self, other: "Artist") -> float:
        """How far apart the two mean faces are; see `distances`."""
        return float(distances([self, other])[0, 1])

    def departures(self) -> list[Departure]:
        """How each named proportion departs from natural: the clear ones first, by strength."""
        measured = self.measured
        if measured is None:
            changes = percent_changes(self.points, self.natural)
            steps = percent_changes(self.points + self.modes / 100, self.natural) - changes
            counts = np.full(len(changes), self.n_faces)
            measured = np.column_stack([counts, changes, 100 * np.linalg.norm(steps, axis=0)])
        return departures_of(measured)


def artist_of(
    sitters: Sequence["Sitter"], name: str, *, plain: bool = False, threads: int = 1
) -> Artist:
    """The model of a collection's faces. Unless `plain`, those of one design count once."""
    from limner.study.repeats import distinct

    kept, works = (sitters, None) if plain else distinct(sitters, threads)
    return Artist.from_points([sitter.face for sitter in kept], name, plain=plain, works=works)


def get_artist(
    source: StrPath | Artist,
    *,
    redetect: bool = False,
    model: StrPath = "accurate",
    min_score: float = 0.5,
) -> Artist:
    """The model that a built-in name, a model file or a folder of works stands for."""
    if isinstance(source, Artist):
        return source
    if os.fspath(source) and Path(source).is_dir():
        return Artist.fit(source, redetect=redetect, model=model, min_score=min_score)
    return Artist.load(source)


def distances(artists: Sequence[Artist]) -> np.ndarray:
    """The `(N, N)` distances between artists' mean faces.

    A distance is the root mean square gap between matching points, in percent of the natural
    face's length from brows to chin.
    """
    from scipy.spatial.distance import cdist

    _require_one_form(artists)
    means = np.array([artist.mean.ravel() for artist in artists])
    return cdist(means, means) * distance_unit(artists[0].natural)


def distance_unit(natural: np.ndarray) -> float:
    """The factor that turns the length of `(136,)` offsets into a distance."""
    return float(100 / np.sqrt(N_POINTS) / np.ptp(natural[:, 1]))


def _natural(plain: bool) -> np.ndarray:
    return mean_face() if plain else natural_face().points


def _require_one_form(artists: Sequence[Artist]) -> None:
    if len({artist.plain for artist in artists}) > 1:
        raise UsageError(
            "a plain model keeps head pose, and cannot be mixed with one that does not"
        )


def _natural_covariance(plain: bool) -> np.ndarray:
    covariance = natural_face().covariance
    if not plain:
        return covariance
    anchor = np.kron(np.eye(N_POINTS) - np.eye(N_POINTS)[NOSE_TIP], np.eye(2))
    return anchor @ covariance @ anchor.T


def _principal_modes(covariance: np.ndarray) -> np.ndarray:
    variances, vectors = np.linalg.eigh(covariance)
    variances, vectors = variances[::-1], vectors.T[::-1]
    count = np.searchsorted(np.cumsum(variances), KEPT_VARIANCE * variances.sum()) + 1
    # Fix each vector's sign, so that a seed draws the same face on every machine.
    vectors = vectors * np.sign(vectors @ np.sin(np.arange(len(vectors)) ** 2.0))[:, None]
    return (vectors[:count] * np.sqrt(variances[:count, None])).reshape(-1, N_POINTS, 2)
