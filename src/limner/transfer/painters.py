"""The built-in painters' paint.

Each is a portrait of nobody, which `scripts/build_painters.py` paints from several of the painter's
works. Its points and regions are stored with it, so it does not depend on the networks.
"""

from functools import cache

import numpy as np

from limner.images import read_image, write_image
from limner.models import MODELS
from limner.models.archive import load_arrays, save_arrays
from limner.transfer.portrait import Picture

PAINTERS = MODELS / "painters"
_KIND = "limner painter, version 1"


def painter_names() -> list[str]:
    """The names that `like` takes."""
    return sorted(path.stem for path in PAINTERS.glob("*.webp"))


@cache
def painter(name: str) -> Picture:
    """The paint of one of `painter_names`."""

    def build(faces: np.ndarray, labels: np.ndarray) -> Picture:
        return Picture(read_image(PAINTERS / f"{name}.webp"), list(faces), labels, staged=True)

    return load_arrays(PAINTERS / f"{name}.npz", _KIND, build)


def save_painter(name: str, paint: Picture) -> None:
    """Write what `painter` reads."""
    write_image(PAINTERS / f"{name}.webp", paint.pixels, quality=91)
    arrays = {"faces": np.array(paint.faces, np.float32), "labels": paint.labels}
    save_arrays(PAINTERS / f"{name}.npz", _KIND, arrays)
