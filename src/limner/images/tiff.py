"""TIFF: which directories are pages, and which decoder suits each."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile
from typing import IO

import numpy as np
from PIL import Image
from PIL import TiffImagePlugin as Tiff

from limner.images.opencv import decode_with_opencv
from limner.images.pillow import ORIENTATION_TAG, any_size, open_with_pillow, samples_of
from limner.images.reduction import shrink
from limner.images.stored import Decoded, Span, Stored
from limner.images.vips import decode_with_vips

_SUBFILE_TYPE = 254
_MAX_VALUE, _BLACK, _WHITE = 281, 340, 341
_FLOAT = 3
_REDUCED, _MASK = 1, 4
_RGB, _CIELAB = 2, 8
_SIDES = Tiff.IMAGEWIDTH, Tiff.IMAGELENGTH
_SHARED_BY_LEVELS = Tiff.BITSPERSAMPLE, Tiff.PHOTOMETRIC_INTERPRETATION, Tiff.ICCPROFILE
# Old-style JPEG, LZMA and Zstandard. The libvips wheel lacks them, and 8-bit Lab.
_PILLOW_COMPRESSIONS = (6, 34925, 50000)
# libvips reads neither packed samples nor 64 bits, in which numpy saves by default.
_OPENCV_BITS = (10, 12, 14, 64)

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
    stored, span = _open(file, page), _stated_span(page[1])
    return replace(stored, decode=lambda step: stored.decode(step)._replace(span=span))


def _stated_span(tags: Tiff.ImageFileDirectory_v2) -> Span | None:
    """Black and white, where tags give them: for floats, and for fewer bits kept in 16."""
    if _FLOAT in tags.get(Tiff.SAMPLEFORMAT, ()):
        black, white = np.min(tags.get(_BLACK, 0)), np.max(tags.get(_WHITE, np.nan))
        # Some programs state the limits of the type.
        return (float(black), float(white)) if -1e30 < black < white < 1e30 else None
    # Any other maximum is only a statistic, and must not change how the image looks.
    white = np.max(tags.get(_MAX_VALUE, tags.get(_WHITE, 0)))
    is_depth = white in (1023, 4095, 16383) and max(tags.get(Tiff.BITSPERSAMPLE, (1,))) >= 16
    return (0, int(white)) if is_depth else None


def _open(file: IO[bytes], page: Page) -> Stored:
    index, tags = page
    bits = max(tags.get(Tiff.BITSPERSAMPLE, (1,)))
    width, height = (tags[side] for side in _SIDES)
    orientation = tags.get(ORIENTATION_TAG, 1)
    # Pillow and OpenCV turn a TIFF upright by themselves.
    upright = (height, width) if orientation in (5, 6, 7, 8) else (width, height)
    lab = bits == 8 and tags.get(Tiff.PHOTOMETRIC_INTERPRETATION) == _CIELAB
    if bits in _OPENCV_BITS:
        return Stored(*upright, lambda step: _decode_with_opencv(file, page, step))
    if lab or tags.get(Tiff.COMPRESSION) in _PILLOW_COMPRESSIONS:
        image = open_with_pillow(file, "TIFF")
        with any_size():
            image.seek(index)

        def decode_with_pillow(step: int) -> Decoded:
            # Left to allocate the image, Pillow would apply its own limit on pixels.
            image.im = Image.new(image.mode, (width, height), None).im
            return samples_of(image, upright, step)

        return Stored(*upright, decode_with_pillow)
    if _is_three_bare_planes(tags):
        return Stored(width, height, lambda step: _decode_planes(file, tags, step), orientation)
    # An extra channel of no stated meaning is a selection or an infrared scan, not alpha.
    alpha = tags.get(Tiff.EXTRASAMPLES, (2,))[0] != 0
    tiled = Tiff.TILEOFFSETS in tags
    # To libvips, a lost tile is only a warning, and is left black.
    fail_on = "warning" if tiled else "error"
    levels = _pyramid(file, page) if tiled else [index]

    def decode(step: int) -> Decoded:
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


def _decode_planes(file: IO[bytes], tags: Tiff.ImageFileDirectory_v2, step: int) -> Decoded:
    width, height = (tags[side] for side in _SIDES)
    stored = "<u2" if tags.prefix == b"II" else ">u2"

    def rows(top: int, bottom: int) -> np.ndarray:
        band = np.empty((bottom - top, width, 3), np.uint16)
        for channel, start in enumerate(tags[Tiff.STRIPOFFSETS]):
            file.seek(start + 2 * top * width)
            data = file.read(2 * (bottom - top) * width)
            band[..., channel] = np.frombuffer(data, stored).reshape(bottom - top, width)
        return band

    return Decoded(shrink(rows, width, height, step), "RGB", tags.get(Tiff.ICCPROFILE))


def _decode_with_opencv(file: IO[bytes], page: Page, step: int) -> Decoded:
    index, tags = page
    if tags.get(Tiff.SAMPLESPERPIXEL, 1) > 1 and tags.get(Tiff.PLANAR_CONFIGURATION, 1) > 1:
        raise OSError("samples of this depth are not read from separate planes")
    file.seek(0)
    return decode_with_opencv(file.read(), step, index)._replace(profile=tags.get(Tiff.ICCPROFILE))
