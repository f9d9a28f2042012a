"""Decoding TIFF and PNG with libvips, which streams, and keeps all of a deep sample's bits.

Pixels are pulled with `Region.fetch`, on the calling thread. libvips' own thread pool is never
started: a process forked after that would hang.
"""

from typing import IO, Any

import numpy as np

from limner.images.colour import deep_greys, transform_of
from limner.images.depth import to_depth
from limner.images.reduction import shrink
from limner.images.stored import CHANNELS, Samples

_LONGEST_READ = 1 << 22
_TYPES = {
    "uchar": "u1", "char": "i1", "ushort": "u2", "short": "i2", "uint": "u4", "int": "i4",
    "float": "f4",
}  # fmt: skip


def decode_with_vips(
    file: IO[bytes],
    container: str,
    step: int,
    *,
    alpha: bool = True,
    fail_on: str = "error",
    **options: int,
) -> Samples:
    """Decode a TIFF or PNG. Without `alpha`, channels past the colours are dropped."""
    import pyvips

    source = pyvips.SourceCustom()
    # A strip may be the whole file; read in one piece, it would be held twice.
    source.on_read(lambda size: file.read(min(size, _LONGEST_READ)))
    source.on_seek(file.seek)
    file.seek(0)
    load = getattr(pyvips.Image, f"{container.lower()}load_source")
    image = load(source, access="sequential", fail_on=fail_on, unlimited=True, **options)
    has_profile = image.get_typeof("icc-profile-data")
    profile = image.get("icc-profile-data") if has_profile else None
    if image.interpretation in ("lab", "labs"):
        space = "LAB"
        image = image.colourspace("lab")[:3].linear([2.55, 1, 1], [0.5, 128.5, 128.5], uchar=True)
    else:
        space = "CMYK" if image.interpretation == "cmyk" else "L" if image.bands < 3 else "RGB"
    channels = CHANNELS[space]
    if image.bands > channels + alpha:
        image = image[: channels + alpha]
    return from_deep(_fetch(image, step), space, profile)


def from_deep(values: np.ndarray, space: str, profile: bytes | None) -> Samples:
    """8-bit samples from `(H, W, C)` values of any depth."""
    if values.dtype == np.uint8 or transform_of(space, profile) is None:
        return Samples(to_depth(values, space), space, profile)
    # A linear or wide profile needs more than 8 bits, and Pillow converts only those.
    values = to_depth(values, space, np.uint16)
    if space == "L":
        greys = deep_greys(profile)[values[..., :1]]
        return Samples(np.dstack([greys, (values[..., 1:] >> 8).astype(np.uint8)]), "L")
    import pyvips

    deep = pyvips.Image.new_from_array(values, interpretation="rgb16" if space == "RGB" else "cmyk")
    deep.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return Samples(_fetch(deep.icc_transform("srgb", intent="perceptual", depth=8), 1))


def _fetch(image: Any, step: int) -> np.ndarray:
    import pyvips

    region = pyvips.Region.new(image)

    def rows(top: int, bottom: int) -> np.ndarray:
        data = region.fetch(0, top, image.width, bottom - top)
        return np.frombuffer(data, _TYPES[image.format]).reshape(bottom - top, image.width, -1)

    return shrink(rows, image.width, image.height, step)
