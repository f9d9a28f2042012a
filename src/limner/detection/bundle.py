"""A bundle: a folder of networks, and a manifest of their roles, thresholds and fit.

What a model does depends on the bundle's contents alone, never on where a file lies.
"""

import filecmp
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from limner.detection.networks import OnnxNetwork
from limner.detection.scoring import Check
from limner.detection.search import Search
from limner.errors import ModelError, UsageError
from limner.geometry.shape_model import ShapeModel, load_shape_models
from limner.models import MODELS

MANIFEST = "bundle.json"
NETWORKS = ("finder", "fast", "accurate", "verifier", "regions")
MODEL_NAMES = ("accurate", "fast", "cpr")
# The manifest's entry for a network of the user's own, which may never have seen a non-face.
OWN = "own"
_VERSION = 1


@dataclass(frozen=True)
class Model:
    """One way to detect.

    Attributes:
        role: the role of the file that places the points.
        fit: how points are taken from heat maps, unless the user says otherwise.
        mirror: where unsure, or given a box, average with a look at the mirror image.
        checks: what a proposal goes through, cheapest first.
    """

    role: str
    fit: str
    mirror: bool
    search: Search
    checks: tuple[Check, ...]


@dataclass(frozen=True, eq=False)
class Bundle:
    """The file that plays each role, and the models that are made of them."""

    files: Mapping[str, Path]
    models: Mapping[str, Model]
    _networks: dict[tuple[str, int | None], OnnxNetwork] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        """The bundle in `folder`. A role that it has no file for keeps the shipped one."""
        path = folder / MANIFEST if (folder / MANIFEST).exists() else MODELS / MANIFEST
        try:
            manifest = json.loads(path.read_bytes())
            if manifest["version"] != _VERSION:
                raise ModelError(f"{path} was made by a newer limner: upgrade to use it")
            files = {
                role: folder / name if (folder / name).exists() else MODELS / name
                for role, name in manifest["files"].items()
            }
            return cls(files, {name: _model(**one) for name, one in manifest["models"].items()})
        except ModelError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is damaged, or is not a manifest of models") from error

    def manifest(self) -> str:
        """The text of the manifest, for a folder that holds these files."""
        manifest = {
            "version": _VERSION,
            "files": {role: path.name for role, path in self.files.items()},
            "models": {name: asdict(model) for name, model in self.models.items()},
        }
        return json.dumps(manifest, indent=1) + "\n"

    def network(self, role: str, threads: int | None = 1) -> OnnxNetwork:
        """The network that plays `role`, opened once."""
        if (role, threads) not in self._networks:
            kind = "landmarks" if role in ("fast", "accurate") else role
            self._networks[role, threads] = OnnxNetwork(self.files[role], kind, threads)
        return self._networks[role, threads]

    @cached_property
    def shapes(self) -> dict[str, ShapeModel]:
        """The model of the whole face, and one for each of `markup.FEATURES`."""
        return load_shape_models(self.files["shapes"])

    def digest(self, *roles: str) -> str:
        """A hash of the contents of these roles' files."""
        digest = hashlib.sha256()
        for role in sorted(set(roles)):
            with self.files[role].open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]


def _model(search: dict, checks: list[dict], role: str, fit: str, mirror: bool) -> Model:
    return Model(role, fit, mirror, Search(**search), tuple(Check(**check) for check in checks))


@cache
def shipped_bundle() -> Bundle:
    """The models that come with limner."""
    return Bundle.load(MODELS)


def open_model(name: str) -> tuple[Bundle, Model]:
    """The model that a name, a model file, or a folder that `limner train` filled stands for."""
    shipped, path = shipped_bundle(), Path(name).absolute()
    if name in MODEL_NAMES:
        return shipped, shipped.models[name]
    if path.is_dir():
        bundle = Bundle.load(path)
        if bundle.files["accurate"].parent != path:
            raise ModelError(f"{path / bundle.files['accurate'].name}: no such model file")
        return bundle, bundle.models["accurate"]
    if not path.exists():
        if path.suffix or len(Path(name).parts) > 1:
            raise ModelError(f"{name}: no such model file")
        raise UsageError(f"model must be {', '.join(MODEL_NAMES)} or a path, not {name!r}")
    for model in (shipped.models[known] for known in MODEL_NAMES):
        if filecmp.cmp(path, shipped.files[model.role], shallow=False):
            return shipped, model
    model = shipped.models["cpr" if path.suffix == ".npz" else OWN]
    return replace(shipped, files={**shipped.files, model.role: path}), model
