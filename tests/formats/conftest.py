from dataclasses import replace

import numpy as np
import pytest

from limner.face import Face
from limner.formats.record import Record
from limner.geometry.mean_face import mean_face
from limner.images import write_image


@pytest.fixture
def face():
    """A face whose values have at most three decimals, and whose x and y differ."""
    points = (mean_face().astype(float) * 100 + (20, 7)).round(2)
    return Face(points, np.linspace(0.1, 0.99, 68).round(3), 0.875, np.arange(68) > 2)


@pytest.fixture
def records(face, tmp_path, monkeypatch):
    """Three images below the current folder: with two faces, with none, and with one."""
    monkeypatch.chdir(tmp_path)
    small = replace(face, points=(face.points / 2 + (90, 0)).round(2), status="checked")
    made = [
        Record("scans/a/Cézanne (1).jpg", [face, small], 160, 120),
        Record("scans/b/empty.png", [], 160, 120),
        Record("scans/b/写楽 v1.2.png", [small], 160, 120),
    ]
    for record in made:
        write_image(record.image, np.zeros((120, 160, 3), np.uint8))
    return made
