"""Labelling real art: a draft finder proposes faces, and the teacher judges and marks them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from limner.detection.estimation import crop_for, estimate
from limner.detection.finder import distinct, propose, same_face
from limner.detection.networks import Network
from limner.geometry.crop import Crop
from limner.progress import track
from limner.training.data.pictures import Mark, Picture, inside
from limner.training.networks.architectures import Deployed, Finder, Landmarks
from limner.training.networks.loop import best_device, mixed_precision

_BATCH = 256
# The teacher's belief in a proposal: above the first it is a face, below the second a mistake.
_SURE, _WRONG = 0.9, 0.1
# Points are kept when their mean doubt is under this, in crop units.
_TRUSTED = 0.03
_HARDEST = 3


class TorchNetwork:
    """A torch network behind detection's `Network` interface. It leaves the heat maps empty."""

    def __init__(self, network: Landmarks | Finder) -> None:
        self.device = best_device()
        self.deployed = Deployed(network).to(self.device).eval()
        self.size, self.margin = network.design.size, network.design.margin

    @torch.inference_mode()
    def run(self, images: Sequence[np.ndarray]) -> list[tuple[np.ndarray, ...]]:
        if not images:
            return []
        with mixed_precision(self.device), torch.compiler.set_stance("force_eager"):
            results = self.deployed(torch.from_numpy(np.stack(images)).to(self.device))
        if "maps" in results:
            results["maps"] = results["maps"][..., :0, :0]
        return list(zip(*(values.cpu().numpy() for values in results.values()), strict=True))


def propose_faces(finder: Network, pictures: list[Picture]) -> None:
    """Set each picture's `unsure` to whatever the finder takes for a face, however faintly."""
    for picture in track(pictures, "Proposing faces"):
        scales = (side / max(picture.pixels.shape) for side in (192, 512))
        found = (one for scale in scales for one in propose(finder, picture.pixels, scale, 0.15))
        picture.unsure = [proposal.crop for proposal in distinct(found)[:10]]


@dataclass(frozen=True)
class Verdict:
    """The teacher's face in a crop, and its belief that there is one."""

    mark: Mark
    belief: float

    @property
    def trusted(self) -> bool:
        return self.belief > 0.5 and float(self.mark.doubt.mean()) < _TRUSTED


def judge(teacher: TorchNetwork, views: list[tuple[np.ndarray, Crop]]) -> list[Verdict]:
    """Crop again from a first look, then average two crops and their mirror images."""
    verdicts = []
    for start in track(range(0, len(views), _BATCH), "Labelling"):
        batch = views[start : start + _BATCH]
        first = estimate(teacher, batch)
        hopeful = [index for index, look in enumerate(first) if look.face > _WRONG / 4]
        crops = [(batch[index][0], crop_for(teacher, first[index].points)) for index in hopeful]
        wider = [(pixels, replace(crop, side=1.12 * crop.side)) for pixels, crop in crops]
        opinions = [
            estimate(teacher, each, mirrored=flip)
            for each in (crops, wider)
            for flip in (False, True)
        ]
        judged = [Verdict(Mark(look.crop), look.face) for look in first]
        for index, *looks in zip(hopeful, *opinions, strict=True):
            points = np.array([look.points for look in looks])
            mean = points.mean(axis=0)
            crop = Crop.around(mean)
            scatter = np.linalg.norm(points - mean, axis=2).mean(axis=0)
            expected = np.mean([look.error * look.crop.side for look in looks], axis=0)
            mark = Mark(crop, mean, np.hypot(expected, scatter) / crop.side)
            judged[index] = Verdict(mark, float(np.mean([look.face for look in looks])))
        verdicts += judged
    return verdicts


def label(teacher: TorchNetwork, pictures: list[Picture], *, peopled: bool) -> None:
    """Give points to each picture's faces, and sort its `unsure` into faces and mistakes.

    In pictures that are not `peopled` no face is added, and only a near-certain one is spared
    from being a mistake.
    """
    views = [
        (picture.pixels, crop)
        for picture in pictures
        for crop in (*(mark.crop for mark in picture.faces), *picture.unsure)
    ]
    verdicts = iter(judge(teacher, views))
    for picture in pictures:
        given = [(mark, next(verdicts)) for mark in picture.faces]
        proposed = [(crop, next(verdicts)) for crop in picture.unsure]
        picture.faces, picture.unsure, picture.mistakes = [], [], []
        for before, verdict in given:
            confirmed = verdict.trusted and same_face(before.crop, verdict.mark.crop)
            mark = verdict.mark if confirmed else before
            if not _repeats(mark.crop, picture):
                picture.faces.append(mark)
        for crop, verdict in sorted(proposed, key=lambda pair: -pair[1].belief):
            if _repeats(crop, picture) or _repeats(verdict.mark.crop, picture):
                continue
            if peopled and verdict.trusted and verdict.belief > _SURE:
                picture.faces.append(verdict.mark)
            elif verdict.belief > (_WRONG if peopled else _SURE):
                picture.unsure.append(crop)
            elif not any(inside(crop, box) for box in picture.unexplained_people()):
                picture.mistakes.append(crop)


def take_labels_as_complete(pictures: list[Picture]) -> None:
    """With no teacher to ask: in these pictures, the first `unsure` off any face are mistakes."""
    for picture in pictures:
        picture.mistakes = [
            crop
            for crop in picture.unsure
            if not _repeats(crop, picture) and not any(inside(crop, box) for box in picture.people)
        ][:_HARDEST]
        picture.unsure = []


def _repeats(crop: Crop, picture: Picture) -> bool:
    return any(same_face(crop, mark.crop) for mark in picture.faces)
