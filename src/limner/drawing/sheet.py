"""Contact sheets: a grid of pictures, each with its label."""

import math
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from limner.errors import UsageError
from limner.images import read_image

_PAPER, _INK, _LABEL_INK = (250, 249, 246), (28, 28, 32), (64, 64, 70)
_MOST_LINES = 3
_LEADING = 1.3


def contact_sheet(
    images: Sequence[np.ndarray],
    labels: Sequence[str] | None = None,
    *,
    columns: int | None = None,
    cell: int = 256,
    title: str | None = None,
) -> np.ndarray:
    """An RGB grid of pictures, in reading order, each scaled so that its longer side is `cell`.

    Args:
        labels: one for each picture, of up to three lines. A long line loses its middle.
        columns: by default, enough for a sheet a little wider than it is high.
    """
    if labels is not None and len(labels) != len(images):
        raise UsageError(f"{len(images)} pictures need as many labels, not {len(labels)}")
    pictures = [_fitted(read_image(image), cell) for image in images]
    captions = [label.splitlines()[:_MOST_LINES] for label in labels or [""] * len(pictures)]
    columns = columns or max(min(math.ceil(math.sqrt(1.5 * len(pictures))), len(pictures)), 1)
    gap, type_size = max(cell // 32, 3), min(max(round(cell / 22), 11), 22)
    pitch = round(type_size * _LEADING)
    width = max((picture.width for picture in pictures), default=cell)
    width = max(width, cell * 2 // 3) if any(captions) else width
    sheet_width = columns * (width + gap) + gap

    top = gap + (round(1.5 * pitch) + gap if title else 0)
    places = []
    for start in range(0, len(pictures), columns):
        height = max(picture.height for picture in pictures[start : start + columns])
        lines = max(map(len, captions[start : start + columns]))
        places += [(gap + (width + gap) * n, top, height) for n in range(columns)]
        top += height + gap + (lines * pitch + gap // 2 if lines else 0)

    sheet = Image.new("RGB", (sheet_width, top), _PAPER)
    pen = ImageDraw.Draw(sheet)
    if title:
        font = _font(round(1.35 * type_size))
        pen.text((gap, 1.5 * gap), _clipped(title, font, sheet_width - 2 * gap), _INK, font)
    font = _font(type_size)
    for picture, caption, (x, y, height) in zip(pictures, captions, places, strict=False):
        sheet.paste(picture, (x + (width - picture.width) // 2, y + (height - picture.height) // 2))
        for number, line in enumerate(caption):
            place = x + width // 2, y + height + gap // 2 + number * pitch
            pen.text(place, _clipped(line, font, width), _LABEL_INK, font, anchor="ma")
    return np.array(sheet)


def _fitted(pixels: np.ndarray, cell: int) -> Image.Image:
    picture = Image.fromarray(pixels)
    width, height = (max(round(side * cell / max(picture.size)), 1) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)


def _clipped(text: str, font: ImageFont.FreeTypeFont, width: int) -> str:
    """Names tend to differ at their ends, so the middle gives way."""
    text = shown = " ".join(text.encode(errors="replace").decode().split())
    keep = min(len(text), width)
    while keep and font.getlength(shown) > width:
        keep -= 1
        shown = text[: keep - keep // 2] + "…" + text[len(text) - keep // 2 :]
    return shown


@lru_cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, as in the plots: Pillow's own font has no accents. Found, not imported."""
    package = Path(str(getattr(find_spec("matplotlib"), "origin", ""))).parent
    return ImageFont.truetype(package / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
