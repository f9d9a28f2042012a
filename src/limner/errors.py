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


def reason_of(error: Exception, name: object) -> str:
    """What an error says of a file, without that file's name."""
    if isinstance(error, OSError) and error.strerror:
        other = error.filename is not None and str(error.filename) != str(name)
        return f"{error.filename}: " * other + error.strerror
    if isinstance(error, LimnerError):
        return str(error).removeprefix(f"{name}: ")
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return f"{type(error).__name__}: {error!s:.200}"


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
