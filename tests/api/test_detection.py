import io
from dataclasses import astuple
from itertools import count, islice

import numpy as np
import pytest
from PIL import Image

import limner
from limner.errors import UsageError
from limner.geometry.crop import Crop
from limner.images import View, write_image

HEAD = (175, 80, 275, 180)


@pytest.fixture
def astronaut(astronaut):
    """The head alone, where it is: these tests are not about false faces."""
    return np.pad(astronaut[:210, :330], ((0, 302), (0, 182), (0, 0)), constant_values=170)


def distance(first, second):
    """The mean distance between two faces' points, in widths of the second face."""
    return np.linalg.norm(first.points - second.points, axis=1).mean() / np.sqrt(second.area)


def test_every_kind_of_source_gives_the_same_points(astronaut, tmp_path):
    write_image(path := tmp_path / "a.png", astronaut)
    sources = [path, str(path), path.read_bytes(), Image.fromarray(astronaut), astronaut]
    (expected,) = limner.detect(astronaut)
    for source in sources:
        assert np.array_equal(limner.detect(source)[0].points, expected.points)
        (record,) = limner.detect_many(source)
        assert np.array_equal(record.faces[0].points, expected.points)


def test_own_boxes_give_one_face_each_in_order(astronaut):
    pair = np.hstack([astronaut, astronaut])
    right, left = limner.detect(pair, boxes=np.array([np.add(HEAD, (512, 0, 512, 0)), HEAD]))
    assert right.points.mean(0) - left.points.mean(0) == pytest.approx((512, 0), abs=1)
    assert len(limner.detect(pair, boxes=HEAD)) == 1
    assert limner.detect(pair, boxes=[]) == limner.detect(pair, boxes=np.zeros((0, 5))) == []
    (scored,) = limner.detect(pair, boxes=np.array([[*HEAD, 0.98]]))
    assert np.array_equal(scored.points, left.points)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boxes": [(200, 100, 90, 90)]}, "not .x, y, width, height."),
        ({"boxes": [(600, 0, 700, 100)]}, "outside the 512 x 512"),
        ({"boxes": [(0, 0, np.nan, 100)]}, "no number"),
        ({"boxes": [(0.3, 0.1, 0.6, 0.4)]}, "fractions"),
        ({"boxes": [(1, 2, 3)]}, "list of"),
        ({"boxes": "face"}, "list of"),
        ({"boxes": [HEAD], "max_faces": 1}, "not both"),
        ({"max_faces": 0}, "max_faces"),
        ({"min_score": 50}, "from 0 to 1"),
        ({"threads": 1.5}, "threads"),
    ],
)
def test_wrong_options_are_explained(astronaut, options, message):
    with pytest.raises(UsageError, match=message):
        limner.detect(astronaut, **options)


def test_a_scan_that_is_read_reduced_reports_at_full_size(astronaut):
    Image.fromarray(astronaut).resize((4097, 4097)).save(stream := io.BytesIO(), "JPEG")
    scan = stream.getvalue()
    expected = View.of(astronaut, (4097, 4097)).to_full(limner.detect(astronaut)[0])
    assert distance(limner.detect(scan)[0], expected) < 0.06
    assert distance(limner.detect(scan, boxes=[expected.box])[0], expected) < 0.06

    heat, crop = limner.heatmaps(scan, expected), Crop.around(expected.points, margin=1.16)
    assert astuple(heat.crop) == pytest.approx(astuple(crop), abs=0.01)


@pytest.mark.parametrize("threads", [1, 3])
def test_many_come_in_order_and_a_bad_one_spoils_none(astronaut, tmp_path, threads):
    write_image(tmp_path / "a.png", astronaut)
    (tmp_path / "b.jpg").write_bytes(b"words")
    inputs = [tmp_path, np.zeros((40, 50, 3), np.uint8), b"", astronaut]
    records = list(limner.detect_many(inputs, model="fast", threads=threads))
    assert [bool(record.faces) for record in records] == [True, False, False, False, True]
    assert [bool(record.error) for record in records] == [False, True, False, True, False]
    assert "b.jpg" in records[1].error
    assert (records[2].image, records[2].width, records[2].height) == ("<image 1>", 50, 40)


def test_many_is_lazy_and_a_generator_may_reuse_its_array(astronaut):
    def frames():
        frame = np.empty_like(astronaut)
        for number in count():
            frame[:] = astronaut * (number % 2)
            yield frame

    records = islice(limner.detect_many(frames(), model="fast", threads=2), 6)
    assert [bool(record.faces) for record in records] == [False, True] * 3


def test_many_gives_an_image_once_unless_it_is_named_again(tmp_path):
    write_image(path := tmp_path / "a.png", np.zeros((40, 50, 3), np.uint8))
    for inputs, count_ in (([path, tmp_path], 1), ([tmp_path, path], 1), ([path, path], 2)):
        assert len(list(limner.detect_many(inputs, model="fast"))) == count_


def test_one_input_that_is_no_image_spoils_no_other():
    records = limner.detect_many([None, np.zeros((40, 50, 3), np.uint8)], model="fast")
    assert [bool(record.error) for record in records] == [True, False]
