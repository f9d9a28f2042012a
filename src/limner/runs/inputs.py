"""From what the user names to jobs: files, folders, globs, URLs and IIIF documents."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from limner.collection.walk import Walk
from limner.files import StrPath
from limner.formats.names import is_url
from limner.jobs import HttpPolicy, Job, Memory

_DOCUMENT_SUFFIXES = (".json", ".jsonld")


def is_document(given: str) -> bool:
    """Whether an input is a file of IIIF JSON."""
    return given.lower().endswith(_DOCUMENT_SUFFIXES) and os.path.isfile(given)  # noqa: PTH113


def find_jobs(
    inputs: Iterable[StrPath],
    policy: HttpPolicy,
    walk: Walk,
    memory: Memory = lambda _, compute: compute(),
) -> Iterator[Job]:
    """A job for each image, lazily and in order. What cannot be listed is a job with an error."""
    for given in (os.fspath(given) for given in inputs):
        if is_url(given) or is_document(given):
            yield from _remote_jobs(given, policy, memory)
        else:
            yield from map(_file_job, walk.images(given))


def _remote_jobs(given: str, policy: HttpPolicy, memory: Memory) -> Iterator[Job]:
    from limner.iiif import crawl

    if not is_url(given):
        return crawl.from_file(Path(given), policy, memory)
    return crawl.from_url(given, policy, memory)


def _file_job(path: str) -> Job:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would slow a resumed run)
    except (OSError, ValueError) as error:
        return Job(path, error=f"{path}: {getattr(error, 'strerror', error)}")
    if stat.S_ISDIR(status.st_mode):
        return Job(path, error=f"{path}: this folder cannot be listed")
    if not stat.S_ISREG(status.st_mode):
        return Job(path, error=f"{path}: not a regular file")
    # The time of the last change of status catches a copy that kept the old modification time.
    return Job(path, status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}")
