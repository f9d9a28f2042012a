import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from limner.errors import ImageError
from limner.images import read_image, read_reduced


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("container", ["png", "tiff", "big-endian tiff", "array"])
def test_deep_images_are_scaled_by_range(container, grey, bits, picture, tiff):
    picture = np.dstack([picture[..., 1]] * 3) if grey else picture
    deep = np.rint(picture * ((2**bits - 1) / 255)).astype(np.uint16)
    values = deep[..., 0] if grey else deep
    source = {
        "png": lambda: cv2.imencode(".png", values if grey else deep[..., ::-1])[1].tobytes(),
        "tiff": lambda: tiff(values),
        "big-endian tiff": lambda: tiff(values, byteorder=">"),
        "array": lambda: values,
    }[container]()
    assert np.array_equal(read_image(source), picture)


def test_a_dark_picture_widened_to_16_bits_stays_dark(picture, tiff):
    assert np.array_equal(read_image(tiff((picture // 8).astype(np.uint16) * 257)), picture // 8)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(("black", "white"), [(0, 1), (0, 255), (-1, 1), (0, 4), (-3000, 9000)])
def test_float_tiff(black, white, dtype, picture, tiff, gap):
    picture[0, :2] = [[0] * 3, [255] * 3]
    values = (picture / 255 * (white - black) + black).astype(dtype)
    assert gap(read_image(tiff(values, photometric="rgb")), picture) < 0.1


def test_a_turned_page_of_doubles(picture):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        writer.write(picture[:9])
        writer.write(picture / 255, photometric="rgb", extratags=[(274, "H", 1, 6)])
    assert np.array_equal(read_image(stream.getvalue(), page=1), np.rot90(picture, -1))


def test_stray_floats_do_not_set_the_range(picture, tiff):
    values = picture[..., 0] / np.float32(255)
    values[0, :4] = np.nan, np.inf, 1.1, -0.1
    pixels = read_image(tiff(values))[..., 0]
    assert pixels[0, :4].tolist() == [0, 255, 255, 0]
    assert np.array_equal(pixels[1:], picture[1:, :, 0])


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.uint32])
def test_wide_and_signed_tiff(dtype, picture, tiff, gap):
    grey = picture[..., 0]
    grey[0, :2] = 0, 255
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = (grey / 255 * (high - low) + low).astype(dtype)
    assert gap(read_image(tiff(values))[..., 0], grey) < 0.1


@pytest.mark.parametrize("dtype", [np.uint16, np.int32, np.float32])
def test_deep_pil_images(dtype, picture):
    image = Image.fromarray(picture[..., 0].astype(dtype) * 257)
    assert np.array_equal(read_image(image)[..., 0], picture[..., 0])


@pytest.mark.parametrize("format", ["JPEG2000", "PPM"])
def test_16_bit_grey_in_other_formats(format, picture, saved):
    data = saved(picture[..., 0].astype(np.uint16) * 257, format)
    assert np.array_equal(read_image(data)[..., 0], picture[..., 0])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tiff_in_which_zero_is_white(dtype, picture, tiff):
    inverted = (255 - picture[..., 0]).astype(dtype) * (np.iinfo(dtype).max // 255)
    pixels = read_image(tiff(inverted, photometric="miniswhite"))
    assert np.array_equal(pixels[..., 0], picture[..., 0])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("max_pixels", [10**6, 10**4])
def test_a_strip_for_each_colour_reads_as_interleaved_colours_do(astronaut, order, max_pixels):
    deep, planes, mixed = astronaut[:301, :400] * np.uint16(257), io.BytesIO(), io.BytesIO()
    tifffile.imwrite(planes, deep.transpose(2, 0, 1), photometric="rgb", byteorder=order)
    tifffile.imwrite(mixed, deep, photometric="rgb")
    one, other = (read_reduced(f.getvalue(), max_pixels=max_pixels) for f in (planes, mixed))
    np.testing.assert_array_equal(one.pixels, other.pixels)
    with pytest.raises(ImageError, match="truncated"):
        read_reduced(planes.getvalue()[:-5000], max_pixels=10**6)
