"""A picture's texture as a short vector: a sketch of its VGG16 Gram matrix. Needs torch."""

import threading
from functools import cache

import cv2
import numpy as np

from limner.images import ImageSource, read_reduced

LAYER = "conv4_3"
# Every picture is seen at one small size, so that neither a scan's resolution nor its finest
# detail can pass for a painter's texture.
PICTURE_SIZE = 192
# A Gram matrix has 131,328 distinct values; this many random sums of them keep their distances.
EMBEDDING_SIZE = 16384
# Without torch the import fails, and a second thread would be handed the half-made module.
_LOADING = threading.Lock()


def central_square(image: np.ndarray) -> np.ndarray:
    """The largest square in the middle of an image, at `PICTURE_SIZE`."""
    height, width = image.shape[:2]
    side = min(height, width)
    square = image[(height - side) // 2 :, (width - side) // 2 :][:side, :side]
    return cv2.resize(square, (PICTURE_SIZE, PICTURE_SIZE), interpolation=cv2.INTER_AREA)


def embed(source: ImageSource) -> np.ndarray:
    """The `(EMBEDDING_SIZE,)` float16 texture embedding of an image, about 1 long."""
    with _LOADING:
        from limner.style.vgg import load_vgg

        vgg = load_vgg(half=True)
    image = read_reduced(source, max_pixels=1_000_000).pixels
    gram = vgg.grams(central_square(image)[None], LAYER)[0]
    # Square roots keep a few loud channels from drowning the rest (Lin et al. 2015).
    values = np.sqrt(gram[np.triu_indices(len(gram))])
    bins, signs = _count_sketch(len(values))
    sketch = np.bincount(bins, values * signs, EMBEDDING_SIZE)
    return (sketch / np.maximum(np.linalg.norm(values), 1e-12)).astype(np.float16)


@cache
def _count_sketch(length: int) -> tuple[np.ndarray, np.ndarray]:
    # NumPy never changes the stream of RandomState, so cached embeddings stay comparable.
    random = np.random.RandomState(0)
    return random.permutation(length) % EMBEDDING_SIZE, random.choice([-1.0, 1.0], length)
