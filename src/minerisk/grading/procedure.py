"""The steps from graded rows to a fitted grader. The default model needs no scikit-learn here."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from minerisk.grading import conformal
from minerisk.grading.calibration import Calibration, MonotoneCalibration, gives_margins, raw_scores
from minerisk.grading.directions import (
    Direction,
    column_constraints,
    fitted_directions,
    refuse_directions,
)
from minerisk.grading.feature_encoding import FeatureEncoder
from minerisk.grading.fitted import FittedGrader
from minerisk.grading.formulas.computed_factors import Formulas
from minerisk.grading.out_of_fold import (
    OutOfFold,
    fit_estimator,
    out_of_fold,
    refit,
    unwrap_search,
    with_settings,
)
from minerisk.grading.safety.applicability import ApplicabilityDomain
from minerisk.grading.safety.legal_limits import read_limits
from minerisk.grading.skill import ranked_probability_score, skill_level
from minerisk.messages import InputError
from minerisk.models.multi_kernel.directions import read_constraints
from minerisk.models.multi_kernel.model import MultiKernelModel
from minerisk.splitting import (
    calibration_rows,
    dependence_groups,
    in_time_order,
    make_splits,
    truncate_splits,
)
from minerisk.utils.array_types import Floats, Ints

SMALL_TABLE_ROWS = 400
GRID_RATES = np.array([0.99, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.075, 0.05, 0.025, 0.01])


def check_miss_rate(rate: Any) -> float:
    if not (isinstance(rate, Real) and 0 < float(rate) < 1):
        raise InputError(
            "The miss rate must lie between 0 and 1, such as 0.1 for 10%, not {rate}.", rate=rate
        )
    return float(rate)


class EncodedEstimator(NamedTuple):
    """An encoder and an estimator that learned from the same rows."""

    encoder: FeatureEncoder
    estimator: Any
    """None if the rows hold one grade only."""

    def scores(self, table: pd.DataFrame, present: Ints) -> Floats:
        return raw_scores(self.estimator, self.encoder.expand(self.encoder.read(table)), present)


class GraderFit(NamedTuple):
    """The attributes of a fitted ``RiskGrader``."""

    fitted_: FittedGrader
    estimator_: Any
    directions_: list[Direction]
    promises_: list[conformal.Promise]
    threshold_grid_: Floats


@dataclass
class GradingProcedure:
    """The settings of ``RiskGrader``, once checked. ``grades`` are always places in ``labels``."""

    estimator: Any
    labels: list[str]
    ordered: bool = True
    miss_rate: float = 0.1
    limits: Any = None
    cv: Any = None
    seed: int = 0
    formulas: Any = None
    monotonic_cst: Any = "auto"

    def fit_estimator(
        self, table: pd.DataFrame, grades: Ints, groups: Any, quick: bool = False
    ) -> EncodedEstimator:
        """``quick`` halves the work of the default model."""
        encoder, estimator = FeatureEncoder.of(table), self.estimator
        given = self._given_signs(encoder)
        if isinstance(estimator, MultiKernelModel):
            signs, quick = column_constraints(given, encoder), quick or estimator.quick
            estimator = with_settings(estimator, monotonic_cst=signs, quick=quick)
        else:
            refuse_directions(given, encoder, estimator)
        if grades.min() == grades.max():
            return EncodedEstimator(encoder, None)
        X = encoder.expand(encoder.read(table))
        return EncodedEstimator(
            encoder, fit_estimator(estimator, X, grades, groups, self.cv, self.seed)
        )

    def fit(self, table: pd.DataFrame, grades: Ints, groups: Any) -> GraderFit:
        """Fit the estimator, and calibrate it on folds of its own."""
        encoder, estimator = learned = self.fit_estimator(table, grades, groups)
        X, present = encoder.expand(encoder.read(table)), np.unique(grades)

        def scores(train: Ints, test: Ints) -> Floats:
            members = None if groups is None else np.asarray(groups)[train]
            return raw_scores(refit(estimator, X[train], grades[train], members), X[test], present)

        # In a small table, a model that lacks a fifth of the rows is noticeably worse, and its
        # thresholds needlessly cautious.
        small = isinstance(estimator, MultiKernelModel) and len(X) <= SMALL_TABLE_ROWS
        cv = 8 if small and self.cv is None else self.cv
        splits = truncate_splits(make_splits(cv, X, grades, groups, self.seed), grades)
        held = out_of_fold(scores, grades, splits, len(self.labels))
        return self.calibrate(learned, held, table, grades, groups)

    def calibrate(
        self,
        learned: EncodedEstimator,
        held: OutOfFold,
        table: pd.DataFrame,
        grades: Ints,
        groups: Any,
    ) -> GraderFit:
        """Set the probabilities and thresholds from the scores of rows that were held out."""
        (encoder, estimator), labels, sequence = learned, self.labels, in_time_order(self.cv)
        names, sites = np.array(encoder.names), encoder.read(table)
        limits = read_limits(self.limits, names[encoder.numeric].tolist(), labels)
        formulas = Formulas(
            np.where(encoder.numeric, names, "").tolist(), dict(self.formulas or {})
        )
        shares = np.bincount(grades, minlength=len(labels)) / len(grades)
        calibration, directions = self._calibration(estimator, held, grades), []
        if isinstance(self.estimator, MultiKernelModel):
            directions = fitted_directions(self._given_signs(encoder), encoder, limits, estimator)

        truth, chances = grades[held.rows], np.zeros(held.guesses.shape)
        chances[:, shares > 0] = calibration(held.scores)
        cluster = dependence_groups(sites, groups, sequence)[held.rows]
        rows, members = calibration_rows(sites[held.rows], truth, cluster, sequence)
        rates = np.concatenate([[self.miss_rate, self.miss_rate / 2], GRID_RATES])
        cuts, promises = conformal.calibrate(
            chances[rows], truth[rows], members, shares, labels, rates
        )
        errors = (ranked_probability_score(given, truth) for given in (chances, held.guesses))
        fitted = FittedGrader(
            grades=labels,
            shares=shares,
            encoder=encoder,
            estimator=getattr(estimator, "ensemble_", unwrap_search(estimator)),
            calibration=calibration,
            thresholds=cuts[0],
            borderline_thresholds=cuts[1],
            domain=ApplicabilityDomain.of(sites, grades, table.index, encoder),
            limits=limits,
            formulas=formulas,
            skill=skill_level(next(errors), next(errors), cluster),
            directions=directions,
        )
        return GraderFit(fitted, estimator, directions, promises, cuts[2:])

    def _given_signs(self, encoder: FeatureEncoder) -> Floats:
        """Each factor's given sign, or NaN if it is to be learned."""
        setting, directed = self.monotonic_cst, isinstance(self.estimator, MultiKernelModel)
        if directed and isinstance(setting, str) and setting == "auto":
            setting = self.estimator.monotonic_cst
        return read_constraints(setting, encoder.names, self.ordered)

    def _calibration(
        self, estimator: Any, held: OutOfFold, grades: Ints
    ) -> Calibration | MonotoneCalibration:
        labels, sequence = (
            np.searchsorted(np.unique(grades), grades[held.rows]),
            in_time_order(self.cv),
        )
        if isinstance(estimator, MultiKernelModel) and estimator.signs_.any():
            return MonotoneCalibration.of(held.scores, labels, sequence=sequence)
        margins = gives_margins(estimator)
        return Calibration.of(
            held.scores, labels, ordered=self.ordered, margins=margins, sequence=sequence
        )
