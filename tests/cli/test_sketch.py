import numpy as np
import pytest

import limner
from limner.formats.ljson import write_ljson
from limner.formats.sidecar import read_sidecar
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face

FACE = limner.Face(Crop(94, 99, 125).to_image(mean_face()))


@pytest.fixture
def photo(tmp_path, astronaut):
    path = tmp_path / "in" / "me.png"
    limner.write_image(path, astronaut[30:230, 130:320])
    write_ljson(path.with_suffix(".ljson"), [FACE])
    return path


def test_the_command_draws_what_the_function_does(cli, photo, tmp_path, caplog):
    assert cli("sketch", photo, "-o", tmp_path / "out.png")[0] == 0
    drawing = limner.read_image(tmp_path / "out.png")
    assert drawing.shape == (200, 190, 3)
    np.testing.assert_array_equal(drawing, limner.sketch(photo))
    assert "no face" not in caplog.text


def test_without_a_landmark_file_the_face_is_detected(photo):
    pixels = limner.read_image(photo)
    composite, edges = (limner.sketch(pixels, style=style) for style in ("paper", "edges"))
    x, y = np.rint(FACE.points[36:42].mean(axis=0)).astype(int)
    assert (composite != edges)[y - 2 : y + 3, x - 2 : x + 3].mean() > 0.8


def test_no_face_is_said_and_still_drawn(cli, photo, tmp_path, caplog):
    write_ljson(photo.with_suffix(".ljson"), [])
    status, _, errors = cli("sketch", photo, "-o", tmp_path / "out.png")
    assert status == 0
    assert "no face found in" in errors + caplog.text
    assert limner.read_image(tmp_path / "out.png").min() < 100


def test_a_folder_becomes_a_labelled_one_past_a_broken_file(cli, photo, tmp_path):
    photo.with_name("broken.jpg").write_bytes(b"")
    arguments = "sketch", photo.parent, "-o", tmp_path / "out", "--landmarks", "--style", "paper"
    status, _, errors = cli(*arguments)
    assert (status, "broken.jpg" in errors, "Drew 1 of 2" in errors) == (1, True, True)
    np.testing.assert_allclose(
        read_sidecar(tmp_path / "out/me.png")[0].points, FACE.points, atol=0.1
    )

    write_ljson(tmp_path / "out/me.ljson", [])
    assert "--force" in cli(*arguments)[2]
    assert read_sidecar(tmp_path / "out/me.png") == []


def test_only_limners_own_drawing_is_replaced_without_force(cli, photo, tmp_path):
    (out := tmp_path / "out.png").write_bytes(b"someone's")
    assert cli("sketch", photo, "-o", out)[0] == 2 and out.read_bytes() == b"someone's"
    assert cli("sketch", photo, "-o", out, "--force")[0] == cli("sketch", photo, "-o", out)[0] == 0


def test_a_cut_out_keeps_its_alpha(cli, photo, tmp_path):
    alpha = np.tri(200, 190, 60, np.uint8) * 255
    limner.write_image(photo, np.dstack([limner.read_image(photo), alpha]))
    assert cli("sketch", photo, "-o", tmp_path / "out.png")[0] == 0
    assert np.array_equal(limner.read_image(tmp_path / "out.png", keep_alpha=True)[..., 3], alpha)


def test_the_photo_is_never_overwritten(cli, photo):
    before = photo.read_bytes()
    assert cli("sketch", photo, "-o", photo)[0] == 2
    assert photo.read_bytes() == before
