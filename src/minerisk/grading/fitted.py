"""A fitted grader's decisions about sites, as arrays."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minerisk.grading import conformal
from minerisk.grading.applicability import ApplicabilityDomain, Novelty
from minerisk.grading.calibration import Calibration, raw_scores
from minerisk.grading.feature_encoding import FeatureEncoder
from minerisk.grading.legal_limits import Limit
from minerisk.grading.skill import Skill
from minerisk.utils.array_types import Bools, Floats, Ints

USUALLY_EMPTY = 0.05
"""A factor empty in this share of past sites has had its gaps tested by the held-out rows."""


class Predictions(NamedTuple):
    probabilities: Floats
    likely: Ints
    action: Ints
    floor: Ints
    """The action grade that limits, gaps and strangeness demand, whatever the thresholds."""
    novelty: Novelty
    gaps: Bools
    mostly_empty: Bools


@dataclass
class FittedGrader:
    """All that a grader has learned. Grades are numbered from the safest."""

    grades: list[str]
    shares: Floats
    """Each grade's share of the training rows."""
    encoder: FeatureEncoder
    estimator: Any
    """None if training held one grade only."""
    calibration: Calibration
    thresholds: Floats
    domain: ApplicabilityDomain
    limits: list[Limit]
    skill: Skill

    def probabilities(self, sites: Floats) -> Floats:
        result, present = np.tile(self.shares, (len(sites), 1)), np.flatnonzero(self.shares)
        if self.estimator is not None and len(sites):
            scores = raw_scores(self.estimator, self.encoder.expand(sites), present)
            result[:, present] = self.calibration(scores)
        return result

    def readings(self, sites: Floats, limit: Limit) -> Floats:
        return sites[:, self.encoder.names.index(limit.column)]

    def lacks_readings(self, sites: Floats) -> Bools:
        """The sites without a reading that has a limit."""
        lacking = np.zeros(len(sites), dtype=bool)
        for limit in self.limits:
            lacking |= np.isnan(self.readings(sites, limit))
        return lacking

    def legal_grades(self, sites: Floats) -> Ints:
        """The grade that the limits alone demand of each site."""
        grades = np.zeros(len(sites), dtype=np.intp)
        for limit in self.limits:
            reached = limit.reached(self.readings(sites, limit))
            grades = np.maximum(grades, reached * self.grades.index(limit.grade))
        return grades

    def predict(self, sites: Floats) -> Predictions:
        # Values beyond any measurement are far outside in any case, and would overflow.
        sites = sites.clip(-1e100, 1e100)
        chances, gaps = self.probabilities(sites), self.encoder.gaps(sites)
        novelty = self.domain.novelty(sites, self.encoder)
        known = (self.encoder.empty_share < 1) & ~self.encoder.tick_boxes
        mostly_empty = gaps[:, known].sum(axis=1) > known.sum() / 2
        floor = self._worst_filling(sites, gaps & ~mostly_empty[:, None])
        floor = np.maximum(floor, self.legal_grades(sites))
        unsure = novelty.far | mostly_empty | self.lacks_readings(sites)
        floor[unsure] = len(self.grades) - 1
        action = np.maximum(conformal.actions(chances, self.thresholds), floor)
        likely = conformal.likeliest(chances)
        return Predictions(chances, likely, action, floor, novelty, gaps, mostly_empty)

    def _worst_filling(self, sites: Floats, gaps: Bools) -> Ints:
        """The highest action grade that values seen in training would bring, put in the gaps.

        The median alone would call a site safe when the one reading that matters is missing. Each
        gap in turn keeps its most dangerous value, so that gaps which matter together are found.
        """
        worst, trial = np.zeros(len(sites), dtype=np.intp), sites.copy()
        gaps = gaps & ((self.encoder.empty_share < USUALLY_EMPTY) | ~np.isnan(sites))
        for turn in (gaps, gaps & (gaps.sum(axis=1, keepdims=True) > 1)):
            for j in np.flatnonzero(turn.any(axis=0)).tolist():
                rows, values = np.flatnonzero(turn[:, j]), self._plausible(j)
                filled, dangers = trial[rows], []
                for value in values:
                    filled[:, j] = value
                    chances = self.probabilities(filled)
                    worst[rows] = np.maximum(
                        worst[rows], conformal.actions(chances, self.thresholds)
                    )
                    dangers.append(conformal.exceedance(chances).sum(axis=1).round(12))
                trial[rows, j] = values[np.argmax(dangers, axis=0)]
        return worst

    def _plausible(self, factor: int) -> Floats:
        if (categories := self.encoder.categories[factor]) is not None:
            return np.arange(len(categories), dtype=float)
        past = self.domain
        inner = np.nanquantile(past.cases[:, factor], [0.05, 0.5, 0.95])
        return np.unique([past.low[factor], *inner, past.high[factor]])
