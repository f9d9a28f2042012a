"""Fine-tuning a landmark model on a user's own labelled faces."""

from pathlib import Path

from limner.errors import NoFaceError
from limner.training.data.face_samples import FaceSamples, Source
from limner.training.data.mixes import faces_in
from limner.training.data.pictures import load_labelled
from limner.training.networks.architectures import Module
from limner.training.networks.export import import_network
from limner.training.networks.loop import Schedule, fit

_BATCH = 16


def finetune(
    labelled: Path, model: Path, checkpoint: Path, *, samples: int, seed: int
) -> tuple[Module, int]:
    """`model`, trained on; and how many faces it learnt from."""
    network = import_network(model)
    faces = faces_in(load_labelled(labelled))
    if not faces:
        raise NoFaceError(f"{labelled} has no face with all 68 points")
    design, sources = network.design, [Source(faces, 1)]
    mix = FaceSamples(design.size, sources, [], negatives=0.06, geometry=0.4, margin=design.margin)
    frozen = design.depth // 2
    schedule = Schedule(samples, _BATCH, 1e-4, 2e-5, frozen, keep_statistics=True, seed=seed)
    fit(network, mix, schedule, checkpoint)
    return network, len(faces)
