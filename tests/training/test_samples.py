import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from limner.detection.finder import STRIDE, propose
from limner.geometry.crop import Crop
from limner.geometry.mean_face import mean_face
from limner.markup import FEATURES, MIRROR
from limner.training.data.cartoons import draw_cartoon
from limner.training.data.deform import deform, respace
from limner.training.data.face_samples import FaceSamples, Source
from limner.training.data.pictures import Mark, TrainingImage, load_labels, save_labels
from limner.training.data.scene_samples import SceneSamples
from limner.training.data.texture import restyle, vary

POINTS = 160 * mean_face() + 48
seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def ramp():
    """A picture whose red is x and green is y, so that a sample tells where it came from."""
    x, y = np.meshgrid(np.arange(256), np.arange(256))
    pixels = np.dstack([x, y, np.full_like(x, 255)]).astype(np.uint8)
    return TrainingImage("ramp", pixels, [Mark(Crop.around(POINTS), POINTS)])


@given(seeds)
def test_deforming_keeps_the_features_in_order(seed):
    moved = deform(POINTS, np.random.default_rng(seed))
    assert np.abs(moved - POINTS).max() > 1
    assert (np.diff(moved[[19, 37, 41, 33, 51, 57, 8], 1]) > 0).all()
    assert (np.diff(moved[[0, 36, 39, 27, 42, 45, 16], 0]) > 0).all()


def test_noses_grow_longer_too():
    lengths = [np.ptp(deform(POINTS, np.random.default_rng(s))[27:36, 1]) for s in range(200)]
    natural = np.ptp(POINTS[27:36, 1])
    assert min(lengths) < 0.8 * natural < 1.3 * natural < max(lengths)


@pytest.mark.parametrize("geometry", [0, 1])
def test_labels_move_with_the_image(ramp, geometry):
    samples = FaceSamples(
        128, [Source([(ramp, ramp.faces[0])], 1)], [], negatives=0, geometry=geometry
    )
    batch = samples.batch(40, np.random.default_rng(0))
    for image, points, visible in zip(
        batch["image"], batch["points"], batch["visible"], strict=True
    ):
        x, y = (points * 128).astype(int).clip(0, 127).T
        shown = visible == 1
        errors = [np.abs(image[y, x, :2] - truth)[shown] for truth in (POINTS, POINTS[MIRROR])]
        assert min(np.median(error) for error in errors) < 1


def test_the_finder_reads_back_what_it_is_taught(ramp):
    portraits = [Source([(ramp, ramp.faces[0])], 1)]
    empty = TrainingImage("empty", np.zeros((300, 300, 3), np.uint8))
    batch = SceneSamples([([empty], 1)], portraits, [empty]).batch(12, np.random.default_rng(1))
    checked = 0
    for image, centre, frames in zip(batch["image"], batch["centre"], batch["frames"], strict=True):

        class Perfect:
            def run(self, _, outputs=(centre, frames)):
                return [outputs]

        for proposal in propose(Perfect(), image, 1, 0.5):
            cut = proposal.crop.cut(image, 16)
            if proposal.crop.side > 3 * STRIDE and (cut[4:12, 4:12, 2] == 255).all():
                # Green is y, whichever way the canvas was mirrored.
                expected = ramp.faces[0].crop.cut(ramp.pixels, 16)
                assert np.abs(cut.astype(int) - expected)[4:12, 4:12, 1].max() < 6
                checked += 1
    assert checked > 10


def test_a_cartoon_has_ink_on_its_upper_lids():
    for seed in range(10):
        white = np.full((8, 8, 3), 255, np.uint8)
        pixels, points = draw_cartoon(POINTS, white, np.random.default_rng(seed))
        x, y = np.round(points[FEATURES["left_eye"]][1:3]).astype(int).T
        assert pixels[y, x].mean() < 130


@pytest.mark.parametrize("flat", [False, True])
def test_texture_changes_images_and_stays_in_range(astronaut, flat):
    images = (
        torch.from_numpy(astronaut[::8, ::8].copy()).permute(2, 0, 1).expand(32, -1, -1, -1) / 255
    )
    torch.manual_seed(0)
    styled = vary(restyle(images, torch.zeros_like(images) if flat else images.flip(2)))
    assert 0 <= styled.min() <= styled.max() <= 1
    assert (styled - images).abs().mean() > 0.05


def test_labels_come_back_from_their_file(ramp, tmp_path):
    marked = TrainingImage(
        "a", ramp.pixels, [Mark(Crop(1, 2, 3)), *ramp.faces], mistakes=[Crop(4, 5, 6, 1)]
    )
    save_labels({"art": [marked]}, ["art"], tmp_path / "labels.npz")
    blank = TrainingImage("a", ramp.pixels, unsure=[Crop(0, 0, 1)])
    load_labels({"art": [blank]}, tmp_path / "labels.npz")
    assert (blank.unsure, blank.mistakes) == ([], marked.mistakes)
    assert blank.faces[0].points is None
    np.testing.assert_allclose(blank.faces[1].points, POINTS, atol=1e-4)


def test_a_jaw_that_a_warp_has_bunched_is_spaced_again_along_itself():
    points = mean_face().astype(float)
    angles = np.linspace(0, 1, 17)
    even, bunched = points.copy(), points.copy()
    for shape, along in ((even, angles), (bunched, angles + 0.03 * np.sin(4 * np.pi * angles))):
        shape[:17] = np.column_stack([-np.cos(np.pi * along), np.sin(np.pi * along)])
    np.testing.assert_allclose(respace(bunched, even), even, atol=0.005)
