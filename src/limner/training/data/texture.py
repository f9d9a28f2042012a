"""Fast texture augmentation: make a batch of photos look painted, drawn or printed.

Images are `(N, 3, H, W)` floats in 0..1. Nothing here waits for the GPU, and all chance comes
from torch's own generator.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Effect = Callable[[Tensor, Tensor], Tensor]


def restyle(images: Tensor, styles: Tensor) -> Tensor:
    """Give each image a random mix of painterly effects; `styles` has an artwork for each."""
    return _mix(images, styles, _ARTISTIC)


def vary(images: Tensor) -> Tensor:
    """Basic augmentation: exposure, colour, sharpness and noise."""
    return _mix(images, images, _BASIC)


def _mix(images: Tensor, styles: Tensor, effects: list[tuple[Effect, float]]) -> Tensor:
    images = images.clone()
    for effect, share in effects:
        count = int(share * len(images) + torch.rand(()))
        if count:
            chosen = torch.rand(len(images), device=images.device).argsort()[:count]
            images[chosen] = effect(images[chosen], styles[chosen]).clamp(0, 1)
    return images


def _uniform(images: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return torch.empty(len(images), channels, 1, 1, device=images.device).uniform_(low, high)


def _grey(images: Tensor) -> Tensor:
    return images.mean(dim=1, keepdim=True)


def _mean(images: Tensor) -> Tensor:
    return images.mean(dim=(2, 3), keepdim=True)


def _blur(images: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur, as two matrix products."""

    def weights(length: int) -> Tensor:
        place = torch.arange(length, device=images.device)
        return (-((place[:, None] - place) ** 2) / (2 * sigma**2)).softmax(dim=1)

    return weights(images.shape[2]) @ images @ weights(images.shape[3]).T


def _length(images: Tensor, low: float, high: float) -> float:
    """A random length, given in pixels of a 128 px crop."""
    return float(torch.empty(()).uniform_(low, high)) * min(images.shape[3] / 128, 1.5)


def _flatten_detail(images: Tensor, _: Tensor) -> Tensor:
    """Kuwahara's filter: each pixel takes the colour of its calmest quarter."""
    radius = max(round(_length(images, 1, 2.6)), 1)
    padded = functional.pad(images, (radius,) * 4, mode="replicate")
    means = functional.avg_pool2d(padded, radius + 1, 1)
    variances = functional.avg_pool2d(_grey(padded) ** 2, radius + 1, 1) - _grey(means) ** 2
    calm = (variances.clamp(min=0) * 1e3 + 1e-2) ** -3
    total = torch.cat([means * calm, calm], dim=1)
    total = total[:, :, radius:] + total[:, :, :-radius]
    total = total[..., radius:] + total[..., :-radius]
    return total[:, :3] / total[:, 3:]


def _flatten_shading(images: Tensor, _: Tensor) -> Tensor:
    shading = _blur(_grey(images), _length(images, 3, 9))
    flat = images * (_uniform(images, 0.45, 0.75) + 0.08) / (shading + 0.08)
    return torch.lerp(images, flat, _uniform(images, 0.4, 1))


def _take_palette(images: Tensor, styles: Tensor) -> Tensor:
    """Match the artwork's colour mean and covariance."""

    def root(colours: Tensor) -> Tensor:
        centred = (colours - _mean(colours)).flatten(2)
        ridge = 1e-3 * torch.eye(3, device=colours.device)
        return torch.linalg.cholesky_ex(centred @ centred.mT / centred.shape[2] + ridge).L

    recolour = root(styles) @ torch.linalg.inv_ex(root(images)).inverse
    moved = (recolour @ (images - _mean(images)).flatten(2)).view(images.shape) + _mean(styles)
    return torch.lerp(images, moved, _uniform(images, 0.5, 1))


def _take_colour_patches(images: Tensor, styles: Tensor) -> Tensor:
    """Lay the artwork's hues over the face, wherever they fall, as a Fauve would."""
    patches = styles - _grey(styles) + 0.4 * (_grey(styles) - _mean(_grey(styles)))
    return images + _uniform(images, 0.4, 1.2) * patches


def _posterise(images: Tensor, _: Tensor) -> Tensor:
    smooth = _blur(images, _length(images, 0.4, 0.9))
    levels, grey = _uniform(images, 2.5, 7), _grey(smooth)
    return smooth - grey + (torch.floor(grey * levels) + 0.5) / levels


def _ink(images: Tensor) -> Tensor:
    """Lines along the dark side of edges, by a difference of Gaussians: 1 is full ink."""
    sigma, grey = _length(images, 0.5, 1.2), _grey(images)
    edges = _blur(grey, 1.8 * sigma) - _blur(grey, sigma)
    edges = edges / (_mean(edges.abs()) + 1e-3)
    return ((edges - _uniform(images, 0.2, 1.2)) * _uniform(images, 0.5, 2.5)).clamp(0, 1)


def _outline(images: Tensor, _: Tensor) -> Tensor:
    pale = images ** _uniform(images, 0.4, 0.9)
    return pale * (1 - _ink(images) * _uniform(images, 0.6, 1))


def _on_paper(images: Tensor, ink: Tensor) -> Tensor:
    paper = _uniform(images, 0.75, 1) - _uniform(images, 0, 0.12, 3)
    return torch.lerp(paper, _uniform(images, 0, 0.25, 3), ink)


def _draw(images: Tensor, _: Tensor) -> Tensor:
    tone = (1 - _grey(images)) ** 3 * _uniform(images, -0.3, 0.9).clamp(min=0)
    return _on_paper(images, torch.maximum(_ink(images), tone))


def _engrave(images: Tensor, _: Tensor) -> Tensor:
    """Shade by hatching, or by the dots that two crossed hatchings make."""
    y, x = (torch.arange(length, device=images.device) for length in images.shape[2:])
    angle, grey = _uniform(images, 0, math.pi), _grey(images)
    pitch = 2 * math.pi / (_length(images, 2.5, 3) * _uniform(images, 1, 1.6))
    along = torch.sin(pitch * (x * angle.cos() + y[:, None] * angle.sin()) + 8 * grey)
    across = torch.sin(pitch * (x * angle.sin() - y[:, None] * angle.cos()))
    screen = torch.lerp(along, across, _uniform(images, -0.5, 0.7).clamp(0, 0.5))
    dark = (_mean(grey) * _uniform(images, 0.6, 1.1) - grey + 0.2 * screen) * 5 + 0.3
    printed = _on_paper(images, torch.maximum(_ink(images), dark.clamp(0, 1)))
    return torch.lerp(images, printed, _uniform(images, 0.5, 1.5).clamp(max=1))


def _take_brushwork(images: Tensor, styles: Tensor) -> Tensor:
    detail = styles - _blur(styles, _length(images, 1.5, 4))
    return images + detail * _uniform(images, 0.02, 0.07) / (_mean(_grey(detail.abs())) + 0.015)


def _expose(images: Tensor, _: Tensor) -> Tensor:
    images = torch.lerp(_grey(images), images, _uniform(images, 0.4, 1.5)).clamp(0, 1)
    images = images ** _uniform(images, -0.45, 0.45).exp()
    images = torch.lerp(_mean(images), images, _uniform(images, 0.6, 1.3))
    return images * _uniform(images, 0.75, 1.2) * _uniform(images, 0.9, 1.1, 3)


def _desaturate(images: Tensor, _: Tensor) -> Tensor:
    return _grey(images).expand_as(images)


def _invert(images: Tensor, _: Tensor) -> Tensor:
    """A photographic negative, mostly a grey one."""
    return 1 - torch.lerp(_grey(images), images, _uniform(images, -2, 1).clamp(min=0))


def _fade(images: Tensor, _: Tensor) -> Tensor:
    """A print that has faded or darkened."""
    return torch.lerp(_uniform(images, 0.05, 0.9), images, _uniform(images, 0.12, 0.5))


def _refocus(images: Tensor, _: Tensor) -> Tensor:
    return torch.lerp(images, _blur(images, _length(images, 0.5, 1.8)), _uniform(images, -1, 1))


def _add_noise(images: Tensor, _: Tensor) -> Tensor:
    return images + torch.randn_like(_grey(images)) * _uniform(images, 0, 0.05)


_ARTISTIC: list[tuple[Effect, float]] = [
    (_flatten_detail, 0.35),
    (_flatten_shading, 0.3),
    (_posterise, 0.15),
    (_outline, 0.2),
    (_take_palette, 0.45),
    (_take_colour_patches, 0.2),
    (_draw, 0.13),
    (_engrave, 0.08),
    (_take_brushwork, 0.45),
]
_BASIC: list[tuple[Effect, float]] = [
    (_expose, 0.7),
    (_desaturate, 0.08),
    (_refocus, 0.3),
    (_add_noise, 0.15),
    (_invert, 0.05),
    (_fade, 0.04),
]
