import errno

import pytest

from limner.attempts import attempt, try_each
from limner.errors import ImageError, MissingExtraError, ModelError, UsageError, WriteError


def throw(item):
    if isinstance(item, BaseException):
        raise item
    return item


@pytest.mark.parametrize("threads", [1, 3])
def test_each_failure_takes_its_place_and_names_its_input_once(threads):
    errors = [
        ImageError("a.jpg: cut short"),
        ImageError("cut short"),
        PermissionError(errno.EACCES, "Permission denied", "a.jpg"),
        PermissionError(errno.EACCES, "Permission denied", "a.pts"),
        MemoryError(),
        KeyError("tag"),
    ]
    first, *failures, last = try_each(throw, [1, *errors, 2], threads=threads)
    assert (first, [failure.item for failure in failures], last) == (1, errors, 2)
    assert [failure.message("a.jpg") for failure in failures] == [
        "a.jpg: cut short",
        "a.jpg: cut short",
        "a.jpg: Permission denied",
        "a.jpg: a.pts: Permission denied",
        "a.jpg: there is not enough memory",
        "a.jpg: KeyError: 'tag'",
    ]


@pytest.mark.parametrize(
    "kind", [UsageError, ModelError, WriteError, MissingExtraError, KeyboardInterrupt]
)
def test_what_would_spoil_every_input_ends_the_loop(kind):
    with pytest.raises(kind):
        attempt(throw, kind())
