import io
import tracemalloc

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from limner.face import Face
from limner.images import read_image, read_reduced, reduction


def spot(width, height):
    y, x = np.mgrid[:height, :width]
    glow = 255 * np.exp(-((x - 140.3) ** 2 + (y - 90.6) ** 2) / 600)
    return np.dstack([glow.round().astype(np.uint8)] * 3)


def centre(pixels):
    weights = pixels[..., 1].astype(float) ** 2
    y, x = np.indices(weights.shape)
    return np.array([(weights * x).sum(), (weights * y).sum()]) / weights.sum()


@pytest.mark.parametrize("max_pixels", [30_000, 9000, 4000, 900])
@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "BMP", "JPEG2000"])
def test_points_come_back_at_full_size(format, orientation, max_pixels, saved, monkeypatch):
    monkeypatch.setattr(reduction, "_BAND_PIXELS", 5000)
    tags = Image.Exif()
    tags[0x0112] = orientation
    data = saved(spot(329, 235), format, exif=tags.tobytes(), quality=95)
    full, small = read_image(data), read_reduced(data, max_pixels=max_pixels)
    assert (small.height, small.width) == full.shape[:2]
    assert max_pixels / 4 < small.pixels[..., 0].size <= max_pixels
    assert small.points_to_full(centre(small.pixels)) == pytest.approx(centre(full), abs=0.15)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 5000))
def test_reduced_pixels_are_block_averages(width, height, max_pixels):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    small = read_reduced(pixels, max_pixels=max_pixels)
    step, (rows, columns) = round(small.step), small.pixels.shape[:2]
    blocks = pixels[: rows * step, : columns * step].reshape(rows, step, columns, step, 3)
    assert np.abs(small.pixels - blocks.mean(axis=(1, 3))).max() <= 0.51
    face = Face(np.random.default_rng(1).uniform(0, 70, (68, 2)))
    assert small.to_full(small.from_full(face)).points == pytest.approx(face.points, abs=1e-4)


@pytest.mark.parametrize(("max_pixels", "level"), [(10**6, 0), (20_000, 1), (5000, 2), (1000, 2)])
def test_a_pyramid_is_read_at_the_level_needed(max_pixels, level):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        for number in range(3):
            shape = -(-235 // 2**number), -(-329 // 2**number)
            writer.write(np.full(shape, number, np.uint8), tile=(32, 32), subfiletype=number > 0)
        writer.write(np.full((30, 42), 9, np.uint8))
    small = read_reduced(stream.getvalue(), max_pixels=max_pixels)
    assert small.pixels.shape == (235 // small.step, 329 // small.step, 3)
    assert (small.pixels == level).all()


def test_a_deep_scan_is_never_held_whole(tiff, monkeypatch):
    monkeypatch.setattr(reduction, "_BAND_PIXELS", 50_000)
    values = np.full((2000, 2000, 3), 4095, np.uint16)
    data = tiff(values, compression="zlib")
    read_reduced(data, max_pixels=50_000)
    tracemalloc.start()
    small = read_reduced(data, max_pixels=50_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 10
    assert (small.pixels == 16).all()
    assert (small.levelled == 255).all()


@pytest.mark.parametrize("resolutions", [1, 2])
def test_a_jpeg_2000_with_few_resolutions(resolutions, saved):
    pixels = spot(329, 235)
    small = read_reduced(saved(pixels, "JPEG2000", num_resolutions=resolutions), max_pixels=1500)
    assert small.points_to_full(centre(small.pixels)) == pytest.approx(centre(pixels), abs=0.15)
