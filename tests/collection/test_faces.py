import numpy as np
import pytest

from limner import Face, write_image
from limner.collection.faces import find_faces
from limner.detection.detector import Detector
from limner.formats.ljson import write_ljson
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face

SMALL, LARGE = (Crop(50, 50, side, 0).to_image(mean_face()) for side in (30, 60))
COVERED = np.arange(68) >= 10


@pytest.fixture
def image(tmp_path, monkeypatch):
    monkeypatch.setenv("LIMNER_CACHE", str(tmp_path / "cache"))
    write_image(tmp_path / "a.png", np.full((100, 100, 3), 200, np.uint8))
    return tmp_path / "a.png"


@pytest.fixture
def looks(monkeypatch):
    """Grows by one each time that the detector runs."""
    calls = []

    def detect(*_):
        calls.append(1)
        return [Face(LARGE, np.full(68, 0.7), 0.123456789, COVERED)]

    monkeypatch.setattr(Detector, "detect", detect)
    return calls


def test_a_landmark_file_outranks_detection(image, looks):
    write_ljson(file := image.with_suffix(".ljson"), [Face(SMALL), Face(LARGE)])
    found = find_faces(image)
    assert (found.file, found.faces, looks) == (file, list(found.listed)[::-1], [])
    write_ljson(file, [])
    assert find_faces(image).faces == []
    found = find_faces(image, redetect=True)
    assert (len(found.faces), found.file) == (1, None)


def test_the_cache_keeps_a_whole_face(image, looks):
    find_faces(image)
    (face,) = find_faces(str(image)).faces
    assert len(looks) == 1
    assert (face.score, face.status) == (0.123456789, "detected")
    assert np.array_equal(face.visible, COVERED)
    assert np.array_equal(face.points, LARGE.astype(np.float32))
    assert face.confidence == pytest.approx(0.7)


def test_other_settings_or_pixels_are_not_served_from_the_cache(image, looks):
    find_faces(image)
    find_faces(image, min_score=0.2)
    find_faces(image, model="fast")
    write_image(image, np.full((100, 100, 3), 100, np.uint8))
    find_faces(image)
    assert len(looks) == 4


def test_an_image_in_memory_leaves_nothing_on_disk(image, looks):
    assert len(find_faces(image.read_bytes()).faces) == 1
    assert list(image.parent.iterdir()) == [image]
