"""The networks: landmark heat maps, the face finder, the verifier and the parser of regions."""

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

from limner.detection.regions import REGIONS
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
        head: what is read from a crop: "landmarks", "verifier" or "regions".
        hidden: how many times as wide as its tokens a transformer's perceptrons are.
    """

    backbone: str
    size: int
    depth: int = 0
    spatial_transformer: bool = False
    loss: str = "softmax"
    margin: float = MARGIN
    head: str = "landmarks"
    hidden: float = 4

    @property
    def kind(self) -> str:
        return self.head if self.size else "finder"


_DINO = "vit_small_patch14_dinov2.lvd142m"
_MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"
DESIGNS = {
    "accurate": Design(_DINO, 182, depth=10, margin=1.16),
    "fast": Design(_MOBILENET, 128),
    "finder": Design(_MOBILENET, 0),
    "verifier": Design(_DINO, 112, depth=11, margin=2.0, head="verifier"),
    "regions": Design(_MOBILENET, 224, margin=2.4, head="regions"),
    "regions-teacher": Design(_DINO, 182, depth=11, margin=2.4, head="regions"),
}


class Module(nn.Module):
    """One of limner's networks. `forward` gives what the losses need."""

    features: Any

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design

    @staticmethod
    def results(raw: dict[str, Tensor]) -> dict[str, Tensor]:
        """The outputs of the exported network."""
        return raw


def build(design: Design) -> Module:
    """A network with random weights."""
    kinds = {"landmarks": Landmarks, "finder": Finder, "verifier": Verifier, "regions": Parser}
    return kinds[design.kind](design)


def load_pretrained(network: Module, folder: Path | None) -> None:
    """Fill the backbone from `folder`/NAME.safetensors, or else from the Hugging Face hub."""
    name, backbone = network.design.backbone, network.features.backbone
    weights = load_file(
        folder / f"{name}.safetensors"
        if folder
        else hf_hub_download(f"timm/{name}", "model.safetensors", token=False)
    )
    if network.design.depth:
        weights = checkpoint_filter_fn(weights, backbone)
    backbone.load_state_dict({key: weights[key] for key in backbone.state_dict()})


def _transformer(design: Design) -> Any:
    return timm.create_model(
        design.backbone, img_size=design.size, depth=design.depth, mlp_ratio=design.hidden
    )


def _smooth(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(),
        nn.Conv2d(width, width, 1, bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(),
    )


def _mean_and_spread(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """Over the tokens, as matrix products: onnxruntime's own means took a tenth of each look."""
    count = tokens.shape[1]
    ones = tokens.new_ones(1, 1, count)
    mean = ones @ tokens / count
    squares = ones @ (tokens * tokens)
    return mean[:, 0], ((squares - count * mean * mean).clamp(min=0) / (count - 1)).sqrt()[:, 0]


class TransformerFeatures(nn.Module):
    """DINOv2's first blocks, with each patch unfolded to 4 x 4 cells."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        backbone = _transformer(design)
        backbone.norm = nn.Identity()
        self.backbone = backbone
        self.summary_width: int = backbone.embed_dim
        self.norm = nn.LayerNorm(self.summary_width)
        self.unfold = nn.Linear(self.summary_width, 16 * WIDTH)
        self.smooth = _smooth(WIDTH)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The cells, and a summary."""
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


class Landmarks(Module):
    """68 heat maps, and for each point its expected error and whether it is in view."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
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
        return {
            **{name: raw[name] for name in ("maps", "points", "spread")},
            "error": raw["log_error"].exp(),
            "visible": raw["visible"].sigmoid(),
            "face": raw["face"].sigmoid(),
        }


class Finder(Module):
    """For each 8 x 8 cell: whether a face is centred there, and that face's crop."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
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
        return {"scores": raw["centre"].sigmoid(), "frames": raw["frames"]}


class Verifier(Module):
    """Whether a crop, seen with its surroundings, is a human face. DINOv2 stays as it came.

    It also gives the crop's texture: the mean and spread of every second block's tokens.
    """

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        backbone = _transformer(design)
        self.features = nn.ModuleDict({"backbone": backbone})
        self.judge = nn.Sequential(
            nn.Linear(2 * backbone.embed_dim, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, 1)
        )

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        backbone = self.features.backbone
        every_second = list(range(1, len(backbone.blocks), 2))
        tokens, blocks = backbone.forward_intermediates(images, every_second, output_fmt="NLC")
        texture = torch.cat([part for one in blocks for part in _mean_and_spread(one)], dim=1)
        rows, columns = backbone.patch_embed.grid_size
        grid = tokens[:, 1:].unflatten(1, (rows, columns))
        middle = grid[:, rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4]
        summary = torch.cat([tokens[:, 0], middle.mean(dim=(1, 2))], dim=1)
        return {"odds": self.judge(summary)[:, 0], "summary": summary, "texture": texture}


class Parser(Module):
    """For each 2 x 2 pixels of a crop, the logits of the regions."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.features = TransformerFeatures(design) if design.depth else PyramidFeatures(design, 4)
        self.regions = nn.Conv2d(WIDTH, 4 * len(REGIONS), 1)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        logits = functional.pixel_shuffle(self.regions(self.features(images)[0]), 2).float()
        if self.design.depth:  # Its cells are 3.5 pixels wide.
            logits = functional.interpolate(logits, self.design.size // 2, mode="bilinear")
        return {"regions": logits}


class Deployed(nn.Module):
    """A network as detection sees it: `(N, H, W, 3)` uint8 pixels in, results out."""

    def __init__(self, network: Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        images = (pixels.permute(0, 3, 1, 2).float() - PIXEL_MEAN) / PIXEL_SCALE
        return self.network.results(self.network(images))
