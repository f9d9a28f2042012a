"""Answers that several routes give."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
from fastapi import Response

from limner.images import encode_image

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plain(content: Any) -> Response:
    """JSON in ASCII, which can hold any file name; FastAPI's own encoder is ten times slower."""
    return Response(json.dumps(content, separators=(",", ":")), media_type="application/json")


def picture(
    pixels: np.ndarray, suffix: str = ".jpg", headers: Mapping[str, str] | None = None
) -> Response:
    kind = {".jpg": "image/jpeg", ".png": "image/png"}[suffix]
    return Response(encode_image(pixels, suffix), media_type=kind, headers=headers)


def figure(drawn: "Figure", *, dpi: int) -> Response:
    from limner.drawing.figures import encode_figure

    return Response(encode_figure(drawn, "png", dpi=dpi), media_type="image/png")


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save an answer under this name."""
    encoded = quote(name, safe="", errors="replace")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{encoded}"}
