"""A handle on a worker process, which outlives whatever kills that process."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from limner.errors import LimnerError, UsageError
from limner.jobs import Job
from limner.runs.settings import Outcome, Settings
from limner.runs.task import failed

COMMAND = (sys.executable, "-P", "-m", "limner.runs.serve")
_ENVIRONMENT = {
    # There is a worker for each core, so further threads would only get in each other's way.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "NUMBA_NUM_THREADS": "1",
    "VIPS_CONCURRENCY": "1",
    # glibc then keeps one image's memory for the next, which saves 5% of a quick model's time.
    "MALLOC_TOP_PAD_": str(32 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
_STARTS = 3


class Worker:
    """Runs jobs in a process of its own, which is started on first use and after every crash.

    If the process dies, the jobs are tried one at a time. The cause may lie elsewhere, so only a
    job during which it dies twice is recorded as failed.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        folder: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._environment = {**os.environ, **(environment or {}), **_ENVIRONMENT}
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._stopped = False

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        if not jobs:
            return []
        for _ in range(1 if len(jobs) > 1 else 2):
            if self._process is None:
                self._start()
            if answers := self._ask(jobs):
                return [Outcome(*answer) for answer in answers]
            status = self._bury()
        if len(jobs) > 1:
            return [self.run([job])[0] for job in jobs]
        return [failed(jobs[0], f"crashed its worker twice (exit status {status})")]

    def stop(self) -> None:
        """End the process for good. Another thread may be inside `run`."""
        with self._lock:
            self._stopped = True
            if process := self._process:
                process.kill()
                process.wait()

    def _start(self) -> None:
        for _ in range(_STARTS):
            with self._lock:
                if self._stopped:
                    raise LimnerError("the run was stopped")
                self._process = subprocess.Popen(
                    COMMAND,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=self._folder,
                    env=self._environment,
                    **_out_of_reach(),
                )
            if self._ask(self._settings):
                return
            status = self._bury()
        raise LimnerError(f"a worker process could not start (exit status {status})")

    def _ask(self, message: Any) -> Any:
        """The answer, or None if the process has died."""
        assert self._process and self._process.stdin and self._process.stdout
        # A death shows itself when the answer is read.
        with suppress(OSError):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
        line = self._process.stdout.readline()
        answer = json.loads(line) if line.endswith(b"\n") else None
        if isinstance(answer, dict):
            self._bury()
            raise (UsageError if answer["usage"] else LimnerError)(answer["fatal"])
        return answer

    def _bury(self) -> int:
        process, self._process = self._process, None
        assert process
        with suppress(OSError), process:
            pass
        return process.wait()


def _out_of_reach() -> dict[str, Any]:
    """`Popen`'s options for a process that Ctrl-C does not reach: the leading process stops it."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}
