"""The command line. Each command is a module that parses, calls the library and presents.

Nothing slow is imported before `main` can catch Ctrl-C.
"""

import errno
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from limner.errors import LimnerError, UsageError, WriteError, load_failure

if TYPE_CHECKING:
    import typer

# Module `limner.cli.NAME` has a `command`: a function, or a `typer.Typer` of sub-commands.
COMMANDS = (
    "demo", "detect", "evaluate", "convert", "artist", "average", "signature", "similar", "study",
    "compare", "repeats", "sheet", "stylize", "sketch", "studio", "augment", "train",
)  # fmt: skip


def build_app(names: tuple[str, ...] = COMMANDS) -> "typer.Typer":
    """The application, with the named commands."""
    import typer

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    def show_version(asked: bool) -> None:
        if asked:
            from importlib.metadata import version

            typer.echo(f"limner {version('limner')}")
            raise typer.Exit

    @app.callback()
    def root(
        version: Annotated[
            bool, typer.Option("--version", callback=show_version, help="Print the version.")
        ] = False,
    ) -> None:
        """Find and measure the faces in art."""

    for name in names:
        command = importlib.import_module(f"limner.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Exit status: 0 done, 1 some input failed, 2 wrong usage, 130 Ctrl-C."""
    try:
        with _quiet_on_ctrl_c(ends_process=arguments is None):
            _run(sys.argv[1:] if arguments is None else arguments)
    except (LimnerError, OSError, ImportError, MemoryError) as error:
        from limner.cli._shared import say

        say(f"limner: {_message(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _run(arguments: list[str]) -> None:
    from limner.cli._shared import telling_warnings

    # A name that the console cannot show is escaped, not an error.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Only the command that runs is imported, so that it starts at once.
    chosen = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        with telling_warnings():
            build_app(chosen or COMMANDS)(arguments, prog_name="limner")
    finally:
        _flush_output()


def _message(error: Exception) -> str:
    if isinstance(error, LimnerError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        import tempfile

        # Every other write names its path.
        return f"cannot write standard output, or in {tempfile.gettempdir()}: {error.strerror}"
    if isinstance(error, ImportError | OSError):
        return load_failure(error)
    return "there is not enough memory"


def _flush_output() -> None:
    """A full disk shows here, with a message, and not once more as Python ends."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader has had enough, as `head` does.
            sys.exit(1)
        raise WriteError(error.errno, error.strerror, "standard output") from error


@contextmanager
def _quiet_on_ctrl_c(*, ends_process: bool) -> Iterator[None]:
    """After Ctrl-C, any error is exit status 130: a library that is loading may disguise it."""
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    # A shell has jobs in the background ignore it.
    ours = ends_process and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    try:
        if ours:
            signal.signal(signal.SIGINT, interrupt)
        yield
    except BaseException as error:
        # The studio takes Ctrl-C as its way to end well.
        if isinstance(error, KeyboardInterrupt) or (pressed and getattr(error, "code", 1) != 0):
            sys.exit(130)
        raise
    finally:
        if ours:  # While Python ends, nothing is left to save.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
