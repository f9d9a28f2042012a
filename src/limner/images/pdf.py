"""The pages of a PDF, drawn by PDFium at the resolution of the pictures on them."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from limner.errors import ImageError
from limner.images.stored import Decoded, Stored

# The limits for a page that is more than one scan, in pixels to the point: 150 and 600 dpi.
_COARSEST, _FINEST = 150 / 72, 600 / 72
# A picture that covers less of the page is an ornament; one that covers more is the page.
_ORNAMENT, _WHOLE = 0.01, 0.95
# PDFium must never be called from two threads at once, even for different documents.
_TURN = threading.Lock()

_ONE_PICTURE = b"""%%PDF-1.7
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 1 1]/Contents 4 0 R
  /Resources<</XObject<</I 5 0 R>>>>>> endobj
4 0 obj <</Length 5>> stream
/I Do
endstream endobj
5 0 obj <</Subtype/Image/Filter/JPXDecode/ColorSpace/DeviceRGB/Width %d/Height %d/Length %d>> stream
%b
endstream endobj
trailer <</Root 1 0 R>>"""


def count_pdf_pages(file: IO[bytes]) -> int:
    with _document(file) as document:
        return len(document)


def open_pdf(file: IO[bytes], index: int) -> Stored | None:
    """Measure a page, if there is one of this number."""
    with _document(file) as document:
        if not 0 <= index < len(document):
            return None
        page = document[index]
        scale = _resolution(page)
        width, height = (max(round(side * scale), 1) for side in page.get_size())

    def decode(step: int) -> Decoded:
        with _document(file) as document:
            return Decoded(_draw(document[index], width / step, height / step))

    return Stored(width, height, decode)


def decode_jpeg2000(data: bytes, width: int, height: int, factor: int) -> np.ndarray:
    """An RGB JPEG 2000 of this size, decoded straight to a size smaller by a power of two."""
    with _document(_ONE_PICTURE % (width, height, len(data), data)) as document:
        return _draw(document[0], width // factor, height // factor)


@contextmanager
def _document(source: IO[bytes] | bytes) -> Iterator[pdfium.PdfDocument]:
    with _TURN:
        try:
            document = pdfium.PdfDocument(source)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise ImageError("this PDF needs a password: save a copy without one") from error
            raise
        with closing(document):
            yield document


def _resolution(page: pdfium.PdfPage) -> float:
    """Pixels to the point: a scanned page's own, else enough for the sharpest picture."""
    pictures = []
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, part = picture.get_matrix(), picture
        while part := part.container:
            matrix = matrix.multiply(part.get_matrix())
        area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
        if (share := area / math.prod(page.get_size())) >= _ORNAMENT:
            pictures.append((math.sqrt(math.prod(picture.get_px_size()) / area), share))
    scale, share = max(pictures, default=(0, 0))
    # A backdrop of a few pixels, stretched over the page, is no scan.
    if share >= _WHOLE and len(pictures) == 1 and scale * max(page.get_size()) >= 200:
        return scale
    return min(max(scale, _COARSEST), _FINEST)


def _draw(page: pdfium.PdfPage, width: float, height: float) -> np.ndarray:
    """The whole pixels of the page at this size, on white."""
    columns, rows = int(width), int(height)
    # A picture that overshoots a pixel's edge by a rounding error would be stretched over the next.
    across, down = np.divide((width, height), page.get_size()) * (1 - 1e-6)
    matrix = raw.FS_MATRIX(across, 0, 0, down, 0, 0)
    flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
    with closing(pdfium.PdfBitmap.new_native(columns, rows, raw.FPDFBitmap_BGR)) as bitmap:
        pixels = bitmap.to_numpy()
        pixels[:] = 255
        clip = raw.FS_RECTF(0, 0, columns, rows)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, flags)
        return pixels
