"""The engine that spreads a run over a Ray cluster, with Ray Data."""

import functools
import json
import logging
import math
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from limner.errors import LimnerError, needs_extra
from limner.jobs import Job
from limner.runs.settings import Outcome, Settings
from limner.runs.worker import Worker

# A dataset holds a bounded share of the run, so that memory stays flat. Both count batches.
_DATASET_PER_CORE = 768
_BLOCK = 32

_PROXY_VARIABLES = ("http_proxy", "no_proxy")
OWN_CLUSTER = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this keeps a cluster on the loopback address on every system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Even with statistics off, Ray asks the clouds' metadata addresses where it is running. A proxy
    # without a host makes those requests fail before a socket is opened.
    "http_proxy": "http://",
    "no_proxy": "localhost,127.0.0.1",
}


def run_on_ray(
    batches: Iterable[Sequence[Job]],
    settings: Settings,
    workers: int | None,
    connections: int,
    address: str | None,
) -> Generator[list[Outcome], None, None]:
    """The outcomes of each batch, in order. Without an address, a cluster is started here."""
    batches = iter(batches)
    for first in batches:
        if first:
            break
        yield []
    else:
        return
    # A worker of our own cluster gets back the user's proxy, which `OWN_CLUSTER` replaces.
    proxies = {name: os.getenv(name, os.getenv(name.upper(), "")) for name in _PROXY_VARIABLES}
    brief = json.dumps([settings, str(Path.cwd()), {} if address else proxies])
    batches = chain([first], batches)
    with _cluster(address, workers) as ray:
        while True:
            cores = workers or max(int(ray.cluster_resources().get("CPU", 1)), 1)
            if not (share := list(islice(batches, _DATASET_PER_CORE * min(cores, 64)))):
                return
            remote = any(job.remote for batch in share for job in batch)
            yield from _run_share(ray, share, brief, cores, connections if remote else workers)


@contextmanager
def _cluster(address: str | None, workers: int | None) -> Iterator[Any]:
    with ExitStack() as stack:
        if not address:
            stack.enter_context(patch.dict(os.environ, OWN_CLUSTER))
        with needs_extra("ray", "--engine ray"):
            import ray
            import ray.data
        own = {"address": "local", "num_cpus": workers, "num_gpus": 0, "include_dashboard": False}
        where: dict[str, Any] = {"address": address} if address else own
        try:
            ray.init(**where, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # Ray raises the bare class when a start takes too long.
            attempt = f"reach Ray at {address}" if address else "start Ray"
            raise LimnerError(f"cannot {attempt}: {error}") from error
        stack.callback(ray.shutdown)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = False
        context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        try:
            yield ray
        except ray.exceptions.RayError as error:
            raise LimnerError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from error


def _run_share(
    ray: Any, share: list[Sequence[Job]], brief: str, cores: int, limit: int | None
) -> Iterator[list[Outcome]]:
    rows = [{"number": n, "jobs": json.dumps(batch)} for n, batch in enumerate(share) if batch]
    arrivals: Iterator[dict[str, Any]] = iter(())
    if rows:
        blocks = min(max(math.ceil(len(rows) / _BLOCK), 4 * cores), len(rows))
        dataset = ray.data.from_items(rows, override_num_blocks=blocks).map(
            _run_row, fn_args=[brief], compute=ray.data.TaskPoolStrategy(size=limit)
        )
        arrivals = iter(dataset.iter_rows())
    early: dict[int, str] = {}
    for number, batch in enumerate(share):
        while batch and number not in early:
            row = next(arrivals)
            if row["fatal"]:
                raise LimnerError(json.loads(row["fatal"]))
            early[row["number"]] = row["outcomes"]
        yield [Outcome(*fields) for fields in json.loads(early.pop(number, "[]"))]


def _run_row(row: dict[str, Any], brief: str) -> dict[str, Any]:
    """Runs on the cluster. Ray repeats it elsewhere if its process or its machine is lost."""
    jobs = [Job.from_json(fields) for fields in json.loads(row["jobs"])]
    try:
        outcomes, fatal = _worker(brief).run(jobs), ""
    except LimnerError as error:
        outcomes, fatal = [], json.dumps(str(error))
    return {"number": row["number"], "outcomes": json.dumps(outcomes), "fatal": fatal}


@functools.lru_cache(maxsize=1)
def _worker(brief: str) -> Worker:
    """Images are read in a child process: Ray would retry one that kills its own for ever."""
    settings, folder, environment = json.loads(brief)
    shared = folder if Path(folder).is_dir() else None
    return Worker(Settings(*settings), folder=shared, environment=environment)
