import numpy as np
import pytest

from limner.errors import UsageError
from limner.images import encode_image, read_image, write_image


@pytest.mark.parametrize("suffix", ["png", "JPG", "webp", "tif", "avif", "jp2", "bmp", "gif"])
def test_round_trip(suffix, picture, gap, tmp_path):
    path = tmp_path / "new" / f"写楽.{suffix}"
    write_image(path, picture)
    assert gap(read_image(path), picture) < 4
    assert list(path.parent.iterdir()) == [path]


def test_alpha_is_kept_or_laid_on_white(tmp_path):
    clear = np.zeros((8, 8, 4), np.uint8)
    for name in "a.png", "a.jpg":
        write_image(tmp_path / name, clear)
    assert np.array_equal(read_image(tmp_path / "a.png", keep_alpha=True), clear)
    assert read_image(tmp_path / "a.jpg").min() == 255


@pytest.mark.parametrize(
    ("name", "width", "message"),
    [("a.txt", 4, "must end in"), ("", 4, "is a folder"), ("a.webp", 17_000, "at most 16383")],
)
def test_refusals_leave_nothing(name, width, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        write_image(tmp_path / name, np.zeros((1, width, 3), np.uint8))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_giant_image_is_written_as_a_small_one_is(channels, suffix, picture, gap, monkeypatch):
    pixels = np.dstack([picture, picture[..., 0]])[..., :channels].squeeze()
    small = read_image(encode_image(pixels, suffix), keep_alpha=True)
    monkeypatch.setattr("limner.images.writing._GIANT_PIXELS", 1)
    giant = read_image(encode_image(pixels, suffix), keep_alpha=True)
    assert gap(giant, small) < (2 if suffix == ".jpg" else 1e-9)
