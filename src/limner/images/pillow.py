"""Decoding with Pillow, which reads every format but holds the whole image."""

import importlib
from typing import IO, Any

import numpy as np
from PIL import Image

from limner.images.depth import to_depth
from limner.images.reduction import shrink
from limner.images.stored import Samples, Stored

ORIENTATION_TAG = 0x0112

# `Image.open` refuses museum scans unless a global limit is lifted, and `pillow_heif` joins it only
# by a global registration. The user's program owns both, so the classes are called directly.
_CLASSES = {
    "JPEG": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    "TIFF": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "WebP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
    "JPEG2000": ("PIL.Jpeg2KImagePlugin", "Jpeg2KImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "PNM": ("PIL.PpmImagePlugin", "PpmImageFile"),
    "AVIF": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIC": ("pillow_heif", "HeifImageFile"),
}


def from_pillow(image: Image.Image) -> Stored:
    """The user's own image, which is left as it is."""
    image.load()
    return Stored(*image.size, lambda step: _samples(image, image.size, step), _orientation(image))


def open_with_pillow(file: IO[bytes], container: str, frame: int = 0) -> Stored:
    """Read the header of a file in this format."""
    module, name = _CLASSES[container]
    file.seek(0)
    image = getattr(importlib.import_module(module), name)(file)
    if frame:
        image.seek(frame)
    width, height = image.size
    halvings = {"JPEG": 3, "JPEG2000": 3}.get(container, 0)

    def decode(step: int) -> Samples:
        plain_grey = image.mode == "L" and _profile(image) is None
        if container == "JPEG" and (image.mode == "RGB" or plain_grey) and step == 1:
            return Samples(_decode_jpeg(file), "RGB", _profile(image))
        factor = min(step & -step, 2**halvings)
        if factor > 1:
            _decode_smaller(image, factor)
        if container == "TIFF":  # Pillow applies its limit again when it allocates
            image.im = Image.new(image.mode, image._tile_size, None).im
        image.load()
        samples = _samples(image, (width // factor, height // factor), step // factor)
        # A wavelet's coarse sample lies on the first pixel of its block.
        return samples._replace(shift=(1 - factor) / 2) if container == "JPEG2000" else samples

    # Pillow turns a TIFF upright by itself.
    orientation = 1 if container == "TIFF" else _orientation(image)
    return Stored(width, height, decode, orientation, halvings)


def _decode_jpeg(file: IO[bytes]) -> np.ndarray:
    """The same pixels as Pillow's, but straight into an array: a third less time."""
    import cv2

    file.seek(0)
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    if pixels is None:
        raise OSError("its data is cut short or corrupt")
    return pixels


def _decode_smaller(image: Any, factor: int) -> None:
    if image.format == "JPEG":
        image.draft(None, (image.width // factor, image.height // factor))
    else:
        # Pillow rounds the reduced size and OpenJPEG rounds it up; they must agree.
        image._size = tuple(side + -side % factor for side in image.size)
        image.reduce = factor.bit_length() - 1


def _samples(image: Image.Image, size: tuple[int, int], step: int) -> Samples:
    base = Image.getmodebase(image.mode)
    space = image.mode if image.mode in ("CMYK", "LAB") else "L" if base == "L" else "RGB"
    deep = image.mode[0] in "IF"
    mode = image.mode if deep else space + "A" * image.has_transparency_data

    def rows(top: int, bottom: int) -> np.ndarray:
        band = image if bottom - top == image.height else image.crop((0, top, size[0], bottom))
        values = np.atleast_3d(np.array(band if band.mode == mode else band.convert(mode)))
        return values ^ np.array([0, 128, 128], np.uint8) if space == "LAB" else values

    return Samples(to_depth(shrink(rows, *size, step), space), space, _profile(image))


def _profile(image: Image.Image) -> bytes | None:
    profile = image.info.get("icc_profile")
    return profile if isinstance(profile, bytes) else None


def _orientation(image: Image.Image) -> int:
    try:
        # PNG's own `getexif` decodes the image to look behind it; viewers do not.
        return Image.Image.getexif(image).get(ORIENTATION_TAG, 1)
    except Exception:  # viewers pass over broken metadata, however it is broken
        return 1
