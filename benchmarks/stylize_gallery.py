"""The pictures in the docs on stylising and sketches; or sheets of twelve sitters, to review.

The docs show only NASA's portrait of Eileen Collins and works in the public domain. The review
sheets show photos from FairFace, which the docs do not use.
"""

import argparse
from pathlib import Path

import cv2
import skimage.data

import limner
from limner.drawing.animation import write_animation
from limner.drawing.sheet import contact_sheet
from limner.images import read_image, write_image
from limner.transfer.painters import painter_names

WORKS = ("Vincent_van_Gogh_1", "Pierre-Auguste_Renoir_115", "Rembrandt_74", "El_Greco_45")
# Of sitters/train in order: all seven groups, a bald head, beards, glasses, hats, a child, groups.
SITTERS = (14, 9, 25, 33, 65, 70, 93, 114, 127, 141, 149, 85)


def painters(photo, output):
    names = painter_names()
    cells = [photo, *(limner.stylize(photo, like=name) for name in names), limner.sketch(photo)]
    sheet = contact_sheet(cells, ["photo", *names, "limner sketch"], columns=4, cell=360)
    write_image(output / "stylize-like.jpg", sheet, quality=82)
    pair = ("modigliani", "van-gogh")
    write_image(output / "stylize-grid.jpg", limner.Stylist(like=pair).grid(photo), quality=80)
    frames = limner.Stylist(like=pair[0], size=272).animate(photo)
    write_animation(output / "stylize-animation.webp", frames)


def paintings(photo, data, output, method):
    stems = WORKS if method == "guided" else WORKS[2:]
    works = [next((data / "collections").glob(f"*/{stem}.*")) for stem in stems]
    settings = {"method": method} | ({"size": 256, "steps": 12} if method == "gatys" else {})
    cells = [
        *map(read_image, works),
        *(limner.stylize(photo, texture=work, **settings) for work in works),
    ]
    labels = [stem.rpartition("_")[0].replace("_", " ") for stem in stems] + [method] * len(works)
    write_image(
        output / f"stylize-{method}.jpg",
        contact_sheet(cells, labels, columns=4, cell=320),
        quality=82,
    )


def sketches(photo, output):
    styles = ["pencil", "paper", "edges"]
    cells = [photo, *(limner.sketch(photo, style=style) for style in styles)]
    write_image(
        output / "sketch-styles.jpg",
        contact_sheet(cells, ["photo", *styles], columns=4, cell=360),
        quality=82,
    )


def review(data, output):
    photos, names = sorted(data.glob("sitters/train/*/*.webp")), painter_names()
    for photo in (photos[index] for index in SITTERS):
        cells = [read_image(photo), *(limner.stylize(photo, like=name) for name in names)]
        sheet = contact_sheet(cells, ["photo", *names], columns=4, cell=448)
        write_image(output / f"review-{photo.parent.name}-{photo.stem}.png", sheet)


def main():
    parts = ["painters", "guided", "sketches", "gatys", "review"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--output", type=Path, default=Path("docs/images"))
    parser.add_argument("--only", choices=parts, nargs="+", default=parts[:3])
    options = parser.parse_args()
    photo = cv2.resize(
        skimage.data.astronaut()[:280, 85:365], (640, 640), interpolation=cv2.INTER_CUBIC
    )
    for part in options.only:
        if part == "painters":
            painters(photo, options.output)
        elif part == "sketches":
            sketches(photo, options.output)
        elif part == "review":
            review(options.data, options.output)
        else:
            paintings(photo, options.data, options.output, part)


if __name__ == "__main__":
    main()
