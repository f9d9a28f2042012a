"""Reading any image as a viewer shows it."""

import io
import math
import os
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
from limner.images.containers import container_of
from limner.images.pillow import from_pillow, open_with_pillow
from limner.images.stored import Stored
from limner.images.view import View
from limner.images.vips import decode_with_vips

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

MAX_PIXELS = 800_000_000
# The most that is read of an image which is not given back at its full size.
REDUCED_PIXELS = 16_000_000
_PNG_BIT_DEPTH = 24

# For each EXIF orientation: whether to transpose, and then whether to mirror x and y.
_UPRIGHT = {
    2: (False, True, False), 3: (False, True, True), 4: (False, False, True),
    5: (True, False, False), 6: (True, True, False), 7: (True, True, True), 8: (True, False, True),
}  # fmt: skip
_AS_STORED = (False, False, False)


def read_image(source: ImageSource, *, page: int = 0, keep_alpha: bool = False) -> np.ndarray:
    """An image at full size, upright, as `(H, W, 3)` sRGB uint8. Such an array is not copied.

    Args:
        source: a path, the bytes of a file, a PIL image or an array.
        page: of a TIFF, from 0.
        keep_alpha: give `(H, W, 4)` if the image has alpha, instead of laying it on white.

    Raises:
        ImageError: names the file, and why it cannot be read.
    """
    return _read(source, MAX_PIXELS, page, keep_alpha).pixels


def read_reduced(source: ImageSource, *, max_pixels: int = REDUCED_PIXELS, page: int = 0) -> View:
    """`read_image`, but shrunk by a whole factor if it has more than `max_pixels`."""
    if max_pixels < 1:
        raise UsageError(f"max_pixels must be at least 1, not {max_pixels}")
    return _read(source, max_pixels, page, False)


def image_size(source: ImageSource, *, page: int = 0) -> tuple[int, int]:
    """The upright `(width, height)`, from the header."""
    with _opened(source, page) as stored:
        return _upright_size(stored)


def name_of(source: ImageSource) -> str:
    """What to call an image in a message."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"


def count_pages(source: ImageSource) -> int:
    """The number of pages of a TIFF, without thumbnails and pyramid levels; 1 for other images."""
    if not isinstance(source, str | os.PathLike | bytes):
        return 1
    with _file(source) as (file, container):
        if container != "TIFF":
            return 1
        from limner.images import tiff

        return max(sum(1 for _ in tiff.pages(file)), 1)


def _read(source: ImageSource, max_pixels: int, page: int, keep_alpha: bool) -> View:
    if type(source) is np.ndarray and _is_ready(source, max_pixels) and not page:
        return View.of(source)
    with _opened(source, page) as stored:
        step = _step(stored, max_pixels)
        samples = stored.decode(step)
        pixels = to_srgb(samples, keep_alpha=keep_alpha)
    width, height = _upright_size(stored)
    transpose, mirror_x, mirror_y = _UPRIGHT.get(stored.orientation, _AS_STORED)
    if transpose or mirror_x or mirror_y:
        import cv2

        pixels = cv2.transpose(pixels) if transpose else pixels
        if mirror_x or mirror_y:
            pixels = cv2.flip(pixels, -1 if mirror_x and mirror_y else int(mirror_x))
    left = width % step - samples.shift if mirror_x else samples.shift
    top = height % step - samples.shift if mirror_y else samples.shift
    rect = left, top, pixels.shape[1] * step, pixels.shape[0] * step
    return View(np.ascontiguousarray(pixels), width, height, rect)


def _is_ready(array: np.ndarray, max_pixels: int) -> bool:
    """Is it the result already, in a layout that OpenCV takes without copying?"""
    is_rgb = array.dtype == np.uint8 and array.shape[2:] == (3,)
    return is_rgb and array.strides[1:] == (3, 1) and 0 < array.size <= 3 * max_pixels


def _upright_size(stored: Stored) -> tuple[int, int]:
    transpose, _, _ = _UPRIGHT.get(stored.orientation, _AS_STORED)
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
    if container == "TIFF" and page >= 0:
        from limner.images import tiff

        if found := next(islice(tiff.pages(file), page, None), None):
            return tiff.open_tiff(file, found)
        if not page:
            raise OSError("it holds no full-size image")
    if page:
        raise ImageError(f"has no page {page} (the first is 0)")
    stored = open_with_pillow(file, container)
    if container != "PNG":
        return stored
    position = file.tell()
    file.seek(_PNG_BIT_DEPTH)
    deep = file.read(1) == b"\x10"
    file.seek(position)
    # libvips is slower to start, so it is kept for what Pillow would cut to 8 bits or hold whole.
    return replace(
        stored,
        decode=lambda step: (
            decode_with_vips(file, "PNG", step) if deep or step > 1 else stored.decode(step)
        ),
    )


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
        if (container := container_of(start)) is None:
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
