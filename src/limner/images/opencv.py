"""Decoding with OpenCV, for the deep samples that Pillow and libvips cut short or refuse."""

import numpy as np

from limner.images.reduction import shrink
from limner.images.stored import Decoded


def decode_with_opencv(data: bytes, step: int, frame: int = 0) -> Decoded:
    """The samples as they are stored. The whole image is held meanwhile."""
    import cv2

    stream = np.frombuffer(data, np.uint8)
    done, decoded = cv2.imdecodemulti(stream, cv2.IMREAD_UNCHANGED, range=(frame, frame + 1))
    if not done:
        raise OSError("its samples cannot be decoded")
    values = np.atleast_3d(decoded[0])
    height, width, channels = values.shape
    space, order = ("L", [0]) if channels < 3 else ("RGB", [2, 1, 0, 3][:channels])
    small = shrink(lambda top, bottom: values[top:bottom, :, order], width, height, step)
    return Decoded(small, space)
