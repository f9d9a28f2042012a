"""`limner evaluate`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from limner.cli._shared import Force, MinScore, say
from limner.errors import UsageError
from limner.files import printable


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
    min_score: MinScore = 0.5,
    predictions: Annotated[
        Path | None, Option(help="Score another tool's saved faces: a file or a folder.")
    ] = None,
    points: Annotated[
        str | None, Option(help="The points that the labels cover, such as 30,36-47,48,54.")
    ] = None,
    by: Annotated[
        str | None,
        Option(
            help="The normaliser: inter-ocular, inter-pupil, box-diagonal or box-side. By default "
            "the first, or the last if no label has both eyes."
        ),
    ] = None,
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
    force: Force = False,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    threads: Annotated[int | None, Option(min=1, help="By default, one for each core.")] = None,
) -> None:
    """Score landmarks, or the face finder, against labels."""
    from limner.api.evaluate import evaluate, evaluate_finder
    from limner.collection.labelled import read_labelled
    from limner.evaluation.partial import parse_indices
    from limner.outputs import Outputs

    if predictions and (model or fit):
        raise UsageError("--predictions runs no model: leave out --model and --fit")
    if output and output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file: the output is a folder")
    shared: dict[str, Any] = {
        "model": model or "accurate",
        "min_score": min_score,
        "predictions": predictions,
        "threads": threads,
    }
    only_boxes = (labelled / "boxes.json").is_file() and not any(read_labelled(labelled))
    finder = finder or no_faces or bool(category) or (only_boxes and points is None)
    outputs = Outputs(force=force, inputs=filter(None, (labelled, predictions)))
    if output:
        from limner.evaluation.report import report_paths, write_scores

        # A check apart, so that a sheet that is not written this time still counts as stale.
        Outputs(force=force).check(*report_paths(output, finder=finder))
    result: Any
    if finder:
        if fit or points:
            raise UsageError("--fit and --points are for landmarks, not for scoring the finder")
        result = evaluate_finder(labelled, no_faces=no_faces, category=category, **shared)
    else:
        shared |= {
            "fit": fit,
            "by": by,
            "points": None if points is None else parse_indices(points),
        }
        result = evaluate(labelled, unaided=unaided, origin=origin, **shared)

    if as_json:
        typer.echo(json.dumps(result.summary()))
    else:
        typer.echo("\n".join([str(result), *([] if finder else _tables(result.summary()))]))
    if output:
        names = ", ".join(path.name for path in write_scores(result, output, outputs))
        say(f"Wrote {names} in {output}")
    for message in result.unreadable:
        say(f"limner: left out {message}")
    if result.unreadable:
        raise typer.Exit(1)


def _tables(scores: dict[str, Any]) -> Iterator[str]:
    from limner.evaluation.landmarks import figure

    yield "\n  NME  Feature"
    for name, nme in scores["per_feature"].items():
        yield f"{figure(nme):>5}  {name.replace('_', ' ')}"
    if len(scores["per_artist"]) > 1:
        yield "\n  NME     KL  Found  Artist"
        for name, own in scores["per_artist"].items():
            nme, kl = figure(own["nme"]), figure(own["kl"])
            yield f"{nme:>5}  {kl:>5}  {own['found']:>5}  {printable(name)}"
