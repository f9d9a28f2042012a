import io
import multiprocessing
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from limner.errors import ImageError, UsageError
from limner.images import count_pages, image_size, read_image, read_reduced

FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "JPEG2000", "BMP", "GIF", "AVIF", "HEIC", "PPM"]


@pytest.fixture
def encoded(saved):
    def encode(pixels, format, **options):
        if format != "HEIC":
            return saved(pixels, format, quality=95, **options)
        stream = io.BytesIO()
        pillow_heif.from_pillow(Image.fromarray(pixels)).save(stream, quality=90, **options)
        return stream.getvalue()

    return encode


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


@pytest.mark.parametrize("format", FORMATS)
def test_formats_are_read_by_content(format, picture, encoded, gap, tmp_path):
    path = tmp_path / "写楽 (é) [1].PNG"
    path.write_bytes(encoded(picture, format))
    pixels = read_image(path)
    assert gap(pixels, picture) < 4
    assert pixels.flags.c_contiguous
    assert pixels.flags.writeable
    assert image_size(path) == (105, 101)
    assert count_pages(path) == 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC"])
def test_orientation(format, orientation, picture, encoded, saved, gap):
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(picture, exif=exif(orientation)))))
    data = encoded(picture, format, exif=exif(orientation))
    assert gap(read_image(data), np.asarray(shown)) < 4
    assert image_size(data) == shown.size


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_pil_image_is_turned_once_and_left_alone(format, picture, encoded):
    data = encoded(picture, format, exif=exif(6))
    image = Image.open(io.BytesIO(data))
    for source in image, image, ImageOps.exif_transpose(image):
        assert np.array_equal(read_image(source), read_image(data))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("tags", [exif(0), exif(9), exif(6)[:18], b"Exif\0\0nonsense"])
def test_broken_exif_is_passed_over(tags, picture, saved, gap):
    assert gap(read_image(saved(picture, "JPEG", quality=95, exif=tags)), picture) < 4


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "MPO"])
def test_an_animation_gives_its_first_frame(format, picture, saved, gap):
    more = [Image.fromarray(255 - picture)]
    data = saved(picture, format, save_all=True, append_images=more, quality=95)
    assert gap(read_image(data), picture) < 4
    assert count_pages(data) == 1


@pytest.mark.parametrize("layout", [{}, {"bigtiff": True}, {"bigtiff": True, "byteorder": ">"}])
def test_tiff_pages_leave_out_thumbnails_and_pyramid_levels(layout, picture):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream, **layout) as writer:
        writer.write(picture[::4, ::4], subfiletype=1)
        writer.write(picture, tile=(32, 32))
        writer.write(picture[::2, ::2], subfiletype=1)
        writer.write(picture[:50].astype(np.float32), photometric="rgb")
    data = stream.getvalue()
    assert count_pages(data) == 2
    assert np.array_equal(read_image(data), picture)
    assert np.array_equal(read_image(data, page=1), picture[:50])
    assert image_size(data, page=1) == (105, 50)
    with pytest.raises(ImageError, match="no page 2"):
        read_image(data, page=2)


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "jpeg", "lzma", "zstd"])
def test_tiff_compressions(compression, picture, saved, gap):
    more = [Image.fromarray(255 - picture)]
    data = saved(picture, "TIFF", compression=compression, save_all=True, append_images=more)
    assert gap(read_image(data, page=1), 255 - picture) < (5 if compression == "jpeg" else 1e-9)


@pytest.mark.parametrize("layout", [{"compression": "lzma"}, {"tile": (32, 32)}, {}])
def test_a_turned_tiff_with_private_tags(layout, picture, tiff):
    data = tiff(picture, **layout, extratags=[(274, "H", 1, 6), (40_999, "H", 1, 0)])
    assert np.array_equal(read_image(data), np.rot90(picture, -1))


def test_planar_tiff(picture, tiff):
    data = tiff(picture.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_image(data), picture)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("share", [0.002, 0.3, 0.9])
@pytest.mark.parametrize("format", [*FORMATS, "progressive", "strips", "tiles"])
def test_a_truncated_file_is_named(format, share, picture, encoded, tiff, tmp_path, capfd):
    special = {
        "progressive": lambda: encoded(picture, "JPEG", progressive=True),
        "strips": lambda: tiff(picture.astype(np.uint16), compression="zlib", rowsperstrip=8),
        "tiles": lambda: tiff(picture, tile=(32, 32)),
    }
    data = special[format]() if format in special else encoded(picture, format)
    path = tmp_path / "cut.jpg"
    path.write_bytes(data[: int(len(data) * share)])
    for max_pixels in 10**6, 2000:
        with pytest.raises(ImageError, match=r"cut\.jpg: "):
            read_reduced(path, max_pixels=max_pixels)
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (b"<html>404</html>", "not an image"), (None, "No such file")],
)
def test_what_is_no_image_is_named(content, message, tmp_path):
    path = tmp_path / "scan.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ImageError, match=rf"scan\.jpg: .*{message}"):
        read_image(path)


def test_wrong_sources(tmp_path):
    with pytest.raises(ImageError, match=tmp_path.name):
        read_image(tmp_path)
    with pytest.raises(UsageError, match="not NoneType"):
        read_image(None)


def test_too_many_pixels_are_refused_from_the_header(picture, saved):
    png = bytearray(saved(picture))
    png[16:24] = struct.pack(">II", 30_000, 30_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    jpeg = saved(picture, "JPEG").replace(struct.pack(">HH", 101, 105), b"\x75\x30" * 2, 1)
    for data in bytes(png), jpeg:
        with pytest.raises(ImageError, match="30000 x 30000 pixels is past the limit of 800"):
            read_reduced(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "JPEG2000", "lzma"])
def test_pillows_own_limit_does_not_apply(format, picture, encoded, tiff, monkeypatch):
    data = tiff(picture, compression="lzma") if format == "lzma" else encoded(picture, format)
    monkeypatch.setattr("limner.images.reduction._BAND_PIXELS", 1000)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 4000)
    assert read_image(data).shape == picture.shape
    assert read_reduced(data, max_pixels=3000).step == 2


def test_pillows_global_state_is_left_alone(picture, encoded, tmp_path):
    (tmp_path / "a.heic").write_bytes(encoded(picture, "HEIC"))
    program = """if True:
        import sys
        from PIL import Image, ImageFile
        state = lambda: (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES)
        before = state()
        from limner.images import read_image
        assert not {"cv2", "pyvips", "pillow_heif"} & set(sys.modules)
        read_image("a.heic")
        assert state() == before and "HEIF" not in Image.ID
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_process_forked_after_reading_can_read(picture, tiff):
    data = tiff(picture.astype(np.uint16) * 257, tile=(32, 32))
    read_image(data)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(read_image, [data]).get(60), picture)
