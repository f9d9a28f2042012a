import cv2
import numpy as np
import pytest

from limner.detection import regions
from limner.errors import UsageError
from limner.face import Face, bounding_box
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.transfer.pencil import draw
from limner.transfer.portrait import Picture
from limner.transfer.sketches import STYLES, synthesise

FACE = Face(Crop(224, 129, 125).to_image(mean_face()))
MOVED = Face(FACE.points - (130, 30))


@pytest.fixture
def head(astronaut):
    return astronaut[30:230, 130:320].copy()


def test_the_composite_is_the_edge_map_but_for_three_equalised_rectangles(head):
    paper, edges = (synthesise(head, [MOVED], style=style) for style in ("paper", "edges"))
    changed = cv2.morphologyEx(np.uint8(paper != edges), cv2.MORPH_CLOSE, np.ones((3, 3)))
    count, _, boxes, _ = cv2.connectedComponentsWithStats(changed)
    assert count - 1 == 3
    grey = cv2.cvtColor(head, cv2.COLOR_RGB2GRAY)
    for x, y, width, height, _ in boxes[1:]:
        window = np.s_[y : y + height, x : x + width]
        np.testing.assert_array_equal(paper[window], cv2.equalizeHist(grey)[window])
    x0, y0, x1, y1 = np.rint(bounding_box(MOVED.points[48:])).astype(int)
    assert changed[y0:y1, x0:x1].all()


def test_for_training_the_rectangles_vary_and_only_grow(head):
    tight, one, other = (
        synthesise(head, [MOVED], style="paper", rng=rng)
        for rng in (None, np.random.default_rng(0), np.random.default_rng(1))
    )
    pasted = tight != synthesise(head, [MOVED], style="edges")
    assert (one != other).any()
    np.testing.assert_array_equal(one[pasted], tight[pasted])


def test_a_tonal_sketch_does_not_show_where_the_points_are(head):
    nudged = MOVED.points.copy()
    nudged[36:68] += 3
    one, other = (synthesise(head, [face], style="tonal") for face in (MOVED, Face(nudged)))
    np.testing.assert_array_equal(one, other)
    brow, cheek = (np.rint(MOVED.points[at].mean(axis=0)).astype(int) for at in ([19], [2, 31]))
    assert one[brow[1] - 4 : brow[1] + 5, brow[0]].min() < 180 < 220 < one[cheek[1], cheek[0]]


def test_the_drawing_is_mostly_paper_with_dark_eyes_on_every_face(head):
    twins, faces = np.hstack([head, head]), [MOVED, Face(MOVED.points + np.array([190, 0]))]
    drawing = synthesise(twins, faces)
    assert np.median(drawing) > 200
    for face in faces:
        x, y = np.rint(face.points[36:42].mean(axis=0)).astype(int)
        assert drawing[y - 4 : y + 5, x - 4 : x + 5].min() < 60
    np.testing.assert_array_equal(drawing, synthesise(twins, faces))


def test_skin_is_drawn_in_its_own_tone_from_crown_to_neck(head):
    labels = np.zeros(head.shape[:2], np.uint8)
    labels[25:185, 45:145] = regions.SKIN
    tones = []
    for colour in [(70, 45, 35), (150, 105, 80), (235, 195, 175)]:
        photo = np.where(labels[..., None], np.uint8(colour), np.uint8(200))
        drawing = draw(Picture(photo, [MOVED.points], labels), pen=1)
        crown, cheek, neck = (drawing[y : y + 12, 60:80].mean() for y in (33, 100, 165))
        assert max(crown, cheek, neck) - min(crown, cheek, neck) < 6
        tones.append(cheek)
    assert np.diff(tones).min() > 35 and tones[-1] > 230


def test_a_larger_copy_gives_much_the_same_drawing(head):
    large = synthesise(cv2.resize(head, None, fx=4, fy=4), [Face(MOVED.points * 4 + 1.5)])
    pair = [cv2.resize(s, (95, 100), interpolation=3) for s in (large, synthesise(head, [MOVED]))]
    assert np.corrcoef(pair[0].ravel(), pair[1].ravel())[0, 1] > 0.85


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3001), (700, 1), (33, 47)])
def test_any_size_is_kept_and_a_blank_stays_blank(shape, style):
    drawing = synthesise(np.full((*shape, 3), 90, np.uint8), [], style=style)
    assert drawing.shape == shape
    assert drawing.dtype == np.uint8
    assert drawing.min() > 240


@pytest.mark.parametrize("style", ["pencil", "paper", "tonal"])
def test_faces_cut_off_unlabelled_or_collapsed_are_borne(head, style):
    eyeless = MOVED.points.copy()
    eyeless[17:48] = np.nan
    odd = [eyeless, eyeless * np.nan, MOVED.points - 90, MOVED.points + 9000, np.ones((68, 2))]
    drawing = synthesise(head, [Face(points) for points in odd], style=style)
    assert drawing.shape == head.shape[:2]
    assert drawing.min() < 100 < np.median(drawing)


def test_an_unknown_style_lists_the_known(head):
    with pytest.raises(UsageError, match="pencil, paper, edges"):
        synthesise(head, [], style="oil")
