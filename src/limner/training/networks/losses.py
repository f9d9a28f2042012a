"""What the networks are trained to minimise."""

import torch
from torch import Tensor
from torch.nn import functional

from limner.training.data.pictures import UNKNOWN
from limner.training.networks.architectures import Design, cell_centres

Tensors = dict[str, Tensor]

_PAPER_SIGMA = 6 / 256
# A point whose label is expected to be this far off, in crop units, counts half.
_HALF_TRUST = 0.025


def losses(design: Design, raw: Tensors, truth: Tensors) -> Tensors:
    """The named terms of a network's loss, each already weighted."""
    if design.kind == "regions":
        return _region_losses(raw, truth)
    return _landmark_losses(design, raw, truth) if design.size else _finder_losses(raw, truth)


def _weighted(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _landmark_losses(design: Design, raw: Tensors, truth: Tensors) -> Tensors:
    heat, points = raw["heat"], truth["points"]
    labelled = truth["labelled"].expand(points.shape[:2])
    inside = labelled * ((points > 0) & (points < 1)).all(dim=2)
    trust = 1 / (1 + (truth["doubt"] / _HALF_TRUST) ** 2)
    distance = ((raw["points"] - points).square().sum(dim=2) + 1e-6).sqrt()
    # The label's own doubt counts, or a network that has memorised it would feel sure.
    ratio = torch.hypot(distance.detach(), truth["doubt"]).log() - raw["log_error"]
    # The Gamma likelihood of the error, continued as a straight line far out.
    near = ratio.clamp(max=2)
    surprise = near.exp() * (1 + ratio - near) - ratio
    binary = functional.binary_cross_entropy_with_logits
    terms = {
        "error": 0.1 * _weighted(surprise, labelled),
        "visible": 0.3
        * _weighted(binary(raw["visible"], truth["visible"], reduction="none"), labelled),
        "face": 0.5 * binary(raw["face"], 0.002 + 0.996 * truth["face"]),
    }
    sigma = _PAPER_SIGMA if design.loss == "l2" else 0.85 / heat.shape[-1]
    bells = -((cell_centres(heat) - points[..., None]) ** 2) / (2 * sigma**2)
    if design.loss == "l2":
        across, down = bells.exp().unbind(dim=2)
        squares = (heat - down[..., None] * across[..., None, :]).square().sum(dim=(2, 3))
        return {**terms, "maps": 4 * _weighted(squares, inside * trust)}
    across, down = bells.softmax(dim=3).unbind(dim=2)
    at_truth = ((heat * across[..., None, :]).sum(dim=3) * down).sum(dim=2)
    cross_entropy = heat.flatten(2).logsumexp(dim=2) - at_truth
    return {
        **terms,
        "maps": 0.5 * _weighted(cross_entropy, inside * trust),
        "distance": 60 * _weighted(distance, labelled * trust),
    }


def _region_losses(raw: Tensors, truth: Tensors) -> Tensors:
    """Cross-entropy, and a soft IoU so that small regions count too."""
    logits, labels = raw["regions"].contiguous(), truth["regions"].long()
    known = (labels != UNKNOWN)[:, None]
    wanted = torch.zeros_like(logits).scatter_(1, labels[:, None] * known, known.float())
    logs = logits.log_softmax(dim=1)
    found = logs.exp() * known
    both, either = (found * wanted).sum(dim=(0, 2, 3)), (found + wanted).sum(dim=(0, 2, 3))
    return {
        "regions": -(logs * wanted).sum() / known.sum().clamp(min=1),
        "overlap": 0.7 * (1 - (both + 20) / (either - both + 20)).mean(),
    }


def _finder_losses(raw: Tensors, truth: Tensors) -> Tensors:
    """A focal loss on the centres, L1 on the crops' place and size, and L2 on their tilt."""
    centre, weight = truth["centre"], truth["weight"]
    entropy = functional.binary_cross_entropy_with_logits(raw["centre"], centre, reduction="none")
    focal = entropy * (raw["centre"].sigmoid() - centre) ** 2
    faces = (centre * weight).sum().clamp(min=1)
    error = (raw["frames"] - truth["frames"]).abs()
    miss = error * truth["frame_weight"]
    return {
        "centre": 2 * (focal * weight).sum() / faces,
        "place": 4 * miss[..., :2].sum() / faces,
        "side": 2 * miss[..., 2].sum() / faces,
        # Squared: under L1 the upright majority holds every tilt at zero.
        "tilt": 5 * (miss * error)[..., 3:].sum() / faces,
    }
