"""`limner detect`."""

import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from limner.errors import UsageError
from limner.progress import track

if TYPE_CHECKING:
    from limner.runs.settings import Outcome

Format = StrEnum("Format", ["jsonl", "csv", "pts", "ljson", "coco", "dlib", "iiif"])
Engine = StrEnum("Engine", ["local", "ray"])

_SPREAD = "Workers"
_WEB = "URLs and IIIF"


def command(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="Images, folders, globs, URLs, IIIF manifests or collections; - reads a list of "
            "them from standard input.",
        ),
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Write here, not to standard output. The same command again resumes the run.",
        ),
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(
            case_sensitive=False,
            help="pts, ljson and iiif fill a folder. By default jsonl, or what .csv or .xml says.",
        ),
    ] = None,
    draw: Annotated[
        str | None, typer.Option(metavar="DIR", help="Save each image with its points drawn on.")
    ] = None,
    crops: Annotated[
        str | None, typer.Option(metavar="DIR", help="Save each face, upright and centred.")
    ] = None,
    crop_size: Annotated[int, typer.Option(min=16, max=4096, help="The side of a crop.")] = 256,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="accurate, fast, cpr, or the path of a model.")
    ] = "accurate",
    fit: Annotated[
        str | None,
        typer.Option(
            metavar="STEPS",
            help="How points are taken from the heat maps: E, EC, ECT, ECpTp:jaw or ECpTp:out.",
        ),
    ] = None,
    max_faces: Annotated[
        int | None, typer.Option(min=1, help="Keep only this many of the largest faces.")
    ] = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Replace results and landmark files that are in the way."),
    ] = False,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=4096, help="By default, one a core.", rich_help_panel=_SPREAD),
    ] = None,
    engine: Annotated[
        Engine, typer.Option(help="Processes on this machine, or Ray.", rich_help_panel=_SPREAD)
    ] = Engine.local,
    ray_address: Annotated[
        str | None,
        typer.Option(
            envvar="RAY_ADDRESS",
            help="The cluster for --engine ray; by default, one is started here.",
            rich_help_panel=_SPREAD,
        ),
    ] = None,
    connections: Annotated[
        int | None,
        typer.Option(
            min=1, max=1024, help="Images fetched at once; by default 4.", rich_help_panel=_WEB
        ),
    ] = None,
    timeout: Annotated[
        float,
        typer.Option(
            min=0.01, max=3600, help="Seconds to wait for a silent server.", rich_help_panel=_WEB
        ),
    ] = 30,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST",
            help="A private host that manifests may lead to; repeat it for more.",
            rich_help_panel=_WEB,
        ),
    ] = None,
) -> None:
    """Find the faces in images, and place 68 points on each."""
    from limner.runs.destination import Destination
    from limner.runs.listed import given_inputs
    from limner.runs.runner import Parallelism, count_jobs, run
    from limner.runs.settings import Settings

    if "" in (*inputs, output, draw, crops):
        raise UsageError("a path is empty")
    started = time.monotonic()
    destination = Destination.choose(output, format and format.value)
    settings = Settings(
        model, fit, max_faces, draw, crops, crop_size, force, timeout, allow_host or ()
    )
    spread = Parallelism(engine.value, workers, connections, ray_address)
    counts: Counter[str] = Counter()
    with (
        given_inputs(inputs) as given,
        closing(run(given, destination, settings, spread)) as outcomes,
    ):
        total = count_jobs(given, settings) if sys.stderr.isatty() else None
        try:
            _count(track(outcomes, "Detecting", total=total), counts)
        except KeyboardInterrupt:
            again = " The same command goes on from there." if destination.journal_path else ""
            print(f"Stopped after {_some(counts['images'], 'image')}.{again}", file=sys.stderr)
            raise typer.Exit(130) from None
    print(_summary(counts, time.monotonic() - started), file=sys.stderr)
    raise typer.Exit(1 if counts["failed"] else 0)


def _count(outcomes: Iterable["Outcome"], counts: Counter[str]) -> None:
    for outcome in outcomes:
        images = outcome.lines.count("\n")
        counts["images"] += images
        counts["faces"] += outcome.faces
        counts["reused"] += images * outcome.reused
        counts["failed"] += min(len(outcome.problems), images)
        for problem in outcome.problems:
            # Names come from disks and manifests, and must not steer the terminal.
            shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in problem)
            print(f"limner: {shown}", file=sys.stderr)


def _summary(counts: Counter[str], seconds: float) -> str:
    if not counts["images"]:
        return "No images were found."
    parts = [f"{_some(counts['faces'], 'face')} in {_some(counts['images'], 'image')}"]
    if counts["reused"]:
        parts.append(f"{counts['reused']:,} done earlier")
    if counts["failed"]:
        parts.append(f"{counts['failed']:,} failed")
    return f"{', '.join(parts)} ({seconds:.1f} s)"


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
