"""The report: one self-contained page, and its tables and figures as files."""

import base64
import hashlib
import logging
import pickle
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

import jinja2
import numpy as np
from matplotlib.figure import Figure

from limner import __version__
from limner.cache import cached_bytes
from limner.collection import sitters as rules
from limner.collection.sitters import Sitter
from limner.drawing import charts
from limner.drawing.figures import FIGURE_FORMATS, colour_of, encode_figure
from limner.drawing.mosaic import mosaic
from limner.drawing.spreads import spread_figure
from limner.errors import UsageError
from limner.files import StrPath
from limner.formats.table import table_text
from limner.images import encode_image
from limner.outputs import Outputs
from limner.shape.frontal import MOST_TURN
from limner.shape.proportions import PROPORTIONS
from limner.study import closeness, poses
from limner.study.analysis import Study
from limner.study.averages import averaged
from limner.study.comparison import Comparison
from limner.study.findings import Findings
from limner.study.sheets import ends_of
from limner.study.statistics import FEW_WORKS
from limner.study.tables import study_tables
from limner.study.verdicts import Standing

# The page shows this many of a long list; the tables hold it all.
MOST_LISTED = 200
MOST_DOUBTFUL = 12
MOST_TRENDS = 8
END_FACES, END_SIZE = 3, 112
# Raise this when the look of a figure changes.
_FIGURES = 1
_log = logging.getLogger("limner")


@dataclass(frozen=True)
class RankedWork:
    """A face, its standing, and its likeliest groups with their probabilities."""

    sitter: Sitter
    standing: Standing
    ranking: list[tuple[str, float]]


def check_report_path(path: StrPath, figures: str | None = None) -> None:
    """Raise unless `write_report` can write these: call it before long work."""
    if Path(path).is_dir() or Path(path).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path}: name the report's page, such as report.html")
    if figures not in (None, *FIGURE_FORMATS):
        raise UsageError(f"figures are saved as {', '.join(FIGURE_FORMATS)}, not {figures!r}")


def write_report(
    study: Study,
    path: StrPath,
    *,
    figures: Literal["png", "svg", "pdf"] | None = None,
    force: bool = False,
) -> Path:
    """Write the page, and its tables as CSV in a folder beside it, which is returned.

    What an earlier report left in that folder is removed.

    Args:
        figures: a format in which to save each figure in that folder too.
        force: replace files that limner did not write.
    """
    check_report_path(path, figures)
    outputs = Outputs(force=force, inputs=study.collection.catalogue.files)
    outputs.check(path)
    report = Report(study)
    folder = Path(path).with_name(f"{Path(path).stem}-files")
    files: dict[Path, str | bytes] = {folder / f"{n}.csv": t for n, t in report.tables.items()}
    if figures:
        for name, draw in report.figures.items():
            files[folder / f"{name}.{figures}"] = encode_figure(draw(), figures)
    files[Path(path)] = report.page()
    outputs.check(*files)
    for target, content in files.items():
        outputs.write(target, content)
    for kept in outputs.remove_stale(folder.glob("[!.]*")):
        _log.warning("%s is no part of this report; it was kept, as it may be yours", kept)
    return folder


class Report:
    """What the page shows of a study.

    Attributes:
        tables: the text of each CSV file.
        figures: for each figure that the collection allows, a function that draws it.
    """

    def __init__(self, study: Study) -> None:
        self.study, self.findings = study, Findings(study)
        self.accuracies = {kind: found for kind in study.kinds if (found := study.accuracy(kind))}
        self.atlases = {kind: atlas for kind in study.kinds if (atlas := study.atlas(kind))}
        tables = study_tables(self.findings)
        self.tables = {name: table_text(*table) for name, table in tables.items()}
        self.figures = self._figures()
        self.thumbnail = cache(lambda sitter: sitter.close_up().thumbnail(END_SIZE, margin=1.7))

    def page(self) -> str:
        """The HTML page."""
        study = self.study
        return _template().render(
            report=self,
            study=study,
            findings=self.findings,
            collection=study.collection,
            by=study.collection.by,
            best=self.accuracies.get(study.kinds[-1]),
        )

    def leading(self) -> list[Comparison]:
        """The groups that differ from the others, the most marked first."""
        found = [comparison for comparison in self.findings.contrasts.values() if comparison.clear]
        return sorted(found, key=lambda c: (c.clear[0].may_be_pose, -abs(c.clear[0].effect)))

    def ends(self, group: str, measure: str) -> tuple[list[Sitter], list[Sitter]]:
        """A group's faces with the least of a proportion or of nod, and with the most."""
        study, rows = self.study, self.study.rows_of(group)
        columns = dict(zip(PROPORTIONS, study.proportions.T, strict=True), nod=study.poses.nods)
        return ends_of([study.sitters[row] for row in rows], columns[measure][rows], END_FACES)

    def spread(self, group: str, points: int) -> Callable[[], Figure]:
        """What draws the mean and spread on a group's card."""
        return partial(spread_figure, [self.study.artists[group]], points=points, captions=False)

    def averaged(self, group: str) -> int:
        """How many faces a group's average holds."""
        return len(averaged([self.study.sitters[row] for row in self.study.rows_of(group)]))

    def verdict_rates(self) -> dict[str, float] | None:
        """The shares of works with the "right" verdict and a "wrong" one, and of "outsiders"."""
        found = self.study.attribution
        if found is None or np.isinf(threshold := found.resemblance.threshold):
            return None
        right = found.verdicts == found.classifier.truth
        return {
            "right": right.mean(),
            "wrong": (~right & (found.verdicts >= 0)).mean(),
            "outsiders": (found.resemblance.outsiders > threshold).mean(),
        }

    def hit_rates(self) -> list[tuple[str, int, int, int]]:
        """For each group: its works, those that get it as their verdict, and others' that do."""
        found = self.study.attribution
        assert found
        rows = []
        for index, group in enumerate(self.study.groups):
            own, named = found.classifier.truth == index, found.verdicts == index
            rows.append((group, own.sum(), (own & named).sum(), (~own & named).sum()))
        return rows

    def ranked(self) -> tuple[list[RankedWork], list[RankedWork]]:
        """The works of no group; and those whose verdict is a group that they are not filed in."""
        study = self.study
        probabilities, standings = study.probabilities(study.kinds[-1]), study.standings
        if probabilities is None or standings is None:
            return [], []

        def entry(row: int) -> RankedWork:
            chances = probabilities[row]
            ranking = [(study.groups[index], chances[index]) for index in np.argsort(-chances)[:3]]
            return RankedWork(study.sitters[row], standings[row], ranking)

        doubtful = [
            row
            for row in np.flatnonzero(study.labelled).tolist()
            if standings[row].verdict not in (None, group := study.sitters[row].group)
            and study.artists[group].n_faces >= FEW_WORKS
        ]
        doubtful.sort(key=lambda row: -standings[row].score)
        unassigned = np.flatnonzero(study.truth < 0)[:MOST_LISTED].tolist()
        return list(map(entry, unassigned)), list(map(entry, doubtful[:MOST_DOUBTFUL]))

    def repeats(self) -> list[list[str]]:
        """The names of each set of files that repeat a face."""
        names: dict[int, dict[str, None]] = defaultdict(dict)
        for work, sitter in zip(self.study.designs.works, self.study.sitters, strict=True):
            names[work][sitter.work.name] = None
        return [list(files) for files in names.values() if len(files) > 1]

    def atlas_picture(self, kind: str) -> np.ndarray:
        colours = [colour_of(group) for group in self.study.truth.tolist()]
        return mosaic(self.study.thumbnails, self.atlases[kind].cells, colours)

    def _figures(self) -> dict[str, Callable[[], Figure]]:
        study, groups = self.study, self.study.groups
        figures = dict[str, Callable[[], Figure]]()
        if artists := list(study.artists.values()):
            figures["spreads"] = partial(spread_figure, artists)
            figures["spreads-5"] = partial(spread_figure, artists, points=5)
            figures["averages"] = lambda: charts.gallery_figure(
                {group: study.average(group) for group in groups}
            )
        if near := self.findings.closeness:
            tree = near.distances, near.clear, near.links, near.support
            figures["distances"] = partial(charts.distance_figure, groups, *tree)
        if len(set(self.findings.timeline.years)) > 1:
            figures["time"] = self.findings.timeline.figure
        for kind in self.atlases:
            figures[f"atlas-{kind}"] = partial(self._atlas_figure, kind)
        if self.accuracies:
            counts = self.accuracies[study.kinds[-1]].confusion
            curves = {kind: accuracy.reliability() for kind, accuracy in self.accuracies.items()}
            figures["confusion"] = partial(charts.confusion_figure, groups, counts)
            figures["calibration"] = partial(charts.calibration_figure, curves)
        return figures

    def _atlas_figure(self, kind: str) -> Figure:
        return charts.atlas_figure(self.atlas_picture(kind), self.study.groups)


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _figure_uri(draw: Callable[[], Figure]) -> str:
    """Drawing takes most of a second study's time, so a figure is cached by what it shows."""
    key = (_FIGURES, __version__, hashlib.sha256(pickle.dumps(draw)).digest())
    return _data_uri(cached_bytes("figures", key, lambda: encode_figure(draw())), "image/svg+xml")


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
        svg=_figure_uri,
        csv=lambda text: _data_uri(text.encode(), "text/csv;charset=utf-8"),
        percent=lambda share: f"{share:.0%}",
    )
    environment.globals.update(
        version=__version__,
        proportions=PROPORTIONS,
        rules=rules,
        most_listed=MOST_LISTED,
        most_trends=MOST_TRENDS,
        few_works=FEW_WORKS,
        most_turn=MOST_TURN,
        frontal_turn=poses.FRONTAL_TURN,
        shuffles=closeness.SHUFFLES,
        resamples=closeness.RESAMPLES,
        firm_support=charts.FIRM_SUPPORT,
        colour_of=colour_of,
    )
    return environment.get_template("report.html")
