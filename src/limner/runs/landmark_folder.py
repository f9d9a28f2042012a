"""An output folder with files for each image: `.pts`, LJSON or IIIF annotation pages."""

from dataclasses import dataclass
from pathlib import Path

from limner.files import holds, write_atomically
from limner.formats.jsonl import from_line
from limner.formats.record import Record
from limner.formats.registry import FORMATS
from limner.formats.sidecar import own_stem, paged, pts_files
from limner.jobs import Job
from limner.runs.journal import Journal, digest, file_digest
from limner.runs.naming import is_usable, marked, owner_of
from limner.runs.settings import Outcome
from limner.runs.writers import Batch


@dataclass(frozen=True)
class LandmarkFolder:
    """Without `force`, only files that this journal wrote and nobody has edited give way."""

    path: Path
    format: str
    journal: Journal
    force: bool

    def write(self, batch: Batch) -> list[str]:
        """Bring each image's files up to date, and return what stood in the way."""
        return [problem for job, outcome in batch for problem in self._update(job, outcome)]

    def _update(self, job: Job, outcome: Outcome) -> list[str]:
        entry = digest(f"{self.format} {job.name}")
        written = self.journal.files_of(entry, digest(outcome.lines))
        if written and not self.force and all((self.path / name).exists() for name in written):
            return []
        with self.journal.together():
            new: dict[Path, str] = {}
            old = [self.path / name for name in self.journal.files_of(entry)]
            for record in map(from_line, outcome.lines.splitlines()):
                if record.error is None:
                    stem, files = self._files(job, record)
                    new |= files
                    old += self._other_points(record, stem)
            changed = {path: text for path, text in new.items() if not holds(path, text)}
            stale = {path for path in old if path not in new}
            foreign = sorted(path for path in {*changed, *stale} if self._is_foreign(path))
            if foreign and not self.force:
                return [
                    f"{foreign[0]} is not as limner wrote it, and is kept: --force overrules it"
                ]
            for text in new.values():
                self.journal.claim_content(digest(text))
        for path, text in changed.items():
            write_atomically(path, text)
        for path in stale:
            # A person's file of another format is outranked, not replaced.
            if path not in foreign or (new and path.suffix == f".{self.format}"):
                path.unlink(missing_ok=True)
        names = [str(path.relative_to(self.path)) for path in new]
        self.journal.set_files(entry, digest(outcome.lines), names)
        return []

    def clear(self) -> None:
        """Delete what earlier runs wrote, unless it has been edited."""
        for path in (self.path / name for name in self.journal.all_files()):
            if not self._is_foreign(path):
                path.unlink(missing_ok=True)

    def _files(self, job: Job, record: Record) -> tuple[Path, dict[Path, str]]:
        """The files under the first name that `read_sidecar` takes for this image's alone."""
        stem = self.path / job.name
        names = [stem.name]
        if not job.remote:
            image = Path(job.image)
            names = [own_stem(image, len(record.faces) * (self.format == "pts")), image.name]
        owner = owner_of(job)
        for name in (*filter(is_usable, names), marked(stem.name[:40], owner)):
            files = FORMATS[self.format].files_of(record, stem.with_name(name))
            claims = (f"/{path.relative_to(self.path)}" for path in files)
            if all(self.journal.claim_name(claim, owner) for claim in claims):
                break
        return stem.with_name(name), files

    def _other_points(self, record: Record, stem: Path) -> list[Path]:
        """The `.pts` files that the new files would join or outrank."""
        if self.format == "iiif":
            return []
        source = str(Path(record.image).with_name(stem.name))
        return list(pts_files(paged(str(stem), record.page), paged(source, record.page)))

    def _is_foreign(self, path: Path) -> bool:
        return path.exists() and not self.journal.wrote(file_digest(path))
