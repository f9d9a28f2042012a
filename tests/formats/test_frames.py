"""Points end up on their own picture, at its present size and the way up that it is shown."""

import shutil
from dataclasses import replace
from pathlib import Path

import dlib
import menpo.io
import numpy as np
import pytest
from PIL import Image

from limner.errors import FormatError
from limner.formats.pts import write_pts
from limner.formats.record import Record
from limner.formats.registry import FORMATS, read_records, write_records
from limner.formats.sidecar import read_sidecar
from limner.images import read_image

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(path, size=(160, 120), seed=0, orientation=1):
    blots = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    exif = Image.Exif()
    exif[274] = orientation
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(blots).resize(size[::-1] if orientation > 4 else size).save(path, exif=exif)


def saved(face, format, image="a.jpg"):
    output = "." if FORMATS[format].folder else "labels"
    write_records([Record(image, [face], 160, 120)], output, format)
    return output


def tripled(face):
    return pytest.approx(face.points * 3 + 1, abs=1e-3)


@pytest.mark.parametrize("format", FORMATS)
def test_points_follow_an_enlarged_scan_and_leave_a_cut_one(format, face):
    face = replace(face, points=face.points.round())
    picture("a.jpg")
    labels = saved(face, format)
    picture("a.jpg", (480, 360))
    (record,) = read_records(labels)
    assert (record.faces[0].points, record.size) == (tripled(face), (480, 360))
    picture("a.jpg", (160, 140))
    with pytest.raises(FormatError, match=r"160 x 120, and a\.jpg is 160 x 140"):
        list(read_records(labels))
    (record,) = read_records(labels, strict=False)
    assert not record.faces
    assert "160 x 140" in record.error


@pytest.mark.parametrize("format", ["ljson", "pts"])
def test_a_master_takes_the_points_of_its_copy_but_not_of_another_picture(format, face):
    picture("a.jpg")
    saved(face, format)
    picture("a.tif", (480, 360))
    picture("a.avif", (160, 120), seed=1)
    assert read_sidecar("a.tif")[0].points == tripled(face)
    assert read_sidecar("a.jpg")[0].points == pytest.approx(face.points)
    with pytest.raises(FormatError, match=rf"a\.{format}: .* a\.jpg, not of a\.avif"):
        read_sidecar("a.avif")
    assert [record.image for record in read_records(".")] == ["a.jpg"]
    Path("a.jpg").unlink()
    assert read_sidecar("a.tif")[0].points == tripled(face)


def test_a_file_without_a_size_goes_to_the_one_image_that_it_can_mean(face):
    picture("a.jpg")
    picture("a.tif", (480, 360))
    write_pts("a.pts", face)
    assert read_sidecar("a.jpg")[0].points == pytest.approx(face.points)
    with pytest.raises(FormatError, match=r"as in a\.jpg\.pts"):
        read_sidecar("a.tif")
    write_pts("a.pts", replace(face, points=face.points * 3 + 1))
    assert read_sidecar("a.tif")[0].points == tripled(face)
    assert read_sidecar("a.jpg")[0].points == pytest.approx(face.points, abs=1e-3)
    Path("a.tif").unlink()
    write_pts("a.pts", replace(face, points=face.points + 200))
    with pytest.raises(FormatError, match=r"a\.pts: the labels of a\.jpg do not fit it"):
        read_sidecar("a.jpg")


@pytest.mark.parametrize("format", ["jsonl", "csv", "coco", "dlib", "manifest"])
@pytest.mark.parametrize("output", ["labels", "out/labels"])
def test_from_another_folder_names_still_mean_the_first_ones_files(
    format, output, face, monkeypatch
):
    picture("A/a.jpg")
    picture("B/a.jpg", seed=1)
    monkeypatch.chdir("A")
    write_records([Record("a.jpg", [face], 160, 120)], output, format)
    monkeypatch.chdir("../B")
    assert [record.image for record in read_records(f"../A/{output}")] == ["../A/a.jpg"]


def test_results_put_among_another_folders_images_lead_back(face, monkeypatch):
    picture("A/a.jpg")
    picture("B/a.jpg", seed=1)
    monkeypatch.chdir("B")
    write_records([Record("a.jpg", [face], 160, 120)], "../A/f.jsonl")
    monkeypatch.chdir("../A")
    assert [record.image for record in read_records("f.jsonl")] == ["../B/a.jpg"]


def test_a_name_that_fits_two_pictures_is_refused_and_a_stranger_is_not_taken(monkeypatch):
    picture("a.jpg")
    picture("A/a.jpg", seed=1)
    shutil.copy(RELEASED / "a.jsonl", "A")
    with pytest.raises(FormatError, match=r"could be a\.jpg or A/a\.jpg"):
        list(read_records("A/a.jsonl"))
    assert next(read_records("A/a.jsonl", images=".")).image == "a.jpg"
    picture("B/a.jpg", (320, 240))
    Path("a.jpg").unlink()
    Path("A/a.jpg").unlink()
    monkeypatch.chdir("B")
    assert next(read_records("../A/a.jsonl")).image == "../A/a.jpg"


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("format", ["dlib", "ljson", "pts"])
def test_dlib_and_menpo_find_the_points_on_the_same_pixels(format, orientation, face):
    face = replace(face, points=face.points.round())
    picture("a.png", orientation=orientation)
    labels = saved(face, format, "a.png")
    if format == "dlib":
        (box,) = dlib.image_dataset_metadata.load_image_dataset_metadata(labels).images[0].boxes
        stored = dlib.load_rgb_image("a.png")
        theirs = np.array([(box.parts[f"{n:02}"].y, box.parts[f"{n:02}"].x) for n in range(68)])
    else:
        image = menpo.io.import_image(Path("a.png").absolute(), normalize=False)
        stored = np.moveaxis(image.pixels, 0, -1)
        theirs = next(iter(image.landmarks.values())).points.astype(int)
    x, y = face.points.astype(int).T
    assert sorted(stored[tuple(theirs.T)].tolist()) == sorted(read_image("a.png")[y, x].tolist())
    # Their face is no mirror image: from eye to eye, the chin is to the right.
    (dy, dx), (down, across) = theirs[45] - theirs[36], theirs[8] - theirs[36]
    assert dx * down - dy * across > 0
    (back,) = next(read_records(labels)).faces
    assert np.array_equal(back.points, face.points)
    assert np.array_equal(back.visible, face.visible)


@pytest.mark.parametrize("suffix", ["pts", "ljson"])
def test_what_menpo_saves_for_a_turned_photo_is_turned_with_it(suffix, face):
    picture("a.jpg", orientation=6)
    x, y = face.points.astype(float).T
    stored = menpo.shape.PointCloud(np.column_stack([159 - x, y]))
    menpo.io.export_landmark_file(stored, Path(f"a.{suffix}").absolute())
    assert read_sidecar("a.jpg")[0].points == pytest.approx(face.points, abs=1e-3)


def test_points_stay_when_a_photos_turn_is_moved_into_its_pixels(face):
    picture("a.jpg", orientation=8)
    saved(face, "ljson")
    picture("a.jpg")
    assert read_sidecar("a.jpg")[0].points == pytest.approx(face.points, abs=1e-3)


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.csv", "coco.json", "a.xml", "manifest.json", "a.pts", "a.ljson"]
)
def test_the_first_releases_files_open_whole(name, orientation, face):
    picture("a.jpg", orientation=orientation)
    (record,) = read_records(shutil.copy(RELEASED / name, "."))
    (back,) = record.faces
    assert (record.image, record.size) == ("a.jpg", (160, 120))
    assert back.points == pytest.approx(face.points, abs=0.5 if name == "a.xml" else 1e-3)
    assert back.visible.all()
    if name != "a.pts":
        assert (back.score, back.status) == (face.score, "detected")
    if name not in ("a.pts", "a.xml"):
        assert back.confidence == pytest.approx(face.confidence)


def test_the_first_studios_corrections_and_checks_are_a_persons():
    (record,) = read_records(RELEASED / "studio.ljson")
    assert [face.status for face in record.faces] == ["detected", "labelled", "checked"]
