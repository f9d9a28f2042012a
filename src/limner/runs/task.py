"""The function that every engine runs: from jobs to their lines and pictures."""

from collections.abc import Sequence
from errno import EEXIST, EISDIR, ENOTDIR
from functools import partial
from typing import TYPE_CHECKING

from limner.attempts import Failure, attempt
from limner.collection.faces import load_detector
from limner.errors import LimnerError, ModelError, WriteError
from limner.formats.jsonl import to_line
from limner.formats.record import Record
from limner.jobs import Job
from limner.runs.measure import failed_record, measure
from limner.runs.settings import Outcome, Settings

if TYPE_CHECKING:
    from limner.detection.detector import Detector


def detector_for(settings: Settings) -> "Detector":
    """One thread in every engine, so that no result depends on how the work is spread."""
    detector = load_detector(
        settings.model, min_score=settings.min_score, threads=1, fit=settings.fit
    )
    if settings.fingerprint and settings.fingerprint != detector.fingerprint:
        raise ModelError(f"a worker's copy of the model {settings.model} differs from this run's")
    return detector


def run_jobs(jobs: Sequence[Job], detector: "Detector", settings: Settings) -> list[Outcome]:
    """Raises only for what would spoil every job: a bad model, or a disk that takes no more."""
    # Lines are made together, at half the cost: each image drives their code out of the caches.
    measured = [attempt(partial(_work, detector=detector, settings=settings), job) for job in jobs]
    results = [
        each if isinstance(each, Failure) else attempt(_with_lines, each) for each in measured
    ]
    return [
        failed(job, result.reason(job.image)) if isinstance(result, Failure) else result
        for job, result in zip(jobs, results, strict=True)
    ]


def failed(job: Job, reason: str) -> Outcome:
    message = f"{job.image}: {reason}"
    return Outcome(to_line(failed_record(job, message)) + "\n", problems=[message])


def _with_lines(work: tuple[list[Record], Outcome]) -> Outcome:
    records, outcome = work
    lines = "".join(to_line(record) + "\n" for record in records)
    return outcome._replace(lines=lines, faces=sum(len(record.faces) for record in records))


def _work(job: Job, detector: "Detector", settings: Settings) -> tuple[list[Record], Outcome]:
    """A job's records, and its outcome but for them."""
    records, served = [], ""
    problems: list[str] = []
    pictures: list[str] = []
    for record, view in measure(job, detector, settings.max_faces, settings.policy):
        records.append(record)
        if view is None:
            problems.append(str(record.error))
            continue
        served = served or getattr(view, "stamp", "")
        if settings.picture_folders:
            from limner.runs.pictures import write_pictures

            try:
                pictures.extend(map(str, write_pictures(record, view, job.name, settings)))
            except LimnerError as error:
                # A file in the way of one image's folder is that image's trouble alone.
                if isinstance(error, WriteError) and error.errno not in (EEXIST, ENOTDIR, EISDIR):
                    raise
                problems.append(str(error))
    return records, Outcome("", 0, problems, pictures, served)
