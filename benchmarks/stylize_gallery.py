"""The pictures in docs/stylize.md; or, with --review, sheets of six photos by six artists.

The docs show only NASA's portrait of Eileen Collins and works in the public domain. The review
sheets show photos from 300-W, which may not be published.
"""

import argparse
from pathlib import Path

import cv2
import skimage.data

import limner
from limner.drawing.animation import write_animation
from limner.drawing.sheet import contact_sheet
from limner.images import read_image, write_image

WORKS = {
    "modigliani": "Amedeo_Modigliani_87",
    "van-gogh": "Vincent_van_Gogh_1",
    "renoir": "Pierre-Auguste_Renoir_115",
    "rembrandt": "Rembrandt_74",
    "gauguin": "Paul_Gauguin_108",
    "el-greco": "El_Greco_45",
}
PHOTOS = (
    "helen_3213978420_1", "helen_3218988613_1", "lfpw_image_0014",
    "helen_3141909424_1", "helen_3035796193_1", "helen_296814969_3",
)  # fmt: skip


def sheet(photos, works, options, *, show_photos=False):
    """A column for each artist, in the paper's rows: geometry, texture, both."""
    columns = []
    for photo, (artist, work) in zip(photos, works.items(), strict=True):
        column = {
            limner.Artist.load(artist).name.replace("_", " "): read_image(work),
            "geometry": limner.stylize(photo, artist),
            "texture": limner.stylize(photo, texture=work, **options),
            "both": limner.stylize(photo, artist, work, **options),
        }
        columns.append([("photo", read_image(photo))] * show_photos + list(column.items()))
    labels, images = zip(*(cell for row in zip(*columns, strict=True) for cell in row), strict=True)
    return contact_sheet(images, labels, columns=len(columns), cell=256)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--output", type=Path, default=Path("docs/images"))
    parser.add_argument("--method", choices=["guided", "gatys"], default="guided")
    parser.add_argument("--review", type=int, default=0, help="how many; 6 cover every pair")
    options = parser.parse_args()
    out, method = options.output, options.method
    works = {
        artist: next((options.data / "collections").glob(f"*/{stem}.*"))
        for artist, stem in WORKS.items()
    }
    settings = {"method": method} | ({"size": 256, "steps": 20} if method == "gatys" else {})

    if options.review:
        photos = [options.data / "300w" / "common" / f"{stem}.webp" for stem in PHOTOS]
        for turn in range(options.review):
            picture = sheet(photos[turn:] + photos[:turn], works, settings, show_photos=True)
            write_image(out / f"review-{method}-{turn + 1}.png", picture)
        return

    photo = skimage.data.astronaut()[:280, 85:365]
    photo = cv2.resize(photo, (512, 512), interpolation=cv2.INTER_CUBIC)
    write_image(out / f"stylize-{method}.jpg", sheet([photo] * 6, works, settings), quality=80)
    if method == "guided":
        pair = ("modigliani", "renoir")
        grid = limner.Stylist(pair, [works["modigliani"], works["van-gogh"]]).grid(photo)
        write_image(out / "stylize-grid.jpg", grid, quality=80)
        frames = limner.Stylist(pair[0], works[pair[0]], size=272).animate(photo)
        write_animation(out / "stylize-animation.webp", frames)


if __name__ == "__main__":
    main()
