"""A fitted grader, which is plain data, and its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from minerisk.grading import conformal
from minerisk.grading.calibration import Calibration, MonotoneCalibration, log_scores, raw_scores
from minerisk.grading.directions import Direction
from minerisk.grading.feature_encoding import FeatureEncoder
from minerisk.grading.formulas.computed_factors import Formulas
from minerisk.grading.safety.applicability import ApplicabilityDomain
from minerisk.grading.safety.flags import DoubtfulCell, Flag, FlagKind
from minerisk.grading.safety.legal_limits import Limit
from minerisk.grading.safety.rules import find_borderline, find_flags
from minerisk.grading.skill import Skill
from minerisk.models.multi_kernel.ablation import ablated_probabilities
from minerisk.models.multi_kernel.ensemble import WeightedEnsemble
from minerisk.utils.array_types import Bools, Floats, Ints

LARGEST = 1e100
"""Values beyond this are far outside in any case, and would overflow."""
_TRIAL_CELLS = 2**19


class Predictions(NamedTuple):
    probabilities: Floats
    likely: Ints
    action: Ints
    floor: Ints
    """The action grade that the flags demand, whatever the thresholds."""
    flags: list[Flag]

    def flagged(self, *kinds: FlagKind) -> Bools:
        """The sites with a flag of these kinds, or of any kind if none is named."""
        marked = np.zeros(len(self.action), dtype=bool)
        for flag in self.flags:
            marked[flag.rows] |= not kinds or flag.kind in kinds
        return marked

    def demanded(self, *kinds: FlagKind) -> Ints:
        """The action grade that flags of these kinds alone demand of each site."""
        return _floor([flag for flag in self.flags if flag.kind in kinds], len(self.action))


@dataclass
class FittedGrader:
    """All that a grader has learned. Grades are numbered from the safest."""

    grades: list[str]
    shares: Floats
    """Each grade's share of the training rows."""
    encoder: FeatureEncoder
    estimator: Any
    """None if training held one grade only."""
    calibration: Calibration | MonotoneCalibration
    thresholds: Floats
    domain: ApplicabilityDomain
    limits: list[Limit]
    skill: Skill
    formulas: Formulas = field(default_factory=Formulas)
    directions: list[Direction] = field(default_factory=list)
    """One for each factor, or none at all if the estimator cannot keep a direction."""
    borderline_thresholds: Floats | None = None
    """Those of half the miss rate. A model of format 1 has none."""

    @property
    def signs(self) -> Ints:
        """For each factor: 1 if danger never falls as it grows, -1 if it never rises, or 0."""
        return np.array([own.sign for own in self.directions] or [0] * len(self.encoder.names))

    @property
    def has_upper_limit(self) -> Bools:
        limited = [limit.column for limit in self.limits if limit.at_least is not None]
        return np.isin(self.encoder.names, limited)

    def probabilities(self, sites: Floats) -> Floats:
        result, present = np.tile(self.shares, (len(sites), 1)), np.flatnonzero(self.shares)
        if self.estimator is not None and len(sites):
            scores = raw_scores(self.estimator, self.encoder.expand(sites), present)
            result[:, present] = self.calibration(scores)
        return result

    def ablated(self, sites: Floats, fixed: Bools) -> Floats:
        """``probabilities`` of every site with the first factor typical, then the second, ...

        A formula factor follows its sources, except in the ``fixed`` cells.
        """
        model, encoder, present = self.estimator, self.encoder, np.flatnonzero(self.shares)
        typical, factors = encoder.typical, np.arange(sites.shape[1])
        sources = {j for own in self.formulas.sources.values() for j in own}

        def trials(j: int) -> Floats:
            changed = np.where(factors == j, typical, sites)
            if j not in sources:
                return changed
            kept = fixed | np.isnan(sites[:, j, None])  # An empty cell is no reason.
            return np.where(kept, changed, self.formulas.follow(sites, changed))

        if not isinstance(model, WeightedEnsemble) or len(model.classes_) < len(present):
            together = max(1, _TRIAL_CELLS // (len(sites) * len(encoder.column_to_factor)))
            batches = np.split(factors, factors[together::together])
            return np.vstack([self.probabilities(np.vstack([*map(trials, js)])) for js in batches])
        X, usual = encoder.expand(sites), encoder.expand(typical[None])
        followed = {j: encoder.expand(trials(j)) for j in sources}
        chances = ablated_probabilities(model, X, usual, encoder.column_to_factor, followed)
        result = np.zeros((len(chances), len(self.shares)))
        result[:, present] = self.calibration(log_scores(chances))
        return result

    def predict(self, sites: Floats, cells: Sequence[DoubtfulCell] = ()) -> Predictions:
        """The action grade is the higher of the model's own and of what any flag demands."""
        sites = sites.clip(-LARGEST, LARGEST)
        chances, flags = self.probabilities(sites), find_flags(self, sites, cells)
        floor = _floor(flags, len(sites))
        action = np.maximum(conformal.actions(chances, self.thresholds), floor)
        flags += find_borderline(self, chances, action)
        return Predictions(chances, conformal.likeliest(chances), action, floor, flags)


def _floor(flags: list[Flag], sites: int) -> Ints:
    floor = np.zeros(sites, dtype=np.intp)
    for flag in flags:
        floor[flag.rows] = np.maximum(floor[flag.rows], flag.floor)
    return floor
