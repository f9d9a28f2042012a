"""How results show themselves in a notebook, which asks for `_repr_html_` or `_repr_png_`."""

import base64
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from limner.errors import LimnerError
from limner.files import printable
from limner.markup import EDGES

if TYPE_CHECKING:
    from limner.face import Face

_SHOWN_PIXELS = 600_000
_MOST_ROWS = 30


class Pixels(np.ndarray):
    """An ordinary array of an image, which a notebook shows as the picture."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # What is computed from an image is plain numbers.
        return array[()] if return_scalar else np.asarray(array)

    def _repr_png_(self) -> bytes | None:
        from limner.images import encode_image

        is_image = self.dtype == np.uint8 and self.shape[2:] in ((3,), (4,)) and self.size
        return encode_image(np.ascontiguousarray(self), ".png") if is_image else None


def shown(pixels: np.ndarray) -> np.ndarray:
    """The same pixels, not copied, as an array that shows itself."""
    return pixels.view(Pixels)


class FaceList(list["Face"]):
    """An ordinary list of faces, which a notebook shows on their image if that is a file."""

    def __init__(self, faces: Iterable["Face"] = (), image: object = None) -> None:
        super().__init__(faces)
        self._image = os.fspath(image) if isinstance(image, str | os.PathLike) else None

    def _repr_html_(self) -> str:
        return faces_html(self, self._image)


class Headlined(ABC):
    """A result that prints as its headlines, and shows them as a table in a notebook."""

    @abstractmethod
    def _headlines(self) -> Iterable[tuple[str, str]]:
        """Each figure's name and its value in words."""

    def __str__(self) -> str:
        return "\n".join(f"{name:<14} {value}" for name, value in self._headlines())

    def _repr_html_(self) -> str:
        return table_html((), self._headlines())


def table_html(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A table whose cells stay text."""

    def line(tag: str, cells: Iterable[object]) -> str:
        texts = (escape(printable(str(cell))) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table>{line('th', header) * bool(header)}{body}</table>"


def faces_html(
    faces: Sequence["Face"], image: str | None = None, page: int = 0, caption: str | None = None
) -> str:
    """Numbered outlines, on the image if it can be read, and a table of the faces."""
    rows = [
        (
            number,
            f"{face.score:.2f}",
            *(f"{angle:z.0f}°" for angle in face.pose),
            face.visible.sum(),
        )
        for number, face in enumerate(faces[:_MOST_ROWS], 1)
    ]
    table = table_html(("face", "score", "turn", "nod", "tilt", "visible points"), rows)
    count = f"{len(faces)} face{'s' * (len(faces) != 1)}"
    title = escape(printable(": ".join(filter(None, (image, caption or count)))))
    return f"<div><p>{title}</p>{_drawing(faces, image, page)}{table * bool(faces)}</div>"


def _drawing(faces: Sequence["Face"], image: str | None, page: int) -> str:
    placed = {n: face for n, face in enumerate(faces, 1) if np.isfinite(face.points).any()}
    frame, ground = _ground(image, page) if image else (None, "")
    if frame is None:
        if not placed:
            return ""
        boxes = np.array([face.box for face in placed.values()])
        start, end = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
        margin = 0.15 * (end - start).max() + 1
        frame = (*(start - margin), *(end - start + 2 * margin))
    unit = max(frame[2:]) / (side := 480 if ground else 240)
    marks = "".join(_outline(face, number, unit) for number, face in placed.items())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{" ".join(f"{v:.1f}" for v in frame)}" '
        f'width="{side * frame[2] / max(frame[2:]):.0f}" style="background:#1c2230;max-width:100%">'
        f"{ground}{marks}</svg>"
    )


def _ground(image: str, page: int) -> tuple[tuple[float, ...] | None, str]:
    from limner.images import encode_image, read_reduced

    with suppress(LimnerError):
        view = read_reduced(image, max_pixels=_SHOWN_PIXELS, page=page)
        jpeg = base64.b64encode(encode_image(view.pixels, ".jpg")).decode()
        x, y, width, height = view.rect
        return (0, 0, view.width, view.height), (
            f'<image x="{x}" y="{y}" width="{width}" height="{height}" '
            f'href="data:image/jpeg;base64,{jpeg}"/>'
        )
    return None, ""


def _outline(face: "Face", number: int, unit: float) -> str:
    paths = {True: "", False: ""}
    for edge in map(list, EDGES):
        if np.isfinite(ends := face.points[edge] + 0.5).all():
            paths[bool(face.visible[edge].all())] += "M{:.1f},{:.1f}L{:.1f},{:.1f}".format(
                *ends.flat
            )
    x, y, _, _ = face.box
    return (
        f'<g fill="none" stroke-linecap="round" stroke-width="{1.3 * unit:.3g}">'
        f'<path d="{paths[True]}" stroke="#080c18" stroke-width="{2.8 * unit:.3g}" opacity=".6"/>'
        f'<path d="{paths[True]}" stroke="#6ef5ff"/>'
        f'<path d="{paths[False]}" stroke="#c9c4d6" stroke-dasharray="0 {3 * unit:.3g}"/></g>'
        f'<text x="{x:.1f}" y="{y - 3 * unit:.1f}" font-size="{14 * unit:.3g}" fill="#fff" '
        f'font-family="sans-serif" stroke="#080c18" stroke-width="{3 * unit:.3g}" '
        f'paint-order="stroke">{number}</text>'
    )
