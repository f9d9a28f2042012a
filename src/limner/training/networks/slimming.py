"""Making a transformer quicker: a network that sees only faces has many neurons to spare."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from limner.progress import track
from limner.training.networks.architectures import Module, build

# The `Design.hidden` that is left of DINOv2's 4.
_HIDDEN = 3.0
_CHUNK = 16
# The class token alone says whether a crop is a face, so it counts for this many patches.
_CLASS_WEIGHT = 6
_RIDGE = 1e-4


@torch.no_grad()
def slim(network: Module, images: Tensor) -> Module:
    """`network` with narrower perceptrons, which give nearly the same tokens on `images`.

    Block by block, the neurons that are easiest to do without go, and the rest are fitted by least
    squares to what the whole network gave. So each block also mends the errors of those before it.
    """
    slimmed = build(replace(network.design, hidden=_HIDDEN)).eval()
    shapes = {key: value.shape for key, value in slimmed.state_dict().items()}
    same = {key: value for key, value in network.state_dict().items() if value.shape == shapes[key]}
    slimmed.load_state_dict(same, strict=False)
    backbone = network.eval().features.backbone
    wanted = [backbone._pos_embed(backbone.patch_embed(part)) for part in images.split(_CHUNK)]
    tokens = wanted
    pairs = zip(backbone.blocks, slimmed.features.backbone.blocks, strict=True)
    for whole, narrow in track(pairs, "Slimming", total=len(backbone.blocks)):
        wanted = [whole(part) for part in wanted]
        tokens = [part + whole.ls1(whole.attn(whole.norm1(part))) for part in tokens]
        _refit(whole, narrow, tokens, wanted)
        tokens = [part + narrow.ls2(narrow.mlp(narrow.norm2(part))) for part in tokens]
    return slimmed


def _refit(whole: Any, narrow: Any, tokens: list[Tensor], wanted: list[Tensor]) -> None:
    """Give `narrow` the neurons of `whole` that best take `tokens` to `wanted`."""
    first, second = whole.mlp.fc1, whole.mlp.fc2
    gram = torch.zeros(2 * [first.out_features + 1], dtype=torch.float64)
    cross = torch.zeros(len(gram), second.out_features, dtype=torch.float64)
    for before, after in zip(tokens, wanted, strict=True):
        # A norm follows, so what counts is an error beside its token's length.
        weights = 1 / after.std(dim=2, keepdim=True)
        weights[:, 0] *= _CLASS_WEIGHT**0.5
        neurons = functional.pad(whole.mlp.act(first(whole.norm2(before))), (0, 1), value=1)
        rows = (weights * neurons).flatten(0, 1)
        gram += rows.T @ rows
        cross += rows.T @ (weights * (after - before)).flatten(0, 1)
    gram += _RIDGE * gram.diagonal().mean() * torch.eye(len(gram))
    kept = _most_needed(gram.numpy(), cross.numpy(), narrow.mlp.fc1.out_features)
    both = [*kept, -1]
    solved = torch.linalg.solve(gram[both][:, both], cross[both])
    narrow.mlp.fc1.weight.copy_(first.weight[kept])
    narrow.mlp.fc1.bias.copy_(first.bias[kept])
    # The weights keep their usual size, so that a fine-tuning's rate suits every block.
    gamma = solved[:-1].std(dim=0) / second.weight.std()
    narrow.mlp.fc2.weight.copy_((solved[:-1] / gamma).T)
    narrow.mlp.fc2.bias.copy_(solved[-1] / gamma)
    narrow.ls2.gamma.copy_(gamma)


def _most_needed(gram: np.ndarray, cross: np.ndarray, count: int) -> list[int]:
    """Drop the cheapest neuron until `count` are left (Hassibi and Stork's brain surgeon).

    The last row is the bias, which stays.
    """
    inverse = np.linalg.inv(gram)
    solved, left = inverse @ cross, list(range(len(gram) - 1))
    while len(left) > count:
        costs = np.einsum("nd,nd->n", solved, solved)[left] / inverse.diagonal()[left]
        gone = left.pop(int(costs.argmin()))
        shares = inverse[:, gone] / inverse[gone, gone]
        solved -= np.outer(shares, solved[gone])
        inverse -= np.outer(shares, inverse[gone])
    return left
