"""The command line. Each command is a module that parses, calls the library and presents."""

import importlib
import io
import sys
from typing import Annotated

import typer

from limner.errors import LimnerError, UsageError

# Module `limner.cli.NAME` has a `command`: a function, or a `typer.Typer` of sub-commands.
COMMANDS = (
    "demo", "detect", "evaluate", "convert", "artist", "average", "signature", "similar", "study",
    "stylize", "sketch", "studio", "augment", "train",
)  # fmt: skip


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"limner {version('limner')}")
        raise typer.Exit


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """The application, with the named commands."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def root(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, help="Print the version.")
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
    """Run one command. Exit status: 0 done, 1 some input failed, 2 wrong usage."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # A name that the console cannot show is escaped, not an error.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Only the command that runs is imported, so that it starts at once.
    chosen = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        build_app(chosen or COMMANDS)(arguments, prog_name="limner")
    except (LimnerError, OSError) as error:
        print(f"limner: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
