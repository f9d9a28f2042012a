"""A face's texture, from the verifier's first blocks, which are plain pretrained DINOv2."""

from functools import cache

import numpy as np

from limner.detection.bundle import shipped_bundle
from limner.face import Face
from limner.geometry.crop import Crop

# A close look shows the brushwork on the face; a wide one shows hair, collar and background.
_MARGINS = (0.8, 2.2)


def face_texture(pixels: np.ndarray, face: Face) -> np.ndarray:
    """`(7680,)`: for each look, the mean and the spread over the tokens of every second block."""
    network = shipped_bundle().network("verifier")
    crops = [Crop.around(face.points, margin=margin) for margin in _MARGINS]
    looks = network.run([crop.cut(pixels, network.size) for crop in crops])
    return np.concatenate([texture for *_, texture in looks])


@cache
def texture_fingerprint() -> str:
    """Changes whenever `face_texture` would."""
    return f"{shipped_bundle().digest('verifier')} {_MARGINS}"
