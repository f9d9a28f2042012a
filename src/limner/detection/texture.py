"""A face's texture, from the features that the shipped `accurate` network computes anyway."""

from functools import cache

import numpy as np

from limner.detection.bundle import shipped_bundle
from limner.face import Face
from limner.geometry.crop import Crop

# Wide enough for some hair, collar and background.
_MARGIN = 1.6


def face_texture(pixels: np.ndarray, face: Face) -> np.ndarray:
    """`(3840,)`: the mean and the spread over the tokens of every second block of the network."""
    network = shipped_bundle().network("accurate")
    ((*_, texture),) = network.run(
        [Crop.around(face.points, margin=_MARGIN).cut(pixels, network.size)]
    )
    return texture


@cache
def texture_fingerprint() -> str:
    """Changes whenever `face_texture` would."""
    return f"{shipped_bundle().digest('accurate')} {_MARGIN}"
