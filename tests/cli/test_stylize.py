import subprocess
import sys

import numpy as np
import pytest
import skimage.data
from PIL import Image

import limner
from limner.errors import NoFaceError
from limner.face import Face
from limner.formats.ljson import write_ljson
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.images import read_image, write_image
from limner.shape.offsets import apply_offsets
from limner.study.artist import Artist

FACE = Face(Crop(94, 102, 120).to_image(mean_face()))
NARROW = Face((FACE.points - 94) * (0.75, 1) + 94)
QUICK = ("--size", 96)


def save(path, pixels, faces=()):
    write_image(path, pixels)
    write_ljson(path.with_suffix(".ljson"), list(faces))
    return path


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, astronaut):
    """me.png, and textures and a narrow portrait, all with landmark files."""
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "me.png", astronaut[20:230, 130:320], [FACE])
    save(tmp_path / "works" / "cat.png", skimage.data.chelsea()[::2, ::2])
    save(tmp_path / "works" / "rocket.png", skimage.data.rocket()[::2, ::2])
    save(tmp_path / "narrow" / "portrait.png", astronaut[:210, :190], [NARROW])
    return tmp_path


def gap(first, second):
    return np.abs(first.astype(float) - second).mean()


def test_the_command_writes_what_the_library_returns(cli):
    options = ("--artist", "modigliani", "--texture", "works/cat.png", "--seed", 3, *QUICK)
    assert cli("stylize", "me.png", "-o", "out.png", *options) == (0, "", "")
    expected = limner.stylize("me.png", "modigliani", "works/cat.png", seed=3, size=96)
    assert np.array_equal(read_image("out.png"), expected)
    assert expected.shape == (210, 190, 3) and gap(expected, read_image("me.png")) > 10


def test_like_is_a_painters_geometry_and_paint_and_either_can_be_replaced(cli):
    for _ in range(2):  # It replaces its own result.
        assert cli("stylize", "me.png", "-o", "out.png", "--like", "Van Gogh", *QUICK) == (
            0,
            "",
            "",
        )
    assert np.array_equal(
        read_image("out.png"), limner.stylize("me.png", "van-gogh", "van-gogh", size=96)
    )
    mixed = limner.Stylist("raphael", like=["van-gogh", "renoir"], blend=0.2)
    assert [artist.name for artist in mixed.artists] == ["Raphael"]
    assert ([name for name, _ in mixed.textures], mixed.texture_blend) == (
        ["van-gogh", "renoir"],
        0.2,
    )


def test_a_cut_outs_alpha_is_reshaped_with_it(folder):
    alpha = np.zeros((210, 190), np.uint8)
    alpha[30:170, 45:145] = 255
    save(folder / "cut.png", np.dstack([read_image("me.png"), alpha]), [FACE])
    shaped, painted = (
        limner.stylize("cut.png", NARROW, work, size=96) for work in (None, "renoir")
    )
    assert np.array_equal(shaped[..., 3], painted[..., 3])
    assert 70 < np.count_nonzero(shaped[100, :, 3]) < 93


def test_without_landmark_files_the_detected_face_takes_the_new_shape(astronaut):
    photo = astronaut[:256, 100:356]
    before = limner.detect(photo)[0].points
    wanted = apply_offsets(before, limner.Stylist(NARROW).offsets())
    after = limner.detect(limner.stylize(photo, NARROW))[0].points
    assert gap(after, wanted) < 0.7 * gap(before, wanted)


def test_seed_strength_and_variety():
    def warped(**options):
        return limner.stylize("me.png", "modigliani", **options)

    assert np.array_equal(warped(strength=0), read_image("me.png"))
    assert np.array_equal(warped(seed=1), warped(seed=1))
    assert gap(warped(seed=1), warped(seed=2)) > 1
    assert np.array_equal(warped(seed=1, variety=0), warped(seed=2, variety=0))


def test_an_artist_is_a_model_its_file_a_folder_or_a_portrait():
    model = Artist.from_points(NARROW.points)
    model.save("model.json")
    for source in ("model.json", "narrow", "narrow/portrait.png", NARROW):
        assert np.abs(limner.Stylist(source, variety=0).offsets() - model.mean).max() < 2e-3


def test_geometry_and_texture_blend_by_separate_weights():
    artists, works = ("modigliani", "raphael"), ("works/cat.png", "works/rocket.png")
    means = [Artist.load(name).mean for name in artists]
    offsets = limner.Stylist(artists, blend=0.25, variety=0).offsets()
    assert np.allclose(offsets, 0.75 * means[0] + 0.25 * means[1])
    blended = limner.stylize("me.png", artists, works, blend=1, texture_blend=0.25, size=96)
    cat, rocket = (limner.stylize("me.png", "raphael", work, size=96) for work in works)
    assert gap(blended, 0.75 * cat + 0.25 * rocket) < 1 < 10 < gap(cat, rocket)


def test_the_seed_picks_a_work_and_passes_over_broken_ones(folder, caplog):
    (folder / "works" / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    picks = {limner.Stylist(texture="works", seed=s).textures[0][1].pixels.shape for s in range(8)}
    assert len(picks) == 2
    assert "broken.jpg" in caplog.text


def test_no_face(cli, caplog, folder):
    status, _, error = cli("stylize", "works/cat.png", "--artist", "modigliani", "-o", "out.png")
    assert status == 1 and "no face found in works/cat.png" in error
    assert not (folder / "out.png").exists()
    with pytest.raises(NoFaceError, match="no geometry to copy"):
        limner.Stylist("works/cat.png")
    painted = limner.stylize("works/cat.png", "modigliani", "works/rocket.png", size=96)
    assert gap(painted, read_image("works/cat.png")) > 10
    assert "only the texture is applied" in caplog.text


def test_a_folder_is_mirrored_and_no_result_replaces_another(cli, folder):
    for name in ("a/me.png", "b/me.png", "b/me.jpg", "b/顔 [1].png"):
        save(folder / "photos" / name, read_image("me.png"), [FACE])
    (folder / "photos" / "broken.jpg").write_bytes(b"")
    for _ in range(2):  # The second run must not take the first one's results for photos.
        status, _, error = cli("stylize", "photos", "--artist", "raphael", "-o", "photos/out")
        assert status == 1 and "broken.jpg" in error and "4 of 5" in error
    out = folder / "photos" / "out"
    names = {path.relative_to(out).as_posix() for path in out.rglob("*.*")}
    assert names == {"a/me.png", "b/me.png", "b/me.png.png", "b/顔 [1].png"}


@pytest.mark.parametrize(
    ("artists", "works", "cells"),
    [(["modigliani", "raphael"], ["works/cat.png", "works/rocket.png"], 4), (["raphael"], [], 2)],
)
def test_a_grid_is_labelled_with_its_weights(monkeypatch, artists, works, cells):
    seen = []
    monkeypatch.setattr(
        "limner.drawing.sheet.contact_sheet", lambda *a, **_: seen.extend(a) or a[0][0]
    )
    limner.Stylist(artists, works, size=96).grid("me.png", 2)
    images, labels = seen
    assert len(images) == len(set(labels)) == cells
    assert labels[-1].startswith("Geometry: 100% Raphael")
    assert np.array_equal(images[-1], limner.stylize("me.png", "raphael", works[-1:], size=96))


def test_grid_and_animation_files(cli):
    options = ("me.png", "--artist", "modigliani", "--texture", "works/cat.png")
    assert cli("stylize", *options, "--grid", 2, *QUICK, "-o", "grid.jpg")[0] == 0
    assert min(read_image("grid.jpg").shape[:2]) > 2 * 190
    assert cli("stylize", *options, "--animate", "--size", 256, "-o", "loop.png")[0] == 0
    with Image.open("loop.png") as loop:
        assert np.array_equal(loop.convert("RGB"), read_image("me.png"))
        loop.seek(23)
        portrait = limner.stylize("me.png", "modigliani", "works/cat.png", size=256)
        assert np.array_equal(loop.convert("RGB"), portrait)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-o out.png", 2, "an artist, a texture"),
        ("-o me.png --artist raphael", 2, "is an input"),
        ("-o . --artist raphael", 2, "is an input"),
        ("-o works/cat.png --texture works", 2, "is an input"),
        ("-o out.txt --artist raphael", 2, "must end in"),
        ("-o out.jpg --artist raphael --animate", 2, ".gif"),
        ("works -o out.png --artist raphael", 2, "need a folder"),
        ("-o out.png --artist nobody", 1, "modigliani"),
        ("-o out.png --texture picasso", 2, "geometry only"),
        ("-o out.png --like nobody", 2, "van-gogh"),
        ("-o works/cat.png --like renoir", 2, "--force"),
        ("-o out.png --texture missing.jpg", 1, "missing.jpg"),
        ("-o out.png --artist raphael --method gatys", 2, "needs a texture"),
        ("-o out.png --texture works --method oil", 2, "guided or gatys"),
        ("-o out.png --texture works --steps 5", 2, "gatys"),
        ("-o out.png --texture works --size 99999", 2, "size"),
        ("-o out.png --artist raphael --strength nan", 2, "strength"),
        ("-o out.png --artist raphael --blend 2", 2, "blend"),
        ("-o out.png --artist raphael --seed -1", 2, "seed"),
        ("-o out.png --artist raphael --grid 1", 2, "grid"),
        ("-o out.png --artist a --artist b --artist c", 2, "two to blend"),
    ],
)
def test_wrong_usage_is_one_line_and_changes_nothing(cli, folder, arguments, status, message):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    found, _, error = cli("stylize", "me.png", *arguments.split())
    assert (found, error.count("\n")) == (status, 1) and message in error
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_without_torch_guided_works_and_gatys_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; from limner.cli import main; main()"
    command = [sys.executable, "-c", code, "stylize", "me.png", "--texture", "works", "-o", "o.png"]
    subprocess.run(command, check=True)
    failed = subprocess.run([*command, "--method", "gatys"], capture_output=True, text=True)
    assert failed.returncode == 1 and ".[neural]" in failed.stderr
