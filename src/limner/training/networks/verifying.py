"""Teaching the verifier what a face is, and weighing its word against the other networks'."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from scipy.optimize import minimize
from torch.nn import functional

from limner.detection.networks import Network
from limner.detection.scoring import Check, with_surroundings
from limner.errors import UsageError
from limner.geometry.crop import Crop
from limner.training.data.texture import restyle, vary
from limner.training.networks.architectures import Verifier

_STEPS, _BATCH, _DROPOUT = 1500, 256, 0.35
# On the squares of a check's weights.
_PENALTY = 1.7
# Where the verifier has a say, a false face counts as this many missed ones.
_FALSE_COST = 2


def varied_features(
    verifier: Network, views: Sequence[tuple[np.ndarray, Crop]], rng: np.random.Generator
) -> np.ndarray:
    """The verifier's features of each crop: shaken, perhaps mirrored, faded, negative or drawn."""
    cuts = []
    for pixels, crop in views:
        dx, dy, growth, turn = rng.normal(0, (0.05, 0.05, 0.13, 0.2)).tolist()
        side = crop.side * float(np.exp(growth))
        shaken = Crop(crop.x + dx * side, crop.y + dy * side, side, crop.tilt + turn)
        cut = with_surroundings(verifier, pixels, shaken)
        if rng.random() < 0.1:
            cut = 255 - cv2.cvtColor(cv2.cvtColor(cut, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        cuts.append(cv2.flip(cut, 1) if rng.random() < 0.5 else cut)
    torch.manual_seed(rng.integers(2**31))
    images = torch.from_numpy(np.stack(cuts)).permute(0, 3, 1, 2) / 255
    images[::5] = restyle(images[::5], images[::5].roll(1, 0).flip(2))
    varied = (vary(images) * 255).byte().permute(0, 2, 3, 1).contiguous().numpy()
    return np.array([features for _, features, _ in verifier.run(list(varied))])


def fit_judge(verifier: Verifier, features: np.ndarray, is_face: np.ndarray, seed: int) -> None:
    """Train the verifier's last layers on frozen features. Faces and non-faces weigh the same."""
    _require_both(is_face)
    torch.manual_seed(seed)
    values, wanted = torch.from_numpy(features).float(), torch.from_numpy(is_face).float()
    spread, mean = torch.std_mean(values, dim=0)
    values, weights = (
        (values - mean) / spread,
        torch.where(wanted > 0, 1 - wanted.mean(), wanted.mean()),
    )
    optimiser = torch.optim.AdamW(verifier.judge.parameters(), 2e-3, weight_decay=0.3)
    rates = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        rows = torch.multinomial(weights, _BATCH, replacement=True)
        odds = verifier.judge(functional.dropout(values[rows], _DROPOUT))[:, 0]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(odds, 0.002 + 0.996 * wanted[rows]).backward()
        optimiser.step()
        rates.step()
    with torch.no_grad():
        first = verifier.judge[0]
        assert isinstance(first, torch.nn.Linear)
        first.weight /= spread
        first.bias.sub_(first.weight @ mean)


def fit_check(check: Check, evidence: dict[str, np.ndarray], is_face: np.ndarray) -> Check:
    """`check`, with the weights and bias that best tell the faces among these proposals."""
    _require_both(is_face)
    rows = np.column_stack([evidence[name] for name in check.weights])
    signs = np.where(is_face, 1, -1)

    def loss(values: np.ndarray) -> float:
        weights, bias = values[:-1], values[-1]
        return (
            np.logaddexp(0, -signs * (rows @ weights + bias)).sum() + _PENALTY * weights @ weights
        )

    # The evidence overlaps, and a free fit may well reward vague points.
    bounds = [(None, 0) if name.endswith("vagueness") else (0, None) for name in check.weights]
    best = minimize(loss, np.zeros(len(bounds) + 1), bounds=[*bounds, (None, None)]).x
    if "verifier" in check.weights:
        best[-1] -= math.log(_FALSE_COST)
    *weights, bias = best.round(3).tolist()
    return replace(check, weights=dict(zip(check.weights, weights, strict=True)), bias=bias)


def _require_both(is_face: np.ndarray) -> None:
    if is_face.all() or not is_face.any():
        raise UsageError("the training data is too small to give both faces and false proposals")
