"""Names for what is written about each image: its own path, mirrored, and never another's."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from limner.collection.walk import folder_of
from limner.files import absolute, deepest_folder
from limner.formats.names import is_url, url_slug
from limner.jobs import Job
from limner.outputs import mirrored_names
from limner.runs.inputs import is_document
from limner.runs.journal import Journal, digest

# Leaves room, in the 255 bytes of a file's name, for a page, a number and a suffix.
_LONGEST = 200
_LIKE_A_PAGE = re.compile(r"\.page\d+$", re.IGNORECASE)


def common_folder(inputs: Iterable[str]) -> Path | None:
    """The deepest folder that holds all the local images."""
    local = (given for given in inputs if not is_url(given) and not is_document(given))
    return deepest_folder(absolute(folder_of(given)) for given in local)


def claim_name(job: Job, root: Path | None, journal: Journal) -> str:
    """A relative path without suffix. It stays this image's for as long as the journal lives."""
    owner = owner_of(job)
    if job.remote:
        url = (job.placement and job.placement.service) or job.image
        return marked(url_slug(url), owner)
    names = list(islice(mirrored_names(job.image, root), 2))
    for name in names:
        if is_usable(name.name) and journal.claim_name(str(name), owner):
            return str(name)
    return str(names[0].parent / marked(names[0].name[:40], owner))


def is_usable(name: str) -> bool:
    return len(os.fsencode(name)) <= _LONGEST and not _LIKE_A_PAGE.search(name)


def marked(name: str, owner: int) -> str:
    """A name that no other owner has."""
    return f"{name}-{owner % 16**12:012x}"


def owner_of(job: Job) -> int:
    """The same for one image however its path is spelt."""
    return digest(identity(job) if job.remote else str(absolute(job.image)))


def identity(job: Job) -> str:
    """What tells a job from every other, in this run and the next."""
    if not (on := job.placement):
        return job.image
    turn = "" if on.rotation == "0" else f" {on.rotation}"
    return f"{job.image} {on.canvas} {on.manifest} {list(on.target)} {on.region}{turn}"
