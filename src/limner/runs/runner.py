"""A run from start to end: list the inputs, skip what is done, measure the rest, write it all."""

import json
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import NamedTuple

from limner.collection.signed import is_signed
from limner.collection.walk import Walk, find_images
from limner.formats.jsonl import from_line, to_line
from limner.formats.names import is_url
from limner.jobs import CONNECTIONS, Job
from limner.parallel import available_cores, map_in_threads
from limner.runs.absence import refuse_absent_inputs
from limner.runs.destination import Destination
from limner.runs.inputs import find_jobs, is_document
from limner.runs.journal import Journal, digest, open_journal
from limner.runs.local_engine import run_locally
from limner.runs.naming import claim_name, common_folder, identity
from limner.runs.settings import Outcome, Settings
from limner.runs.summary import RunSummary
from limner.runs.task import detector_for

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

    @property
    def fetches(self) -> int:
        return self.connections or min(CONNECTIONS, self.workers or CONNECTIONS)

    def run(
        self, batches: Iterable[Sequence[Job]], settings: Settings
    ) -> Generator[list[Outcome], None, None]:
        """The outcomes of each batch, in order."""
        if self.engine == "local":
            return run_locally(batches, settings, self.workers or available_cores(), self.fetches)
        from limner.runs.ray_engine import run_on_ray

        return run_on_ray(batches, settings, self.workers, self.fetches, self.ray_address)


class Planned(NamedTuple):
    """A job, the journal's key for it, and its outcome if an earlier run has done it."""

    job: Job
    key: tuple[int, str, str]
    done: Outcome | None


def run(
    inputs: Iterable[str],
    destination: Destination,
    settings: Settings,
    parallelism: Parallelism,
    metadata: Path | None,
    summary: RunSummary,
) -> Generator[Job, None, None]:
    """Do the run. Each job is yielded once its results are written and counted in `summary`.

    Args:
        inputs: read more than once, so not an iterator.
    """
    pictures = settings.picture_folders
    named = bool(pictures) or destination.is_folder
    root = common_folder(inputs) if named else None
    destination.check(inputs, settings, metadata)
    if destination.journal_path or parallelism.engine == "ray":
        settings = settings._replace(fingerprint=detector_for(settings).fingerprint)
    with open_journal(destination.journal_path) as journal:
        was_finished = journal.fact("finished")
        destination.begin(journal, settings)
        walk = Walk(skip=pictures, is_own=is_signed)
        on_failure = None if settings.force else summary.problems.append
        memory = partial(journal.remember, on_failure=on_failure)
        jobs = find_jobs(inputs, settings.policy, walk, memory)
        if destination.path and not settings.force:
            earlier = destination.earlier_images(journal)
            jobs = refuse_absent_inputs(inputs, jobs, earlier, destination.path)
        rows: Mapping[str, Mapping[str, str]] = {}
        if metadata:
            from limner.collection.works import described_images

            jobs, listed = tee(jobs)
            rows, mismatches = described_images((job.image for job in listed), metadata)
            summary.notes += mismatches
        if named:
            jobs = (job._replace(name=claim_name(job, root, journal)) for job in jobs)
        journal.set_fact("finished", False)
        planned: Iterator[Planned] = (_plan(job, settings, journal) for job in jobs)
        if was_finished and any(map(_leads_to_a_server, inputs)):
            planned = map_in_threads(partial(_still_served, settings), planned, parallelism.fetches)
        batches, copies = tee(_batches(planned))
        to_do = ([job for job, _, done in batch if done is None] for batch in copies)
        with (
            destination.writer(journal, settings.force) as write,
            closing(parallelism.run(to_do, settings)) as answers,
        ):
            for batch, outcomes in zip(batches, map(iter, answers), strict=True):
                results = []
                with journal.together():
                    for job, key, done in batch:
                        outcome = done or next(outcomes)
                        if destination.journal_path and not done:
                            journal.enter(*key, outcome)
                        results.append((job, _with_row(outcome, rows.get(job.image))))
                summary.problems += write(results)
                for _, outcome in results:
                    summary.add(outcome)
                yield from (job for job, _ in results)
        journal.finish()
        summary.notes += walk.notes()


def count_jobs(inputs: Iterable[str], settings: Settings) -> int | None:
    """About how many jobs there are, if that can be known without asking a server."""
    if any(map(_leads_to_a_server, inputs)):
        return None
    return sum(1 for _ in find_images(inputs, skip=settings.picture_folders))


def _leads_to_a_server(given: str) -> bool:
    return is_url(given) or is_document(given)


def _plan(job: Job, settings: Settings, journal: Journal) -> Planned:
    """The key says which job it is, the state of its image, and the pictures wanted of it."""
    stamp = json.dumps([job.size, job.stamp, job.placement, job.error])
    wanted = [settings.draw, settings.crops, settings.crop_size, settings.template, job.name]
    key = digest(identity(job)), stamp, json.dumps(wanted) if any(wanted[:2]) else ""
    return Planned(job, key, journal.outcome(*key))


def _still_served(settings: Settings, planned: Planned) -> Planned:
    """Without its earlier outcome, if a remote image has changed on its server."""
    from limner.iiif.opening import is_unchanged

    job, _, done = planned
    if done and job.remote and not is_unchanged(job, done.served, settings.policy):
        return planned._replace(done=None)
    return planned


def _with_row(outcome: Outcome, row: Mapping[str, str] | None) -> Outcome:
    """The journal keeps results without metadata, so a corrected table measures nothing again."""
    if not row:
        return outcome
    records = (replace(from_line(line), metadata=row) for line in outcome.lines.splitlines())
    return outcome._replace(lines="".join(to_line(record) + "\n" for record in records))


def _batches(planned: Iterable[Planned]) -> Iterator[list[Planned]]:
    batch: list[Planned] = []
    count = size = 0
    for entry in planned:
        batch.append(entry)
        if entry.done is None:
            count += 1
            size += _BATCH_BYTES if entry.job.remote else entry.job.size
        if count == _BATCH_JOBS or size >= _BATCH_BYTES or len(batch) == _BATCH_WITH_REUSED:
            yield batch
            batch, count, size = [], 0, 0
    if batch:
        yield batch
