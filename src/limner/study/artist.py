"""An artist model: a Gaussian over how an artist's faces depart from the mean natural face.

It follows *The Face of Art* (Yaniv, Newman and Shamir 2019), with two departures: head pose is
taken out first, and the covariance is shrunk. `plain=True` gives the paper's offsets.
"""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from limner.errors import ModelError, NoFaceError, UsageError
from limner.files import StrPath, write_atomically
from limner.geometry.mean_face import mean_face
from limner.markup import N_POINTS, NOSE_TIP
from limner.models import MODELS
from limner.shape.natural import mirror, natural_face
from limner.shape.offsets import face_offsets
from limner.shape.proportions import Departure, percent_changes, ranked_departures

BUILT_IN = MODELS / "artists"
FILE_KIND, FILE_VERSION = "limner-artist", 1
# The natural covariance counts for this many faces beside the artist's own.
PRIOR_FACES = 10
KEPT_VARIANCE = 0.99


def built_in_names() -> list[str]:
    """The short names of the models that ship with limner."""
    return sorted(path.stem for path in BUILT_IN.glob("*.json"))


@dataclass(frozen=True, eq=False)
class Artist:
    """How an artist bends the face.

    Attributes:
        name: as shown in plots.
        mean: `(68, 2)` mean offsets from `natural`, in units in which a face is about 0.77 long.
        modes: `(K, 68, 2)` principal ways in which the offsets vary, each one sigma long.
        n_faces: how many faces it was fitted to.
        plain: whether the offsets are the paper's, with head pose left in.
    """

    name: str
    mean: np.ndarray
    modes: np.ndarray
    n_faces: int
    plain: bool = False

    def __repr__(self) -> str:
        return f"Artist({self.name!r}, n_faces={self.n_faces})"

    @classmethod
    def from_points(cls, points: np.ndarray, name: str = "", *, plain: bool = False) -> Self:
        """Fit to the `(N, 68, 2)` points of an artist's faces. One face is enough."""
        points = np.asarray(points, dtype=np.float64)
        if points.size == 0:
            raise NoFaceError("an artist model needs at least one face")
        if points.shape[-2:] != (N_POINTS, 2) or not np.isfinite(points).all():
            raise UsageError(f"points must be finite, of shape (N, 68, 2); got {points.shape}")
        offsets = face_offsets(points.reshape(-1, N_POINTS, 2), plain=plain)
        count = len(offsets)
        if not plain:
            # Each face counts with its mirror image, so the side that sitters show is no style.
            offsets = np.concatenate([offsets, mirror(offsets)])
        mean = offsets.mean(axis=0)
        deviations = (offsets - mean).reshape(len(offsets), -1)
        scatter = deviations.T @ deviations * (count / len(offsets))
        prior = _natural_covariance(plain)
        # Painters vary more than photographs do: the prior lends its pattern, and less its size.
        size = (np.trace(scatter) / np.trace(prior) + 1) / count
        covariance = (scatter + PRIOR_FACES * size * prior) / (count - 1 + PRIOR_FACES)
        return cls(name, mean, _principal_modes(covariance), count, plain)

    @classmethod
    def load(cls, source: StrPath) -> Self:
        """Read a model file, or a built-in model by a short name such as "modigliani"."""
        path, names = Path(source), built_in_names()
        if not path.is_file():
            letters = unicodedata.normalize("NFKD", str(source)).encode("ascii", "ignore").decode()
            short_name = "-".join(letters.lower().replace("_", " ").split())
            if short_name not in names:
                raise ModelError(
                    f"{source} is neither a model file nor a built-in artist ({', '.join(names)})"
                )
            path = BUILT_IN / f"{short_name}.json"
        try:
            return cls._from_document(json.loads(path.read_bytes()))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ModelError(f"{path} is not a usable artist model: {reason}") from error

    @classmethod
    def _from_document(cls, document: dict) -> Self:
        if not isinstance(document, dict) or document.get("kind") != FILE_KIND:
            raise ValueError("`limner artist fit` did not write it")
        if document["version"] != FILE_VERSION:
            raise ValueError(f"its version is {document['version']}, not {FILE_VERSION}")
        mean = np.array(document["mean"], dtype=np.float64).reshape(N_POINTS, 2)
        modes = np.array(document["modes"], dtype=np.float64).reshape(-1, N_POINTS, 2)
        count = int(document["n_faces"])
        if not (np.isfinite(mean).all() and np.isfinite(modes).all() and count > 0):
            raise ValueError("some of its numbers are missing or out of range")
        return cls(str(document["name"]), mean, modes, count, bool(document["plain"]))

    def save(self, path: StrPath) -> None:
        """Write the model as JSON."""
        document = {
            "kind": FILE_KIND,
            "version": FILE_VERSION,
            "name": self.name,
            "n_faces": self.n_faces,
            "plain": self.plain,
            "mean": self.mean.round(6).tolist(),
            "modes": self.modes.round(4).reshape(len(self.modes), -1).tolist(),
        }
        write_atomically(path, json.dumps(document, separators=(",", ":")) + "\n")

    @property
    def natural(self) -> np.ndarray:
        """`(68, 2)`: the face from which the offsets are measured."""
        return mean_face() if self.plain else natural_face().points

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
        """How each named proportion departs from natural, the strongest first."""
        from scipy.special import stdtrit

        changes = percent_changes(self.mean, self.natural)
        spread = np.linalg.norm(percent_changes(self.modes, self.natural), axis=0)
        margins = stdtrit(max(self.n_faces - 1, 1), 0.975) * spread / np.sqrt(self.n_faces)
        usual = percent_changes(_principal_modes(natural_face().covariance), self.natural)
        strengths = np.abs(changes) / np.linalg.norm(usual, axis=0)
        return ranked_departures(changes, margins, strengths)


def distances(artists: Sequence[Artist]) -> np.ndarray:
    """The `(N, N)` distances between artists' mean faces.

    A distance is the root mean square gap between matching points, in percent of the natural
    face's length from brows to chin.
    """
    from scipy.spatial.distance import cdist

    _require_one_form(artists)
    means = np.array([artist.mean.ravel() for artist in artists])
    return 100 * cdist(means, means) / np.sqrt(N_POINTS) / np.ptp(artists[0].natural[:, 1])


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
