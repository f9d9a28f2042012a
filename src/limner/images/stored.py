"""What every decoder hands over: a header at once, and samples on request."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# Colour spaces, by Pillow's names, and how many channels each has.
CHANNELS = {"L": 1, "RGB": 3, "LAB": 3, "CMYK": 4}

# The values of black and of white.
Span = tuple[float, float]


class Decoded(NamedTuple):
    """`(H, W, C)` values of any depth in a colour space; a channel beyond its own is alpha.

    Attributes:
        span: black and white, if the file states them and they are not those of the values' type.
        shift: how far, in full-size pixels, a reduced sample lies from the middle of its block.
    """

    values: np.ndarray
    space: str = "RGB"
    profile: bytes | None = None
    span: Span | None = None
    shift: float = 0


@dataclass(frozen=True)
class Stored:
    """An image as it is stored: not yet decoded, converted or turned upright.

    Attributes:
        decode: given `step`, the averages of the whole blocks of `step` x `step` pixels.
        orientation: as in EXIF, 1 to 8.
        halvings: how many times the decoder can halve the image at less cost than decoding it.
    """

    width: int
    height: int
    decode: Callable[[int], Decoded]
    orientation: int = 1
    halvings: int = 0
