"""`limner detect`."""

import time
from typing import Annotated, Literal, cast

import typer

from limner.cli import _shared as shared
from limner.runs.settings import Engine, Fit, RunFormat

_WORKERS = "Workers"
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
        RunFormat | None,
        typer.Option(
            case_sensitive=False,
            help="pts, ljson and iiif fill a folder. By default jsonl, or what .csv, .xlsx or .xml "
            "says.",
        ),
    ] = None,
    metadata: shared.Metadata = None,
    draw: Annotated[
        str | None, typer.Option(metavar="DIR", help="Save each image with its points drawn on.")
    ] = None,
    crops: Annotated[
        str | None, typer.Option(metavar="DIR", help="Save each face, upright and centred.")
    ] = None,
    template: Annotated[
        Literal["ffhq", "arcface"] | None,
        typer.Option(case_sensitive=False, help="Align the crops as FFHQ's or ArcFace's are."),
    ] = None,
    crop_size: Annotated[
        int | None,
        typer.Option(min=16, max=4096, help="A crop's side: by default 256, or the template's."),
    ] = None,
    model: shared.Model = "accurate",
    min_score: shared.MinScore = 0.5,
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
        typer.Option(min=1, max=4096, help="By default, one a core.", rich_help_panel=_WORKERS),
    ] = None,
    engine: Annotated[
        Engine, typer.Option(help="Processes on this machine, or Ray.", rich_help_panel=_WORKERS)
    ] = "local",
    ray_address: Annotated[
        str | None,
        typer.Option(
            envvar="RAY_ADDRESS",
            help="The cluster for --engine ray; by default, one is started here.",
            rich_help_panel=_WORKERS,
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
    from limner.api.running import run_detection
    from limner.runs.listed import given_inputs
    from limner.runs.summary import RunSummary, counted

    started, so_far, told = time.monotonic(), RunSummary(), 0

    def tell(summary: RunSummary) -> None:
        nonlocal so_far, told
        for problem in summary.problems[told:]:
            shared.say(f"limner: {problem}")
        so_far, told = summary, len(summary.problems)

    try:
        with given_inputs(inputs) as given:
            summary = run_detection(
                given, "-" if output is None else output, format=format, metadata=metadata,
                draw=draw, crops=crops, crop_size=crop_size, template=template, model=model,
                fit=cast("Fit | None", fit), min_score=min_score, max_faces=max_faces, force=force,
                workers=workers, engine=engine, ray_address=ray_address, connections=connections,
                timeout=timeout, allow_hosts=allow_host or (), progress=tell,
            )  # fmt: skip
    except KeyboardInterrupt:
        again = " The same command goes on from there." * (output not in (None, "-"))
        shared.say(f"Stopped after {counted(so_far.images, 'image')}.{again}")
        raise typer.Exit(130) from None
    tell(summary)
    for note in summary.notes:
        shared.say(note)
    shared.say(
        f"{summary} ({time.monotonic() - started:.1f} s)" if summary.images else f"{summary}."
    )
    raise typer.Exit(1 if summary.problems else 0)
