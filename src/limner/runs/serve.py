"""A worker process. It reads settings, then batches of jobs, and answers each with a line."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from limner.errors import LimnerError, UsageError, load_failure
from limner.jobs import Job
from limner.runs.settings import Settings
from limner.runs.task import detector_for, run_jobs


def serve() -> None:
    # The answers get a channel of their own: libraries print to standard output.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def answer(message: Any) -> None:
        answers.write(json.dumps(message).encode() + b"\n")
        answers.flush()

    requests = (json.loads(line) for line in sys.stdin.buffer if line.endswith(b"\n"))
    try:
        settings = Settings(*next(requests))
        detector = detector_for(settings)
        answer("ready")
        for batch in requests:
            jobs = [Job.from_json(fields) for fields in batch]
            for job in jobs[1:]:
                _read_ahead(job)
            answer(run_jobs(jobs, detector, settings))
    except (LimnerError, OSError, ImportError) as error:
        message = str(error) if isinstance(error, LimnerError) else load_failure(error)
        answer({"fatal": message, "usage": isinstance(error, UsageError)})


def _read_ahead(job: Job) -> None:
    """Have the system fetch a file while the ones before it are decoded and measured."""
    if job.size and hasattr(os, "posix_fadvise"):
        with suppress(OSError), open(job.image, "rb", buffering=0) as file:  # noqa: PTH123
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_WILLNEED)


if __name__ == "__main__":
    # Either means that the leading process has gone, and nobody is left to tell.
    with suppress(BrokenPipeError, StopIteration):
        serve()
    os._exit(0)
