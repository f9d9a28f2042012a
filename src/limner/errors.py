"""Errors whose message is written for the user. The command line prints them as one line."""

from collections.abc import Iterator
from contextlib import contextmanager

_NO_SUCH_DLL = 126


class LimnerError(Exception):
    """The base of every error that limner raises on purpose."""


class UsageError(LimnerError, ValueError):
    """An argument or option is wrong."""


class ImageError(LimnerError, ValueError):
    """An image cannot be read."""


class FormatError(LimnerError, ValueError):
    """A landmark file, table or manifest cannot be read."""


class ModelError(LimnerError, ValueError):
    """A model file is missing, damaged or of the wrong kind."""


class NoFaceError(LimnerError, ValueError):
    """A job that needs a face got none."""


class LibraryError(LimnerError, ImportError):
    """A library that limner needs cannot be loaded."""


class MissingExtraError(LibraryError):
    """A feature needs an optional dependency."""


class WriteError(LimnerError, OSError):
    """A file cannot be written. It has the `errno`, `strerror` and `filename` of an `OSError`."""

    def __str__(self) -> str:
        return f"cannot write {self.filename}: {self.strerror}"


def reason_of(error: Exception, path: object) -> str:
    """What an error says of a file, without the file's name."""
    return getattr(error, "strerror", None) or str(error).removeprefix(f"{path}: ")


def load_failure(error: ImportError | OSError) -> str:
    """One line on a library that cannot be loaded, with the cure where it is known."""
    text = str(error).strip() or type(error).__name__
    # Python's words for a missing DLL, and Windows' own number for it.
    if "DLL load failed" in text or getattr(error, "winerror", None) == _NO_SUCH_DLL:
        return (
            "a library needs Microsoft's Visual C++ runtime: install it from "
            f"https://aka.ms/vs/17/release/vc_redist.x64.exe ({text.splitlines()[-1]})"
        )
    if isinstance(error, ImportError):
        return f"a library cannot be loaded, so install limner again ({text.splitlines()[-1]})"
    return text


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import inside the block into one line that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra ({error.name} is missing). "
            f'In limner\'s folder, run: pip install ".[{extra}]"'
        ) from error
