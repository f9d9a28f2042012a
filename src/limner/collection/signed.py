"""The signature in limner's overlays and crops: a JPEG comment, which goes wherever they go.

It keeps them from being studied as works. Its checksum tells whether one was edited since.
"""

import os
import re
import zlib
from pathlib import Path

from limner.files import StrPath

# The first release wrote no checksum.
_SIGNATURE = re.compile(rb"\xff\xfe..limner detect(?: (?P<checksum>[0-9a-f]{8}))?", re.DOTALL)
_HEAD = 64
# A pipe that is named like an image must not be waited for.
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def signed(jpeg: bytes) -> bytes:
    """A JPEG file with the signature, after the JFIF segment that must come first."""
    comment = b"limner detect %08x" % zlib.crc32(jpeg)
    end = 4 + int.from_bytes(jpeg[4:6])
    return jpeg[:end] + b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment + jpeg[end:]


def is_signed(path: StrPath) -> bool:
    """Whether a file is an overlay or a crop."""
    if not str(path).endswith(".jpg"):
        return False
    # Every JPEG of a walk is looked at, so this takes the fewest calls to the system.
    try:
        file = os.open(path, _READING)
        try:
            return _SIGNATURE.search(os.read(file, _HEAD)) is not None
        finally:
            os.close(file)
    except (OSError, ValueError):
        return False


def is_edited(path: Path) -> bool:
    """Whether a signed file has changed since it was signed. Most editors keep the comment."""
    content = path.read_bytes()
    found = _SIGNATURE.search(content, endpos=_HEAD)
    if found is None or found["checksum"] is None:
        return found is None
    return zlib.crc32(content[: found.start()] + content[found.end() :]) != int(found[1], 16)
