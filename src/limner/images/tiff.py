"""TIFF: which directories are pages, and which decoder suits each."""

from collections.abc import Iterator
from typing import IO

from PIL import TiffImagePlugin as Tiff

from limner.images.pillow import ORIENTATION_TAG, open_with_pillow
from limner.images.stored import Samples, Stored
from limner.images.vips import decode_with_vips

_SUBFILE_TYPE = 254
_THUMBNAIL_OR_MASK = 0b101
# Old-style JPEG, LZMA and Zstandard, which the libvips wheel lacks.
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
    packed = tags.get(Tiff.BITSPERSAMPLE) == (12,)
    if packed or tags.get(Tiff.COMPRESSION) in _PILLOW_COMPRESSIONS:
        return open_with_pillow(file, "TIFF", index)
    # An extra channel of no stated meaning is a selection or an infrared scan, not alpha.
    alpha = tags.get(Tiff.EXTRASAMPLES, (2,))[0] != 0

    def decode(step: int) -> Samples:
        return decode_with_vips(file, "TIFF", step, alpha=alpha, page=index)

    orientation = tags.get(ORIENTATION_TAG, 1)
    return Stored(tags[Tiff.IMAGEWIDTH], tags[Tiff.IMAGELENGTH], decode, orientation)
