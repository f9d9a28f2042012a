from dataclasses import replace

import cv2
import numpy as np
import pytest

from limner.detection import regions
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.markup import LEFT_EYE, OUTER_LIPS, RIGHT_EYE
from limner.transfer.painters import painter, painter_names
from limner.transfer.portrait import GROUP_OF, Picture
from limner.transfer.texture import Technique
from limner.transfer.tones import blur, to_tones

PHOTO_COLOURS = [(200, 150, 130), (60, 40, 30), (90, 90, 90), (170, 170, 170)]
PAINTED_COLOURS = [(230, 150, 60), (160, 30, 20), (20, 110, 40), (40, 90, 200)]
# In the units of a face's crop: places on skin, hair, clothes and background.
SPOTS = np.array([(0.3, 0.5), (0.5, -0.25), (0.5, 1.6), (-0.45, 0.1)])


def figure(crop, colours, grain=0.0, top=regions.HAIR, eyes=(20, 20, 20)):
    """A flat bust with its regions, under diagonal strokes of this strength."""
    skin, hair, clothes, background = colours
    points, pixels = crop.to_image(mean_face()), np.full((300, 300, 3), background, np.uint8)
    labels = np.zeros((300, 300), np.uint8)
    round_ = np.exp(1j * np.linspace(0, 2 * np.pi, 40))[:, None].view(float)
    for colour, region, outline in [
        (
            clothes,
            regions.CLOTHES,
            crop.to_image(np.array([(0.2, 1), (0.8, 1), (1.6, 3), (-0.6, 3)])),
        ),
        (hair, top, crop.to_image(round_ * (0.47, 0.5) + (0.5, 0.12))),
        (skin, regions.SKIN, crop.to_image(round_ * (0.36, 0.3) + (0.5, 0.2))),
        (skin, regions.SKIN, cv2.convexHull(points.astype("f4"))[:, 0]),
        (skin, regions.LIPS, points[OUTER_LIPS]),
        (eyes, regions.EYES, points[LEFT_EYE]),
        (eyes, regions.EYES, points[RIGHT_EYE]),
    ]:
        cv2.fillPoly(pixels, [np.rint(outline).astype(np.int32)], colour)
        regions.fill(labels, outline, region)
    strokes = grain * np.sin(np.add.outer(np.arange(300), np.arange(300)))[..., None]
    return Picture((pixels + strokes).clip(0, 255).astype(np.uint8), [points], labels)


SITTER = Crop(160, 110, 105)
PHOTO = figure(SITTER, PHOTO_COLOURS)
PAINTING = figure(Crop(130, 120, 95, 0.1), PAINTED_COLOURS, grain=14)


def paint(photo=PHOTO, painting=PAINTING, **options):
    return Technique(**{"size": 300, **options}).apply(photo, [(1.0, painting)])


def around(image, place, reach=5):
    x, y = np.rint(place).astype(int)
    return image[y - reach : y + reach + 1, x - reach : x + reach + 1]


def spot_tones(pixels):
    return np.array([around(to_tones(pixels), s).mean((0, 1)) for s in SITTER.to_image(SPOTS)])


@pytest.fixture(scope="module")
def result():
    return paint()


def test_skin_and_background_take_the_paintings_hues_and_hair_keeps_its_own(result):
    painted, own = (
        to_tones(np.array([each]))[0, :, 1:] for each in (PAINTED_COLOURS, PHOTO_COLOURS)
    )
    nearer = np.less(
        *(np.linalg.norm(spot_tones(result)[:, 1:] - hues, axis=1) for hues in (painted, own))
    )
    assert nearer.tolist() == [True, False, False, True]


def test_a_bald_head_gains_no_hair():
    skin = PHOTO_COLOURS[0]
    cheek, crown, *_ = spot_tones(
        paint(figure(SITTER, [skin, skin, *PHOTO_COLOURS[2:]], top=regions.SKIN))
    )
    assert np.abs(cheek - crown).max() < 14


def test_a_painted_hat_and_lettering_stay_in_the_painting():
    painting = figure(
        Crop(130, 120, 95),
        [PAINTED_COLOURS[0], (250, 240, 20), *PAINTED_COLOURS[2:]],
        3,
        regions.HAT,
    )
    cv2.putText(painting.pixels, "1888", (215, 60), 0, 0.7, (0, 0, 0), 2)
    tones = to_tones(paint(painting=painting))
    behind = cv2.erode(np.uint8(PHOTO.labels == regions.BACKGROUND), np.ones((15, 15))) > 0
    assert tones[behind, 1].min() > 25
    assert (tones[..., 0] - blur(tones[..., 0].copy(), 4))[behind].min() > -20


def test_a_green_painted_face_turns_no_sitter_green():
    painted = paint(painting=figure(SITTER, [(120, 170, 70), *PAINTED_COLOURS[1:]], 8))
    assert (
        around(cv2.cvtColor(painted, cv2.COLOR_RGB2LAB)[..., 1], SITTER.to_image(SPOTS[0])).mean()
        > 129
    )


def test_the_eyes_keep_their_colour():
    blue, brown = (
        around(
            to_tones(paint(figure(SITTER, PHOTO_COLOURS, eyes=eyes))),
            PHOTO.faces[0][LEFT_EYE].mean(axis=0),
            1,
        )
        for eyes in ((60, 110, 170), (100, 55, 25))
    )
    assert blue[..., 1].mean() > 5 and brown[..., 1].mean() < -10


def test_a_cut_out_keeps_its_alpha():
    alpha = np.uint8(PHOTO.labels > 0) * 255
    painted = paint(Picture(np.dstack([PHOTO.pixels, alpha]), PHOTO.faces, PHOTO.labels), size=128)
    assert np.array_equal(painted[..., 3], alpha)


def test_progress_rises_to_the_end_and_can_cancel():
    shares, technique = [], Technique(size=128)
    technique.apply(PHOTO, [(0.5, PAINTING)] * 2, shares.append)
    assert shares == sorted(shares) and shares[-1] == 1 and np.diff(shares).max() < 0.15

    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        technique.apply(PHOTO, [(1, PAINTING)], cancel)


@pytest.mark.parametrize("name", painter_names())
def test_no_painter_lightens_a_dark_complexion_or_turns_it_olive(name):
    photo = figure(SITTER, [(90, 55, 40), *PHOTO_COLOURS[1:]])
    tones, cheeks = to_tones(paint(photo, painter(name))), SITTER.to_image(SPOTS[0])
    light, blue, red = around(tones, cheeks).mean(axis=(0, 1))
    assert light < spot_tones(photo.pixels)[0, 0] + 25 and red > abs(blue) - 1


def test_a_moustache_outlasts_a_shaven_painted_face():
    photo, place = figure(SITTER, PHOTO_COLOURS), PHOTO.faces[0][[33, 51]].mean(axis=0)
    cv2.ellipse(photo.pixels, np.rint(place).astype(int), (14, 3), 0, 0, 360, (110, 80, 70), -1)
    plain, whiskered = (
        around(to_tones(paint(each, painter("raphael"))), place, 1)[..., 0].mean()
        for each in (PHOTO, photo)
    )
    assert whiskered < 0.75 * plain


def test_the_figure_is_outlined_only_if_the_painted_one_is():
    plain, outlined = (figure(SITTER, PAINTED_COLOURS) for _ in range(2))
    outlined.pixels[cv2.morphologyEx(GROUP_OF[plain.labels], cv2.MORPH_GRADIENT, None) > 0] = 0
    rim = cv2.morphologyEx(np.uint8(PHOTO.labels == regions.CLOTHES), cv2.MORPH_GRADIENT, None) > 0
    first, second = (to_tones(paint(painting=work))[rim, 0].mean() for work in (plain, outlined))
    assert second < first - 8


def test_the_motifs_of_a_staged_backdrop_are_kept():
    painting = figure(SITTER, PAINTED_COLOURS, 3)
    cv2.circle(painting.pixels, (88, 95), 5, (250, 250, 250), -1)
    loose, staged = (
        to_tones(paint(painting=replace(painting, staged=staged)))[:150, :90, 0].max()
        for staged in (False, True)
    )
    assert loose < 150 < 200 < staged


def test_regions_move_with_a_warp():
    moved = PHOTO.warped(lambda places: places + np.array([20, 0]), [])
    assert np.array_equal(moved.labels[:, 5:270], PHOTO.labels[:, 25:290])
    assert np.array_equal(moved.pixels[:, :280], PHOTO.pixels[:, 20:])


def test_every_painter_has_all_the_regions_to_lend():
    assert len(painter_names()) >= 10
    for paint in map(painter, painter_names()):
        assert paint.labels.shape == paint.pixels.shape[:2] and len(paint.faces) == 1
        assert {regions.SKIN, regions.HAIR, regions.CLOTHES, regions.EYES} < set(
            np.unique(paint.labels)
        )


def test_the_brushwork_is_the_paintings_own(result):
    def roughness(pixels):
        light = to_tones(pixels)[..., 0].copy()
        return np.array([around(light - blur(light, 2), s).std() for s in SITTER.to_image(SPOTS)])

    assert roughness(result).min() > 4
    assert roughness(paint(painting=figure(SITTER, PAINTED_COLOURS)))[2:].max() < 1.5


def test_eyes_stay_dark_and_where_they_are(result):
    light = to_tones(result)[..., 0]
    for eye in (LEFT_EYE, RIGHT_EYE):
        pupil = around(light, PHOTO.faces[0][eye].mean(axis=0), 1)
        assert pupil.max() < 70 and pupil.std() < 8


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
    photo = PHOTO if photo_faces else Picture(PHOTO.pixels)
    painted = paint(photo, blue if painted_faces else Picture(blue.pixels))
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
    eye = PHOTO.faces[0][LEFT_EYE].mean(axis=0)
    light = to_tones(paint(size=48))[..., 0]
    assert around(light, eye, 1).mean() < around(light, eye + np.array([0, 12]), 1).mean() - 80
