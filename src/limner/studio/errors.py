"""Errors that the page tells apart, and their HTTP statuses."""

from limner.errors import LimnerError


class GoneError(LimnerError):
    """What the page names is not here, or no longer."""

    status = 404


class OutsideError(LimnerError):
    """A path leads out of the collection."""

    status = 403


class ConflictError(LimnerError):
    """A landmark file has changed since the page read it."""

    status = 409
