"""Texture transfer by optimising VGG16's Gram matrices (Gatys et al. 2016), coarse to fine."""

import math
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from limner.errors import UsageError, needs_extra

with needs_extra("neural", "Gatys' method"):
    import torch
    from torch.nn import functional

from limner.geometry.resizing import scaled
from limner.style.vgg import VGG, gram, load_vgg
from limner.transfer.lbfgs import minimise

# The deepest layer counts for little: it knows eyes and mouths, and would plant them in the sky.
STYLE_WEIGHTS = {"conv1_1": 1.0, "conv2_1": 1.0, "conv3_1": 1.0, "conv4_1": 0.5, "conv5_1": 0.05}
STYLE_LAYERS = tuple(STYLE_WEIGHTS)
CONTENT_LAYER = "conv4_2"
CONTENT_WEIGHT = 0.15
RANGE_WEIGHT = 30.0
LIKENESS_WEIGHT = 250.0
STEPS = 40
MOST_COARSE_STEPS = 45  # More add nothing that the next level keeps.
OCTAVE_GAINS = (1.0, 4.0, 12.0, 30.0)
SMALLEST_LEVEL = 96  # px, as the side of a square of the same area

Pixels = slice | torch.Tensor


def transfer(
    contents: np.ndarray,
    styles: Sequence[np.ndarray] | np.ndarray,
    *,
    second_styles: Sequence[np.ndarray] | np.ndarray | None = None,
    blend: float = 0.5,
    likeness: np.ndarray | None = None,
    regions: Sequence[np.ndarray] | None = None,
    steps: int = STEPS,
    content_weight: float = CONTENT_WEIGHT,
    vgg: VGG | None = None,
    progress: Callable[[float], None] | None = None,
    watch: Callable[[np.ndarray], None] | None = None,
) -> np.ndarray:
    """Repaint each of `(N, H, W, 3)` uint8 `contents` in the style at the same index.

    Args:
        styles: N uint8 images, which are scaled to the contents' area. Styles of one size go
            through the network together, which is faster on a GPU.
        second_styles, blend: N more, and their share in the Gram matrices that are aimed at.
        likeness: `(N, H, W)` in 0..1: where the contents' own drawing is to be kept, as on eyes.
        regions: uint8 labels, at any size, of the contents, the styles and any second styles. Each
            region then takes the texture of its own kind (Gatys et al. 2017), or else of region 0.
        steps: how many are taken at full size; coarser levels come before them.
        vgg: by default `load_vgg(half=True)`.
        progress: called often with the share of the work done. Raise in it to cancel.
        watch: called after each step with the results so far, at that level's size.

    Returns:
        `(N, H, W, 3)` uint8. Nothing in the method is random.
    """
    if contents.ndim != 4 or len(contents) != len(styles):
        raise UsageError(
            f"give (N, H, W, 3) contents and N styles, not {contents.shape} and {len(styles)}"
        )
    vgg = vgg or load_vgg(half=True)
    photos = vgg.tensor(contents)
    mixture = [(1.0, _upload(vgg, styles))]
    if second_styles is not None:
        mixture = [(1 - blend, mixture[0][1]), (blend, _upload(vgg, second_styles))]

    masks = None if likeness is None else torch.tensor(likeness[:, None], device=vgg.device)

    levels = _levels(contents.shape[1], contents.shape[2], steps)
    work, done = sum(math.prod(size) * count for size, count in levels), 0
    pulse = (lambda: progress(done / work)) if progress else None
    images = _resize(photos, levels[0][0])
    for size, count in levels:
        target = _resize(photos, size)
        mask = None if masks is None else _resize(masks, size)
        loss = Loss(vgg, target, mixture, content_weight, mask, regions, pulse)
        detail = target - _resize(_resize(target, images.shape[2:]), size)
        start = _resize(images, size) + detail / 2
        search = minimise(loss, start, first_step=0.02, preconditioner=_Preconditioner())
        for images in islice(search, count):
            done += math.prod(size)
            if pulse:
                pulse()
            if watch:
                watch(_pixels(images))
    return _pixels(images)


def _pixels(images: torch.Tensor) -> np.ndarray:
    return (images.clamp(0, 1) * 255).round().byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


class Loss:
    """The loss of a batch, and its gradient.

    With F the features and G their Gram matrix, P the photo's features and A the style's matrix:
    `content_weight |F - P|² / |P|²` at one layer, plus `|G - A|² / |A|²` at five, plus a penalty
    on values outside 0..1. The paper divides by constants; relative terms let one weight serve
    every style. Where a `likeness` mask asks for it, changes to the photo's fine detail cost too.
    With `regions`, each has Gram matrices of its own, which count by its area.
    """

    def __init__(
        self,
        vgg: VGG,
        photos: torch.Tensor,
        mixture: Sequence[tuple[float, Sequence[torch.Tensor]]],
        content_weight: float = CONTENT_WEIGHT,
        likeness: torch.Tensor | None = None,
        regions: Sequence[np.ndarray] | None = None,
        pulse: Callable[[], None] | None = None,
    ) -> None:
        self.vgg, self.photos, self.pulse = vgg, photos, pulse
        self.likeness = None if likeness is None else LIKENESS_WEIGHT * likeness**2
        features = vgg.features(photos, [*STYLE_LAYERS, CONTENT_LAYER], pulse)
        self.content = features[CONTENT_LAYER].float()
        self.content_weight = content_weight / _energy(self.content).clamp(min=1e-6)
        unlabelled: list[np.ndarray | None] = [None] * (1 + len(mixture))
        own, *theirs = regions or unlabelled
        area = math.prod(photos.shape[2:])
        styles = [
            (share, _style_grams(vgg, batches, area, labels, pulse))
            for (share, batches), labels in zip(mixture, theirs, strict=True)
        ]
        # For each layer and region: its pixels, the Gram matrices to aim at, and their weight.
        self.aims: dict[str, list[tuple[Pixels, torch.Tensor, torch.Tensor]]] = {}
        for layer, weight in STYLE_WEIGHTS.items():
            self.aims[layer], flat = [], _flat(features[layer])
            for region, pixels in _split(own, features[layer]).items():
                aim = torch.stack(
                    [share * _nearest(grams[layer], region) for share, grams in styles]
                ).sum(0)
                part = flat[:, pixels].shape[1] / flat.shape[1]
                self.aims[layer].append((pixels, aim, weight * part / _energy(aim).clamp(min=1e-6)))

    def __call__(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        images = images.detach().requires_grad_()
        with torch.enable_grad():
            features = self.vgg.features(images, [*STYLE_LAYERS, CONTENT_LAYER], self.pulse)
        # The gradients at the features are written out: autograd would take twice the products.
        with torch.no_grad():
            error = features[CONTENT_LAYER] - self.content
            loss = self.content_weight * _energy(error)
            slopes = {CONTENT_LAYER: error * (2 * self.content_weight.view(-1, 1, 1, 1))}
            for layer, aims in self.aims.items():
                values = _flat(features[layer])
                slope = torch.empty_like(values)
                for pixels, aim, weights in aims:
                    flat = values[:, pixels]
                    error = _gram(flat) - aim
                    loss += weights * _energy(error)
                    error *= weights.view(-1, 1, 1) * (4 / flat.shape[1])
                    slope[:, pixels] = flat @ error.to(flat.dtype)
                slopes[layer] = slope.mT.unflatten(2, features[layer].shape[2:])
            excess, weight = images - images.clamp(0, 1), RANGE_WEIGHT / images[0].numel()
        (gradient,) = torch.autograd.grad(
            list(features.values()), images, [slopes[name].to(self.vgg.dtype) for name in features]
        )
        loss, gradient = loss + weight * _energy(excess), gradient + 2 * weight * excess
        if self.likeness is not None:
            change = _detail(images.detach() - self.photos)
            weighted = self.likeness * change / images[0].numel()
            loss += (weighted * change).sum((1, 2, 3))
            gradient += 2 * _detail(weighted)
        return loss, gradient


def _detail(images: torch.Tensor) -> torch.Tensor:
    """What a box blur takes away. The operator is symmetric, so it is its own adjoint."""
    return images - functional.avg_pool2d(images, 7, stride=1, padding=3)


def _energy(values: torch.Tensor) -> torch.Tensor:
    return values.square().sum(tuple(range(1, values.ndim)))


def _upload(vgg: VGG, styles: Sequence[np.ndarray] | np.ndarray) -> list[torch.Tensor]:
    """The styles as one batch, or else as one batch each."""
    if len({style.shape for style in styles}) == 1:
        return [vgg.tensor(np.asarray(styles))]
    return [vgg.tensor(style) for style in styles]


def _style_grams(
    vgg: VGG,
    batches: Sequence[torch.Tensor],
    area: int,
    labels: np.ndarray | None,
    pulse: Callable[[], None] | None,
) -> dict[str, dict[int, torch.Tensor]]:
    """The styles' Gram matrices, by layer and region."""
    grams: dict[str, dict[int, list[torch.Tensor]]] = {layer: {} for layer in STYLE_LAYERS}
    for batch in batches:
        resized = _resize(batch, scaled(batch.shape[2:], math.sqrt(area / batch[0, 0].numel())))
        for layer, features in vgg.features(resized, STYLE_LAYERS, pulse).items():
            for region, pixels in _split(labels, features).items():
                grams[layer].setdefault(region, []).append(_gram(_flat(features)[:, pixels]))
    return {
        layer: {region: torch.cat(each) for region, each in found.items()}
        for layer, found in grams.items()
    }


def _split(labels: np.ndarray | None, features: torch.Tensor) -> dict[int, Pixels]:
    """Which of a layer's pixels lie in each region."""
    if labels is None:
        return {0: slice(None)}
    grid = torch.tensor(labels, device=features.device)[None, None]
    flat = functional.interpolate(grid, features.shape[2:], mode="nearest-exact").flatten()
    return {region: (flat == region).nonzero()[:, 0] for region in flat.unique().tolist()}


def _nearest(grams: dict[int, torch.Tensor], region: int) -> torch.Tensor:
    return grams.get(region, grams[min(grams)])


def _flat(features: torch.Tensor) -> torch.Tensor:
    """`(N, C, h, w)` features as `(N, h * w, C)`, which is how they lie in memory."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def _gram(flat: torch.Tensor) -> torch.Tensor:
    return gram(flat.mT[..., None])


def _levels(height: int, width: int, steps: int) -> list[tuple[tuple[int, ...], int]]:
    """Each level's size and steps, coarsest first."""
    halvings = int(math.log2(max(math.sqrt(height * width) / SMALLEST_LEVEL, 1)))
    return [
        (
            scaled((height, width), 0.5**level),
            min(round(steps * 1.5**level), MOST_COARSE_STEPS) if level else steps,
        )
        for level in range(halvings, -1, -1)
    ]


def _resize(images: torch.Tensor, size: Sequence[int]) -> torch.Tensor:
    if tuple(images.shape[2:]) == tuple(size):
        return images
    return functional.interpolate(images, tuple(size), mode="bicubic", antialias=True)


class _Preconditioner:
    """Takes longer steps where gradients have been small, and of the kinds that the loss allows."""

    power: torch.Tensor | None = None

    def __call__(self, gradient: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
        power = functional.avg_pool2d(gradient.square().mean(1, keepdim=True), 5, 1, 2)
        power /= power.mean((2, 3), keepdim=True).clamp(min=1e-30)
        self.power = power if self.power is None else self.power.lerp(power, 0.2)
        ease = (self.power + 0.02) ** -0.25
        return lambda values: ease * _broaden(ease * values)


def _broaden(gradient: torch.Tensor) -> torch.Tensor:
    """Favour broad changes, and those of brightness: the network is too keen on the others."""
    levels = [gradient + 2 * gradient.mean(1, keepdim=True)]
    for _ in OCTAVE_GAINS[1:]:
        levels.append(functional.avg_pool2d(levels[-1], 2, ceil_mode=True))
    total = OCTAVE_GAINS[-1] * levels[-1]
    for gain, level in zip(OCTAVE_GAINS[-2::-1], levels[-2::-1], strict=True):
        total = gain * level + functional.interpolate(total, level.shape[2:], mode="bilinear")
    return total
