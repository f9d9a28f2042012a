import os

import cv2
import numpy as np
import pytest

import limner
from limner.formats.ljson import write_ljson
from limner.geometry.crop import rotation
from limner.images import write_image
from limner.markup import OUTLINES
from limner.shape.natural import natural_face

# Made-up painters, and how each moves some points.
MANNERS = {
    "Longnose": (slice(27, 28), (0, -0.08)),
    "Lowmouth": (slice(48, 68), (0, 0.06)),
    "Highbrow": (slice(17, 27), (0, -0.07)),
}


def paint(path, manner="Longnose", seed=0, *, sidecar=True):
    """Draw a face in a manner, on a ground of its own; write it and its points."""
    random = np.random.default_rng(seed)
    points = natural_face().points + random.normal(0, 0.004, (68, 2))
    points[MANNERS[manner][0]] += MANNERS[manner][1]
    points = (points - 0.5) @ rotation(random.uniform(-0.3, 0.3)) * random.uniform(85, 110) + 80
    ground = random.integers(60, 255, (20, 20, 3), np.uint8)
    pixels = cv2.resize(ground, (160, 160), interpolation=cv2.INTER_CUBIC)
    for line in OUTLINES:
        cv2.polylines(pixels, [points[list(line)].round().astype(np.int32)], False, (0, 0, 0))
    write_image(path, pixels)
    if sidecar:
        write_ljson(path.with_suffix(".ljson"), [limner.Face(points)])
    return limner.Face(points)


@pytest.fixture(name="paint", scope="session")
def paint_fixture():
    return paint


@pytest.fixture(autouse=True, scope="module")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "LIMNER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def works(tmp_path_factory):
    """Six works by each made-up painter, with a table; one more has no artist."""
    root = tmp_path_factory.mktemp("works")
    lines = ["file,artist,title,date"]
    for index, manner in enumerate(list(MANNERS) * 6):
        paint(root / manner / f"{index}.png", manner, index)
        lines.append(f"{index}.png,{manner},Work {index},c. {1900 + index}")
    paint(root / "whose.png", "Lowmouth", 99)
    (root / "metadata.csv").write_text("\n".join([*lines, "whose.png,,Whose?,"]))
    return root


@pytest.fixture(scope="module")
def study(works):
    return limner.Study(limner.read_collection(works, pictures=True), texture=False)
