"""Reading any image as a viewer shows it."""

import io
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from limner.errors import ImageError
from limner.face import Face

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

IMAGE_SUFFIXES = frozenset({
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpf",
    ".jpg", ".jpx", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp",
})  # fmt: skip


@dataclass(frozen=True, eq=False)
class Reduced:
    pixels: np.ndarray
    width: int
    height: int

    def to_full(self, face: Face) -> Face:
        return face

    def from_full(self, face: Face) -> Face:
        return face


def _open(source: Any) -> Image.Image:
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)


def read_image(source: ImageSource, *, page: int = 0, keep_alpha: bool = False) -> np.ndarray:
    if isinstance(source, np.ndarray):
        return source
    try:
        image = source if isinstance(source, Image.Image) else _open(source)
        if page:
            image.seek(page)
        alpha = keep_alpha and image.has_transparency_data
        return np.array(ImageOps.exif_transpose(image).convert("RGBA" if alpha else "RGB"))
    except OSError as error:
        raise ImageError(f"{source!s:.200}: {error}") from error


def read_reduced(source: ImageSource, *, max_pixels: int = 16_000_000, page: int = 0) -> Reduced:
    pixels = read_image(source, page=page)
    return Reduced(pixels, pixels.shape[1], pixels.shape[0])


def image_size(source: ImageSource, *, page: int = 0) -> tuple[int, int]:
    height, width = read_image(source, page=page).shape[:2]
    return width, height


def count_pages(source: ImageSource) -> int:
    with _open(source) as image:
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
