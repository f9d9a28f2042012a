"""TIFF: which directories are pages, and which decoder suits each."""

import os
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import IO

import numpy as np
from PIL import TiffImagePlugin as Tiff

from limner.images.depth import to_depth
from limner.images.pillow import ORIENTATION_TAG, open_with_pillow
from limner.images.reduction import shrink
from limner.images.stored import Samples, Stored
from limner.images.vips import decode_with_vips, from_deep

_SUBFILE_TYPE = 254
_REDUCED, _MASK = 1, 4
_RGB, _CIELAB = 2, 8
_SIDES = Tiff.IMAGEWIDTH, Tiff.IMAGELENGTH
_SHARED_BY_LEVELS = Tiff.BITSPERSAMPLE, Tiff.PHOTOMETRIC_INTERPRETATION, Tiff.ICCPROFILE
# Old-style JPEG, LZMA and Zstandard. The libvips wheel lacks them, 8-bit Lab and packed 12 bits.
_PILLOW_COMPRESSIONS = (6, 34925, 50000)

Page = tuple[int, Tiff.ImageFileDirectory_v2]


def pages(file: IO[bytes]) -> Iterator[Page]:
    """The index and tags of each directory that is no thumbnail, mask or level of a pyramid."""
    return filter(_is_page, enumerate(_directories(file)))


def _is_page(page: Page) -> bool:
    return not page[1].get(_SUBFILE_TYPE, 0) & (_REDUCED | _MASK)


def _directories(file: IO[bytes]) -> Iterator[Tiff.ImageFileDirectory_v2]:
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(16)
    # Pillow knows BigTIFF only by its little-endian mark.
    prefix = header[:2]
    header = b"II+\0" + header[4:] if b"+" in header[2:4] else header[:8]
    tags = Tiff.ImageFileDirectory_v2(header, prefix)
    seen: set[int] = set()
    while (offset := tags.next) and offset not in seen:
        if offset >= length:
            raise OSError("the file ends before its table of contents")
        file.seek(offset)
        tags = Tiff.ImageFileDirectory_v2(header, prefix)
        tags.next = 0
        tags.load(file)
        yield tags
        seen.add(offset)


def open_tiff(file: IO[bytes], page: Page) -> Stored:
    """Read the header of one of `pages`."""
    index, tags = page
    bits = max(tags.get(Tiff.BITSPERSAMPLE, (1,)))
    lab = bits == 8 and tags.get(Tiff.PHOTOMETRIC_INTERPRETATION) == _CIELAB
    if lab or bits == 12 or tags.get(Tiff.COMPRESSION) in _PILLOW_COMPRESSIONS:
        return open_with_pillow(file, "TIFF", index)
    width, height = (tags[side] for side in _SIDES)
    orientation = tags.get(ORIENTATION_TAG, 1)
    if bits == 64:
        # OpenCV turns a TIFF upright by itself.
        size = (height, width) if orientation in (5, 6, 7, 8) else (width, height)
        return Stored(*size, lambda step: _decode_doubles(file, page, step))
    if _is_three_bare_planes(tags):
        return Stored(width, height, lambda step: _decode_planes(file, tags, step), orientation)
    # An extra channel of no stated meaning is a selection or an infrared scan, not alpha.
    alpha = tags.get(Tiff.EXTRASAMPLES, (2,))[0] != 0
    tiled = Tiff.TILEOFFSETS in tags
    # To libvips, a lost tile is only a warning, and is left black.
    fail_on = "warning" if tiled else "error"
    levels = _pyramid(file, page) if tiled else [index]

    def decode(step: int) -> Samples:
        level = min((step & -step).bit_length(), len(levels)) - 1
        samples = decode_with_vips(
            file, "TIFF", step >> level, alpha=alpha, fail_on=fail_on, page=levels[level]
        )
        return samples._replace(values=samples.values[: height // step, : width // step])

    return Stored(width, height, decode, orientation, halvings=len(levels) - 1)


def _pyramid(file: IO[bytes], page: Page) -> list[int]:
    """The directories of a page and of its halves, its quarters and so on."""
    index, full = page
    levels = [index]
    following = islice(enumerate(_directories(file)), index + 1, None)
    for number, tags in takewhile(lambda each: not _is_page(each), following):
        factor = 2 ** len(levels)
        halved = all(abs(tags[side] - full[side] / factor) < 1 for side in _SIDES)
        if halved and all(tags.get(tag) == full.get(tag) for tag in _SHARED_BY_LEVELS):
            levels.append(number)
    return levels


def _is_three_bare_planes(tags: Tiff.ImageFileDirectory_v2) -> bool:
    """16-bit RGB in one uncompressed strip for each colour, which libvips would hold twice."""
    return (
        tags.get(Tiff.PLANAR_CONFIGURATION) == 2
        and tags.get(Tiff.COMPRESSION, 1) == 1
        and tags.get(Tiff.PHOTOMETRIC_INTERPRETATION) == _RGB
        and tags.get(Tiff.BITSPERSAMPLE) == (16, 16, 16)
        and len(tags.get(Tiff.STRIPOFFSETS, ())) == 3
        and set(tags.get(Tiff.SAMPLEFORMAT, (1,))) == {1}
    )


def _decode_planes(file: IO[bytes], tags: Tiff.ImageFileDirectory_v2, step: int) -> Samples:
    width, height = (tags[side] for side in _SIDES)
    stored = "<u2" if tags.prefix == b"II" else ">u2"

    def rows(top: int, bottom: int) -> np.ndarray:
        band = np.empty((bottom - top, width, 3), np.uint16)
        for channel, start in enumerate(tags[Tiff.STRIPOFFSETS]):
            file.seek(start + 2 * top * width)
            data = file.read(2 * (bottom - top) * width)
            band[..., channel] = np.frombuffer(data, stored).reshape(bottom - top, width)
        return band

    return from_deep(shrink(rows, width, height, step), "RGB", tags.get(Tiff.ICCPROFILE))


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
