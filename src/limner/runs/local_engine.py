"""The engine that uses this machine's cores."""

from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

from limner.jobs import Job
from limner.parallel import in_order
from limner.runs.settings import Outcome, Settings
from limner.runs.task import detector_for, run_jobs
from limner.runs.worker import Worker

# How many batches each worker may run ahead of a slow image.
_AHEAD = 16


def run_locally(
    batches: Iterable[Sequence[Job]], settings: Settings, workers: int, connections: int
) -> Generator[list[Outcome], None, None]:
    """The outcomes of each batch, in order. Workers are started only as they are needed."""
    batches = iter(batches)
    first = list(islice(batches, 2))
    if [len(batch) for batch in first] == [1]:
        # A lone image is done before a worker could start, and has no others to protect.
        yield run_jobs(first[0], detector_for(settings), settings)
        return
    everyone = [Worker(settings) for _ in range(workers + connections)]
    idle = everyone.copy()
    for_files, for_web = ThreadPoolExecutor(workers), ThreadPoolExecutor(connections)

    def run(batch: Sequence[Job]) -> list[Outcome]:
        worker = idle.pop()
        try:
            return worker.run(batch)
        finally:
            idle.append(worker)

    futures = (
        (for_web if any(job.remote for job in batch) else for_files).submit(run, batch)
        for batch in chain(first, batches)
    )
    try:
        yield from in_order(futures, _AHEAD * max(workers, connections))
    finally:
        for pool in (for_files, for_web):
            pool.shutdown(wait=False, cancel_futures=True)
        for worker in everyone:
            worker.stop()
