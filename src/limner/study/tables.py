"""A study's results as tables."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from limner.collection.sitters import Collection, Sitter, faces_of
from limner.shape.proportions import PROPORTIONS
from limner.shape.signature import SIGNATURE_NAMES, signature
from limner.study.analysis import Study
from limner.study.findings import Findings
from limner.study.poses import VIEWS, cheek_of, view_of
from limner.study.repeats import Repeat
from limner.study.statistics import LEVEL


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def signature_table(collection: Collection, style: np.ndarray | None = None) -> Table:
    """Each face's 99 values, from `limner.signature`, and any `(N, K)` style signatures."""
    sitters = collection.sitters
    values, names = signature(faces_of(sitters)), list(SIGNATURE_NAMES)
    if style is not None:
        values = np.hstack([values, style])
        names += [f"style:{index + 1}" for index in range(style.shape[1])]
    rows = [[*_identity(s), *_rounded(row, 5)] for s, row in zip(sitters, values, strict=True)]
    return Table([*_identity_header(collection), *names], rows)


def repeats_table(repeats: Sequence[Repeat]) -> Table:
    """A row for each pair."""
    return Table(Repeat.COLUMNS, [list(repeat.summary().values()) for repeat in repeats])


def study_tables(findings: Findings) -> dict[str, Table]:
    """Every table that has rows, by the name of its file."""
    study, collection = findings.study, findings.study.collection
    left_out = [[entry.name, entry.reason] for entry in collection.left_out]
    tables = {
        "works": _works(study),
        "contrasts": _contrasts(findings),
        "departures": _departures(findings),
        "distances": _distances(findings),
        "distance-floors": _floors(findings),
        "poses": _poses(findings),
        "signatures": signature_table(collection),
        "attribution": _attribution(study),
        "accuracy": _accuracy(study),
        "atlas": _atlas(study),
        "trends": _trends(findings),
        "left-out": Table(["file", "reason"], left_out),
        "mismatches": Table(["mismatch"], [[line] for line in collection.catalogue.mismatches]),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _identity_header(collection: Collection) -> list[str]:
    return ["file", "face", collection.by]


def _identity(sitter: Sitter) -> list[object]:
    return [sitter.work.name, sitter.number, sitter.group]


def _rounded(values: Sequence[float] | np.ndarray, digits: int) -> list[float | str]:
    """An empty cell for what is not known."""
    numbers = (np.round(np.asarray(values, float), digits) + 0.0).tolist()
    return [number if math.isfinite(number) else "" for number in numbers]


def _p(p: float) -> float:
    return float(f"{p:.3g}")


def _works(study: Study) -> Table:
    identity = _identity_header(study.collection)
    own = ["mid_year", "points_from", "score", "confidence", "repeat_of", "view", "cheek"]
    own += ["turn", "nod", "tilt", *PROPORTIONS]
    given = dict.fromkeys(name for sitter in study.sitters for name in sitter.work.fields)
    columns = [name for name in given if name not in (*identity, *own)]
    rows = []
    for index, sitter in enumerate(study.sitters):
        face, work, stand_in = sitter.face, sitter.work, study.designs.stand_ins[index]
        rows.append([
            *_identity(sitter),
            *(work.value(name) for name in columns),
            *_rounded([study.years[index]], 1),
            "landmark file" if sitter.from_file else "detection",
            *_rounded([face.score, face.confidence.mean()], 3),
            study.sitters[stand_in].name * (stand_in != index).item(),
            view_of(face.turn),
            cheek_of(face.turn),
            *_rounded([*face.pose, *study.proportions[index]], 1),
        ])  # fmt: skip
    return Table([*identity, *columns, *own], rows)


def _contrasts(findings: Findings) -> Table:
    rows = [
        [
            group, d.measure, *d.works, *_rounded([d.difference, *d.interval, d.effect], 2),
            _p(d.p), d.clear, d.may_be_pose, f"{d.words} than in the others",
        ]
        for group, comparison in findings.contrasts.items()
        for d in comparison.measures.values()
    ]  # fmt: skip
    columns = "measure works other_works difference low high effect p clear may_be_pose words"
    return Table([findings.study.collection.by, *columns.split()], rows)


def _departures(findings: Findings) -> Table:
    rows = [
        [
            group,
            d.works,
            d.measure,
            *_rounded([d.percent, d.low, d.high], 1),
            d.words,
            _p(d.p),
            d.is_clear,
        ]
        for group, departures in findings.departures.items()
        for d in departures
    ]
    columns = "faces measure percent low high words p clear"
    return Table([findings.study.collection.by, *columns.split()], rows)


def _distances(findings: Findings) -> Table:
    groups, rows = findings.study.groups, []
    if found := findings.closeness:
        rows = [[g, *_rounded(row, 2)] for g, row in zip(groups, found.distances, strict=True)]
    return Table([findings.study.collection.by, *groups], rows)


def _floors(findings: Findings) -> Table:
    rows = [[a, b, *_rounded(lengths, 2), clear] for a, b, *lengths, clear in findings.pairs]
    return Table(["first", "second", "distance", "floor", "clear"], rows)


def _poses(findings: Findings) -> Table:
    rows = []
    for group in (*findings.study.groups, None):
        whole, periods = findings.poses(group)
        for period, poses in {"": whole, **periods}.items():
            rows.append(
                [group or "", period, len(poses), *poses.counts.values(), round(poses.nod, 1)]
            )
    columns = ["period", "works", *VIEWS, "left_cheek", "right_cheek", "median_nod"]
    return Table([findings.study.collection.by, *columns], rows)


def _attribution(study: Study) -> Table:
    header, rows = _identity_header(study.collection), [_identity(s) for s in study.sitters]
    for kind in study.kinds:
        if (probabilities := study.probabilities(kind)) is None:
            return Table(header, [])
        header += [f"{kind}_first", f"{kind}_probability"]
        for row, chances in zip(rows, probabilities, strict=True):
            row += [study.groups[chances.argmax()], round(float(chances.max()), 3)]
    for row, standing in zip(rows, study.standings or (), strict=True):
        row += [standing.verdict or "", round(standing.score, 3)]
    return Table([*header, "verdict", "resemblance"], rows)


def _accuracy(study: Study) -> Table:
    scores = {kind: study.accuracy(kind) for kind in study.kinds}
    scores["scan size and sharpness"] = study.control
    summaries = {name: accuracy.summary() for name, accuracy in scores.items() if accuracy}
    rows = [[name, *summary.values()] for name, summary in summaries.items()]
    return Table(["evidence", *summaries.get("geometry", ())], rows)


def _atlas(study: Study) -> Table:
    header, rows = _identity_header(study.collection), [_identity(s) for s in study.sitters]
    for kind in study.kinds:
        if (atlas := study.atlas(kind)) is None:
            return Table(header, [])
        header += [f"{kind}_x", f"{kind}_y"]
        for row, place in zip(rows, atlas.places, strict=True):
            row += _rounded(place, 4)
    return Table(header, rows)


def _trends(findings: Findings) -> Table:
    timeline = findings.timeline
    rows = [
        [
            t.group, t.measure, len(t.years), *_rounded([*t.period, *t.per_decade], 3),
            _p(timeline.p_of(t)), timeline.p_of(t) < LEVEL,
        ]
        for t in timeline.trends
    ]  # fmt: skip
    columns = "measure faces from to per_decade low high p clear"
    return Table([findings.study.collection.by, *columns.split()], rows)
