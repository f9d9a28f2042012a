import shutil

import numpy as np
import pytest

import limner
from limner.detection import detector
from limner.errors import NoFaceError
from limner.formats.ljson import write_ljson
from limner.formats.registry import format_named_by, write_records


class CountingDetector:
    def __init__(self, faces, fingerprint):
        self.faces, self.fingerprint, self.calls = faces, fingerprint, 0

    def detect(self, pixels):
        self.calls += 1
        return self.faces


@pytest.fixture
def finding(monkeypatch, tmp_path):
    """Make the detector find the given faces in every image."""

    def install(*faces, fingerprint=str(tmp_path)):
        found = CountingDetector(list(faces), fingerprint)
        monkeypatch.setattr(detector, "get_detector", lambda *_, **__: found)
        return found

    return install


def test_faces_are_detected_once_for_each_content_and_model(tmp_path, paint, finding):
    face = paint(tmp_path / "a.png", sidecar=False)
    first = finding(face)
    limner.read_collection(tmp_path)
    (tmp_path / "a.png").rename(tmp_path / "b.png")
    (sitter,) = limner.read_collection(tmp_path, pictures=True).sitters
    assert first.calls == 1
    assert sitter.face.points == pytest.approx(face.points, abs=1e-3)
    paint(tmp_path / "b.png", seed=1, sidecar=False)
    limner.read_collection(tmp_path)
    assert first.calls == 2
    other = finding(face, fingerprint="other weights")
    limner.read_collection(tmp_path)
    assert other.calls == 1
    assert [path.name for path in tmp_path.iterdir()] == ["b.png"]


def test_a_landmark_file_wins_unless_told_to_redetect(tmp_path, paint, finding):
    face = paint(tmp_path / "a.png")
    finding(limner.Face(face.points + 5))
    for redetect, shift in ((False, 0), (True, 5)):
        (sitter,) = limner.read_collection(tmp_path, redetect=redetect).sitters
        assert sitter.face.points == pytest.approx(face.points + shift, abs=0.01)


def test_a_work_counts_by_its_largest_face_unless_all_are_asked_for(tmp_path, paint):
    face = paint(tmp_path / "a.png")
    write_ljson(tmp_path / "a.ljson", [limner.Face(face.points / 2), face])
    (main,) = limner.read_collection(tmp_path).sitters
    assert main.face.area == pytest.approx(face.area, rel=0.01)
    assert [s.number for s in limner.read_collection(tmp_path, all_faces=True).sitters] == [1, 2]


def test_a_copy_counts_once_in_its_group_but_a_namesake_counts(tmp_path, paint):
    paint(tmp_path / "A/1.png")
    paint(tmp_path / "A/late/1.png", seed=1)
    for suffix in (".png", ".ljson"):
        shutil.copy(tmp_path / f"A/1{suffix}", tmp_path / f"A/2{suffix}")
    collection = limner.read_collection(tmp_path)
    assert [sitter.work.name for sitter in collection.sitters] == ["A/1.png", "A/late/1.png"]
    assert list(map(str, collection.left_out)) == ["A/2.png: a copy of A/1.png"]


def test_a_folder_with_no_usable_face_says_why_for_each_file(tmp_path, paint, finding):
    points = paint(tmp_path / "unsure.png", sidecar=False).points
    finding(limner.Face(points, np.full(68, 0.05)))
    partial = points.copy()
    partial[6:] = np.nan
    files = {"partial": [partial], "none": []}
    for name, shapes in files.items():
        paint(tmp_path / f"{name}.png")
        write_ljson(tmp_path / f"{name}.ljson", [limner.Face(shape) for shape in shapes])
    paint(tmp_path / "garbled.png")
    (tmp_path / "garbled.ljson").write_text("{")
    (tmp_path / "empty.png").touch()
    with pytest.raises(NoFaceError) as error:
        limner.Artist.fit(tmp_path)
    reasons = dict(line.strip().split(".png: ", 1) for line in str(error.value).splitlines()[1:])
    expected = {
        "unsure": "unsure of its points", "partial": "too few of its points",
        "none": "has no face", "garbled": "garbled.ljson", "empty": "empty",
    }  # fmt: skip
    assert all(words in reasons[name] for name, words in expected.items()), reasons
    assert limner.Artist.fit(tmp_path, plain=True).n_faces == 1


def test_a_detectors_file_is_filtered_and_a_work_falls_back_on_its_next_face(tmp_path, paint):
    points, unsure = paint(tmp_path / "a.png").points, np.full(68, 0.1)
    second = limner.Face(points / 2, np.full(68, 0.9), 0.9)
    write_ljson(tmp_path / "a.ljson", [limner.Face(points, unsure, 0.9), second])
    collection = limner.read_collection(tmp_path)
    assert [sitter.number for sitter in collection.sitters] == [2]
    assert str(collection.left_out[0]).startswith("a.png, face 1: unsure of its points")
    write_ljson(tmp_path / "a.ljson", [limner.Face(points, unsure, 0.9, status="checked"), second])
    assert [sitter.number for sitter in limner.read_collection(tmp_path).sitters] == [1]


def test_a_label_with_missing_points_counts_for_what_it_shows(tmp_path, paint):
    points = paint(tmp_path / "a.png").points.copy()
    points[:8] = np.nan
    write_ljson(tmp_path / "a.ljson", [limner.Face(points)])
    measured = {departure.measure for departure in limner.Artist.fit(tmp_path).departures()}
    assert "nose_length" in measured
    assert "face_width" not in measured


def test_fit_takes_only_keywords_that_it_knows_and_applies_them(study):
    assert limner.Artist.fit(study.collection, where={"artist": "Longnose"}).n_faces == 6
    with pytest.raises(TypeError):
        limner.Artist.fit(study.collection, nonsense=3)


def test_one_face_makes_a_model_named_after_its_folder(tmp_path, paint):
    paint(tmp_path / "El_Greco/a.png")
    artist = limner.Artist.fit(tmp_path / "El_Greco")
    assert (artist.name, artist.n_faces) == ("El Greco", 1)
    assert artist.departures()[0].measure == "nose_length"


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.json", "a.xml"])
def test_a_file_of_landmarks_is_a_collection(tmp_path, paint, name):
    images = [tmp_path / artist / "1.png" for artist in "AB"]
    faces = [paint(image, seed=seed, sidecar=False) for seed, image in enumerate(images)]
    records = [
        limner.Record(str(i), [face], 160, 160) for i, face in zip(images, faces, strict=True)
    ]
    write_records(records, tmp_path / name, format_named_by(tmp_path / name))
    collection = limner.read_collection(tmp_path / name)
    assert list(collection.groups) == ["A", "B"]
    assert collection.sitters[1].from_file
    assert collection.sitters[1].face.points == pytest.approx(faces[1].points, abs=0.51)
