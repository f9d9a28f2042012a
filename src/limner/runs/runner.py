"""A run from start to end: list the inputs, skip what is done, measure the rest, write it all."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import tee
from typing import NamedTuple

from limner.collection.walk import find_image_names
from limner.formats.names import is_url
from limner.jobs import CONNECTIONS, Job
from limner.parallel import available_cores
from limner.runs.destination import Destination
from limner.runs.inputs import find_jobs, is_document
from limner.runs.journal import digest, open_journal
from limner.runs.naming import claim_name, common_folder, identity
from limner.runs.settings import Outcome, Settings
from limner.runs.task import load_detector

# A batch is what one worker takes at a time. Small files go together, to spare round trips.
_BATCH_JOBS = 8
_BATCH_BYTES = 1_000_000
_BATCH_WITH_REUSED = 32


class Parallelism(NamedTuple):
    """How the work is spread. None of it changes a result.

    Attributes:
        workers: how many images are measured at once; by default, one for each core.
        connections: how many remote images are fetched at once.
        ray_address: an existing Ray cluster.
    """

    engine: str = "local"
    workers: int | None = None
    connections: int | None = None
    ray_address: str | None = None


Planned = tuple[Job, Outcome | None]


def run(
    inputs: Iterable[str], destination: Destination, settings: Settings, spread: Parallelism
) -> Generator[Outcome, None, None]:
    """Do the run, and yield each job's outcome once it is written.

    Args:
        inputs: read more than once, so not an iterator.
    """
    pictures = settings.picture_folders
    named = bool(pictures) or destination.is_folder
    root = common_folder(inputs) if named else None
    destination.check(inputs, pictures, settings.force)
    if destination.journal_path or spread.engine == "ray":
        settings = settings._replace(fingerprint=load_detector(settings).fingerprint)
    with open_journal(destination.journal_path) as journal:
        destination.begin(journal, settings, pictures)
        jobs = find_jobs(inputs, settings.policy, skip=pictures, memory=journal.remember)
        if named:
            jobs = (job._replace(name=claim_name(job, root, journal)) for job in jobs)
        planned = ((job, journal.outcome(*_keys(job, settings))) for job in jobs)
        batches, copies = tee(_batches(planned))
        to_do = ([job for job, done in batch if done is None] for batch in copies)
        with (
            destination.writer(journal, settings.force) as write,
            closing(_engine(to_do, settings, spread)) as answers,
        ):
            for batch, outcomes in zip(batches, map(iter, answers), strict=True):
                results = [(job, done or next(outcomes)) for job, done in batch]
                if destination.journal_path:
                    with journal.together():
                        for job, outcome in results:
                            if not outcome.reused:
                                journal.enter(*_keys(job, settings), outcome)
                for job, outcome in results:
                    problems = write(job, outcome)
                    yield outcome._replace(problems=[*outcome.problems, *problems])
        journal.finish()


def count_jobs(inputs: Iterable[str], settings: Settings) -> int | None:
    """How many jobs there are, if that can be known without asking a server."""
    if any(is_url(given) or is_document(given) for given in inputs):
        return None
    return sum(1 for _ in find_image_names(inputs, skip=settings.picture_folders))


def _keys(job: Job, settings: Settings) -> tuple[int, str, str]:
    """Which job it is, the state of its image, and the pictures that are wanted of it."""
    stamp = json.dumps([job.size, job.stamp, job.painting, job.error])
    wanted = [settings.draw, settings.crops, settings.crop_size, job.name]
    return digest(identity(job)), stamp, json.dumps(wanted) if any(wanted[:2]) else ""


def _batches(planned: Iterable[Planned]) -> Iterator[list[Planned]]:
    batch: list[Planned] = []
    count = size = 0
    for job, done in planned:
        batch.append((job, done))
        if done is None:
            count += 1
            size += _BATCH_BYTES if job.remote else job.size
        if count == _BATCH_JOBS or size >= _BATCH_BYTES or len(batch) == _BATCH_WITH_REUSED:
            yield batch
            batch, count, size = [], 0, 0
    if batch:
        yield batch


def _engine(
    batches: Iterable[Sequence[Job]], settings: Settings, spread: Parallelism
) -> Generator[list[Outcome], None, None]:
    connections = spread.connections or min(CONNECTIONS, spread.workers or CONNECTIONS)
    if spread.engine == "ray":
        from limner.runs.ray_engine import run_on_ray

        return run_on_ray(batches, settings, spread.workers, connections, spread.ray_address)
    from limner.runs.local_engine import run_locally

    return run_locally(batches, settings, spread.workers or available_cores(), connections)
