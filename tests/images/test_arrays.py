import numpy as np
import pytest

from limner.errors import ImageError
from limner.images import read_image, read_reduced


def test_an_rgb_array_is_not_copied(picture):
    part = picture[5:50, 10:60]
    assert read_image(picture) is picture
    assert read_reduced(part).pixels is part


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a / 255,
        lambda a: a.astype(np.float32),
        lambda a: a / 127.5 - 1,
        lambda a: a.astype(np.int64),
        lambda a: (a * np.uint16(257)).astype(">u2"),
        lambda a: a.transpose(2, 0, 1),
        lambda a: a[None],
        lambda a: a.transpose(2, 0, 1)[None] / 255,
        lambda a: a[..., ::-1].copy()[..., ::-1],
        lambda a: np.dstack([a, np.full_like(a[..., 0], 255)]),
        lambda a: np.dstack([a / 255, np.ones(a.shape[:2])]),
    ],
)
def test_plain_layouts(change, picture):
    pixels = read_image(change(picture))
    assert np.array_equal(pixels, picture)
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous


def test_grey_and_boolean(picture):
    grey = picture[..., 0]
    for array in grey, grey[None], grey[..., None]:
        assert np.array_equal(read_image(array), np.dstack([grey] * 3))
    assert np.array_equal(read_image(grey > 99)[..., 2], (grey > 99) * 255)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: np.stack([a, a]), r"\(2, 101, 105, 3\) and range 0\.\.25\d is a batch"),
        (lambda a: (a / 255 - 0.45) / 0.225, r"\(101, 105, 3\) and range -2\.\.2\.4"),
        (lambda a: a / 85, "no usual range"),
        (lambda a: a.astype(int) - 128, "no usual range"),
        (lambda a: np.where(a > 9, a, np.nan), "NaN"),
        (lambda a: a.ravel(), "is no image"),
        (lambda a: np.dstack([a, a]), "is no image"),
        (lambda a: a[:0], "no pixels"),
        (lambda a: a.astype(str), "no pixels"),
    ],
)
def test_unclear_arrays_are_refused(change, message, picture):
    with pytest.raises(ImageError, match=message):
        read_image(change(picture))
