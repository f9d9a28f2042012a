"""The engine that uses this machine's cores."""

import threading
from collections.abc import Generator, Iterable, Sequence
from itertools import chain, islice

from limner.collection.jobs import Job
from limner.collection.parallel import map_in_threads
from limner.collection.runs.settings import Outcome, Settings
from limner.collection.runs.task import load_detector, run_job
from limner.collection.runs.worker import Worker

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
        yield [run_job(first[0][0], load_detector(settings), settings)]
        return
    lanes = max(workers, connections)
    everyone = [Worker(settings) for _ in range(lanes)]
    idle = everyone.copy()
    cores, sockets = threading.Semaphore(workers), threading.Semaphore(connections)

    def run(batch: Sequence[Job]) -> list[Outcome]:
        with sockets if any(job.remote for job in batch) else cores:
            worker = idle.pop()
            try:
                return worker.run(batch)
            finally:
                idle.append(worker)

    try:
        yield from map_in_threads(run, chain(first, batches), lanes, ahead=_AHEAD)
    finally:
        for worker in everyone:
            worker.stop()
