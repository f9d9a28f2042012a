"""What a report claims of a study, corrected for all the tests that it makes.

Half of the level of 5% goes to the differences between groups, and a tenth to each of the five
other kinds of test. So if nothing differs, fewer than one report in twenty has any finding at all.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from limner.shape.proportions import PROPORTIONS
from limner.study.analysis import Study
from limner.study.closeness import Closeness
from limner.study.comparison import Comparison, Difference, contrast
from limner.study.departures import Departure, departures_of
from limner.study.poses import Poses, by_period, pose_findings
from limner.study.statistics import LEVEL, corrected
from limner.study.trends import Timeline

# What each kind's p is multiplied by, once it is corrected for the tests of that kind.
CONTRASTS, OTHER_KINDS = 2, 10


class Findings:
    """Each kind is worked out when it is first asked for."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @cached_property
    def contrasts(self) -> dict[str, Comparison]:
        """Each group against all the others. No p is smaller than `limner.compare` gives."""
        from scipy.stats import false_discovery_control

        groups = self.study.groups if len(self.study.groups) > 1 else []
        found = [contrast(self.study, group) for group in groups]
        tests = [difference for each in found for difference in each.measures.values()]
        rates = iter(false_discovery_control([difference.uncorrected_p for difference in tests]))

        def adjusted(difference: Difference) -> Difference:
            p = max(difference.p, corrected(next(rates), CONTRASTS))
            return replace(difference, p=p, may_be_pose=difference.may_be_pose and p < LEVEL)

        return {
            each.first: replace(each, measures={n: adjusted(d) for n, d in each.measures.items()})
            for each in found
        }

    @cached_property
    def departures(self) -> dict[str, list[Departure]]:
        """Each group against the natural face."""
        tests = OTHER_KINDS * len(self.study.groups) * len(PROPORTIONS)
        return {
            group: departures_of(artist.measured, tests)
            for group, artist in self.study.artists.items()
            if artist.measured is not None
        }

    @cached_property
    def closeness(self) -> Closeness | None:
        study, rows = self.study, self.study.labelled
        if len(study.groups) < 2:
            return None
        faces = study.offsets[rows], study.truth[rows], study.work_in_group[rows]
        return Closeness.of(*faces, LEVEL / OTHER_KINDS, study.seed)

    @cached_property
    def pairs(self) -> list[tuple[str, str, float, float, bool]]:
        """Each tested pair of groups, the furthest first, with distance, floor and if clear."""
        if (found := self.closeness) is None:
            return []
        groups, tables = self.study.groups, (found.distances, found.floors, found.clear)
        tested = np.argwhere(np.triu(np.isfinite(found.floors), 1))
        rows = [(groups[a], groups[b], *(each.item(a, b) for each in tables)) for a, b in tested]
        return sorted(rows, key=lambda row: -row[2])

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.study, (*PROPORTIONS, "nod"), share=OTHER_KINDS)

    @cached_property
    def _main_faces(self) -> np.ndarray:
        """The index of one face for each work: the figures of one picture are posed together."""
        rows = np.flatnonzero(self.study.designs.counted)
        return rows[np.unique(self.study.work_in_group[rows], return_index=True)[1]]

    @cached_property
    def pose_sentences(self) -> list[str]:
        study, rows = self.study, self._main_faces
        return pose_findings(study.poses[rows], study.truth[rows], study.groups, OTHER_KINDS)

    def poses(self, group: str | None = None) -> tuple[Poses, dict[str, Poses]]:
        """The poses of a group's works, or of all; and those of each period."""
        study, rows = self.study, self._main_faces
        if group is not None:
            rows = rows[study.truth[rows] == study.groups.index(group)]
        return study.poses[rows], by_period(study.poses[rows], study.years[rows], study.years)

    @property
    def attribution_is_clear(self) -> bool:
        """Whether it does better than always naming the largest group."""
        accuracy = self.study.accuracy(self.study.kinds[-1])
        return accuracy is not None and corrected(accuracy.p, OTHER_KINDS) < LEVEL
