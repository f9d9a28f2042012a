"""Resumable runs."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from limner.api.checks import check_choice, check_counts, check_score
from limner.collection.walk import each_input
from limner.errors import UsageError
from limner.files import StrPath
from limner.geometry.alignment import Template
from limner.progress import is_watched, track
from limner.runs.destination import Destination
from limner.runs.listed import ListedInputs
from limner.runs.runner import Parallelism, count_jobs, run
from limner.runs.settings import Engine, Fit, RunFormat, Settings
from limner.runs.summary import RunSummary


def run_detection(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    format: RunFormat | None = None,
    metadata: StrPath | None = None,
    draw: StrPath | None = None,
    crops: StrPath | None = None,
    crop_size: int | None = None,
    template: Template | None = None,
    model: StrPath = "accurate",
    fit: Fit | None = None,
    min_score: float = 0.5,
    max_faces: int | None = None,
    force: bool = False,
    workers: int | None = None,
    engine: Engine = "local",
    ray_address: str | None = None,
    connections: int | None = None,
    timeout: float = 30,
    allow_hosts: Sequence[str] = (),
    progress: Callable[[RunSummary], None] | None = None,
) -> RunSummary:
    """Do what `limner detect INPUTS -o OUTPUT` does. The same call again resumes the run.

    Args:
        inputs: images, folders, globs, URLs and IIIF documents.
        output: a file; a folder for "pts", "ljson" and "iiif"; or "-" for standard output.
        format: by default "jsonl", or what the suffix .csv, .tsv, .xlsx or .xml says.
        metadata: a CSV or xlsx table, whose row for each image joins its results.
        draw, crops: the folders for overlays, and for aligned faces.
        template: align the crops as for "ffhq" or "arcface", not by a square round the face.
        force: replace results that limner did not write, or that were made with other settings.
        workers: how many images are measured at once; by default, one for each core.
        connections: how many remote images are fetched at once.
        timeout: the seconds to wait for a server that says nothing.
        allow_hosts: private hosts that a IIIF manifest may lead to.
        progress: called with the summary so far, after each image. Raise in it to stop the run.
    """
    check_counts(crop_size=crop_size, max_faces=max_faces, workers=workers, connections=connections)
    check_score(min_score)
    check_choice("engine", engine, Engine)
    if format is not None:
        check_choice("format", format, RunFormat)
    if template is not None:
        check_choice("template", template, Template)
        if crops is None:
            raise UsageError("a template aligns crops: name their folder too, with --crops")
    given = _as_names(inputs)
    if "" in given or "" in (output, draw, crops):
        raise UsageError("a path is empty")
    settings = Settings(
        model=os.fspath(model),
        fit=fit,
        max_faces=max_faces and int(max_faces),
        min_score=float(min_score),
        draw=None if draw is None else os.fspath(draw),
        crops=None if crops is None else os.fspath(crops),
        crop_size=crop_size and int(crop_size),
        template=template,
        force=force,
        timeout=timeout,
        allow_hosts=[allow_hosts] if isinstance(allow_hosts, str) else list(allow_hosts),
    )
    destination = Destination.choose(output, format)
    parallelism = Parallelism(engine, workers, connections, ray_address)
    summary = RunSummary()
    table = None if metadata is None else Path(metadata)
    total = count_jobs(given, settings) if is_watched() else None
    with closing(run(given, destination, settings, parallelism, table, summary)) as jobs:
        for _ in track(jobs, "Detecting", total=total):
            if progress:
                progress(summary)
    return summary


def _as_names(inputs: StrPath | Iterable[StrPath]) -> Iterable[str]:
    """A run reads its inputs more than once. A list that waits on disk stays there."""
    if isinstance(inputs, ListedInputs):
        return inputs
    try:
        return [os.fspath(given) + "" for given in each_input(inputs)]
    except TypeError as error:
        raise UsageError("a run takes paths and URLs: for pixels, use detect_many") from error
