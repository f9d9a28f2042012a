import cv2
import numpy as np
import pytest

from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.transfer.portrait import Portrait
from limner.transfer.regions import face_outline
from limner.transfer.texture import Picture, Technique
from limner.transfer.tones import blur, to_tones

PHOTO_COLOURS = [(200, 150, 130), (60, 40, 30), (90, 90, 90), (170, 170, 170)]
PAINTED_COLOURS = [(230, 150, 40), (120, 20, 20), (20, 110, 40), (40, 90, 200)]
# In the units of a face's crop: places on skin, hair, clothes and background.
SPOTS = np.array([(0.3, 0.5), (0.5, -0.25), (0.5, 1.6), (-0.45, 0.1)])


def figure(crop, colours, grain=0.0):
    """A flat bust with dark eyes, under diagonal strokes of this strength."""
    skin, hair, clothes, background = colours
    points, pixels = crop.to_image(mean_face()), np.full((300, 300, 3), background, np.uint8)
    round_ = np.exp(1j * np.linspace(0, 2 * np.pi, 40))[:, None].view(float)
    for colour, outline in [
        (clothes, crop.to_image(np.array([(0.2, 1), (0.8, 1), (1.6, 3), (-0.6, 3)]))),
        (hair, crop.to_image(round_ * (0.47, 0.5) + (0.5, 0.12))),
        (skin, crop.to_image(round_ * (0.36, 0.3) + (0.5, 0.2))),
        (skin, face_outline(points)),
        ((20, 20, 20), points[36:42]),
        ((20, 20, 20), points[42:48]),
    ]:
        cv2.fillPoly(pixels, [np.rint(outline).astype(np.int32)], colour)
    strokes = grain * np.sin(np.add.outer(np.arange(300), np.arange(300)))[..., None]
    return Picture((pixels + strokes).clip(0, 255).astype(np.uint8), [points])


SITTER = Crop(160, 110, 105)
PHOTO = figure(SITTER, PHOTO_COLOURS)
PAINTING = figure(Crop(130, 120, 95, 0.1), PAINTED_COLOURS, grain=14)


def paint(photo=PHOTO, painting=PAINTING, **options):
    return Technique(**options).apply(photo, [(1.0, painting)])


def around(image, place, reach=5):
    x, y = np.rint(place).astype(int)
    return image[y - reach : y + reach + 1, x - reach : x + reach + 1]


def spot_tones(pixels):
    return np.array([around(to_tones(pixels), s).mean((0, 1)) for s in SITTER.to_image(SPOTS)])


@pytest.fixture(scope="module")
def result():
    return paint()


def test_regions_are_told_apart():
    regions = Portrait.of(PHOTO.pixels, PHOTO.faces, (300, 300)).regions
    shares = [around(regions, spot).mean((0, 1)) for spot in SITTER.to_image(SPOTS)]
    assert np.diag(shares).min() > 0.9


def test_each_region_takes_the_hue_of_its_counterpart(result):
    hues = to_tones(np.array([PAINTED_COLOURS]))[0, :, 1:]
    distances = np.linalg.norm(spot_tones(result)[:, None, 1:] - hues, axis=-1)
    assert distances.argmin(axis=1).tolist() == [0, 1, 2, 3]


def test_the_brushwork_is_the_paintings_own(result):
    def roughness(pixels):
        light = to_tones(pixels)[..., 0].copy()
        return np.array([around(light - blur(light, 2), s).std() for s in SITTER.to_image(SPOTS)])

    assert roughness(result).min() > 4
    assert roughness(paint(painting=figure(SITTER, PAINTED_COLOURS)))[2:].max() < 1.5


def test_eyes_stay_where_they_are_and_clean(result):
    light = to_tones(result)[..., 0]
    for eye in (slice(36, 42), slice(42, 48)):
        pupil = around(light, PHOTO.faces[0][eye].mean(axis=0), 1)
        assert pupil.max() < 70 and pupil.std() < 5


def test_a_dark_complexion_stays_darker_than_a_pale_one(result):
    dark = paint(figure(SITTER, [(90, 55, 40), *PHOTO_COLOURS[1:]]))
    assert spot_tones(dark)[0, 0] < spot_tones(result)[0, 0] - 45


def test_keep_colours_takes_the_brushwork_alone():
    kept = paint(keep_colours=True)
    assert np.abs(spot_tones(kept) - spot_tones(PHOTO.pixels))[:, 1:].max() < 2
    assert np.abs(spot_tones(kept) - spot_tones(PHOTO.pixels))[:, 0].max() < 12
    assert around(kept[..., 1], SITTER.to_image(SPOTS[3])).std() > 4


def test_a_seed_fixes_the_picture(result):
    assert np.array_equal(paint(), result)
    assert not np.array_equal(paint(seed=1), result)


@pytest.mark.parametrize(("photo_faces", "painted_faces"), [(0, 1), (1, 0), (0, 0)])
def test_faces_are_not_needed(photo_faces, painted_faces):
    blue = figure(SITTER, [(150, 170, 230), (10, 20, 90), (30, 60, 160), (60, 110, 220)], 14)
    photo = Picture(PHOTO.pixels, PHOTO.faces[:photo_faces])
    painted = paint(photo, Picture(blue.pixels, blue.faces[:painted_faces]))
    assert spot_tones(painted)[3, 1] > 25
    light, before = (to_tones(pixels)[..., 0].ravel() for pixels in (painted, PHOTO.pixels))
    assert np.corrcoef(light, before)[0, 1] > 0.7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("faces", [0, 1])
def test_a_flat_style_leaves_the_sitter_visible_and_grey(level, faces):
    flat = Picture(np.full((300, 300, 3), level, np.uint8), PAINTING.faces[:faces])
    tones = to_tones(paint(painting=flat))
    assert tones[..., 0].mean() > 100 and tones[..., 0].std() > 10
    assert np.abs(tones[..., 1:]).mean() < 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 40000), (701, 3), (129, 257)])
def test_any_shape_of_photo_or_painting_works(shape):
    odd = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for faces in ([], PHOTO.faces):
        assert paint(Picture(odd, faces), size=128).shape == odd.shape
        assert paint(painting=Picture(odd, faces), size=128).shape == PHOTO.pixels.shape


def test_a_face_too_small_for_the_working_size_keeps_its_eyes():
    eye = PHOTO.faces[0][36:42].mean(axis=0)
    light = to_tones(paint(size=48))[..., 0]
    assert around(light, eye, 1).mean() < around(light, eye + np.array([0, 12]), 1).mean() - 80
