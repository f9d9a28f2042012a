"""The tables and figures of *The Face of Art*, with our numbers beside theirs."""

import argparse
from pathlib import Path

import numpy as np
from paper_figures import FIGURES, faces_of
from paper_tables import TABLES, Bench
from tables import publish

import limner
from limner.drawing.figures import encode_figure
from limner.formats.record import Record
from limner.formats.registry import write_records
from limner.images import write_image


def augmented(labelled, styles, output, count):
    """The paper's artistic test set: one copy of each face, in a style that training never saw."""
    chosen = output.with_suffix(".jsonl")
    records = [Record(str(image.resolve()), [face]) for image, face in faces_of(labelled, count)]
    write_records(records, chosen, "jsonl")
    limner.augment(chosen, output, styles=styles, copies=1, size=192, steps=20)
    return output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument(
        "--ablation",
        type=Path,
        default=Path("runs/ablation"),
        help="a folder of NAME.onnx; rows without their network are left out",
    )
    parser.add_argument("--output", type=Path, default=Path("runs/paper"))
    parser.add_argument(
        "--augmented", type=int, default=80, help="faces in each augmented test set; 0 for all"
    )
    parser.add_argument("--only", choices=("tables", "figures"))
    parser.add_argument("--docs", type=Path, help="the docs folder, to be brought up to date")
    options = parser.parse_args()

    data, output = options.data, options.output
    sets = {
        "art": data / "artistic-faces",
        "caricatures": data / "caricatures",
        "common": data / "300w/common",
    }
    for name in ("common", "indoor"):
        folder = output / f"{name}-{options.augmented or 'all'}"
        sets[f"{name}, augmented"] = augmented(
            data / "300w" / name, data / "styles/test", folder, options.augmented
        )
    bench = Bench(sets, options.ablation)

    for make in () if options.only == "figures" else TABLES:
        publish(make(bench), options.docs and options.docs / "paper.md")
    folder = options.docs / "images" if options.docs else output
    for make in () if options.only == "tables" else FIGURES:
        figure, path = make(bench), folder / f"paper-{make.__name__.replace('_', '-')}"
        if isinstance(figure, np.ndarray):
            write_image(path.with_suffix(".jpg"), figure, quality=88)
        else:
            path.with_suffix(".png").write_bytes(encode_figure(figure, "png", dpi=100))


if __name__ == "__main__":
    main()
