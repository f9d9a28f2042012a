"""`limner evaluate`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from limner.errors import UsageError


def command(
    labelled: Annotated[
        Path,
        Argument(
            help="Images with .pts or .ljson beside them, a folder with COCO's boxes.json, "
            "or one file of labels."
        ),
    ],
    model: Annotated[
        str | None, Option(help="accurate (the default), fast, cpr, or a model's path.")
    ] = None,
    fit: Annotated[str | None, Option(help="E, EC, ECT, ECpTp:jaw or ECpTp:out.")] = None,
    unaided: Annotated[
        bool, Option("--unaided", help="Find the faces too; a missed face is a failure.")
    ] = False,
    predictions: Annotated[
        Path | None, Option(help="Score another tool's saved faces: a file or a folder.")
    ] = None,
    points: Annotated[
        str | None, Option(help="The points that the labels cover, such as 30,36-47,48,54.")
    ] = None,
    by: Annotated[
        str, Option(help="The normaliser: inter-ocular, inter-pupil or box-diagonal.")
    ] = "inter-ocular",
    finder: Annotated[
        bool, Option("--finder", help="Score the face finder on COCO boxes.")
    ] = False,
    no_faces: Annotated[
        bool, Option("--no-faces", help="These works show no face: count the false ones.")
    ] = False,
    category: Annotated[
        str | None, Option(help="The COCO boxes that count; by default, face and head.")
    ] = None,
    origin: Annotated[int, Option(min=0, max=1, help="The first pixel in .pts files.")] = 1,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for plots, tables and worst faces.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    threads: Annotated[int | None, Option(min=1, help="By default, one for each core.")] = None,
) -> None:
    """Score landmarks, or the face finder, against labels."""
    from limner.api.evaluate import evaluate, evaluate_finder
    from limner.collection.labelled import read_labelled
    from limner.evaluation.partial import parse_indices

    if predictions and (model or fit):
        raise UsageError("--predictions runs no model: leave out --model and --fit")
    if output and output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file: the output is a folder")
    shared: dict[str, Any] = {
        "model": model or "accurate",
        "predictions": predictions,
        "threads": threads,
    }
    only_boxes = (labelled / "boxes.json").is_file() and not any(read_labelled(labelled))
    result: Any
    if finder or no_faces or category or (only_boxes and points is None):
        if fit or points:
            raise UsageError("--fit and --points are for landmarks, not for scoring the finder")
        result = evaluate_finder(labelled, no_faces=no_faces, category=category, **shared)
        describe = _finder_lines
    else:
        indices = None if points is None else parse_indices(points)
        result = evaluate(
            labelled, fit=fit, unaided=unaided, points=indices, by=by, origin=origin, **shared
        )
        describe = _landmark_lines

    summary = result.summary()
    typer.echo(json.dumps(summary) if as_json else "\n".join(describe(summary)))
    if output:
        from limner.evaluation.report import write_report

        names = ", ".join(path.name for path in write_report(result, output))
        print(f"Wrote {names} in {output}", file=sys.stderr)
    for message in result.unreadable:
        print(f"limner: left out {message}", file=sys.stderr)
    if result.unreadable:
        raise typer.Exit(1)


def _figure(value: float | None, digits: int = 2) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def _landmark_lines(scores: dict[str, Any]) -> Iterator[str]:
    low, high = map(_figure, scores["nme_interval"])
    by = scores["normaliser"]
    yield f"Faces found    {scores['found']} of {scores['faces']}, on {scores['points']} points"
    if scores["unscored"]:
        yield f"Not scored     {scores['unscored']}, whose labels lack the {by} length"
    yield f"NME, %         {_figure(scores['nme'])} {by} (95% interval {low} to {high})"
    others = (f"{_figure(nme)} {name}" for name, nme in scores["nme_by"].items() if name != by)
    yield f"               {', '.join(others)}"
    yield f"AUC at 8%      {_figure(scores['auc'], 3)}"
    yield f"Failures       {_figure(scores['failure_rate'], 1)}% are missed or over 8%"
    yield f"Usable         {_figure(scores['usable'], 1)}%"
    if (correlation := scores["confidence_correlation"]) is not None:
        yield f"Confidence     {correlation:.2f} rank correlation with the error"
    yield "\n  NME  Feature"
    for name, nme in scores["per_feature"].items():
        yield f"{_figure(nme):>5}  {name.replace('_', ' ')}"
    if len(scores["per_artist"]) > 1:
        yield "\n  NME     KL  Found  Artist"
        for name, own in scores["per_artist"].items():
            yield f"{_figure(own['nme']):>5}  {_figure(own['kl']):>5}  {own['found']:>5}  {name}"


def _finder_lines(scores: dict[str, Any]) -> Iterator[str]:
    yield f"Images         {scores['images']}"
    if scores["heads"]:
        yield f"Heads found    {scores['found']} of {scores['heads']}: {scores['heads_found']:.1f}%"
    unmarked = " (unmarked heads count here too)" if scores["heads"] else ""
    false, rate = scores["false_faces"], scores["false_per_100"]
    yield f"False faces    {false}: {rate:.1f} per 100 works{unmarked}"
