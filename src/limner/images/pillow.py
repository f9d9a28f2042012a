"""Decoding with Pillow, which reads every format but holds the whole image."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import numpy as np
from PIL import Image

from limner.images.reduction import shrink
from limner.images.stored import Decoded, Stored

ORIENTATION_TAG = 0x0112

# `pillow_heif` joins `Image.open` only by a global registration, which the user's program owns. So
# the classes are called directly.
_CLASSES = {
    "JPEG": ("PIL.JpegImagePlugin", "JpegImageFile"),
    "PNG": ("PIL.PngImagePlugin", "PngImageFile"),
    "TIFF": ("PIL.TiffImagePlugin", "TiffImageFile"),
    "WebP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "PNM": ("PIL.PpmImagePlugin", "PpmImageFile"),
    "AVIF": ("PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIC": ("pillow_heif", "HeifImageFile"),
}
_LIMIT_LOCK = threading.Lock()


@contextmanager
def any_size() -> Iterator[None]:
    """Lift Pillow's global limit while a header is read: it refuses museum scans."""
    with _LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def open_with_pillow(file: IO[bytes], container: str) -> Image.Image:
    """Read the header of a file in this format."""
    module, name = _CLASSES[container]
    image_class = getattr(importlib.import_module(module), name)
    file.seek(0)
    with any_size():
        return image_class(file)


def from_pillow(image: Image.Image) -> Stored:
    """An image that Pillow has opened."""
    return Stored(*image.size, partial(samples_of, image, image.size), orientation_of(image))


def samples_of(image: Image.Image, size: tuple[int, int], step: int) -> Decoded:
    """The top left `size` of an image, shrunk by `step`."""
    image.load()
    base = Image.getmodebase(image.mode)
    space = image.mode if image.mode in ("CMYK", "LAB") else "L" if base == "L" else "RGB"
    deep = image.mode[0] in "IF"
    mode = image.mode if deep else space + "A" * image.has_transparency_data

    def rows(top: int, bottom: int) -> np.ndarray:
        band = image if bottom - top == image.height else image.crop((0, top, size[0], bottom))
        values = np.atleast_3d(np.array(band if band.mode == mode else band.convert(mode)))
        return values ^ np.array([0, 128, 128], np.uint8) if space == "LAB" else values

    return Decoded(shrink(rows, *size, step), space, profile_of(image))


def profile_of(image: Image.Image) -> bytes | None:
    profile = image.info.get("icc_profile")
    return profile if isinstance(profile, bytes) else None


def orientation_of(image: Image.Image) -> int:
    try:
        # PNG's own `getexif` decodes the image to look behind it; viewers do not.
        return Image.Image.getexif(image).get(ORIENTATION_TAG, 1)
    except Exception:  # viewers pass over broken metadata, however it is broken
        return 1
