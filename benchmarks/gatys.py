"""Gatys' method: the time to the loss that 300 steps of plain single-scale L-BFGS reach.

The baseline is the usual PyTorch recipe: timm's VGG16 in float32, autograd, and torch's L-BFGS
from the photo. Both results are scored as 8-bit images, by the baseline's own code. At 512 px it
takes a quarter of an hour on one core; `--size 128` takes about a minute.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import skimage.data
import timm
import torch

from limner.images import read_image
from limner.style import vgg
from limner.transfer import gatys


class PlainLoss:
    def __init__(self, photo, style):
        self.network = timm.create_model("vgg16.tv_in1k", pretrained=True).features[:26]
        self.network.requires_grad_(False)
        self.content = self.features(tensor(photo))[gatys.CONTENT_LAYER]
        self.grams = {name: gram(values) for name, values in self.features(tensor(style)).items()}

    def features(self, image):
        mean, std = torch.tensor([vgg.MEAN, vgg.STD]).view(2, 3, 1, 1)
        values, outputs = (image - mean) / std, []
        for layer in self.network:
            outputs.append(values := layer(values))
        names = (*gatys.STYLE_LAYERS, gatys.CONTENT_LAYER)
        return {name: outputs[vgg.LAYERS[name][0] + 1] for name in names}

    def __call__(self, image):
        features = self.features(image)
        loss = gatys.CONTENT_WEIGHT * relative(features[gatys.CONTENT_LAYER], self.content)
        for name, weight in gatys.STYLE_WEIGHTS.items():
            loss = loss + weight * relative(gram(features[name]), self.grams[name])
        return loss + gatys.RANGE_WEIGHT * (image - image.clamp(0, 1)).square().mean()


def tensor(image):
    return torch.tensor(image).permute(2, 0, 1)[None].contiguous() / 255


def gram(features):
    flat = features[0].flatten(1)
    return flat @ flat.T / flat.shape[1]


def relative(values, aim):
    return (values - aim).square().sum() / aim.square().sum()


def run_baseline(loss, photo, clock):
    image = tensor(photo).requires_grad_()
    optimiser = torch.optim.LBFGS([image], max_iter=300, tolerance_grad=0, tolerance_change=0)

    def closure():
        optimiser.zero_grad()
        value = 1e4 * loss(image)  # Clear of the optimiser's fixed threshold on curvature.
        value.backward()
        return value

    start = clock()
    optimiser.step(closure)
    seconds = clock() - start
    return {
        "seconds": seconds,
        "loss": float(loss((image.detach().clamp(0, 1) * 255).round() / 255)),
    }


def race(loss, photo, style, baseline, clock):
    """Run limner until it passes the baseline's loss. The clock stops while it is scored."""
    network = vgg.load_vgg(device="cpu", half=True)
    start, steps = clock(), 0

    def score(images):
        nonlocal start, steps
        steps += images[0].shape == photo.shape
        if steps == 0 or steps % 10:
            return
        seconds = clock() - start
        reached = float(loss(tensor(images[0])))
        print(f"limner, {steps} steps in {network.dtype}: {seconds:.1f} s, loss {reached:.4f}")
        if reached <= baseline["loss"]:
            print(f"{baseline['seconds'] / seconds:.1f} x faster to the same loss")
            sys.exit()
        start = clock() - seconds

    gatys.transfer(photo[np.newaxis], [style], steps=300, vgg=network, watch=score)
    sys.exit("limner did not reach the baseline's loss")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--keep", type=Path, help="a JSON file that saves the baseline for reruns")
    options = parser.parse_args()
    torch.set_num_threads(1)
    clock = time.process_time

    work = options.data / "artistic-faces" / "Vincent_van_Gogh" / "150.png"
    photo, style = (
        cv2.resize(image, (options.size,) * 2, interpolation=cv2.INTER_AREA)
        for image in (skimage.data.astronaut(), read_image(work))
    )
    loss = PlainLoss(photo, style)
    if options.keep and options.keep.exists():
        baseline = json.loads(options.keep.read_text())
    else:
        baseline = run_baseline(loss, photo, clock)
        if options.keep:
            options.keep.write_text(json.dumps(baseline))
    print(f"baseline, 300 steps: {baseline['seconds']:.1f} s, loss {baseline['loss']:.4f}")

    race(loss, photo, style, baseline, clock)


if __name__ == "__main__":
    main()
