"""The function that every engine runs: from a job to its lines and pictures."""

from typing import TYPE_CHECKING

from limner.errors import LimnerError, ModelError
from limner.formats.jsonl import to_line
from limner.jobs import Job
from limner.runs.measure import failure, measure
from limner.runs.settings import Outcome, Settings

if TYPE_CHECKING:
    from limner.detection.detector import Detector


def load_detector(settings: Settings) -> "Detector":
    """One thread in every engine, so that no result depends on how the work is spread."""
    from limner.detection.detector import get_detector

    detector = get_detector(settings.model, threads=1, fit=settings.fit)
    if settings.fingerprint and settings.fingerprint != detector.fingerprint:
        raise ModelError(f"a worker's copy of the model {settings.model} differs from this run's")
    return detector


def run_job(job: Job, detector: "Detector", settings: Settings) -> Outcome:
    """Raises only for what would spoil every job: a bad model, or a disk that takes no more."""
    lines, faces = [], 0
    problems: list[str] = []
    pictures: list[str] = []
    try:
        for record, opened in measure(job, detector, settings.max_faces, settings.policy):
            lines.append(to_line(record) + "\n")
            faces += len(record.faces)
            if opened is None:
                problems.append(str(record.error))
            elif settings.draw or settings.crops:
                from limner.runs.pictures import write_pictures

                try:
                    pictures.extend(map(str, write_pictures(record, opened, job.name, settings)))
                except (LimnerError, FileExistsError, NotADirectoryError) as error:
                    problems.append(str(error))
    except (ModelError, OSError, ImportError):
        raise
    except Exception as error:  # One strange image must not end a run of thousands.
        return failed(job, f"{type(error).__name__}: {error!s:.200}")
    return Outcome("".join(lines), faces, problems, pictures)


def failed(job: Job, reason: str) -> Outcome:
    message = f"{job.image}: {reason}"
    return Outcome(to_line(failure(job, message)) + "\n", problems=[message])
