"""The recipe that makes every shipped network from the data folders.

It goes in rounds. Each trains the three detecting networks on, and then lets them label the art
that has no points; the verifier and the next round learn from those labels.
"""

import logging
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from limner.detection.bundle import MANIFEST, NETWORKS, Bundle, shipped_bundle
from limner.detection.detector import Detector
from limner.detection.networks import OnnxNetwork
from limner.models.archive import load_arrays, save_arrays, save_fields
from limner.outputs import Outputs
from limner.pose import HEAD_FILE, HEAD_KIND
from limner.progress import track
from limner.training.data import library as sets
from limner.training.data import mixes
from limner.training.data.face_samples import Arrays, pick, pick_source
from limner.training.data.library import Library
from limner.training.data.pictures import TrainingImage, load_labels, save_labels
from limner.training.data.profiles import profile_templates
from limner.training.networks import labelling, verifying
from limner.training.networks.architectures import DESIGNS, Design, Verifier, load_pretrained
from limner.training.networks.checkpoints import load_network, save_network
from limner.training.networks.export import export
from limner.training.networks.loop import Samples, Schedule
from limner.training.networks.shapes import train_shapes
from limner.training.networks.trainer import Trainer

log = logging.getLogger(__name__)

_TOP_BLOCKS = partial(Schedule, frozen=4, keep_statistics=True)
# Round 0 starts from the backbones. It is left out when the run is given models to go on from.
# A network with no schedule for a round stays as it is.
SCHEDULES = {
    "finder-0": Schedule(240_000, 96, 3e-3),
    "fast-0": Schedule(700_000, 384, 4e-3),
    "accurate-0": Schedule(500_000, 192, 2e-3, block_rate=3e-4),
    "finder-1": Schedule(14_000, 8, 1.2e-3, seed=1),
    "accurate-1": _TOP_BLOCKS(6_600, 12, 4e-4, block_rate=7e-5, seed=1),
    "finder-2": Schedule(5_600, 8, 1e-3, seed=2),
    "fast-2": Schedule(30_000, 48, 1e-3, seed=2),
    "accurate-2": _TOP_BLOCKS(4_800, 12, 4e-4, block_rate=7e-5, seed=2),
    "finder-3": Schedule(12_000, 8, 9e-4, seed=3),
    "fast-3": Schedule(45_000, 48, 8e-4, seed=3),
    "regions-1": Schedule(18_000, 16, 2e-3),
    "regions-2": Schedule(30_000, 16, 2e-3, seed=2),
}
ROUNDS = 3
_DETECTING = ("finder", "fast", "accurate")
# The sets that limner labels, and of each the most images.
_LABELLED = {
    **dict.fromkeys((sets.STYLES, sets.FLOWERS, sets.CARTOONS, sets.ICONS, sets.COINS), 1000),
    **dict.fromkeys((*sets.WORLD, "painted-heads/train"), 1000),
    "artworks/people": 200,
}
_VARIED, _CALIBRATION = 1200, 128
_EXAMPLES = "verifier's examples, version 1"
_EVIDENCE = "proposals' evidence, version 1"


def is_set_aside(image: TrainingImage) -> bool:
    """One image in five with labels of its own is kept from the verifier, to weigh it on."""
    return bool(image.complete or image.faces) and zlib.crc32(image.name.encode()) % 5 == 1


@dataclass(frozen=True)
class Recipe:
    """One run. Each step leaves a file in the trainer's folder, and is skipped if that exists.

    Attributes:
        start: a folder of exported models to go on from.
    """

    library: Library
    trainer: Trainer
    start: Path | None = None
    designs: dict[str, Design] = field(default_factory=DESIGNS.copy)

    def trained(self, role: str, round_: int) -> Path:
        """The weights of a network after that round."""
        round_ = _last_round(role, round_)
        if round_ == 0 and self.start:
            return self.start / f"{role}.onnx"
        before = ("fast", 0) if (role, round_) == ("regions", 1) else (role, round_ - 1)
        name, start = f"{role}-{round_}", partial(self.trained, *before) if round_ else None
        samples = partial(self._samples, role, round_)
        return self.trainer.train(name, self.designs[role], SCHEDULES[name], samples, start)

    def exported(self, role: str, round_: int) -> Path:
        """That network, for detection."""
        round_, trained = _last_round(role, round_), self.trained(role, round_)

        def calibration() -> list[np.ndarray]:
            batch = self._samples(role, round_).batch(_CALIBRATION, np.random.default_rng(0))
            return list(batch["image"])

        return trained if trained.suffix == ".onnx" else self._export(trained.stem, calibration)

    def _export(self, name: str, calibration: Callable[[], list[np.ndarray]]) -> Path:
        path = self.trainer.folder / f"{name}.onnx"
        if not path.exists():
            network = load_network(path.with_suffix(".safetensors"))
            export(network, path, [] if network.design.depth else calibration())
        return path

    def _samples(self, role: str, round_: int) -> Samples:
        design = self.designs[role]
        library = self._labelled_by(0 if role == "regions" else round_ - 1)
        if role == "finder":
            return mixes.scene_samples(library)
        if role == "regions":
            if round_ > 1:
                parser = OnnxNetwork(self.exported(role, round_ - 1), role, 1)
                labelling.add_regions(parser, library)
            return mixes.region_samples(library, design.size, design.margin, art=round_ > 1)
        mix = mixes.scout_samples if role == "fast" else mixes.face_samples
        return mix(library, design.size, design.margin)

    def _labelled_by(self, round_: int) -> Library:
        """The library with that round's labels; before round 1, with those it came with."""
        library = self.library.with_own_labels()
        if round_ > 0:
            load_labels(library, self.labels(round_))
        return library

    def _detector(self, round_: int, verifier: Path) -> Detector:
        shipped = shipped_bundle()
        files = {role: self.exported(role, round_) for role in _DETECTING}
        bundle = replace(shipped, files={**shipped.files, **files, "verifier": verifier})
        return Detector(bundle, shipped.models["accurate"], threads=1)

    def _images(self, library: Library, *, aside: bool) -> Iterator[tuple[str, TrainingImage]]:
        chosen = [
            (name, image)
            for name, most in _LABELLED.items()
            for image in library[name][:most]
            if is_set_aside(image) == aside and name != sets.COINS
        ]
        return iter(track(chosen, "Looking for faces", total=len(chosen)))

    def _backbone(self) -> Verifier:
        torch.manual_seed(self.trainer.seed)
        verifier = Verifier(self.designs["verifier"]).eval()
        load_pretrained(verifier, self.trainer.backbones)
        return verifier

    def labels(self, round_: int) -> Path:
        """Propose faces, train the verifier on those whose truth is known, and label the rest."""
        folder = self.trainer.folder
        path, features = folder / f"labels-{round_}.npz", folder / "features.onnx"
        if path.exists():
            return path
        verifier = self._backbone()
        if not features.exists():
            export(verifier, features)
        detector, library = self._detector(round_, features), self._labelled_by(round_ - 1)
        look = labelling.sight if round_ == 1 else labelling.revisit
        sighted = [
            (name, image, look(detector, image))
            for name, image in self._images(library, aside=False)
        ]
        examples = self._examples(round_, detector, sighted)
        verifying.fit_judge(verifier, *examples, self.trainer.seed)
        save_network(verifier, folder / f"verifier-{round_}.safetensors")
        for _, image, sightings in track(sighted, "Labelling", total=len(sighted)):
            for one in sightings:
                one.evidence["verifier"] = verifier.judge(torch.from_numpy(one.features)).item()
            labelling.relabel(image, sightings)
        templates = profile_templates(library.mesh)
        for coin in library[sets.COINS]:
            labelling.label_coin(detector.bundle.network("accurate"), coin, templates)
        for name in _LABELLED:
            marks = [mark for _, mark in mixes.faces_in(library[name])]
            pointed = sum(mark.points is not None for mark in marks)
            log.info("%s: %d faces, %d with points", name, len(marks), pointed)
        save_labels(library, _LABELLED, path)
        return path

    def _examples(
        self,
        round_: int,
        detector: Detector,
        sighted: list[tuple[str, TrainingImage, list[labelling.Sighting]]],
    ) -> tuple[np.ndarray, np.ndarray]:
        """The verifier's features of faces and non-faces, with those of the earlier rounds."""
        known = [
            one for name, _, sightings in sighted for one in sightings if _is_example(name, one)
        ]
        rng, count = np.random.default_rng(round_), max(round(_VARIED * self.library.scale), 2)
        sources = mixes.verifier_sources(self._labelled_by(round_ - 1))
        faces = [pick(pick_source(sources, rng).faces, rng) for _ in range(count)]
        views = [(image.pixels, mark.crop) for image, mark in faces]
        if mistakes := [(one.image.pixels, one.crop) for one in known if not one.truth]:
            views += [pick(mistakes, rng) for _ in range(count)]
        varied = verifying.varied_features(detector.bundle.network("verifier"), views, rng)
        features = np.vstack([*(one.features for one in known), varied])
        is_face = np.array([*(one.truth for one in known), *(np.arange(len(views)) < count)])
        path = self.trainer.folder / "examples-{}.npz"
        if round_ > 1:
            earlier: Arrays = load_arrays(str(path).format(round_ - 1), _EXAMPLES, dict)
            features = np.vstack([earlier["features"], features])
            is_face = np.concatenate([earlier["is_face"], is_face])
        save_arrays(str(path).format(round_), _EXAMPLES, {"features": features, "is_face": is_face})
        return features, is_face

    def verifier(self) -> Path:
        """The last round's verifier, for detection."""
        self.labels(ROUNDS - 1)
        return self._export(f"verifier-{ROUNDS - 1}", lambda: [])

    def calibrated(self) -> Bundle:
        """The last networks, with each check fitted to the images that were set aside."""
        detector = self._detector(ROUNDS, self.verifier())
        path = self.trainer.folder / "evidence.npz"
        if not path.exists():
            sighted = (
                (name, one)
                for name, image in self._images(self.library.with_own_labels(), aside=True)
                for one in labelling.sight(detector, image)
            )
            rows = [one.all_evidence() for name, one in sighted if _is_example(name, one)]
            save_arrays(path, _EVIDENCE, {key: [row[key] for row in rows] for key in rows[0]})
        evidence: Arrays = load_arrays(path, _EVIDENCE, dict)
        fit = partial(verifying.fit_check, evidence=evidence, is_face=evidence["truth"])
        models = {
            name: replace(model, checks=tuple(map(fit, model.checks)))
            for name, model in detector.bundle.models.items()
        }
        return replace(detector.bundle, models=models)

    def finish(self, outputs: Outputs) -> None:
        """Run every step, and write the bundle that the package ships into the folder."""
        self.library.require_all()
        folder, bundle, shipped = self.trainer.folder, self.calibrated(), shipped_bundle()
        made = {**bundle.files, "regions": self.exported("regions", ROUNDS)}
        for role in NETWORKS:
            outputs.write(folder / shipped.files[role].name, made[role].read_bytes())
        outputs.write(folder / MANIFEST, replace(bundle, files=shipped.files).manifest())
        natural, art = (
            np.array(
                [mark.points for name in names for _, mark in mixes.faces_in(self.library[name])]
            )
            for names in ((sets.PHOTOS,), (*sets.ART, sets.PROFILES, sets.SHUT))
        )
        train_shapes(natural, art, folder)
        save_fields(folder / HEAD_FILE, HEAD_KIND, self.library.mesh.head_model())


def _last_round(role: str, round_: int) -> int:
    """The last round, up to this one, in which the network is trained."""
    return max((one for one in range(round_ + 1) if f"{role}-{one}" in SCHEDULES), default=0)


def _is_example(name: str, sighting: labelling.Sighting) -> bool:
    # Cartoons' boxes hold animals too: a human face is one that takes the 68 points.
    if sighting.truth and name == sets.CARTOONS:
        return sighting.is_trusted
    return sighting.truth is not None
