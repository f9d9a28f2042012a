"""From any colour space and profile to sRGB, and from alpha to a white ground."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from limner.images.depth import to_depth
from limner.images.stored import CHANNELS, Decoded
from limner.images.vips import convert_with_vips

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_GREYS = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)


def to_srgb(samples: Decoded, *, keep_alpha: bool = False) -> np.ndarray:
    """RGB, on white where the samples have alpha; or, with `keep_alpha`, RGBA."""
    values, space, profile = _to_8_bits(samples)
    channels = CHANNELS[space]
    if values.shape[2] == channels:
        return _convert(values, space, profile)
    rgba = np.dstack([_convert(values[..., :channels], space, profile), values[..., channels]])
    return rgba if keep_alpha else on_white(rgba)


def _to_8_bits(samples: Decoded) -> tuple[np.ndarray, str, bytes | None]:
    """The values, with the space and profile that they are then in."""
    space, profile = samples.space, samples.profile
    if samples.values.dtype == np.uint8 or _transform_of(space, profile) is None:
        return to_depth(samples), space, profile
    # A linear or wide profile needs more than 8 bits, and Pillow converts only those.
    values = to_depth(samples, np.uint16)
    if space != "L":
        return convert_with_vips(values, space, profile), "RGB", None
    shown = _convert(_GREYS, space, profile)[0, :, 1]
    greys = np.interp(np.arange(1 << 16) / 257, _GREYS.ravel(), shown).round().astype(np.uint8)
    return np.dstack([greys[values[..., :1]], (values[..., 1:] >> 8).astype(np.uint8)]), space, None


def on_white(rgba: np.ndarray) -> np.ndarray:
    """`(H, W, 4)` pixels laid on a white ground."""
    from PIL import Image

    image = Image.fromarray(rgba)
    ground = Image.new("RGB", image.size, "white")
    ground.paste(image, mask=image)
    return np.array(ground)


def _convert(values: np.ndarray, space: str, profile: bytes | None) -> np.ndarray:
    transform = _transform_of(space, profile)
    if transform is None and space == "RGB":
        return values
    if space == "L":
        import cv2

        return cv2.LUT(cv2.cvtColor(values, cv2.COLOR_GRAY2RGB), _apply(transform, _GREYS, space))
    return _apply(transform, values, space)


def _apply(transform: "ImageCmsTransform | None", values: np.ndarray, space: str) -> np.ndarray:
    from PIL import Image

    if space == "LAB":  # Pillow takes a and b signed
        values = values ^ np.array([0, 128, 128], np.uint8)
    image = Image.frombytes(space, values.shape[1::-1], np.ascontiguousarray(values).data)
    return np.array(transform.apply(image) if transform else image.convert("RGB"))


@lru_cache(maxsize=8)
def _transform_of(space: str, profile: bytes | None) -> "ImageCmsTransform | None":
    """The way to sRGB; None if the profile is missing, unusable (as viewers have it) or sRGB."""
    if not profile and space != "LAB":
        return None
    from PIL import ImageCms

    source = ImageCms.createProfile("LAB") if space == "LAB" else io.BytesIO(profile or b"")
    # Optimised, a grey profile is off in the shadows; it is applied to only 256 values.
    flags = ImageCms.Flags.NOOPTIMIZE if space == "L" else ImageCms.Flags.NONE
    try:
        transform = ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), space, "RGB", flags=flags
        )
    except ImageCms.PyCMSError:
        return None
    if space == "RGB":
        cube = np.mgrid[0:256:17, 0:256:17, 0:256:17].T.reshape(1, -1, 3)
        if np.abs(_apply(transform, cube.astype(np.uint8), space) - cube).max() <= 1:
            return None
    return transform
