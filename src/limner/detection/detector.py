"""The detector: it joins the finder, the landmark networks and the shape fitting."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from limner.detection.estimation import Estimate, crop_for, estimate
from limner.detection.finder import Proposal
from limner.detection.fitting import DEFAULT_FIT, QUICK_FIT, check_fit, fit_points
from limner.detection.locating import (
    confidence,
    first_look,
    frame_face,
    is_unsure,
    second_opinion,
    settle,
    stays,
)
from limner.detection.networks import OnnxNetwork
from limner.detection.search import Search
from limner.errors import ModelError, UsageError
from limner.face import Box, Face
from limner.geometry.crop import MARGIN, Crop
from limner.models import MODELS

if TYPE_CHECKING:
    from limner.detection.cpr import Cascade
    from limner.images import Reduced

FILES = {"accurate": "accurate.onnx", "fast": "fast.onnx", "cpr": "cpr.npz"}
_FINDER = "finder.onnx"

# Raise it when the same weights would give other results, so that caches are not reused.
_METHOD_VERSION = 2
_QUICK = Search(side=160, scale=0.2, floor=0.38, clear=17)
_THOROUGH = Search(side=384, scale=0.48, floor=0.25, clear=24)
# The evidence at which a face scores a half, and is accepted: for the scout and for "accurate".
_SCOUT_BAR, _ACCURATE_BAR = 1.5, 3.8
# The least evidence from the scout that is worth a look by "accurate".
_HOPEFUL = -3.0


@dataclass(frozen=True, eq=False)
class HeatMaps:
    """One probability map for each of the 68 points, and where the maps lie in the image.

    Cell (row j, column i) of the `(68, S, S)` `maps` lies at
    `crop.to_image(((i + 0.5) / S, (j + 0.5) / S))`.
    """

    maps: np.ndarray
    crop: Crop

    def in_full(self, image: "Reduced") -> "HeatMaps":
        """Maps that were made from `image.pixels`, placed in the full-size image."""
        x, y = image.points_to_full(np.array([self.crop.x, self.crop.y])).tolist()
        return HeatMaps(self.maps, Crop(x, y, self.crop.side * image.step, self.crop.tilt))


class Detector:
    """Finds faces and their points. Safe to share between threads; get one from `get_detector`.

    The small network is always the scout: it checks the finder's proposals and frames the face.
    Then the model at `path` places the points.
    """

    def __init__(self, folder: Path, path: Path, threads: int | None, fit: str) -> None:
        self.folder, self.path, self.threads, self.fit = folder, path, threads, fit
        self.is_fast = path == folder / FILES["fast"]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two detectors only if they give the same results."""
        digest = hashlib.sha256(f"{_METHOD_VERSION} {self.fit}".encode())
        for path in (self.folder / _FINDER, self.folder / FILES["fast"], self.path):
            digest.update(path.read_bytes())
        return digest.hexdigest()[:16]

    @cached_property
    def _finder(self) -> OnnxNetwork:
        return OnnxNetwork(self.folder / _FINDER, "finder", 1)

    @cached_property
    def _scout(self) -> OnnxNetwork:
        return OnnxNetwork(self.folder / FILES["fast"], "landmarks", 1)

    @cached_property
    def _model(self) -> "OnnxNetwork | Cascade":
        if self.path.suffix == ".npz":
            from limner.detection.cpr import Cascade

            return Cascade.load(self.path)
        return self._scout if self.is_fast else OnnxNetwork(self.path, "landmarks", self.threads)

    def detect(
        self,
        pixels: np.ndarray,
        *,
        boxes: Sequence[Box] | None = None,
        max_faces: int | None = None,
    ) -> list[Face]:
        """The faces in RGB uint8 `pixels`, largest first; or one for each of `boxes`, in order."""
        model = self._model
        if boxes is not None:
            return [self._in_box(model, pixels, Crop.from_box(box)) for box in boxes]
        search = _QUICK if self.is_fast else _THOROUGH
        faces = search.run(self._finder, pixels, partial(self._verify, model, pixels))
        return sorted(faces, key=lambda face: -face.area)[:max_faces]

    def heatmaps(self, pixels: np.ndarray, face: Face) -> HeatMaps:
        """The network's maps on the upright crop of `face`."""
        if not isinstance(self._model, OnnxNetwork):
            raise UsageError("cascaded pose regression has no heat maps: choose another model")
        (seen,) = estimate(self._model, [(pixels, crop_for(self._model, face.points))])
        return HeatMaps(seen.maps, seen.crop)

    def _in_box(self, model: "OnnxNetwork | Cascade", pixels: np.ndarray, box: Crop) -> Face:
        if not isinstance(model, OnnxNetwork):
            return Face(*model.locate(pixels, box))
        crop = frame_face(self._scout, pixels, box)
        seen = settle(model, pixels, replace(crop, side=crop.side * model.margin / MARGIN), 3)
        # One who gives a box is after the points, and no search has taken any time.
        if not self.is_fast:
            seen = second_opinion(model, pixels, seen)
        return self._face(pixels, seen, seen.face)

    def _verify(
        self, model: "OnnxNetwork | Cascade", pixels: np.ndarray, proposal: Proposal
    ) -> Face | None:
        seen = first_look(self._scout, pixels, proposal)
        evidence, bar = _evidence(proposal, seen), _SCOUT_BAR
        # A user's own model may never have learnt what is not a face.
        judges = self.path == self.folder / FILES["accurate"]
        if evidence < (_HOPEFUL if judges else bar):
            return None
        if not isinstance(model, OnnxNetwork):
            return Face(*model.locate(pixels, Crop.around(seen.points)), _score(evidence - bar))
        crop = crop_for(model, seen.points)
        # The scout was trained on rough crops, so "fast" makes do with its first look.
        if not (self.is_fast and stays(seen.crop, crop, slack=1.7)):
            seen = settle(model, pixels, crop, 1)
            if judges:
                evidence, bar = _evidence(proposal, seen), _ACCURATE_BAR
            if evidence < bar:
                return None
            if not stays(crop, crop := crop_for(model, seen.points)):
                seen = settle(model, pixels, crop, 1)
        if not self.is_fast and is_unsure(model, seen):
            seen = second_opinion(model, pixels, seen)
        return self._face(pixels, seen, _score(evidence - bar))

    def _face(self, pixels: np.ndarray, seen: Estimate, score: float) -> Face:
        points = seen.crop.to_image(fit_points(seen.maps, seen.units, seen.spread, self.fit))
        return Face(points, confidence(seen, points, pixels.shape), score)


def _evidence(proposal: Proposal, seen: Estimate) -> float:
    """The finder's and a landmark network's log-odds of a face, less for points that are vague."""
    beliefs = (proposal.score, seen.face)
    odds = sum(math.log((belief + 1e-4) / (1 - belief + 1e-4)) for belief in beliefs)
    return odds - 3 * math.log(seen.error.mean() / 0.02)


def _score(margin: float) -> float:
    return 1 / (1 + math.exp(-margin))


def get_detector(
    model: str = "accurate", *, threads: int | None = None, fit: str | None = None
) -> Detector:
    """The detector for a model's name, a model file, or a folder that `limner train` filled."""
    if model in FILES:
        return _detector(MODELS, FILES[model], threads, fit)
    path = Path(model).absolute()
    if not path.exists():
        if path.suffix or len(Path(model).parts) > 1:
            raise ModelError(f"{model}: no such model file")
        raise UsageError(f"model must be {', '.join(FILES)} or a path, not {model!r}")
    # With the time of change in the key, a file that was replaced is read again.
    folder, name = (path, FILES["accurate"]) if path.is_dir() else (MODELS, path)
    return _detector(folder, name, threads, fit, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _detector(
    folder: Path, name: str | Path, threads: int | None, fit: str | None, _changed: int = 0
) -> Detector:
    fit = check_fit(fit or (QUICK_FIT if name == FILES["fast"] else DEFAULT_FIT))
    for path in (folder / name, folder / _FINDER, folder / FILES["fast"]):
        if not path.is_file():
            raise ModelError(f"{path}: no such model file")
    return Detector(folder, folder / name, threads, fit)
