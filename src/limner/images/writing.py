"""Writing images."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from limner.errors import UsageError
from limner.files import StrPath, write_atomically
from limner.images.colour import on_white
from limner.images.reading import read_image
from limner.images.vips import encode_with_vips

_FORMATS = {
    ".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".tif": "TIFF",
    ".tiff": "TIFF", ".avif": "AVIF", ".jp2": "JPEG2000", ".bmp": "BMP", ".gif": "GIF",
}  # fmt: skip
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383, "GIF": 65535}
# Pillow copies an image to save it. From this many pixels, libvips is worth starting: it does not.
_GIANT_PIXELS = 32_000_000


def check_image_path(path: StrPath) -> None:
    """Raise unless `write_image` can write to this path: call it before long work."""
    if Path(path).is_dir():
        raise UsageError(f"{path} is a folder: name an image file, such as out.png")
    _format(Path(path).suffix, f"{path}: ")


def write_image(path: StrPath, pixels: np.ndarray, *, quality: int = 92) -> None:
    """Write grey, RGB or RGBA pixels atomically, in the format that the suffix names."""
    check_image_path(path)
    write_atomically(path, encode_image(pixels, Path(path).suffix, quality=quality))


def encode_image(pixels: np.ndarray, suffix: str = ".png", *, quality: int = 92) -> bytes:
    """The bytes of an image file. A format without alpha gets the image on white."""
    name = _format(suffix, "")
    if pixels.ndim != 2 or pixels.dtype != np.uint8:
        pixels = read_image(pixels, keep_alpha=True)
    if pixels.shape[2:] == (4,) and name in ("JPEG", "BMP"):
        pixels = on_white(pixels)
    if max(pixels.shape[:2]) > _LONGEST_SIDE.get(name, np.inf):
        raise UsageError(f"a {suffix} file holds at most {_LONGEST_SIDE[name]} px a side: use .png")
    if pixels.shape[0] * pixels.shape[1] >= _GIANT_PIXELS and name in ("JPEG", "PNG", "TIFF"):
        return encode_with_vips(pixels, name, quality)
    options: dict[str, dict[str, object]] = {
        # At high quality, colour keeps its full resolution: halved, it smears thin coloured lines.
        "JPEG": {"quality": quality, "subsampling": 0 if quality >= 90 else 2},
        "WEBP": {"quality": quality},
        "AVIF": {"quality": quality},
        "PNG": {"compress_level": 3},
        "TIFF": {"compression": "tiff_adobe_deflate"},
    }
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, name, **options.get(name, {}))
    return stream.getvalue()


def _format(suffix: str, subject: str) -> str:
    if suffix.lower() not in _FORMATS:
        raise UsageError(f"{subject}an image's name must end in one of {', '.join(_FORMATS)}")
    return _FORMATS[suffix.lower()]
