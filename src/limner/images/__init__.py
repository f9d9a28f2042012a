"""The one image reader and writer. Pixels are `(H, W, 3)` sRGB `uint8`, as a viewer shows them."""

from limner.images.containers import IMAGE_SUFFIXES, container_of, unread_kind
from limner.images.reading import (
    MAX_PIXELS,
    REDUCED_PIXELS,
    ImageSource,
    count_pages,
    image_size,
    name_of,
    read_image,
    read_reduced,
    stored_orientation,
)
from limner.images.view import View
from limner.images.writing import check_image_path, encode_image, write_image

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "REDUCED_PIXELS",
    "ImageSource",
    "View",
    "check_image_path",
    "container_of",
    "count_pages",
    "encode_image",
    "image_size",
    "name_of",
    "read_image",
    "read_reduced",
    "stored_orientation",
    "unread_kind",
    "write_image",
]
