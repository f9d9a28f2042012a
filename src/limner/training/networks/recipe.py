"""The recipe that makes every shipped network from the data folders.

It goes in rounds. Each trains the three detecting networks on, and then lets them label the art
that has no points; the verifier and the next round learn from those labels.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from limner.detection.bundle import MANIFEST, NETWORKS, Bundle, shipped_bundle
from limner.detection.detector import Detector
from limner.models.archive import load_arrays, save_arrays, save_fields
from limner.outputs import Outputs
from limner.pose import HEAD_FILE, HEAD_KIND
from limner.progress import track
from limner.training.data import library as sets
from limner.training.data import mixes
from limner.training.data.face_samples import Arrays
from limner.training.data.library import Library
from limner.training.data.pictures import load_labels, save_labels
from limner.training.data.profiles import profile_templates
from limner.training.networks import examples, labelling, verifying
from limner.training.networks.architectures import DESIGNS, Design, Verifier, load_pretrained
from limner.training.networks.checkpoints import save_network
from limner.training.networks.export import export
from limner.training.networks.loop import Samples, Schedule
from limner.training.networks.parsing import train_parser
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
    "finder-4": Schedule(120_000, 12, 1.4e-3, frozen=1, seed=4),
    "fast-4": Schedule(200_000, 48, 1e-3, frozen=1, seed=4),
    "finder-5": Schedule(130_000, 12, 1e-3, frozen=1, seed=5),
    "fast-5": Schedule(160_000, 48, 1e-3, frozen=1, seed=5),
}
ROUNDS = 5
# This round takes nothing from the earlier ones but their exported networks. Those label the art
# afresh, so that early mistakes do not last.
AFRESH = 4
# This round's networks do not see the images that are set aside, so the checks are fitted to them.
CHECKED = 4
_DETECTING = ("finder", "fast", "accurate")
# Where each round's labelling looks.
_LOOKS = {1: labelling.sight, 2: labelling.revisit, 3: labelling.survey, 4: labelling.survey}
# Until it labels afresh, limner looks at only so many of People-Art's works.
_FIRST_PEOPLE = 200
_EXAMPLES = "verifier's examples, version 1"
_EVIDENCE = "proposals' evidence, version 1"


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
        earlier = (
            self.exported if _last_round(role, round_ - 1) < AFRESH <= round_ else self.trained
        )
        name, start = f"{role}-{round_}", partial(earlier, role, round_ - 1) if round_ else None
        samples = partial(self._samples, role, round_)
        return self.trainer.train(name, self.designs[role], SCHEDULES[name], samples, start)

    def exported(self, role: str, round_: int) -> Path:
        """That network, for detection."""
        round_, trained = _last_round(role, round_), self.trained(role, round_)
        return self.trainer.export(trained, partial(self._samples, role, round_))

    def _samples(self, role: str, round_: int) -> Samples:
        design, library = self.designs[role], self._labelled_by(round_ - 1)
        if round_ == CHECKED:
            library = examples.without_set_aside(library)
        if role == "finder":
            return mixes.scene_samples(library, late=round_ >= AFRESH)
        if role == "fast":
            return mixes.scout_samples(library, design.size, design.margin, late=round_ >= AFRESH)
        return mixes.face_samples(library, design.size, design.margin)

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

    def _backbone(self) -> Verifier:
        torch.manual_seed(self.trainer.seed)
        verifier = Verifier(self.designs["verifier"]).eval()
        load_pretrained(verifier, self.trainer.backbones)
        return verifier

    def labels(self, round_: int) -> Path:
        """Propose faces, train the verifier on those whose truth is known, and label the rest."""
        path = self.trainer.folder / f"labels-{round_}.npz"
        if path.exists():
            return path
        afresh = round_ == AFRESH - 1
        verifier = self.verifier(round_ - 1) if afresh else self._untrained_verifier()
        detector = self._detector(round_, verifier)
        library = self._labelled_by(0 if afresh else round_ - 1)
        people = _FIRST_PEOPLE if round_ < AFRESH - 1 else None
        sighted = examples.look_at(library, partial(_LOOKS[round_], detector), people=people)
        lessons = self._examples(round_, detector, library, sighted)
        if not afresh:
            judge = self._train_verifier(round_, lessons).judge
            for one in (one for _, _, sightings in sighted for one in sightings):
                one.odds = judge(torch.from_numpy(one.features)).item()
        for _, image, sightings in track(sighted, "Labelling", total=len(sighted)):
            labelling.relabel(image, sightings)
        templates = profile_templates(library.mesh)
        for coin in library[sets.COINS]:
            labelling.label_coin(detector.bundle.network("accurate"), coin, templates)
        for name in examples.LABELLED:
            marks = [mark for _, mark in mixes.faces_in(library[name])]
            pointed = sum(mark.points is not None for mark in marks)
            log.info("%s: %d faces, %d with points", name, len(marks), pointed)
        save_labels(library, examples.LABELLED, path)
        return path

    def _examples(
        self, round_: int, detector: Detector, library: Library, sighted: examples.Sighted
    ) -> Arrays:
        """The verifier's features of faces and non-faces, with those of the earlier rounds."""
        network, rng = detector.bundle.network("verifier"), np.random.default_rng(round_)
        found = examples.for_verifier(network, library, sighted, rng, late=round_ >= AFRESH)
        if round_ not in (1, AFRESH - 1):
            found = _joined([self._saved_examples(round_ - 1), found])
        save_arrays(self.trainer.folder / f"examples-{round_}.npz", _EXAMPLES, found)
        return found

    def _saved_examples(self, round_: int) -> Arrays:
        return load_arrays(self.trainer.folder / f"examples-{round_}.npz", _EXAMPLES, dict)

    def _untrained_verifier(self) -> Path:
        path = self.trainer.folder / "features.onnx"
        if not path.exists():
            export(self._backbone(), path)
        return path

    def _train_verifier(self, round_: int, *lessons: Arrays) -> Verifier:
        verifier, all_ = self._backbone(), _joined(lessons)
        verifying.fit_judge(verifier, all_["features"], all_["is_face"], self.trainer.seed)
        save_network(verifier, self.trainer.folder / f"verifier-{round_}.safetensors")
        return verifier

    def verifier(self, round_: int) -> Path:
        """That round's verifier, for detection. The last is also shown what tempts it most."""
        path = self.trainer.folder / f"verifier-{round_}.safetensors"
        if round_ < ROUNDS:
            self.labels(round_)
        elif not path.exists():
            detector, rng = self._detector(CHECKED, self.verifier(CHECKED)), np.random.default_rng
            self._train_verifier(
                round_,
                self._saved_examples(CHECKED),
                examples.hard_mistakes(detector, self._labelled_by(CHECKED), rng(round_)),
                examples.cartoon_animals(detector.bundle.network("verifier"), self.library, rng(0)),
            )
        return self.trainer.export(path)

    def calibrated(self) -> Bundle:
        """The last networks, with each check fitted to the images that were set aside."""
        verifier = self.verifier(ROUNDS)
        detector = self._detector(CHECKED, verifier)
        path = self.trainer.folder / "evidence.npz"
        if not path.exists():
            look = partial(labelling.sight, detector)
            sighted = examples.look_at(self.library.with_own_labels(), look, aside=True)
            rows = [one.all_evidence() for one in examples.known(self.library, sighted, late=True)]
            save_arrays(path, _EVIDENCE, {key: [row[key] for row in rows] for key in rows[0]})
        evidence: Arrays = load_arrays(path, _EVIDENCE, dict)
        fit = partial(verifying.fit_check, evidence=evidence, is_face=evidence["truth"])
        models = {
            name: replace(model, checks=tuple(map(fit, model.checks)))
            for name, model in detector.bundle.models.items()
        }
        return replace(self._detector(ROUNDS, verifier).bundle, models=models)

    def finish(self, outputs: Outputs) -> None:
        """Run every step, and write the bundle that the package ships into the folder."""
        self.library.require_all()
        folder, bundle, shipped = self.trainer.folder, self.calibrated(), shipped_bundle()
        parser = train_parser(self.library, self.trainer, self.designs)
        samples = partial(self._samples, "accurate", ROUNDS)
        narrow = self.trainer.slim("accurate-slim", bundle.files["accurate"], samples)
        made = {**bundle.files, "accurate": self.trainer.export(narrow), "regions": parser}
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


def _joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
