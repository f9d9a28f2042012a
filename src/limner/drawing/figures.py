"""One look for limner's figures, and saving them for print."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from limner.errors import UsageError
from limner.files import StrPath, write_atomically

INK, ACCENT, QUIET = "#23201c", "#b03a2e", "#a9a49b"
# The first seven are Okabe and Ito's, which the colour-blind can tell apart.
PALETTE = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#e8d93a", "#5b2a86",
    "#8c510a", "#c2002f", "#7fbf2a", "#1b2a49", "#ff9fb0", "#00c9c0", "#6b7a1e", "#9d8df1",
    "#e0249a", "#1f5c4d", "#d9b38c", "#5f6f80",
)  # fmt: skip
# What would make two drawings of one figure differ is left out of the file.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
}
FIGURE_FORMATS = tuple(_METADATA)
_WIDER_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Arial Unicode MS")
# Matplotlib's settings are shared by all threads.
_SETTINGS_LOCK = threading.RLock()


def colour_of(group: int) -> str:
    """The colour of a group by its index; grey for -1, which stands for no group."""
    return PALETTE[group % len(PALETTE)] if group >= 0 else QUIET


def label(text: str, length: int = 32) -> str:
    """A user's name for something, on one line and short enough for a figure."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= length else text[: length - 1] + "…"


@cache
def _settings() -> dict[str, Any]:
    from matplotlib.font_manager import fontManager

    installed = set(fontManager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(f for f in _WIDER_FONTS if f in installed), "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,  # A dollar sign in a name is no formula.
        "text.color": INK,
        "axes.titlesize": 10,
        "axes.edgecolor": QUIET,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "limner",
        "pdf.fonttype": 42,
    }


@contextmanager
def house_style() -> Iterator[None]:
    """The settings under which figures are made and saved; also a decorator."""
    with _SETTINGS_LOCK, matplotlib.rc_context(_settings()):  # type: ignore[arg-type]
        yield


def figure_format(path: StrPath) -> str:
    """Which of `FIGURE_FORMATS` a path's suffix asks for."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FIGURE_FORMATS:
        raise UsageError(f"{path}: a figure is saved as .png, .svg or .pdf")
    return format


@house_style()
def encode_figure(figure: Figure, format: str = "svg", *, dpi: int = 200) -> bytes:
    """A figure as the bytes of a file in one of `FIGURE_FORMATS`."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        if format == "svg":  # It holds text, for which the viewer finds a font.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=format, dpi=dpi, metadata=_METADATA[format])
    return buffer.getvalue()


def save_figure(figure: Figure, path: StrPath) -> None:
    """Write a figure as PNG, SVG or PDF, by the path's suffix."""
    write_atomically(path, encode_figure(figure, figure_format(path)))
