"""The networks: landmark heat maps on a transformer or a small CNN, and the face finder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn import functional

from limner.geometry.crop import MARGIN
from limner.markup import N_POINTS

# One mean and scale for all channels, so that an int8 graph can take the pixels as they are.
PIXEL_MEAN, PIXEL_SCALE = 114, 58
WIDTH = 64


@dataclass(frozen=True)
class Design:
    """What a network is made of.

    Attributes:
        backbone: a timm model.
        size: the side of the input crop; 0 for the finder, which takes any.
        depth: how many of a transformer's blocks are kept; 0 for the CNN.
        spatial_transformer: move the heat maps by a predicted affine map, as the paper does.
        loss: "softmax" (distance and cross-entropy), or "l2" against the paper's Gaussians.
        margin: the crop's side, as a multiple of the longer side of the points' box.
    """

    backbone: str
    size: int
    depth: int = 0
    spatial_transformer: bool = False
    loss: str = "softmax"
    margin: float = MARGIN


_MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"
DESIGNS = {
    "teacher": Design("vit_large_patch14_dinov2.lvd142m", 224, depth=20),
    "accurate": Design("vit_small_patch14_dinov2.lvd142m", 182, depth=10),
    "fast": Design(_MOBILENET, 128),
    "finder": Design(_MOBILENET, 0),
}


def build(design: Design) -> "Landmarks | Finder":
    """A network with random weights."""
    return Landmarks(design) if design.size else Finder(design)


def load_pretrained(network: "Landmarks | Finder", folder: Path | None) -> None:
    """Fill the backbone from `folder`/NAME.safetensors, or else from the Hugging Face hub."""
    name, backbone = network.design.backbone, network.features.backbone
    weights = load_file(
        folder / f"{name}.safetensors"
        if folder
        else hf_hub_download(f"timm/{name}", "model.safetensors")
    )
    if network.design.depth:
        weights = checkpoint_filter_fn(weights, backbone)
    backbone.load_state_dict({key: weights[key] for key in backbone.state_dict()})


def _smooth(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(),
    )


class TransformerFeatures(nn.Module):
    """DINOv2's first blocks, with each patch unfolded to 4 x 4 cells."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        backbone: Any = timm.create_model(design.backbone, img_size=design.size, depth=design.depth)
        backbone.norm = nn.Identity()
        self.backbone = backbone
        self.summary_width: int = backbone.embed_dim
        self.norm = nn.LayerNorm(self.summary_width)
        self.unfold = nn.Linear(self.summary_width, 16 * WIDTH)
        self.smooth = _smooth(WIDTH)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.norm(self.backbone.forward_features(images))
        rows, columns = self.backbone.patch_embed.grid_size
        cells = self.unfold(tokens[:, 1:]).reshape(-1, rows, columns, 4, 4, WIDTH)
        cells = cells.transpose(2, 3).reshape(-1, 4 * rows, 4 * columns, WIDTH)
        return self.smooth(cells.permute(0, 3, 1, 2)), tokens[:, 0]


class PyramidFeatures(nn.Module):
    """MobileNetV4's first four stages, and a top-down path through the last `levels` of them."""

    def __init__(self, design: Design, levels: int) -> None:
        super().__init__()
        full: Any = timm.create_model(design.backbone)
        self.backbone: Any = nn.ModuleDict(
            {"conv_stem": full.conv_stem, "bn1": full.bn1, "blocks": full.blocks[:4]}
        )
        widths = (128, 96, 64, 32)[:levels]
        self.summary_width = widths[0]
        self.lateral = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH))
            for width in widths
        )
        self.smooth = nn.ModuleList(_smooth(WIDTH) for _ in widths[1:])

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        stages = [self.backbone.bn1(self.backbone.conv_stem(images))]
        for block in self.backbone.blocks:
            stages.insert(0, block(stages[0]))
        cells = self.lateral[0](stages[0])
        for level, smooth in enumerate(self.smooth, start=1):
            above = functional.interpolate(cells, scale_factor=2.0)
            cells = smooth(above + self.lateral[level](stages[level]))
        return cells, stages[0].mean(dim=(2, 3))


class SpatialTransformer(nn.Module):
    """An affine map of the heat maps, predicted from the whole face. It starts at identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Linear(width, 6)
        nn.init.zeros_(self.change.weight)
        nn.init.zeros_(self.change.bias)

    def forward(self, maps: Tensor, summary: Tensor) -> Tensor:
        affine = 0.1 * self.change(summary).view(-1, 2, 3) + torch.eye(2, 3, device=maps.device)
        line = 2 * cell_centres(maps) - 1
        y, x = torch.meshgrid(line, line, indexing="ij")
        grid = torch.stack([x, y, torch.ones_like(x)], dim=-1) @ affine.mT[:, None]
        return functional.grid_sample(maps, grid, padding_mode="border", align_corners=False)


def cell_centres(maps: Tensor) -> Tensor:
    """Where the cells of square `maps` lie along a side, in crop units."""
    side = int(maps.shape[-1])
    return (torch.arange(side, device=maps.device) + 0.5) / side


class Landmarks(nn.Module):
    """68 heat maps, and for each point its expected error and whether it is in view."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.features = TransformerFeatures(design) if design.depth else PyramidFeatures(design, 4)
        summary = self.features.summary_width
        self.heat = nn.Conv2d(WIDTH, N_POINTS, 1)
        self.transformer = SpatialTransformer(summary) if design.spatial_transformer else None
        self.overall = nn.Sequential(
            nn.Linear(summary, 128), nn.ReLU(), nn.Linear(128, 2 * N_POINTS + 1)
        )
        self.local = nn.Parameter(torch.zeros(2, N_POINTS, WIDTH))
        if design.loss == "l2":
            nn.init.normal_(self.heat.weight, std=1e-3)
            nn.init.zeros_(self.heat.bias)  # type: ignore[arg-type]

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        cells, summary = self.features(images)
        # Sub-pixel positions need more digits than bfloat16 has.
        with torch.autocast(images.device.type, enabled=False):
            return self._read(cells.float(), summary.float())

    def _read(self, cells: Tensor, summary: Tensor) -> dict[str, Tensor]:
        heat = self.heat(cells)
        if self.transformer:
            heat = self.transformer(heat, summary)
        # A high power of a Gaussian map puts its expected position on its peak.
        logits = 8 * heat.clamp(min=1e-3).log() if self.design.loss == "l2" else heat
        maps = logits.flatten(2).softmax(dim=2)
        y, x = torch.meshgrid(cell_centres(heat), cell_centres(heat), indexing="ij")
        x, y = x.flatten() - 0.5, y.flatten() - 0.5
        moments = maps @ torch.stack([x, y, x**2 + y**2], dim=1)
        offsets = moments[..., :2]
        spread = (moments[..., 2] - (offsets**2).sum(dim=2)).clamp(min=1e-6).sqrt()
        under_points = maps.detach() @ cells.flatten(2).mT
        overall = self.overall(summary)
        local = (under_points[:, None] * self.local).sum(dim=3)
        judged = local + overall[:, 1:].view(-1, 2, N_POINTS)
        return {
            "heat": heat,
            "maps": maps.view(heat.shape),
            "points": offsets + 0.5,
            "spread": spread,
            "log_error": judged[:, 0] + spread.detach().log() - 1,
            "visible": judged[:, 1],
            "face": overall[:, 0],
        }

    @staticmethod
    def results(raw: dict[str, Tensor]) -> dict[str, Tensor]:
        """The outputs of the exported network."""
        return {
            **{name: raw[name] for name in ("maps", "points", "spread")},
            "error": raw["log_error"].exp(),
            "visible": raw["visible"].sigmoid(),
            "face": raw["face"].sigmoid(),
        }


class Finder(nn.Module):
    """For each 8 x 8 cell: whether a face is centred there, and that face's crop."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.features = PyramidFeatures(design, 3)
        self.smooth = _smooth(WIDTH)
        self.centre = nn.Conv2d(WIDTH, 1, 1)
        self.frame = nn.Conv2d(WIDTH, 5, 1)
        nn.init.constant_(self.centre.bias, -4)  # type: ignore[arg-type]

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        cells = self.smooth(self.features(images)[0])
        return {
            "centre": self.centre(cells)[:, 0].float(),
            "frames": self.frame(cells).permute(0, 2, 3, 1).float(),
        }

    @staticmethod
    def results(raw: dict[str, Tensor]) -> dict[str, Tensor]:
        """The outputs of the exported network."""
        return {"scores": raw["centre"].sigmoid(), "frames": raw["frames"]}


class Deployed(nn.Module):
    """A network as detection sees it: `(N, H, W, 3)` uint8 pixels in, results out."""

    def __init__(self, network: Landmarks | Finder) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        images = (pixels.permute(0, 3, 1, 2).float() - PIXEL_MEAN) / PIXEL_SCALE
        return self.network.results(self.network(images))
