import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from limner.errors import ImageError
from limner.images import read_image, read_reduced


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("container", ["png", "tiff", "big-endian tiff", "array", "ppm", "jp2"])
def test_fewer_bits_kept_in_16_are_dark_but_levelled_for_detection(
    container, grey, bits, picture, tiff
):
    picture = np.dstack([picture[..., 1]] * 3) if grey else picture
    deep = np.rint(picture * ((2**bits - 1) / 255)).astype(np.uint16)
    values = deep[..., 0] if grey else deep
    source = {
        "png": lambda: cv2.imencode(".png", values if grey else deep[..., ::-1])[1].tobytes(),
        "tiff": lambda: tiff(values),
        "big-endian tiff": lambda: tiff(values, byteorder=">"),
        "array": lambda: values,
        "ppm": lambda: cv2.imencode(".pnm", values if grey else deep[..., ::-1])[1].tobytes(),
        "jp2": lambda: jp2(values if grey else deep[..., ::-1]),
    }[container]()
    view = read_reduced(source)
    assert np.array_equal(view.pixels, np.rint(deep / 257))
    assert np.array_equal(view.levelled, picture)


def jp2(values):
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000]
    return cv2.imencode(".jp2", values, lossless)[1].tobytes()


@pytest.mark.parametrize("brightest", [16_000, 16_400, 65_535])
def test_no_single_pixel_changes_the_rest(brightest, tiff):
    values = np.full((40, 40), 4000, np.uint16)
    values[16, 16] = brightest
    view = read_reduced(tiff(values))
    assert (view.pixels[0, 0, 0], view.levelled[0, 0, 0]) == (16, 249)


def test_only_a_dark_8_bit_image_is_levelled(picture):
    assert read_reduced(picture).levelled is picture
    assert np.abs(read_reduced(picture // 4).levelled - picture.astype(int)).max() <= 3
    night = np.zeros((900, 900, 3), np.uint8)
    night[400:420, 400:420] = picture[40:60, 40:60]
    assert read_reduced(night).levelled is night


@pytest.mark.parametrize("max_pixels", [10**6, 20_000, 5000])
@pytest.mark.parametrize("bits", [12, 16])
def test_white_in_a_deep_colour_jpeg_2000_stays_white(bits, max_pixels, astronaut, saved, gap):
    picture = astronaut[:235, 100:429]
    picture[:60, :60] = 255
    deep = np.rint(picture * ((2**bits - 1) / 255)).astype(np.uint16)
    view = read_reduced(jp2(deep[..., ::-1]), max_pixels=max_pixels)
    assert view.levelled[:8, :8].min() >= 254
    assert view.pixels[:8, :8].min() >= (254 if bits == 16 else 15)
    # A dark one is decoded whole, and averaged; the other gives its coarse wavelet samples.
    expected = read_reduced(
        saved(picture, "JPEG2000" if bits == 16 else "PNG"), max_pixels=max_pixels
    )
    assert gap(view.levelled, expected.pixels) < 1
    assert view.rect == expected.rect


def test_a_deep_jpeg_2000_that_is_cut_short_is_an_error(astronaut):
    data = jp2(astronaut * np.uint16(257))
    for max_pixels in 10**6, 20_000:
        with pytest.raises(ImageError, match="truncated"):
            read_reduced(data[: len(data) // 2], max_pixels=max_pixels)


def test_a_jpeg_2000_of_12_bits(picture):
    # Between 12 and 16 bits, a lossless codestream differs only in its header and an offset.
    deep = np.rint(picture * (4095 / 255)).astype(np.uint16) + (32768 - 2048)
    data = jp2(deep[..., ::-1]).replace(b"\x0f\1\1" * 3, b"\x0b\1\1" * 3)
    assert np.array_equal(read_image(data), picture)


def test_the_profile_of_a_jpeg_2000(picture, saved, gap):
    swapped = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = swapped.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    data = saved(picture, "JPEG2000")
    head, colour = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    header = data[head + 8 : colour] + (len(swapped) + 11).to_bytes(4) + b"colr\2\0\0" + swapped
    data = data[:head] + (len(header) + 8).to_bytes(4) + b"jp2h" + header + data[colour + 15 :]
    assert gap(read_image(data), picture[..., ::-1]) < 1


@pytest.mark.parametrize(("maximum", "grey"), [(4095, 249), (4000, 16)])
def test_a_tiff_may_state_its_depth_but_not_its_brightest_pixel(maximum, grey, tiff):
    data = tiff(np.full((9, 9), 4000, np.uint16), extratags=[(281, "H", 1, maximum)])
    assert (read_image(data) == grey).all()


def test_a_float_tiff_may_state_its_range(picture, tiff):
    stated = [(340, "f", 1, -5.0), (341, "f", 1, 505.0)]
    data = tiff(picture[..., 0] * np.float32(2) - 5, extratags=stated)
    assert np.array_equal(read_image(data)[..., 0], picture[..., 0])


def test_packed_12_bits(picture, tiff):
    deep = np.rint(picture[:, :104, 0] * (4095 / 255)).astype(">u2")
    bits = np.unpackbits(deep[..., None].view(np.uint8), axis=2)[..., 4:]
    stream = io.BytesIO(tiff(np.packbits(bits.reshape(len(deep), -1), axis=1)))
    tags = tifffile.TiffFile(stream).pages[0].tags
    tags["ImageWidth"].overwrite(104)
    tags["BitsPerSample"].overwrite(12)
    assert np.array_equal(read_image(stream.getvalue())[..., 0], picture[:, :104, 0])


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


@pytest.mark.parametrize("white", [1, 4, 255, 65535])
def test_stray_floats_do_not_set_the_range(white, picture, tiff):
    values = picture[..., 0] * np.float32(white / 255)
    values[0, :6] = np.nan, np.inf, 1.1 * white, -0.1 * white, 3e38, -9999
    pixels = read_image(tiff(values))[..., 0]
    assert pixels[0, :6].tolist() == [0, 255, 255, 0, 255, 0]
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
