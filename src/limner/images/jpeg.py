"""JPEG, decoded so that damage is an error: libjpeg alone would warn, and fill in the rest."""

import re
from typing import IO

import numpy as np
import simplejpeg

from limner.images.pillow import open_with_pillow, orientation_of, profile_of, samples_of
from limner.images.reduction import shrink_array
from limner.images.stored import Decoded, Stored

_END = b"\xff\xd9"
_HALVINGS = 3
# libjpeg's warnings that pixels are lost or displaced. Its others are about harmless quirks.
_DAMAGE = re.compile(r"premature end|bad (huffman|arithmetic) code|instead of RST", re.IGNORECASE)
# Encoders leave a few bytes over. Many, at the end of a scan or of a part of one, were misread.
_LEFT_OVER = re.compile(r"(\d{2,}) extraneous bytes before marker 0x(c4|d[0-79a])")
_RESTARTS = [f"d{number}" for number in range(8)]
_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}


def open_jpeg(file: IO[bytes]) -> Stored:
    """Read the header of a JPEG."""
    header = open_with_pillow(file, "JPEG")
    width, height = header.size
    profile = profile_of(header)
    space = "RGB" if header.mode == "L" and profile is None else header.mode

    def decode(step: int) -> Decoded:
        file.seek(0)
        data = file.read()
        # Viewers show a file that lacks only its end mark. One that lacks more is still caught.
        data += _END * (not data.endswith(_END))
        factor = min(step & -step, 2**_HALVINGS)
        size = width // factor, height // factor
        try:
            least = {"min_width": -(-width // factor), "min_height": -(-height // factor)}
            values = simplejpeg.decode_jpeg(data, _SPACES[space], **least if factor > 1 else {})
        except (ValueError, KeyError) as error:
            if _is_damage(str(error), data):
                raise OSError(error) from error
            # Pillow passes over quirks, and still refuses a file that is cut short.
            lenient = open_with_pillow(file, "JPEG")
            lenient.draft(None, size)
            return samples_of(lenient, size, step // factor)
        values = shrink_array(values[: size[1], : size[0]], step // factor)
        # Adobe's CMYK, which is the only kind in use, stores its inks inverted.
        return Decoded(np.invert(values) if space == "CMYK" else values, space, profile)

    return Stored(width, height, decode, orientation_of(header), _HALVINGS)


def _is_damage(warning: str, data: bytes) -> bool:
    if left_over := _LEFT_OVER.search(warning):
        count, marker = int(left_over[1]), left_over[2]
        is_padding = marker == "d9" and len(set(data[-count:]) - set(_END)) <= 1
        return marker in _RESTARTS or (count >= 100 and not is_padding)
    return bool(_DAMAGE.search(warning))
