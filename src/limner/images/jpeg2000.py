"""JPEG 2000, in a JP2 file or as a bare codestream."""

import os
import re
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from limner.images.depth import level
from limner.images.opencv import decode_with_opencv
from limner.images.pillow import samples_of
from limner.images.reduction import shrink_array
from limner.images.stored import Decoded, Stored

_HALVINGS = 3
_CODESTREAM = b"\xff\x4f\xff\x51"
# Where a codestream gives the bits of its first channel, less one, under a bit for the sign.
_PRECISION = 42
# The marker of the coding style, up to the number of times that the image was halved.
_LEVELS = re.compile(rb"\xff\x52\0.{6}(.)", re.DOTALL)


class _Header(NamedTuple):
    """What Pillow does not tell. `is_whole`: the codestream has its end mark."""

    bits: int
    levels: int
    profile: bytes | None
    is_whole: bool


class _Halved(Jpeg2KImageFile):
    """Pillow's own `reduce` rounds the size and OpenJPEG rounds it up, which fails odd sizes."""

    factor = 1

    @property
    def size(self) -> tuple[int, int]:
        width, height = super().size
        return -(-width // self.factor), -(-height // self.factor)

    def shrink_by(self, factor: int) -> None:
        self.factor = factor
        (tile,) = self.tile
        assert isinstance(tile.args, tuple)
        codec, _, *others = tile.args
        halvings = factor.bit_length() - 1
        self.tile = [tile._replace(extents=(0, 0, *self.size), args=(codec, halvings, *others))]


def open_jpeg2000(file: IO[bytes]) -> Stored:
    """Read the header of a JPEG 2000."""
    bits, levels, profile, is_whole = _header(file)
    halvings = min(levels, _HALVINGS)
    file.seek(0)
    image = _Halved(file)
    width, height = image.size

    def decode(step: int) -> Decoded:
        factor = min(step & -step, 2**halvings)
        size = width // factor, height // factor
        # A wavelet's coarse sample lies on the first pixel of its block.
        shift = (1 - factor) / 2
        if bits <= 8 or image.mode == "I;16":
            image.shrink_by(factor)
            return samples_of(image, size, step // factor)._replace(profile=profile, shift=shift)
        # Pillow rounds deeper colour to 8 bits, and white then overflows to black.
        file.seek(0)
        data = file.read()
        if factor > 1 and image.mode == "RGB" and is_whole:
            from limner.images.pdf import decode_jpeg2000

            # OpenCV would hold all of a giant scan. PDFium does not; but it gives only 8 bits,
            # too few for a dark scan, and a blank page for a damaged one.
            values = decode_jpeg2000(data, width, height, factor)
            if level(values) is values and values.min() < 255:
                return Decoded(shrink_array(values, step // factor), "RGB", profile, shift=shift)
        samples = decode_with_opencv(data, step)
        values = samples.values << 16 - bits
        # Repeating the high bits in the low ones takes white to white, in alpha too.
        return samples._replace(values=values | values >> bits, profile=profile)

    return Stored(width, height, decode, halvings=halvings)


def _header(file: IO[bytes]) -> _Header:
    profile, start, end = None, 0, file.seek(0, os.SEEK_END)
    file.seek(0)
    if file.read(4) != _CODESTREAM:
        for kind, length in _boxes(file):
            if kind == b"jp2c":
                start, end = file.tell(), file.tell() + length
                break
            # Methods 2 and 3 embed a profile; method 1 names a standard space.
            if kind == b"colr" and not profile and file.read(3)[0] in (2, 3):
                profile = file.read(length - 3)
    file.seek(start)
    head = file.read(1024)
    levels = _LEVELS.search(head, _PRECISION)
    file.seek(end - 2)
    is_whole = file.read(2) == b"\xff\xd9"
    return _Header(
        (head[_PRECISION] & 0x7F) + 1, ord(levels[1]) if levels else 0, profile, is_whole
    )


def _boxes(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each box's kind and length, with the file at its content; also those in the header box."""
    position, end = 0, file.seek(0, os.SEEK_END)
    while position < end:
        file.seek(position)
        length, kind = struct.unpack(">I4s", file.read(8))
        length = int.from_bytes(file.read(8)) if length == 1 else length or end - position
        start = file.tell()
        yield kind, min(position + length, end) - start
        position = start if kind == b"jp2h" else max(position + length, start)
