import io
import struct

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms
from skimage import color

from limner.images import read_image

# Columns are the primaries, as XYZ under D50.
SRGB = np.array(
    [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.7141]]
)
PROPHOTO = np.array([[0.79767, 0.13519, 0.03134], [0.28804, 0.71188, 0.00009], [0, 0, 0.82491]])


def linear(pixels):
    values = pixels / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def profile(gamma, primaries=None):
    """A minimal ICC profile: RGB with these primaries, or grey."""

    def xyz(values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(v * 65536) for v in values))

    curve = b"curv\0\0\0\0" + struct.pack(">IH2x", 1, round(gamma * 256))
    tags = {b"wtpt": xyz(SRGB.sum(axis=1))}
    if primaries is None:
        tags[b"kTRC"] = curve
    for name, column in zip(
        (b"r", b"g", b"b"), [] if primaries is None else primaries.T, strict=False
    ):
        tags |= {name + b"XYZ": xyz(column), name + b"TRC": curve}
    table, body = struct.pack(">I", len(tags)), b""
    for name, data in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(body), len(data))
        body += data
    space = b"GRAY" if primaries is None else b"RGB "
    size = 128 + len(table + body)
    head = struct.pack(">I4xI4s4s4s12x4s28x", size, 0x2100000, b"mntr", space, b"XYZ ", b"acsp")
    return (head + tags[b"wtpt"][8:]).ljust(128, b"\0") + table + body


def in_prophoto(pixels, gamma):
    return (linear(pixels) @ (np.linalg.inv(PROPHOTO) @ SRGB).T).clip(0, 1) ** (1 / gamma)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_a_wide_gamut_profile_is_applied(format, picture, saved, gap):
    stored = np.rint(in_prophoto(picture, 1.8) * 255).astype(np.uint8)
    options = {"quality": 100, "lossless": True, "subsampling": "4:4:4"}
    data = saved(stored, format, icc_profile=profile(1.8, PROPHOTO), **options)
    assert gap(stored, picture) > 8
    assert gap(read_image(data), picture) < 1.5
    assert gap(read_image(Image.open(io.BytesIO(data))), picture) < 1.5


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1)])
def test_a_linear_profile_keeps_the_shadows(dtype, white, grey, picture, tiff):
    picture = np.dstack([picture[..., 1]] * 3) if grey else picture
    values = linear(picture[..., 0]) if grey else in_prophoto(picture, 1)
    options = {} if grey else {"photometric": "rgb"}
    icc = profile(1, None if grey else PROPHOTO)
    pixels = read_image(tiff((values * white).astype(dtype), iccprofile=icc, **options))
    assert np.abs(pixels.astype(int) - picture).max() <= 2


def test_a_grey_profile(picture, saved, gap):
    stored = np.rint(linear(picture[..., 1]) ** (1 / 1.5) * 255).astype(np.uint8)
    assert gap(read_image(saved(stored, icc_profile=profile(1.5)))[..., 0], picture[..., 1]) < 0.5


@pytest.mark.parametrize("kind", ["sRGB", "damaged", "of another space"])
def test_profiles_that_change_nothing(kind, picture, saved):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    icc = {"sRGB": srgb, "damaged": srgb[:150], "of another space": profile(1)}[kind]
    assert np.array_equal(read_image(saved(picture, icc_profile=icc)), picture)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_without_a_profile(format, picture, saved, gap):
    data = saved(Image.fromarray(picture).convert("CMYK"), format, quality=98)
    assert gap(read_image(data), picture) < 2


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "16-bit TIFF"])
def test_cmyk_with_a_press_profile(kind, picture, saved, tiff, gap):
    press = pyvips.Image.new_from_array(picture).copy(interpretation="srgb").icc_transform("cmyk")
    icc = press.get("icc-profile-data")
    inks = Image.frombytes("CMYK", (105, 101), pyvips.Region.new(press).fetch(0, 0, 105, 101))
    shown = ImageCms.profileToProfile(
        inks, io.BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    if kind == "16-bit TIFF":
        data = tiff(np.asarray(inks) * np.uint16(257), photometric="separated", iccprofile=icc)
    else:
        data = saved(inks, kind, icc_profile=icc, quality=98)
    assert gap(np.asarray(inks.convert("RGB")), np.asarray(shown)) > 5
    assert gap(read_image(data), np.asarray(shown)) < 2


@pytest.mark.parametrize("kind", ["8 bits", "16 bits", "PIL image"])
def test_lab(kind, picture, tiff, gap):
    lab = color.xyz2lab(linear(picture) @ SRGB.T, illuminant="D50")
    if kind == "16 bits":
        values = np.rint(lab * (655.35, 256, 256)).astype(int).astype(np.uint16)
    else:
        values = np.rint(lab * (2.55, 1, 1)).astype(int).astype(np.uint8)
    data = tiff(values, photometric="cielab")
    assert (
        gap(read_image(Image.open(io.BytesIO(data)) if kind == "PIL image" else data), picture)
        < 1.5
    )


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("mode", ["1", "L", "P"])
def test_flat_modes(mode, format, picture, saved):
    image = Image.fromarray(picture).convert(mode)
    assert np.array_equal(read_image(saved(image, format)), np.asarray(image.convert("RGB")))


@pytest.mark.parametrize(
    "kind", ["RGBA PNG", "LA PNG", "RGBA TIFF", "LA TIFF", "RGBA WEBP", "16 bits", "palette"]
)
def test_black_lines_on_a_transparent_ground(kind, picture, saved, tiff):
    flat = np.dstack([picture[..., 1]] * 3)
    rgba = np.dstack([flat * 0, 255 - flat[..., 0]])
    if kind == "16 bits":
        data = tiff(rgba * np.uint16(257), photometric="rgb", extrasamples=["unassalpha"])
    elif kind == "palette":
        image = Image.fromarray(rgba[..., 3])
        image.putpalette(bytes(768))
        data = saved(image, transparency=bytes(range(256)))
    else:
        mode, format = kind.split()
        data = saved(Image.fromarray(rgba).convert(mode), format, lossless=True)
    assert np.array_equal(read_image(data), flat)
    assert np.array_equal(read_image(data, keep_alpha=True), rgba)


def test_a_transparent_colour(saved):
    pixels = np.uint8([[[0, 0, 0], [9, 9, 9]]])
    for data in saved(pixels, transparency=(0, 0, 0)), saved(pixels[..., 0], "GIF", transparency=0):
        assert read_image(data)[0, :, 0].tolist() == [255, 9]


def test_premultiplied_alpha(picture, tiff, gap):
    data = tiff(np.dstack([picture // 2, np.full_like(picture[..., 0], 128)]), extrasamples=[1])
    assert gap(read_image(data), picture // 2 + 127) < 1


def test_a_spare_channel_is_not_alpha(picture, tiff):
    data = tiff(np.dstack([picture, picture[..., 0] * 0]), photometric="rgb", extrasamples=[0])
    assert np.array_equal(read_image(data, keep_alpha=True), picture)
