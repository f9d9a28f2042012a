from itertools import islice

import numpy as np
import pytest
import safetensors.torch
import skimage.data
import timm
import torch

from limner.errors import ModelError, UsageError
from limner.style.vgg import MEAN, STD, load_vgg
from limner.transfer import gatys
from limner.transfer.lbfgs import minimise
from limner.transfer.portrait import Picture
from limner.transfer.texture import Technique
from limner.transfer.tones import to_tones

PHOTO = skimage.data.astronaut()[20:212:4, 130:322:4]
CAT, BRICKS = (
    skimage.data.chelsea()[:288:6, :288:6],
    np.dstack([skimage.data.brick()[:48, :48]] * 3),
)


@pytest.fixture(scope="module")
def vgg():
    return load_vgg(device="cpu")


def loss_of(vgg, style, **options):
    return gatys.Loss(vgg, vgg.tensor(PHOTO), [(1.0, [vgg.tensor(style)])], **options)


def test_grams_are_those_of_timms_network(vgg):
    network = timm.create_model("vgg16.tv_in1k", pretrained=True).features[:23]
    pixels = torch.tensor((PHOTO / 255 - MEAN) / STD).float().permute(2, 0, 1)[None]
    features = network(pixels).detach()[0].flatten(1).numpy()
    assert np.allclose(vgg.grams(PHOTO)[0], features @ features.T / 36, rtol=1e-3, atol=1e-3)


def test_a_small_local_file_stands_in_for_the_hub(vgg, tmp_path):
    vgg.save(tmp_path / "vgg.safetensors", through="conv2_1")
    local = load_vgg(tmp_path / "vgg.safetensors")
    assert np.allclose(local.grams(PHOTO, "conv2_1"), vgg.grams(PHOTO, "conv2_1"), 0.01, 0.01)
    with pytest.raises(ModelError, match=r"vgg\.safetensors does not hold VGG16's conv4_3"):
        local.grams(PHOTO)


@pytest.mark.parametrize(
    "content",
    [
        None,
        b"not weights",
        safetensors.torch.save({"other": torch.zeros(1)}),
        safetensors.torch.save({"features.0.weight": torch.zeros(1)}),
    ],
)
def test_a_wrong_weights_file_is_named(tmp_path, content):
    if content:
        (tmp_path / "wrong.bin").write_bytes(content)
    with pytest.raises(ModelError, match=r"wrong\.bin"):
        load_vgg(tmp_path / "wrong.bin")


def test_a_wrong_device_is_named():
    with pytest.raises(UsageError, match="abacus"):
        load_vgg(device="abacus")


HALVES = np.repeat(np.uint8([[0, 1]]), 24, axis=1).repeat(48, axis=0)


@pytest.mark.parametrize("regions", [None, [HALVES, HALVES.T.copy()]])
def test_the_written_gradient_is_the_slope_of_the_loss(vgg, regions):
    loss = loss_of(
        vgg, CAT, regions=regions, likeness=torch.linspace(0, 1, 48).expand(1, 1, 48, 48)
    )
    images = 0.8 * vgg.tensor(PHOTO) + 0.5 * vgg.tensor(BRICKS)
    gradient = loss(images)[1]
    step = 3e-3 * gradient / gradient.norm()
    slope = (loss(images + step)[0] - loss(images - step)[0]) / 6e-3
    assert float(slope) == pytest.approx(float(gradient.norm()), rel=0.02)


def test_each_problem_of_a_batch_is_solved_on_its_own():
    curvatures = torch.tensor([[1.0, 30, 900], [5e-3, 1e-3, 2e-2], [0, 0, 0]])

    def bowls(values):
        return (curvatures * (values - 2) ** 2).sum(1), 2 * curvatures * (values - 2)

    search = minimise(bowls, torch.zeros(3, 3), first_step=10, preconditioner=lambda _: torch.clone)
    *_, last = islice(search, 40)
    assert torch.allclose(last, torch.tensor([[2.0], [2.0], [0.0]]), atol=1e-2)


def test_each_content_moves_to_its_own_style(vgg):
    results = gatys.transfer(np.stack([PHOTO, PHOTO]), [CAT, BRICKS[:40]], steps=15)
    for style, own, other in [(CAT, *results), (BRICKS, *results[::-1])]:
        loss = loss_of(vgg, style)
        before, after, wrong = (float(loss(vgg.tensor(x))[0]) for x in (PHOTO, own, other))
        assert after < 0.5 * before and after < wrong


def test_each_region_takes_the_texture_of_its_own_kind(vgg):
    style = BRICKS * np.where(HALVES[..., None], np.uint8([1, 0, 0]), np.uint8([0, 0, 1]))
    (painted,) = gatys.transfer(PHOTO[None], [style], regions=[1 - HALVES, HALVES], steps=12)
    redness = painted[..., 0].astype(float) - painted[..., 2]
    assert redness[:, :20].mean() > 30 and redness[:, 28:].mean() < -30


def test_a_blend_lies_between_its_styles():
    red, blue = (BRICKS * np.uint8(channels) for channels in [(1, 0, 0), (0, 0, 1)])
    technique, redness = Technique("gatys", size=40, steps=12), []
    for share in (0, 0.5, 1):
        mixed = technique.apply(Picture(PHOTO), [(1 - share, Picture(red)), (share, Picture(blue))])
        redness.append(mixed[..., 0].mean() - mixed[..., 2].mean())
    assert redness[0] - 20 > redness[1] > redness[2] + 20


def test_keep_colours_keeps_them_and_the_result_repeats():
    technique = Technique("gatys", keep_colours=True, size=48, steps=8)
    first, second = (technique.apply(Picture(PHOTO), [(1, Picture(CAT))]) for _ in range(2))
    change = np.abs(to_tones(first) - to_tones(PHOTO)).mean((0, 1))
    assert change[0] > 3 and change[1:].max() < 1.5
    assert np.array_equal(first, second)


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (37, 21)])
def test_odd_sizes_and_a_grey_style(shape):
    photo, grey = (Picture(np.resize(pixels, (*shape, 3))) for pixels in (PHOTO, BRICKS))
    painted = Technique("gatys", size=32, steps=20).apply(photo, [(1, grey)])
    assert painted.shape == photo.pixels.shape and painted.mean() > 60


@pytest.mark.parametrize("level", [0, 128])
def test_a_flat_style_does_not_wipe_the_photo_out(level):
    flat = Picture(np.full((48, 48, 3), level, np.uint8))
    painted = Technique("gatys").apply(Picture(PHOTO), [(1, flat)])
    assert painted.mean() > 100 and painted.std() > 25


def test_progress_covers_every_level_and_can_cancel():
    shares, large = [], skimage.data.astronaut()[None, :192, :192]
    gatys.transfer(large, [CAT], steps=2, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 100

    def cancel(share):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        gatys.transfer(PHOTO[None], [CAT], steps=10**6, progress=cancel)
