"""What the edge forest sees: colour and gradient channels, and the features read from them."""

import cv2
import numpy as np

from limner.compiled import compiled
from limner.geometry.crop import halve

PATCH = 32  # px of image that a tree looks at
MASK = 16  # px of segmentation that it predicts, in the middle of the patch
PAD = PATCH // 2
N_CHANNELS = 13
DEPTH = 2 * N_CHANNELS + 1  # lightly smoothed, heavily smoothed, and a channel of zeros
_CELLS = (2, 5, 8, 10, 13)
N_FEATURES = N_CHANNELS * ((PATCH // 2) ** 2 + 25 * 24 // 2)


def smooth(image: np.ndarray, radius: int) -> np.ndarray:
    """Filter with a triangle that reaches `radius` pixels each way."""
    taps = (radius + 1 - np.abs(np.arange(-radius, radius + 1))) / (radius + 1) ** 2
    return cv2.sepFilter2D(image, -1, taps, taps)


def padded_luv(pixels: np.ndarray) -> np.ndarray:
    """Float CIE LUV of RGB pixels, mirrored `PAD` px outwards and on to a multiple of 4."""
    height, width = pixels.shape[:2]
    padded = cv2.copyMakeBorder(
        pixels, PAD, PAD + -height % 4, PAD, PAD + -width % 4, cv2.BORDER_REFLECT
    )
    return cv2.cvtColor(padded * np.float32(1 / 255), cv2.COLOR_RGB2Luv)


@compiled
def _add_tensor(plane: np.ndarray, tensor: np.ndarray) -> None:
    height, width = plane.shape
    for y in range(1, height - 1):
        above, below = plane[y - 1, 1:], plane[y + 1, 1:]
        left, right = plane[y], plane[y, 2:]
        energy, straight, slanted = tensor[0, y, 1:], tensor[1, y, 1:], tensor[2, y, 1:]
        for x in range(width - 2):
            across, down = right[x] - left[x], below[x] - above[x]
            energy[x] += across * across + down * down
            straight[x] += across * across - down * down
            slanted[x] += (across + across) * down


@compiled
def _share_out(tensor: np.ndarray, magnitude: np.ndarray, usual: np.ndarray) -> np.ndarray:
    height, width = magnitude.shape
    out = np.empty((5, height, width), np.float32)
    zero = np.float32(0)
    for y in range(height):
        for x in range(width):
            out[0, y, x] = magnitude[y, x] / usual[y, x]
        for axis in range(2):
            for x in range(width):
                share = tensor[1 + axis, y, x] * out[0, y, x] / (tensor[0, y, x] + np.float32(1e-6))
                out[1 + 2 * axis, y, x] = max(share, zero)
                out[2 + 2 * axis, y, x] = max(-share, zero)
    return out


def oriented_gradients(planes: np.ndarray, *, radius: int, floor: float) -> np.ndarray:
    """`(5, H, W)`: the gradient's magnitude, and its shares in four orientations.

    Args:
        planes: `(C, H, W)` float32, whose gradients are pooled.
        radius: the magnitude is divided by its mean within this many pixels...
        floor: ...plus this, which keeps the noise of flat areas from being blown up.
    """
    tensor = np.zeros((3, *planes.shape[1:]), np.float32)
    for plane in planes:
        _add_tensor(plane, tensor)
    magnitude = np.sqrt(tensor[0])
    return _share_out(tensor, magnitude, smooth(magnitude, radius) + np.float32(floor))


def edge_channels(luv: np.ndarray) -> np.ndarray:
    """`(H / 2, W / 2, DEPTH)` uint8 channels of an `(H, W, 3)` image from `padded_luv`."""
    full = np.array(cv2.split(luv))
    half = np.array([halve(plane) for plane in full])
    fine = [halve(plane) for plane in oriented_gradients(full, radius=4, floor=5.4)]
    coarse = oriented_gradients(half, radius=4, floor=5.4)
    planes = [half[0] * 2.55, half[1] * 1.5 + 100, half[2] * 1.5 + 128]
    planes += [plane * 150 for plane in (*fine, *coarse)]
    stack = [cv2.convertScaleAbs(smooth(plane, radius)) for radius in (1, 4) for plane in planes]
    return cv2.merge([*stack, np.zeros_like(stack[0])])


def _feature_places() -> np.ndarray:
    side = PATCH // 2
    pixels = np.indices((side, side, N_CHANNELS)).reshape(3, -1).T
    zeros = np.broadcast_to((side // 2, side // 2, DEPTH - 1), pixels.shape)
    cells = np.array(
        [[(y, x, N_CHANNELS + c) for c in range(N_CHANNELS)] for y in _CELLS for x in _CELLS]
    )
    pairs = [cells[which].reshape(-1, 3) for which in np.triu_indices(len(cells), 1)]
    return np.concatenate([np.stack([pixels, zeros], 1), np.stack(pairs, 1)])


_PLACES = _feature_places()


def feature_offsets(width: int) -> np.ndarray:
    """`(N_FEATURES, 2)` offsets from a patch's corner in flattened channels `width` cells wide.

    A feature is the value at the first less that at the second: a pixel less zero (3,328 of
    these), or one of 5 x 5 cells less another (3,900).
    """
    return (_PLACES @ (width * DEPTH, DEPTH, 1)).astype(np.uint32)
