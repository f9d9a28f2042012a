"""TIFF: which directories are pages, and which decoder suits each."""

from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import TiffImagePlugin as Tiff

from limner.images.depth import to_depth
from limner.images.pillow import ORIENTATION_TAG, open_with_pillow
from limner.images.reduction import shrink
from limner.images.stored import Samples, Stored
from limner.images.vips import decode_with_vips

_SUBFILE_TYPE = 254
_THUMBNAIL_OR_MASK = 0b101
_CIELAB = 8
# Old-style JPEG, LZMA and Zstandard. The libvips wheel lacks them, 8-bit Lab and packed 12 bits.
_PILLOW_COMPRESSIONS = (6, 34925, 50000)

Page = tuple[int, Tiff.ImageFileDirectory_v2]


def pages(file: IO[bytes]) -> Iterator[Page]:
    """The index and tags of each directory that is no thumbnail, mask or level of a pyramid."""
    file.seek(0)
    header = file.read(16)
    # Pillow knows BigTIFF only by its little-endian mark.
    prefix = header[:2]
    header = b"II+\0" + header[4:] if b"+" in header[2:4] else header[:8]
    tags = Tiff.ImageFileDirectory_v2(header, prefix)
    seen: set[int] = set()
    while (offset := tags.next) and offset not in seen:
        file.seek(offset)
        tags = Tiff.ImageFileDirectory_v2(header, prefix)
        tags.next = 0
        tags.load(file)
        if not tags.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
            yield len(seen), tags
        seen.add(offset)


def open_tiff(file: IO[bytes], page: Page) -> Stored:
    """Read the header of one of `pages`."""
    index, tags = page
    bits = max(tags.get(Tiff.BITSPERSAMPLE, (1,)))
    lab = bits == 8 and tags.get(Tiff.PHOTOMETRIC_INTERPRETATION) == _CIELAB
    if lab or bits == 12 or tags.get(Tiff.COMPRESSION) in _PILLOW_COMPRESSIONS:
        return open_with_pillow(file, "TIFF", index)
    size = tags[Tiff.IMAGEWIDTH], tags[Tiff.IMAGELENGTH]
    orientation = tags.get(ORIENTATION_TAG, 1)
    if bits == 64:
        # OpenCV turns a TIFF upright by itself.
        width, height = size[::-1] if orientation in (5, 6, 7, 8) else size
        return Stored(width, height, lambda step: _decode_doubles(file, page, step))
    # An extra channel of no stated meaning is a selection or an infrared scan, not alpha.
    alpha = tags.get(Tiff.EXTRASAMPLES, (2,))[0] != 0
    # To libvips, a lost tile is only a warning, and is left black.
    fail_on = "warning" if Tiff.TILEOFFSETS in tags else "error"

    def decode(step: int) -> Samples:
        return decode_with_vips(file, "TIFF", step, alpha=alpha, fail_on=fail_on, page=index)

    return Stored(*size, decode, orientation)


def _decode_doubles(file: IO[bytes], page: Page, step: int) -> Samples:
    """64-bit samples, as numpy saves by default. Of the three decoders, only OpenCV reads them."""
    import cv2

    index, tags = page
    if tags.get(Tiff.SAMPLESPERPIXEL, 1) > 1 and tags.get(Tiff.PLANAR_CONFIGURATION, 1) > 1:
        raise OSError("64-bit samples in separate planes are not read")
    file.seek(0)
    data = np.frombuffer(file.read(), np.uint8)
    done, decoded = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, range=(index, index + 1))
    if not done:
        raise OSError("its 64-bit samples cannot be decoded")
    values = np.atleast_3d(decoded[0])
    height, width, channels = values.shape
    space, order = ("L", [0]) if channels < 3 else ("RGB", [2, 1, 0, 3][:channels])
    values = shrink(lambda top, bottom: values[top:bottom, :, order], width, height, step)
    return Samples(to_depth(values, space), space, tags.get(Tiff.ICCPROFILE))
