"""Errors that the page tells apart, and their HTTP statuses."""

from limner.errors import LimnerError


class GoneError(LimnerError):
    """What the page names is not here, or no longer. `lost` is the id, if it is an image."""

    status = 404

    def __init__(self, message: str, lost: str | None = None) -> None:
        super().__init__(message)
        self.lost = lost


class OutsideError(LimnerError):
    """A path leads out of the collection."""

    status = 403


class ConflictError(LimnerError):
    """What the page asks has been overtaken: by a changed landmark file, or a newer preview."""

    status = 409
