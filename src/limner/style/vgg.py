"""VGG16's features and their Gram matrices (Gatys et al. 2016). Needs the `neural` extra."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from limner.errors import ModelError, UsageError, needs_extra
from limner.files import StrPath, atomic_path

with needs_extra("neural", "VGG16"):
    import safetensors.torch
    import torch
    from torch.nn import functional

HUB_MODEL = "timm/vgg16.tv_in1k"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# Each convolution's place in the `features` of timm's and torchvision's VGG16, and its channels.
LAYERS = {
    "conv1_1": (0, 64), "conv1_2": (2, 64),
    "conv2_1": (5, 128), "conv2_2": (7, 128),
    "conv3_1": (10, 256), "conv3_2": (12, 256), "conv3_3": (14, 256),
    "conv4_1": (17, 512), "conv4_2": (19, 512), "conv4_3": (21, 512),
    "conv5_1": (24, 512), "conv5_2": (26, 512), "conv5_3": (28, 512),
}  # fmt: skip


class VGG:
    """VGG16's convolutions, as many as the weights file holds, frozen."""

    def __init__(self, path: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.path, self.device, self.dtype = path, device, dtype
        self.convolutions = {
            name: (
                weight.to(device, dtype).contiguous(memory_format=torch.channels_last),
                bias.to(device, dtype),
            )
            for name, (weight, bias) in _read_convolutions(path).items()
        }
        self._mean, self._std = torch.tensor([MEAN, STD], device=device).view(2, 1, 3, 1, 1)

    def tensor(self, images: np.ndarray) -> torch.Tensor:
        """`(H, W, 3)` or `(N, H, W, 3)` uint8 images as `(N, 3, H, W)` in 0..1, on the device."""
        pixels = torch.from_numpy(np.array(images, ndmin=4, order="C")).to(self.device)
        return pixels.permute(0, 3, 1, 2) / 255

    def features(
        self, images: torch.Tensor, layers: Sequence[str], pulse: Callable[[], None] | None = None
    ) -> dict[str, torch.Tensor]:
        """The rectified `(N, C, h, w)` activations of `layers`, for a `tensor` of images.

        `pulse` is called after each convolution, on the way back too, so that it can cancel.
        """
        if missing := [name for name in layers if name not in self.convolutions]:
            raise ModelError(f"{self.path} does not hold VGG16's {missing[0]}")
        values = ((images - self._mean) / self._std).to(self.dtype)
        values = values.contiguous(memory_format=torch.channels_last)
        found = {}
        for name, (weight, bias) in self.convolutions.items():
            if name.endswith("_1") and name != "conv1_1":
                values = functional.max_pool2d(values, 2, ceil_mode=True)
            values = functional.conv2d(values, weight, bias, padding=1).relu_()
            if pulse:
                pulse()
                if values.requires_grad:
                    values.register_hook(lambda _: pulse())
            if name in layers:
                found[name] = values
                if len(found) == len(set(layers)):
                    break
        return found

    def grams(self, images: np.ndarray, layer: str = "conv4_3") -> np.ndarray:
        """The `(N, C, C)` float32 Gram matrices of `(N, H, W, 3)` uint8 images."""
        with torch.inference_mode():
            return gram(self.features(self.tensor(images), [layer])[layer].float()).cpu().numpy()

    def save(self, path: StrPath, *, through: str = "conv5_1") -> None:
        """Write the convolutions up to `through` in half precision: 20 MB, of the hub's 553."""
        tensors = {
            f"features.{LAYERS[name][0]}.{part}": values.to("cpu", torch.half).contiguous()
            for name, pair in self.convolutions.items()
            if name <= through
            for part, values in zip(("weight", "bias"), pair, strict=True)
        }
        with atomic_path(path) as temporary:
            safetensors.torch.save_file(tensors, temporary)


def gram(features: torch.Tensor) -> torch.Tensor:
    """The `(N, C, C)` float32 means, over the image, of the products of two channels."""
    flat = features.permute(0, 2, 3, 1).flatten(1, 2)
    # On a CPU, the batched product first makes a transposed copy, which takes ten times as long.
    products = torch.stack([each.T @ each for each in flat]) if flat.is_cpu else flat.mT @ flat
    return products.float() / flat.shape[1]


def load_vgg(
    weights: StrPath | None = None, *, device: str | None = None, half: bool = False
) -> VGG:
    """VGG16 from a safetensors file, or else from the Hugging Face hub.

    Args:
        device: a torch device; by default a GPU, if there is one.
        half: compute in bfloat16 where the hardware does so natively.
    """
    if device is None:
        accelerators = {"cuda": torch.cuda, "mps": torch.backends.mps}
        device = next((name for name, kind in accelerators.items() if kind.is_available()), "cpu")
    try:
        place = torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"cannot use the device {device!r}: {error}") from error
    dtype = torch.bfloat16 if half and _has_bfloat16(place) else torch.float32
    path = _download() if weights is None else Path(weights)
    return _loaded(path.absolute(), place, dtype)


_loaded = functools.lru_cache(maxsize=2)(VGG)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _download() -> Path:
    import huggingface_hub

    name = "model.safetensors"
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(HUB_MODEL, name), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(HUB_MODEL, name, token=False))
    except Exception as error:  # The hub's client passes on those of whichever transport it uses.
        raise ModelError(
            f"cannot download {HUB_MODEL} from the Hugging Face hub ({error}). "
            f"Connect and try again, or give the path of its {name}"
        ) from error


def _read_convolutions(path: Path) -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
    convolutions, inputs = {}, 3
    try:
        with safetensors.safe_open(path, "pt") as file:
            keys = file.keys()
            for name, (index, outputs) in LAYERS.items():
                if f"features.{index}.weight" not in keys:
                    break
                weight = file.get_tensor(f"features.{index}.weight")
                if weight.shape != (outputs, inputs, 3, 3):
                    raise ModelError(f"{path} is not VGG16: {name} has {tuple(weight.shape)}")
                convolutions[name] = weight, file.get_tensor(f"features.{index}.bias")
                inputs = outputs
    except (OSError, safetensors.SafetensorError) as error:
        raise ModelError(f"cannot read VGG16's weights from {path}: {error}") from error
    if not convolutions:
        raise ModelError(f"{path} is not VGG16: it has no features.0.weight")
    return convolutions
