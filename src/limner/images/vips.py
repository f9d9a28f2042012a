"""TIFF and PNG with libvips, which streams, and keeps all of a deep sample's bits.

Pixels are pulled with `Region.fetch`, on the calling thread. So reading never uses libvips' own
thread pool, which would hang in a forked process.
"""

from typing import IO, Any

import numpy as np

from limner.images.reduction import shrink
from limner.images.stored import CHANNELS, Decoded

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
) -> Decoded:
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
    return Decoded(_fetch(image, step), space, profile)


def convert_with_vips(values: np.ndarray, space: str, profile: bytes | None) -> np.ndarray:
    """8-bit sRGB from 16-bit RGB or CMYK values in an ICC profile."""
    import pyvips

    deep = pyvips.Image.new_from_array(values, interpretation="rgb16" if space == "RGB" else "cmyk")
    deep.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return _fetch(deep.icc_transform("srgb", intent="perceptual", depth=8), 1)


def encode_with_vips(pixels: np.ndarray, container: str, quality: int) -> bytes:
    """A JPEG, PNG or TIFF file of 8-bit pixels, which are not copied."""
    import pyvips

    values = np.atleast_3d(np.ascontiguousarray(pixels))
    height, width, bands = values.shape
    image = pyvips.Image.new_from_memory(values.reshape(-1).data, width, height, bands, "uchar")
    image = image.copy(interpretation="srgb" if bands > 2 else "b-w")
    suffix = {
        "JPEG": f".jpg[Q={quality},keep=none]",
        "PNG": ".png[compression=3,keep=none]",
        "TIFF": ".tif[compression=deflate,keep=none]",
    }
    return image.write_to_buffer(suffix[container])


def _fetch(image: Any, step: int) -> np.ndarray:
    import pyvips

    region = pyvips.Region.new(image)

    def rows(top: int, bottom: int) -> np.ndarray:
        data = region.fetch(0, top, image.width, bottom - top)
        return np.frombuffer(data, _TYPES[image.format]).reshape(bottom - top, image.width, -1)

    return shrink(rows, image.width, image.height, step)
