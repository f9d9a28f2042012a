"""The face finder's score against labelled boxes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from limner.errors import UsageError
from limner.evaluation.landmarks import figure, plain
from limner.evaluation.matching import centred_in, finds
from limner.face import Box
from limner.formats.coco import LabelledBox
from limner.notebook import Headlined

HEAD_CATEGORIES = frozenset({"face", "head"})


@dataclass
class FinderScore(Headlined):
    """Counts over some images, which `add` takes one at a time.

    Attributes:
        missed: the heads that no face `finds`.
        false: the faces that find no head and lie in no region to be ignored.
        unreadable: one message for each image that was left out.
        provenance: as in `Evaluation`.
    """

    images: int = 0
    heads: int = 0
    missed: list[tuple[Path, Box]] = field(default_factory=list, repr=False)
    false: list[tuple[Path, Box]] = field(default_factory=list, repr=False)
    unreadable: list[str] = field(default_factory=list, repr=False)
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def _headlines(self) -> Iterator[tuple[str, str]]:
        scores = self.summary()
        yield "Images", str(self.images)
        if self.heads:
            yield "Heads found", f"{scores['found']} of {self.heads}: {scores['heads_found']:.1f}%"
        unmarked = " (unmarked heads count here too)" if self.heads else ""
        rate = figure(scores["false_per_100"], 1)
        yield "False faces", f"{len(self.false)}: {rate} per 100 works{unmarked}"

    def add(self, image: Path, labels: Sequence[LabelledBox], boxes: Sequence[Box]) -> None:
        """Count one image, in which faces with these boxes were found."""
        heads = [label.box for label in labels if not label.iscrowd]
        ignored = [label.box for label in labels if label.iscrowd]
        self.images += 1
        self.heads += len(heads)
        self.missed += [(image, head) for head in heads if not any(finds(b, head) for b in boxes)]
        self.false += [
            (image, box)
            for box in boxes
            if not any(finds(box, head) for head in heads)
            and not any(centred_in(box, region) for region in ignored)
        ]

    def summary(self) -> dict[str, Any]:
        """Every score, as `limner evaluate --json` prints it; what is undefined is None."""
        found = self.heads - len(self.missed)
        return plain(
            {
                **self.provenance,
                "images": self.images,
                "heads": self.heads,
                "found": found,
                "heads_found": 100 * found / self.heads if self.heads else None,
                "false_faces": len(self.false),
                "false_per_100": 100 * len(self.false) / self.images if self.images else None,
                "unreadable": self.unreadable,
            }
        )


def choose_category(
    labels: dict[Path, list[LabelledBox]], category: str | None
) -> dict[Path, list[LabelledBox]]:
    """Keep the boxes of `category`; by default faces and heads, or the only category there is."""
    present = {label.category for boxes in labels.values() for label in boxes}
    if category is None and len(present) <= 1:
        return labels
    wanted = {category.casefold()} if category else HEAD_CATEGORIES
    kept = {name for name in present if name.casefold() in wanted}
    if not kept:
        raise UsageError(f"choose a category of boxes from: {', '.join(sorted(present))}")
    return {image: [b for b in boxes if b.category in kept] for image, boxes in labels.items()}
