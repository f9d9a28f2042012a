"""The one image reader and writer. Pixels are `(H, W, 3)` sRGB `uint8`, as a viewer shows them."""

from limner.images.reading import (
    IMAGE_SUFFIXES,
    ImageSource,
    Reduced,
    count_pages,
    image_size,
    read_image,
    read_reduced,
)
from limner.images.writing import encode_image, write_image

__all__ = [
    "IMAGE_SUFFIXES",
    "ImageSource",
    "Reduced",
    "count_pages",
    "encode_image",
    "image_size",
    "read_image",
    "read_reduced",
    "write_image",
]
