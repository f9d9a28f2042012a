"""Long work that shows its progress and can be cancelled."""

import logging
import secrets
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from limner.errors import LimnerError
from limner.studio.errors import GoneError

Task = Callable[[Callable[[float], None]], np.ndarray]
_KEPT_JOBS = 3
_log = logging.getLogger("limner")


class _CancelledError(Exception):
    """Raised inside a task, by its progress callback."""


class RenderJob:
    """A picture in the making. `state` goes from "running" to "done", "failed" or "cancelled".

    Attributes:
        name: what its file is to be called, less the suffix.
    """

    def __init__(self, task: Task, name: str, turn: threading.Lock) -> None:
        self.id, self.name = secrets.token_hex(8), name
        self.state, self.share, self.error = "running", 0.0, ""
        self.pixels: np.ndarray | None = None
        self.thread = threading.Thread(target=self._run, args=[task, turn], name="job", daemon=True)

    def cancel(self) -> None:
        """End it now; the task stops when it next reports its progress."""
        if self.state == "running":
            self.state = "cancelled"

    def summary(self) -> dict[str, Any]:
        return {"id": self.id, "state": self.state, "share": self.share, "error": self.error}

    def _report(self, share: float) -> None:
        if self.state == "cancelled":
            raise _CancelledError
        self.share = share

    def _run(self, task: Task, turn: threading.Lock) -> None:
        try:
            with turn:
                self._report(0)
                pixels = task(self._report)
                self._report(1)
            self.pixels, self.state = pixels, "done"
        except _CancelledError:
            pass
        except Exception as error:
            if not isinstance(error, LimnerError):
                _log.exception("a job failed")
            self.error, self.state = str(error) or type(error).__name__, "failed"


class RenderQueue:
    """Jobs take turns, and only the last few are kept."""

    def __init__(self) -> None:
        self._jobs: list[RenderJob] = []
        self._turn = threading.Lock()

    def start(self, task: Task, name: str) -> RenderJob:
        job = RenderJob(task, name, self._turn)
        ended = [old for old in self._jobs if old.state != "running"][:-_KEPT_JOBS]
        self._jobs = [*(old for old in self._jobs if old not in ended), job]
        job.thread.start()
        return job

    def get(self, id: str) -> RenderJob:
        if job := next((job for job in self._jobs if job.id == id), None):
            return job
        raise GoneError("that picture is no longer kept: make it again")

    def stop(self) -> None:
        for job in self._jobs:
            job.cancel()
        for job in self._jobs:
            job.thread.join(5)
