"""The report: one self-contained page, and its tables and figures as files."""

import base64
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from limner.collection import sitters as rules
from limner.collection.sitters import Sitter
from limner.drawing import charts
from limner.drawing.figures import FIGURE_FORMATS, colour_of, encode_figure
from limner.drawing.mosaic import mosaic
from limner.drawing.spreads import spread_figure
from limner.errors import UsageError
from limner.files import StrPath, refuse_overwriting, write_atomically
from limner.formats.table import table_text
from limner.images import encode_image
from limner.shape.proportions import PROPORTIONS
from limner.study.analysis import Study
from limner.study.artist import Artist, distances
from limner.study.tables import study_tables
from limner.study.trends import Timeline

# The page shows this many of a long list; the tables hold it all.
MOST_LISTED = 200
MOST_DOUBTFUL = 12
MOST_TRENDS = 8
# An average of fewer faces than this is hardly more than a portrait of one sitter.
FEW_FACES = 5


@dataclass(frozen=True)
class Verdict:
    """A sitter's likeliest groups, with their probabilities."""

    sitter: Sitter
    ranking: list[tuple[str, float]]
    own: float | None


def check_report_path(path: StrPath, figures: str | None = None) -> None:
    """Raise unless `write_report` can write these: call it before long work."""
    if Path(path).is_dir() or Path(path).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path}: name the report's page, such as report.html")
    if figures not in (None, *FIGURE_FORMATS):
        raise UsageError(f"figures are saved as {', '.join(FIGURE_FORMATS)}, not {figures!r}")


def write_report(study: Study, path: StrPath, *, figures: str | None = None) -> Path:
    """Write the page, and its tables as CSV in a folder beside it, which is returned.

    Args:
        figures: "png", "svg" or "pdf", to save each figure in that folder too.
    """
    check_report_path(path, figures)
    report = Report(study)
    folder = Path(path).with_name(f"{Path(path).stem}-files")
    files: dict[Path, str | bytes] = {folder / f"{n}.csv": t for n, t in report.tables.items()}
    if figures:
        for name, draw in report.figures.items():
            files[folder / f"{name}.{figures}"] = encode_figure(draw(), figures)
    files[Path(path)] = report.page()
    for target in files:
        refuse_overwriting(target, study.collection.catalogue.files)
    for target, content in files.items():
        write_atomically(target, content)
    return folder


class Report:
    """What the page shows of a study.

    Attributes:
        tables: the text of each CSV file.
        figures: for each figure that the collection allows, a function that draws it.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.artists = list(study.artists.values())
        self.distances = distances(self.artists) if len(self.artists) > 1 else None
        self.timeline = Timeline(study.collection)
        self.accuracies = {kind: found for kind in study.kinds if (found := study.accuracy(kind))}
        self.atlases = {kind: atlas for kind in study.kinds if (atlas := study.atlas(kind))}
        tables = study_tables(study, self.timeline)
        self.tables = {name: table_text(*table) for name, table in tables.items()}
        self.figures = self._figures()

    def page(self) -> str:
        """The HTML page."""
        study, collection = self.study, self.study.collection
        cards = [self._card(index, artist) for index, artist in enumerate(self.artists)]
        telling = [card for card in cards if card["marked"] and card["artist"].n_faces >= FEW_FACES]
        return _template().render(
            study=study,
            collection=collection,
            by=collection.by,
            cards=cards,
            strongest=sorted(telling, key=lambda card: -np.linalg.norm(card["artist"].mean))[:3],
            closest=self._closest_pairs(),
            accuracies=self.accuracies,
            best=self.accuracies.get(study.kinds[-1]),
            atlases=self.atlases,
            atlas_picture=self._atlas_picture,
            timeline=self.timeline,
            trends=self.timeline.clear_trends()[:MOST_TRENDS],
            repeats=self._repeats(),
            tables=self.tables,
            figures=self.figures,
            **self._verdicts(),
        )

    def _figures(self) -> dict[str, Callable[[], Figure]]:
        groups, figures = self.study.groups, dict[str, Callable[[], Figure]]()
        if self.artists:
            figures["spreads"] = partial(spread_figure, self.artists)
            figures["spreads-5"] = partial(spread_figure, self.artists, points=5)
            figures["averages"] = lambda: charts.gallery_figure(
                {group: self.study.average(group) for group in groups}
            )
        if self.distances is not None:
            figures["distances"] = partial(charts.distance_figure, groups, self.distances)
        if self.timeline.trends:
            figures["time"] = self.timeline.figure
        for kind in self.atlases:
            figures[f"atlas-{kind}"] = partial(self._atlas_figure, kind)
        if self.accuracies:
            counts = self.accuracies[self.study.kinds[-1]].confusion
            curves = {kind: accuracy.reliability() for kind, accuracy in self.accuracies.items()}
            figures["confusion"] = partial(charts.confusion_figure, groups, counts)
            figures["calibration"] = partial(charts.calibration_figure, curves)
        return figures

    def _atlas_picture(self, kind: str) -> np.ndarray:
        colours = [colour_of(group) for group in self.study.truth.tolist()]
        return mosaic(self.study.thumbnails, self.atlases[kind].cells, colours)

    def _atlas_figure(self, kind: str) -> Figure:
        return charts.atlas_figure(self._atlas_picture(kind), self.study.groups)

    def _card(self, index: int, artist: Artist) -> dict[str, Any]:
        departures = artist.departures()
        nearest = []
        if self.distances is not None:
            row = self.distances[index]
            nearest = [(self.artists[i].name, row[i]) for i in np.argsort(row) if i != index][:2]
        return {
            "artist": artist,
            "colour": colour_of(index),
            "average": _picture_uri(self.study.average(artist.name)),
            "departures": {departure.measure: departure for departure in departures},
            "marked": [departure for departure in departures if departure.is_clear],
            "contrasts": self.study.contrasts(artist.name),
            "nearest": nearest,
            "spread": spread_figure([artist], captions=False),
            "five": spread_figure([artist], points=5, captions=False),
        }

    def _closest_pairs(self) -> list[tuple[str, str, float]]:
        if self.distances is None:
            return []
        pairs, groups = np.transpose(np.triu_indices(len(self.artists), 1)), self.study.groups
        nearest = pairs[np.argsort(self.distances[*pairs.T])[:3]]
        return [(groups[a], groups[b], self.distances[a, b]) for a, b in nearest]

    def _verdicts(self) -> dict[str, list[Verdict]]:
        """For the works of no group, and for those that look most like another group's."""
        study = self.study
        probabilities = study.probabilities(study.kinds[-1])
        if probabilities is None:
            return {"unassigned": [], "doubtful": []}

        def verdict(index: int) -> Verdict:
            chances, own = probabilities[index], study.truth[index]
            ranking = [(study.groups[i], chances[i]) for i in np.argsort(-chances)[:3]]
            return Verdict(study.sitters[index], ranking, chances[own] if own >= 0 else None)

        highest = probabilities.max(axis=1)
        known = np.array([len(study.collection.groups.get(s.group, ())) for s in study.sitters])
        misplaced = (known >= FEW_FACES) & (probabilities.argmax(axis=1) != study.truth)
        doubtful = [i for i in np.argsort(-highest) if misplaced[i] and highest[i] > 0.5]
        return {
            "unassigned": [verdict(i) for i in np.flatnonzero(study.truth < 0)[:MOST_LISTED]],
            "doubtful": [verdict(i) for i in doubtful[:MOST_DOUBTFUL]],
        }

    def _repeats(self) -> list[list[str]]:
        names: dict[int, dict[str, None]] = defaultdict(dict)
        for work, sitter in zip(self.study.works, self.study.sitters, strict=True):
            names[work][sitter.work.name] = None
        return [list(files) for files in names.values() if len(files) > 1]


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _picture_uri(pixels: np.ndarray) -> str:
    return _data_uri(encode_image(pixels, ".jpg", quality=90), "image/jpeg")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("limner.study"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        picture=_picture_uri,
        svg=lambda figure: _data_uri(encode_figure(figure), "image/svg+xml"),
        csv=lambda text: _data_uri(text.encode(), "text/csv;charset=utf-8"),
        percent=lambda share: f"{share:.0%}",
    )
    environment.globals.update(
        version=version("limner"),
        proportions=PROPORTIONS,
        rules=rules,
        most_listed=MOST_LISTED,
        few_faces=FEW_FACES,
    )
    return environment.get_template("report.html")
