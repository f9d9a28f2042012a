"""Doing several things at once, in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from limner.progress import track

T = TypeVar("T")
R = TypeVar("R")


def available_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_threads(
    function: Callable[[T], R], items: Iterable[T], threads: int, description: str = ""
) -> Iterator[R]:
    """`map`, reading only a few items ahead; with a `description`, behind a progress bar."""
    results = _mapped(function, items, threads)
    total = len(items) if isinstance(items, Sized) else None
    return track(results, description, total=total) if description else results


def _mapped(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_order((pool.submit(function, item) for item in items), 2 * threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(futures: Iterable[Future[R]], ahead: int) -> Iterator[R]:
    """The results of futures that start as they are drawn, with at most `ahead` more under way."""
    pending: deque[Future[R]] = deque()
    for future in futures:
        pending.append(future)
        while pending and (len(pending) > ahead or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
