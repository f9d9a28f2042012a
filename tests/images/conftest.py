import io

import numpy as np
import pytest
import tifffile
from PIL import Image


@pytest.fixture
def picture(astronaut):
    """A small colour picture with odd sides, and no symmetry."""
    return np.ascontiguousarray(astronaut[20:222:2, 130:340:2])


@pytest.fixture
def saved():
    """The bytes of an array or PIL image, as Pillow saves it."""

    def save(image, format="PNG", **options):
        stream = io.BytesIO()
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image.save(stream, format, **options)
        return stream.getvalue()

    return save


@pytest.fixture
def tiff():
    """The bytes of an array, as tifffile saves it."""

    def save(values, **options):
        stream = io.BytesIO()
        tifffile.imwrite(stream, values, **options)
        return stream.getvalue()

    return save


@pytest.fixture
def gap():
    """The mean difference between two images of one shape."""

    def measure(first, second):
        assert first.shape == second.shape
        assert first.dtype == np.uint8
        return np.abs(first.astype(float) - second).mean()

    return measure
