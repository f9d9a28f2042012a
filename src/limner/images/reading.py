"""Reading any image as a viewer shows it."""

import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from limner.errors import ImageError, LimnerError, UsageError
from limner.images.arrays import from_array
from limner.images.colour import to_srgb
from limner.images.containers import container_of, unread_kind
from limner.images.depth import level_deep
from limner.images.opencv import decode_with_opencv
from limner.images.pillow import from_pillow, open_with_pillow
from limner.images.stored import Decoded, Stored
from limner.images.view import View
from limner.images.vips import decode_with_vips

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

MAX_PIXELS = 800_000_000
# The most that is read of an image which is not given back at its full size.
REDUCED_PIXELS = 16_000_000
_PNG_BIT_DEPTH = 24
# The last number in the header of a colour PPM is its white.
_PPM_HEADER = re.compile(rb"P6(?:(?:\s|#[^\n]*\n)+(\d+)){3}")

# For each EXIF orientation: whether to transpose, and then whether to mirror x and y.
UPRIGHT = {
    2: (False, True, False), 3: (False, True, True), 4: (False, False, True),
    5: (True, False, False), 6: (True, True, False), 7: (True, True, True), 8: (True, False, True),
}  # fmt: skip
_AS_STORED = (False, False, False)


def read_image(source: ImageSource, *, page: int = 0, keep_alpha: bool = False) -> np.ndarray:
    """An image at full size, upright, as `(H, W, 3)` sRGB uint8. Such an array is not copied.

    Args:
        source: a path, the bytes of a file, a PIL image or an array.
        page: of a TIFF or PDF, from 0.
        keep_alpha: give `(H, W, 4)` if the image has alpha, instead of laying it on white.

    Raises:
        ImageError: names the file, and why it cannot be read.
    """
    return _read(source, MAX_PIXELS, page, keep_alpha=keep_alpha).pixels


def read_reduced(
    source: ImageSource,
    *,
    max_pixels: int = REDUCED_PIXELS,
    page: int = 0,
    keep_alpha: bool = False,
) -> View:
    """`read_image`, but shrunk by a whole factor if it has more than `max_pixels`."""
    if max_pixels < 1:
        raise UsageError(f"max_pixels must be at least 1, not {max_pixels}")
    return _read(source, max_pixels, page, keep_alpha=keep_alpha, levelled=True)


def image_size(source: ImageSource, *, page: int = 0) -> tuple[int, int]:
    """The upright `(width, height)`, from the header."""
    with _opened(source, page) as stored:
        return _upright_size(stored)


def stored_orientation(source: ImageSource) -> int:
    """The EXIF orientation, 1 to 8, that reading applies to the stored pixels."""
    with _opened(source, 0) as stored:
        return stored.orientation if stored.orientation in UPRIGHT else 1


def name_of(source: ImageSource) -> str:
    """What to call an image in a message."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"


def count_pages(source: ImageSource) -> int:
    """The pages of a PDF, or of a TIFF without thumbnails and pyramid levels; else 1."""
    if not isinstance(source, str | os.PathLike | bytes):
        return 1
    with _file(source) as (file, container):
        if container == "PDF":
            from limner.images.pdf import count_pdf_pages

            return count_pdf_pages(file)
        if container != "TIFF":
            return 1
        from limner.images import tiff

        return max(sum(1 for _ in tiff.pages(file)), 1)


def _read(
    source: ImageSource,
    max_pixels: int,
    page: int,
    *,
    keep_alpha: bool = False,
    levelled: bool = False,
) -> View:
    if type(source) is np.ndarray and _is_ready(source, max_pixels) and not page:
        return View.of(source)
    with _opened(source, page) as stored:
        step = _step(stored, max_pixels)
        samples = stored.decode(step)
        pixels = _upright(to_srgb(samples, keep_alpha=keep_alpha), stored.orientation)
        brighter = level_deep(samples) if levelled else None
        brightened = _upright(to_srgb(brighter), stored.orientation) if brighter else None
    width, height = _upright_size(stored)
    _, mirror_x, mirror_y = UPRIGHT.get(stored.orientation, _AS_STORED)
    left = width % step - samples.shift if mirror_x else samples.shift
    top = height % step - samples.shift if mirror_y else samples.shift
    rect = left, top, pixels.shape[1] * step, pixels.shape[0] * step
    return View(pixels, width, height, rect, brightened)


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in UPRIGHT:
        import cv2

        transpose, mirror_x, mirror_y = UPRIGHT[orientation]
        pixels = cv2.transpose(pixels) if transpose else pixels
        if mirror_x or mirror_y:
            pixels = cv2.flip(pixels, -1 if mirror_x and mirror_y else int(mirror_x))
    return np.ascontiguousarray(pixels)


def _is_ready(array: np.ndarray, max_pixels: int) -> bool:
    """Is it the result already, in a layout that OpenCV takes without copying?"""
    is_rgb = array.dtype == np.uint8 and array.shape[2:] == (3,)
    return is_rgb and array.strides[1:] == (3, 1) and 0 < array.size <= 3 * max_pixels


def _upright_size(stored: Stored) -> tuple[int, int]:
    transpose, _, _ = UPRIGHT.get(stored.orientation, _AS_STORED)
    return (stored.height, stored.width) if transpose else (stored.width, stored.height)


def _step(stored: Stored, max_pixels: int) -> int:
    """The least factor that shrinks enough, among those that the decoder makes cheap."""
    least = math.ceil(math.sqrt(stored.width * stored.height / max_pixels))
    cheap = 2 ** min(least.bit_length() - 1, stored.halvings)
    return min(least + -least % cheap, stored.width, stored.height)


@contextmanager
def _opened(source: Any, page: int) -> Iterator[Stored]:
    if isinstance(source, Image.Image) or hasattr(source, "__array__"):
        if page:
            raise UsageError("only a file has pages")
        if isinstance(source, Image.Image):
            with _naming(getattr(source, "filename", "") or "<image>", "image"):
                source.load()  # which turns a TIFF upright
                yield _checked(from_pillow(source))
        else:
            yield from_array(np.asarray(source))
    else:
        with _file(source) as (file, container):
            yield _checked(_open_page(file, container, page))


def _checked(stored: Stored) -> Stored:
    if not stored.width or not stored.height:
        raise ImageError("has no pixels")
    if stored.width * stored.height > MAX_PIXELS:
        raise ImageError(
            f"{stored.width} x {stored.height} pixels is past the limit of "
            f"{MAX_PIXELS // 10**6} megapixels"
        )
    return stored


def _open_page(file: IO[bytes], container: str, page: int) -> Stored:
    stored = None
    if container == "TIFF" and page >= 0:
        from limner.images import tiff

        if found := next(islice(tiff.pages(file), page, None), None):
            stored = tiff.open_tiff(file, found)
        elif not page:
            raise OSError("it holds no full-size image")
    elif container == "PDF":
        from limner.images.pdf import open_pdf

        stored = open_pdf(file, page)
    elif not page:
        stored = _open_single(file, container)
    if stored is None:
        raise ImageError(f"has no page {page} (the first is 0)")
    return stored


def _open_single(file: IO[bytes], container: str) -> Stored:
    if container == "JPEG":
        from limner.images.jpeg import open_jpeg

        return open_jpeg(file)
    if container == "JPEG2000":
        from limner.images.jpeg2000 import open_jpeg2000

        return open_jpeg2000(file)
    file.seek(0)
    header = file.read(1024)
    stored = from_pillow(open_with_pillow(file, container))

    def decode(step: int) -> Decoded:
        # The other decoders are kept for what Pillow would cut to 8 bits or hold whole.
        if container == "PNG" and (header[_PNG_BIT_DEPTH] == 16 or step > 1):
            return decode_with_vips(file, "PNG", step)
        if (ppm := _PPM_HEADER.match(header)) and (white := int(ppm[1])) > 255:
            file.seek(0)
            return decode_with_opencv(file.read(), step)._replace(span=(0, white))
        samples = stored.decode(step)
        # Pillow gives a deep grey PNM as 16 bits kept in 32.
        return samples._replace(span=(0, 65535)) if samples.values.dtype == np.int32 else samples

    return replace(stored, decode=decode)


@contextmanager
def _file(source: Any) -> Iterator[tuple[IO[bytes], str]]:
    """An open file and its format. Whatever goes wrong inside is an ImageError that names it."""
    file: IO[bytes]
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        try:
            file = Path(source).open("rb")  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise ImageError(f"{name:.500}: {getattr(error, 'strerror', error)}") from error
    else:
        name, data = "<bytes>", source.read() if hasattr(source, "read") else source
        if not isinstance(data, bytes | bytearray | memoryview):
            raise UsageError(
                f"an image is a path, bytes, a PIL image or an array, not {type(source).__name__}"
            )
        file = io.BytesIO(data)
    with file:
        with _naming(name, "file"):
            start = file.read(32)
        container = container_of(start)
        # A camera raw file starts like a TIFF, whose first image is only a thumbnail.
        if container in (None, "TIFF") and (kind := unread_kind(name)):
            raise ImageError(f"{name}: limner does not read {kind} files: save it as TIFF or JPEG")
        if container is None:
            fault = "not an image in a format that limner reads" if start else "the file is empty"
            raise ImageError(f"{name}: {fault}")
        with _naming(name, container):
            yield file, container


@contextmanager
def _naming(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except LimnerError as error:
        raise ImageError(f"{name}: {error}") from error
    except MemoryError as error:
        raise ImageError(f"{name}: too large for this machine's memory") from error
    except ImportError:
        raise
    except Exception as error:  # decoders raise nearly every kind of error on damaged data
        detail = " ".join(str(error).split())[:200]
        raise ImageError(f"{name}: truncated, damaged or unsupported {kind}: {detail}") from error
