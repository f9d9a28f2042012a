"""Writing images."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from limner.files import StrPath, write_atomically


def encode_image(pixels: np.ndarray, suffix: str = ".png", *, quality: int = 92) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, Image.registered_extensions()[suffix.lower()], quality=quality)
    return stream.getvalue()


def write_image(path: StrPath, pixels: np.ndarray, *, quality: int = 92) -> None:
    write_atomically(path, encode_image(pixels, Path(path).suffix, quality=quality))
