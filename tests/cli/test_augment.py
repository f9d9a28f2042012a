import cv2
import numpy as np
import pytest

import limner
from limner.collection.labelled import read_labelled
from limner.formats.ljson import write_ljson
from limner.formats.pts import read_pts, write_pts
from limner.geometry.mean_face import mean_face
from limner.images import read_image, write_image

POINTS = 300 * mean_face() + 50
MARKED = [8, 19, 30, 45, 48]


@pytest.fixture
def photos(tmp_path):
    """Two works of one name, with white spots on some of their points."""
    pixels = np.zeros((400, 520, 3), np.uint8)
    for place in POINTS[MARKED].round().astype(int).tolist():
        cv2.circle(pixels, place, 6, (255, 255, 255), cv2.FILLED)
    for folder in "ab":
        write_image(tmp_path / f"photos/{folder}/me.png", pixels)
        write_pts(tmp_path / f"photos/{folder}/me.pts", limner.Face(POINTS))
    return tmp_path / "photos"


@pytest.fixture
def styles(tmp_path):
    rng = np.random.default_rng(0)
    for name, shape in (("wide", (40, 90, 3)), ("tall", (70, 50, 3))):
        red = rng.integers((150, 0, 0), (256, 60, 60), shape, np.uint8)
        write_image(tmp_path / f"styles/{name}.png", red)
    return tmp_path / "styles"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("framing", ["--crop", "--no-crop"])
def test_labels_move_with_the_picture(cli, photos, tmp_path, framing):
    output = tmp_path / "copies"
    options = "--texture=none", "--copies=3", "--sheet", framing
    assert cli("augment", photos, "-o", output, *options)[0] == 0
    copies = dict(read_labelled(output))
    assert len({face.points.tobytes() for (face,) in copies.values()}) == 6
    for image, (face,) in copies.items():
        x, y = face.points[MARKED].round().astype(int).T
        assert read_image(image)[y, x].min() > 200
    assert read_image(output / "sheet.jpg").std() > 5


def test_a_resumed_run_equals_one_that_was_not_stopped(photos, styles, tmp_path):
    options = {"styles": styles, "texture": "fast", "size": 64}
    limner.augment(photos, tmp_path / "whole", copies=3, **options)
    stopped = limner.augment(photos, tmp_path / "parts", copies=2, batch=1, minutes=0, **options)
    resumed = limner.augment(photos, tmp_path / "parts", copies=3, **options)
    assert (stopped.made, stopped.planned, resumed.made) == (1, 4, 5)
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")
    limner.augment(photos, tmp_path / "other", copies=3, seed=1, **options)
    assert (
        len({*contents(tmp_path / "other").values(), *contents(tmp_path / "whole").values()}) == 26
    )


def test_gatys_takes_the_styles_colour_and_leaves_the_points(photos, styles, tmp_path):
    options = {"styles": styles, "copies": 1, "geometry": False, "size": 48, "steps": 20}
    first, second = limner.augment(photos, tmp_path / "copies", **options).copies
    red, green, _ = read_image(first.path).mean(axis=(0, 1))
    assert red > green + 20
    points = [read_pts(copy.path.with_suffix(".pts")).points for copy in (first, second)]
    np.testing.assert_array_equal(*points)


def test_each_face_of_an_image_gets_copies_and_bad_input_is_named(cli, photos, tmp_path):
    partial = np.where(np.arange(68)[:, None] < 60, POINTS, np.nan)
    (photos / "a/me.pts").unlink()
    write_ljson(photos / "a/me.ljson", [limner.Face(p) for p in (POINTS, POINTS / 2, partial)])
    (photos / "b/me.png").write_text("not an image")
    status, _, err = cli("augment", photos, "-o", tmp_path / "out", "--texture=none", "--copies=1")
    assert status == 1
    assert "lacks some of its 68 points" in err
    assert str(photos / "b/me.png") in err
    assert sorted(p.name for p in (tmp_path / "out").rglob("*.jpg")) == ["me-face2.jpg", "me.jpg"]


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("made", ["--texture=none", "--seed=1"], "other settings"),
        ("photos/copies", ["--texture=none"], "elsewhere"),
        ("styles", ["--texture=none"], "in use"),
        ("new", [], "needs styles"),
        ("new", ["--texture=oil"], "'oil' is not one of 'gatys'"),
        ("new", ["--texture=none", "--no-geometry"], "nothing would change"),
        ("new", ["--texture=none", "--size=100000"], "size must be"),
    ],
)
def test_wrong_usage_writes_nothing(cli, photos, styles, tmp_path, output, options, message):
    limner.augment(photos, tmp_path / "made", texture="none", copies=1)
    before = contents(tmp_path)
    status, _, err = cli("augment", photos, "-o", tmp_path / output, *options)
    assert status == 2
    assert message in err
    assert contents(tmp_path) == before
