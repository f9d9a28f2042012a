"""However a picture is stored, the detector finds the same points in it."""

import numpy as np
import pytest
from PIL import Image

import limner
from limner.evaluation.metrics import nme
from limner.images import View


@pytest.fixture
def stored(astronaut, saved, tiff):
    def turned():
        tags = Image.Exif()
        tags[0x0112] = 6
        return saved(np.rot90(astronaut).copy(), exif=tags)

    def stray():
        values = astronaut / np.float32(255)
        values[-1, -1] = 1e6
        return tiff(values, photometric="rgb")

    return {
        "stray float": stray,
        "turned": turned,
        "12 bits": lambda: tiff(np.rint(astronaut * (4095 / 255)).astype(np.uint16)),
        "float": lambda: tiff(astronaut / 255, photometric="rgb"),
        "CMYK": lambda: saved(Image.fromarray(astronaut).convert("CMYK"), "TIFF"),
        "Lab": lambda: saved(Image.fromarray(astronaut).convert("LAB"), "TIFF"),
    }


@pytest.mark.parametrize("kind", ["turned", "12 bits", "float", "stray float", "CMYK", "Lab"])
def test_the_same_points(kind, stored, astronaut):
    expected, found = (limner.detect(image)[0] for image in (astronaut, stored[kind]()))
    # The others hold the same pixels exactly.
    assert nme(found.points, expected.points) < {"Lab": 2, "stray float": 0.5}.get(kind, 1e-6)


def test_a_giant_scan_gives_points_at_full_size(astronaut, saved):
    giant = Image.fromarray(astronaut).resize((4608, 4608), Image.Resampling.BILINEAR)
    expected = View.of(astronaut, giant.size).to_full(limner.detect(astronaut)[0])
    found = limner.detect(saved(giant, "JPEG", quality=95))[0]
    assert nme(found.points, expected.points) < 2
