"""What cascaded pose regression sees of a face: a few small images, laid end to end."""

import cv2
import numpy as np

from limner.detection.edge_channels import oriented_gradients, smooth
from limner.geometry.crop import Crop, halve

SIZE = 128
# Each channel's side. The first is the paper's grey image; see `face_channels` for the rest.
SIDES = np.array([SIZE] * 2 + [SIZE // 2] * 6 + [SIZE // 4] * 6)
STARTS = np.cumsum(SIDES**2) - SIDES**2
LENGTH = int((SIDES**2).sum())


def face_channels(pixels: np.ndarray, crop: Crop) -> np.ndarray:
    """`(LENGTH,)` uint8 channels of a crop of RGB or grey pixels.

    At 128, 64 and 32 px: grey, scaled to the contrast of the face's middle, and local contrast.
    At the two smaller sizes also the strength of gradients in four orientations, which is alike
    for a shadow's edge and a drawn line.
    """
    cut = crop.cut(pixels, SIZE)
    grey = (cv2.cvtColor(cut, cv2.COLOR_RGB2GRAY) if cut.ndim == 3 else cut).astype(np.float32)
    mean, deviation = cv2.meanStdDev(grey[SIZE // 4 : -SIZE // 4, SIZE // 4 : -SIZE // 4])
    grey = (grey - mean.item()) * (40 / (deviation.item() + 2))
    planes = []
    for level in range(3):
        soft = smooth(grey, 1)
        detail = soft - cv2.blur(soft, (7, 7))
        detail /= cv2.blur(np.abs(detail), (11, 11)) + 3
        planes += [soft + 128, detail * 48 + 128]
        if level < 2:
            gradients = oriented_gradients(grey[None], radius=6, floor=8)[1:]
            shrunk = [smooth(halve(plane), 1) * 160 for plane in gradients]
            planes += shrunk
            grey = halve(grey)
    return np.concatenate([plane.ravel() for plane in planes]).clip(0, 255).astype(np.uint8)
