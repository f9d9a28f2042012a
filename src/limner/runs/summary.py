"""What a run reports."""

from dataclasses import dataclass, field

from limner.runs.settings import Outcome


@dataclass
class RunSummary:
    """What a run has done. Each page of a file counts as an image.

    Attributes:
        reused: the images that an earlier run had measured.
        problems: a line for each image that could not be read, or file that could not be written.
        notes: a line for each kind of file that was passed over, and each misfit of the metadata.
    """

    images: int = 0
    faces: int = 0
    reused: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.images:
            return "No images were found"
        parts = [f"{counted(self.faces, 'face')} in {counted(self.images, 'image')}"]
        parts += [f"{self.reused:,} done earlier"] * bool(self.reused)
        parts += [f"{len(self.problems):,} failed"] * bool(self.problems)
        return ", ".join(parts)

    def add(self, outcome: Outcome) -> None:
        images = outcome.lines.count("\n")
        self.images += images
        self.faces += outcome.faces
        self.reused += images * outcome.reused
        self.problems += outcome.problems


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
