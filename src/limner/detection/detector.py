"""The detector: it joins the search, the checks of each proposal, and a landmarker."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from numbers import Real
from pathlib import Path

import numpy as np

from limner.detection import scoring
from limner.detection.bundle import MODEL_NAMES, Bundle, Model, open_model
from limner.detection.contrast import with_contrast
from limner.detection.estimation import Estimate
from limner.detection.finder import Proposal
from limner.detection.fitting import check_fit
from limner.detection.landmarkers import CascadeLandmarker, Landmarker, NetworkLandmarker
from limner.detection.locating import first_look
from limner.errors import UsageError
from limner.face import Box, Face
from limner.geometry.crop import Crop
from limner.geometry.resizing import resize
from limner.images import View, encode_image

# Raise it when the same bundle would give other results, so that caches are not reused.
_METHOD_VERSION = 5


@dataclass(frozen=True, eq=False)
class HeatMaps:
    """One probability map for each of the 68 points, and where the maps lie in the image.

    Cell (row j, column i) of the `(68, S, S)` `maps` lies at
    `crop.to_image(((i + 0.5) / S, (j + 0.5) / S))`.
    """

    maps: np.ndarray
    crop: Crop

    def _repr_png_(self) -> bytes:
        """In a notebook, all the maps in one picture."""
        peaks = (self.maps / self.maps.max(axis=(1, 2), keepdims=True)).max(axis=0)
        grey = resize((255 * peaks).astype(np.uint8), (256, 256))
        return encode_image(np.dstack([grey] * 3), ".png")

    def in_full(self, image: View) -> "HeatMaps":
        """Maps that were made from `image.pixels`, placed in the full-size image."""
        x, y = image.points_to_full(np.array([self.crop.x, self.crop.y])).tolist()
        return HeatMaps(self.maps, Crop(x, y, self.crop.side * image.step, self.crop.tilt))


@dataclass(frozen=True, eq=False)
class Detector:
    """Finds faces and their points. Safe to share between threads; get one from `get_detector`."""

    bundle: Bundle
    model: Model
    threads: int | None = None
    min_score: float = 0.5

    @property
    def path(self) -> Path:
        """The file that places the points."""
        return self.bundle.files[self.model.role]

    @property
    def fit(self) -> str:
        return self.model.fit

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two detectors only if they give the same results."""
        roles = ["finder", "fast", "shapes", self.model.role]
        roles += [
            role for check in self.model.checks for role in check.weights if role == "verifier"
        ]
        method = (_METHOD_VERSION, self.model, self.min_score, self.bundle.digest(*roles))
        return hashlib.sha256(repr(method).encode()).hexdigest()[:16]

    @cached_property
    def landmarker(self) -> Landmarker:
        if self.model.role == "cpr":
            from limner.detection.cpr import Cascade

            return CascadeLandmarker(Cascade.load(self.path))
        # The small network is done before a second thread could help it.
        threads = 1 if self.model.role == "fast" else self.threads
        network, scout = self.bundle.network(self.model.role, threads), self.bundle.network("fast")
        return NetworkLandmarker(network, scout, self.bundle.shapes, self.fit, self.model.mirror)

    def detect(
        self,
        pixels: np.ndarray,
        *,
        boxes: Sequence[Box] | None = None,
        max_faces: int | None = None,
    ) -> list[Face]:
        """The faces in RGB uint8 `pixels`, largest first; or one for each of `boxes`, in order."""
        landmarker, pixels = self.landmarker, with_contrast(pixels)
        if boxes is not None:
            return [landmarker.in_box(pixels, Crop.from_box(box)) for box in boxes]
        finder, verify = self.bundle.network("finder"), partial(self._verify, pixels)
        faces = self.model.search.run(finder, pixels, verify, self.min_score)
        return sorted(faces, key=lambda face: -face.area)[:max_faces]

    def heatmaps(self, pixels: np.ndarray, face: Face) -> HeatMaps:
        """The network's maps on the upright crop of `face`."""
        seen = self.landmarker.heatmaps(with_contrast(pixels), face)
        return HeatMaps(seen.maps, seen.crop)

    def _verify(self, pixels: np.ndarray, proposal: Proposal, min_score: float) -> Face | None:
        candidate = Candidate(self, pixels, proposal)
        score = scoring.score(self.model.checks, candidate.evidence, min_score)
        return None if score is None else self.landmarker.finish(pixels, candidate.seen, score)


class Candidate:
    """A proposal, at which each network looks once, and only if its evidence is asked for."""

    def __init__(self, detector: Detector, pixels: np.ndarray, proposal: Proposal) -> None:
        self.detector, self.pixels, self.proposal = detector, pixels, proposal
        self.scouted = first_look(detector.bundle.network("fast"), pixels, proposal)
        # Not `cached_property`, whose lock in Python 3.11 would let one thread look at a time.
        self._seen: Estimate | None = None
        self._verified: Sequence[np.ndarray] = ()

    @property
    def seen(self) -> Estimate:
        """The landmarker's look."""
        self._seen = self._seen or self.detector.landmarker.look(self.pixels, self.scouted)
        return self._seen

    @property
    def verified(self) -> Sequence[np.ndarray]:
        """The verifier's outputs; the first is its log-odds."""
        if not self._verified:
            verifier = self.detector.bundle.network("verifier", self.detector.threads)
            cut = scoring.with_surroundings(verifier, self.pixels, self.scouted.crop)
            (self._verified,) = verifier.run([cut])
        return self._verified

    def evidence(self, name: str) -> float:
        """The evidence that a `Check` names."""
        match name:
            case "finder":
                return scoring.log_odds(self.proposal.score)
            case "smallness":
                return scoring.smallness(self.scouted.crop)
            case "verifier":
                return float(self.verified[0])
        look = self.scouted if name.startswith("scout") else self.seen
        return (
            scoring.vagueness(look) if name.endswith("vagueness") else scoring.log_odds(look.face)
        )


def get_detector(
    model: str = "accurate",
    *,
    threads: int | None = None,
    fit: str | None = None,
    min_score: float = 0.5,
) -> Detector:
    """The detector for a model's name, a model file, or a folder that `limner train` filled."""
    if not (isinstance(min_score, Real) and 0 <= float(min_score) <= 1):
        raise UsageError(f"min_score must be from 0 to 1, not {min_score!r}")
    return _detector(model, _stamp(model), threads, fit and check_fit(fit), float(min_score))


def _stamp(model: str) -> tuple[object, ...]:
    """Changes when the model's files do, so that one that was replaced is read again."""
    if model in MODEL_NAMES:
        return ()
    path = Path(model).absolute()
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return tuple((file, file.stat().st_mtime_ns) for file in files if file.exists())


@lru_cache(maxsize=16)
def _detector(
    name: str, stamp: tuple[object, ...], threads: int | None, fit: str | None, min_score: float
) -> Detector:
    bundle, model = _opened(name, stamp)
    return Detector(bundle, replace(model, fit=fit or model.fit), threads, min_score)


@lru_cache(maxsize=4)
def _opened(name: str, _stamp: tuple[object, ...]) -> tuple[Bundle, Model]:
    return open_model(name)
