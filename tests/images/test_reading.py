import io
import multiprocessing
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pypdfium2 as pdfium
import pytest
import tifffile
from PIL import Image, ImageOps

from limner.errors import ImageError, UsageError
from limner.images import count_pages, image_size, read_image, read_reduced, stored_orientation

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
    assert format in ("AVIF", "HEIC") or stored_orientation(data) == orientation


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


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("layout", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_with_a_piece_missing_is_named(layout, mode, astronaut, saved, tmp_path, capfd):
    data = saved(Image.fromarray(astronaut).convert(mode), "JPEG", quality=90, **layout)
    middle, path = len(data) // 2, tmp_path / "holed.jpg"
    for filling in b"", bytes(2000), data[middle - 3000 : middle + 2000]:
        path.write_bytes(data[:middle] + filling + data[middle + 2000 :])
        for max_pixels in 10**6, 20_000:
            with pytest.raises(ImageError, match=r"holed\.jpg: truncated, damaged"):
                read_reduced(path, max_pixels=max_pixels)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    "quirk",
    [
        lambda data: data[:-2],
        lambda data: data[:-1],
        lambda data: data + b"a trailer",
        lambda data: data[:-2] + bytes(500) + data[-2:],
        lambda data: data[:20] + b"abc" + data[20:],
    ],
)
def test_a_jpeg_that_has_all_its_pixels_is_read(quirk, progressive, picture, saved, capfd):
    data = saved(picture, "JPEG", progressive=progressive)
    for max_pixels in 10**6, 3000:
        odd, plain = (read_reduced(d, max_pixels=max_pixels) for d in (quirk(data), data))
        assert np.array_equal(odd.pixels, plain.pixels)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("resolution", [72, 300])
def test_a_scanned_pdf_has_the_pixels_of_its_scans(resolution, astronaut, saved, gap):
    scans = astronaut[:301, :401], astronaut[100:, 200:]
    more = {"save_all": True, "append_images": [Image.fromarray(scans[1])]}
    data = saved(scans[0], "PDF", resolution=resolution, quality=95, **more)
    assert count_pages(data) == 2
    for page, scan in enumerate(scans):
        assert gap(read_image(data, page=page), scan) < 3
        small = read_reduced(data, max_pixels=20_000, page=page)
        assert gap(small.pixels, read_reduced(scan, max_pixels=20_000).pixels) < 6
    with pytest.raises(ImageError, match="no page 2"):
        read_image(data, page=2)
    with pytest.raises(ImageError, match="damaged or unsupported PDF"):
        read_image(data[:500])


def test_a_turned_catalogue_page_is_as_sharp_as_its_plate(astronaut, saved, gap):
    plate = pdfium.PdfDocument(saved(astronaut, "PDF", quality=95))
    catalogue, stream = pdfium.PdfDocument.new(), io.BytesIO()
    page = catalogue.new_page(200, 300)
    form = plate.page_as_xobject(0, catalogue).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.25, 0.25).translate(50, 100))
    page.insert_obj(form)
    page.gen_content()
    page.set_rotation(90)
    catalogue.save(stream)
    upright = np.rot90(read_image(stream.getvalue()))
    assert upright.shape == (1200, 800, 3)
    assert gap(upright[288:800, 200:712], astronaut) < 7  # it is placed to within a pixel
    assert (upright[:280] == 255).all()


def test_kinds_that_are_not_read_are_named(picture, saved, tmp_path):
    files = {
        "a.psd": (b"8BPS", "Photoshop"),
        "a.JXL": (b"\xff\x0a", "JPEG XL"),
        "a.nef": (saved(picture, "TIFF"), "camera raw"),
    }
    for name, (content, kind) in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ImageError, match=f"{name}: limner does not read {kind} files"):
            read_image(tmp_path / name)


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
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "lzma"])
def test_pillows_own_limit_does_not_apply(format, picture, encoded, tiff, monkeypatch):
    data = tiff(picture, compression="lzma") if format == "lzma" else encoded(picture, format)
    monkeypatch.setattr("limner.images.reduction._BAND_PIXELS", 1000)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 4000)
    assert read_image(data).shape == picture.shape
    assert read_reduced(data, max_pixels=3000).step == 2
    assert Image.MAX_IMAGE_PIXELS == 4000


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
