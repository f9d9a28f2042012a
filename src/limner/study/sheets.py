"""Faces in the order of a measure, so that one sees what the number stands for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from limner.collection.sitters import Collection, Sitter, faces_of
from limner.drawing.sheet import contact_sheet
from limner.errors import NoFaceError, UsageError
from limner.geometry.crop import Crop
from limner.parallel import map_in_threads
from limner.study.measures import measure_of, title_of, value_words
from limner.study.repeats import Repeat

MOST_FACES = 400
MOST_PAIRS, _OVERLAY_SIDE = 200, 200


def ends_of(
    sitters: Sequence[Sitter], values: np.ndarray, count: int
) -> tuple[list[Sitter], list[Sitter]]:
    """Up to `count` faces from each end of their `(N,)` values, the most extreme first."""
    ordered = [sitters[index] for index in _order(values)]
    count = min(count, len(ordered) // 2)
    return ordered[:count], ordered[::-1][:count]


def _order(values: np.ndarray) -> np.ndarray:
    return np.argsort(values, kind="stable")[: np.isfinite(values).sum()]


def measure_sheet(collection: Collection, measure: str, count: int, size: int) -> np.ndarray:
    """At most `count` faces of `size` px, evenly spaced from the lowest value to the highest."""
    if count < 2 or size < 16 or count * size**2 > 2e8:
        raise UsageError("a sheet needs a count from 2, a size from 16, and at most 200 megapixels")
    values = measure_of(faces_of(collection.sitters), measure)
    if not (ordered := [(collection.sitters[i], float(values[i])) for i in _order(values)]):
        raise NoFaceError(f"none of these faces shows its {measure}")
    places = np.linspace(0, len(ordered) - 1, min(count, len(ordered))).round().astype(int)
    shown = [ordered[place] for place in places]

    def cut(entry: tuple[Sitter, float]) -> np.ndarray:
        close_up = entry[0].close_up()
        crop = Crop.around(close_up.points, margin=1.7)
        return (replace(crop, tilt=0) if measure == "tilt" else crop).cut(close_up.pixels, size)

    labels = [f"{value_words(measure, v)} {s.group}\n{s.work.title}" for s, v in shown]
    title = f"By {title_of(measure)}: {len(shown)} of {len(collection.sitters)} faces"
    faces = list(map_in_threads(cut, shown, collection.threads, "Cutting faces"))
    return contact_sheet(faces, labels, cell=size, title=title)


def repeats_sheet(repeats: Sequence[Repeat]) -> np.ndarray:
    """The overlays of the first `MOST_PAIRS` pairs."""
    shown = repeats[:MOST_PAIRS]
    labels = [
        f"{r.sitters[0].name}\n{r.sitters[1].name}\nlikeness {r.likeness:.2f}"
        + ", mirrored" * r.mirrored
        for r in shown
    ]
    title = f"Repeats: {len(shown)} of {len(repeats)} pairs" if repeats else "No face is repeated"
    columns = min(max(len(shown), 1), 2 + len(shown) // 24, 5)
    overlays = [repeat.overlay(_OVERLAY_SIDE) for repeat in shown]
    return contact_sheet(overlays, labels, columns=columns, cell=3 * _OVERLAY_SIDE, title=title)
