"""A study's results as tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from limner.collection.sitters import Collection, Sitter, points_of
from limner.shape.proportions import PROPORTIONS
from limner.shape.signature import SIGNATURE_NAMES, signature
from limner.study.analysis import Study
from limner.study.artist import distances
from limner.study.trends import Timeline


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def signature_table(collection: Collection, style: np.ndarray | None = None) -> Table:
    """Each face's 99 values, from `limner.signature`, and any `(N, K)` style signatures."""
    sitters = collection.sitters
    values, names = signature(points_of(sitters)), list(SIGNATURE_NAMES)
    if style is not None:
        values = np.hstack([values, style])
        names += [f"style:{index + 1}" for index in range(style.shape[1])]
    rows = [[*_identity(s), *_rounded(row, 5)] for s, row in zip(sitters, values, strict=True)]
    return Table([*_identity_header(collection), *names], rows)


def study_tables(study: Study, timeline: Timeline) -> dict[str, Table]:
    """Every table that has rows, by the name of its file."""
    collection = study.collection
    left_out = [[entry.name, entry.reason] for entry in collection.left_out]
    tables = {
        "works": _works(study),
        "departures": _departures(study),
        "distances": _distances(study),
        "signatures": signature_table(collection),
        "attribution": _attribution(study),
        "accuracy": _accuracy(study),
        "atlas": _atlas(study),
        "trends": _trends(timeline, collection.by),
        "left-out": Table(["file", "reason"], left_out),
        "mismatches": Table(["mismatch"], [[line] for line in collection.catalogue.mismatches]),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _identity_header(collection: Collection) -> list[str]:
    return ["file", "face", collection.by]


def _identity(sitter: Sitter) -> list[object]:
    return [sitter.work.name, sitter.number, sitter.group]


def _rounded(values: Sequence[float] | np.ndarray, digits: int) -> list[float]:
    return np.round(np.asarray(values, float), digits).tolist()


def _works(study: Study) -> Table:
    identity = _identity_header(study.collection)
    own = ["mid_year", "points_from", "score", "confidence", "turn", "tilt", *PROPORTIONS]
    given = dict.fromkeys(name for sitter in study.sitters for name in sitter.work.fields)
    columns = [name for name in given if name not in (*identity, *own)]
    rows = []
    for sitter, proportions in zip(study.sitters, study.proportions, strict=True):
        face, work = sitter.face, sitter.work
        rows.append([
            *_identity(sitter),
            *(work.value(name) for name in columns),
            "" if work.year is None else work.year,
            "landmark file" if sitter.from_file else "detection",
            *_rounded([face.score, face.confidence.mean()], 3),
            *_rounded([face.turn, face.tilt, *proportions], 1),
        ])  # fmt: skip
    return Table([*identity, *columns, *own], rows)


def _departures(study: Study) -> Table:
    rows = [
        [name, artist.n_faces, d.measure, *_rounded([d.percent, d.low, d.high], 1), d.words]
        for name, artist in study.artists.items()
        for d in artist.departures()
    ]
    return Table([study.collection.by, "faces", "measure", "percent", "low", "high", "words"], rows)


def _distances(study: Study) -> Table:
    rows = []
    if len(study.groups) > 1:
        matrix = distances(list(study.artists.values()))
        rows = [[name, *_rounded(row, 2)] for name, row in zip(study.groups, matrix, strict=True)]
    return Table([study.collection.by, *study.groups], rows)


def _attribution(study: Study) -> Table:
    header, rows = _identity_header(study.collection), [_identity(s) for s in study.sitters]
    for kind in study.kinds:
        if (probabilities := study.probabilities(kind)) is None:
            return Table(header, [])
        header += [f"{kind}_first", f"{kind}_probability"]
        for row, chances in zip(rows, probabilities, strict=True):
            row += [study.groups[chances.argmax()], round(float(chances.max()), 3)]
    return Table(header, rows)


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


def _trends(timeline: Timeline, by: str) -> Table:
    rows = [
        [t.group or "", t.measure, len(t.years), *_rounded([*t.period, *t.per_decade], 3)]
        for t in timeline.trends
    ]
    return Table([by, "measure", "faces", "from", "to", "per_decade", "low", "high"], rows)
