"""The estimator that knows which grades are dangerous."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from minerisk.grading import conformal
from minerisk.grading.assessment import CHUNK_ROWS, assess
from minerisk.grading.calibration import Calibration, MonotoneCalibration, gives_margins
from minerisk.grading.directions import column_constraints, fitted_directions, refuse_directions
from minerisk.grading.explanation.factor_display import FactorDisplay
from minerisk.grading.feature_encoding import FeatureEncoder, declared_order
from minerisk.grading.fitted import FittedGrader
from minerisk.grading.formulas.computed_factors import Formulas
from minerisk.grading.out_of_fold import OutOfFold, fit_estimator, out_of_fold, unwrap_search
from minerisk.grading.output_columns import ACTION, LIKELY
from minerisk.grading.safety.applicability import ApplicabilityDomain
from minerisk.grading.safety.legal_limits import read_limits
from minerisk.grading.skill import ranked_probability_score, skill_level
from minerisk.messages import InputError
from minerisk.models.multi_kernel.classifier import MultiKernelClassifier
from minerisk.models.multi_kernel.directions import read_constraints
from minerisk.splitting import (
    calibration_rows,
    dependence_groups,
    in_time_order,
    make_splits,
    truncate_splits,
)
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.text import label

SMALL_TABLE_ROWS = 400
GRID_RATES = np.array([0.99, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.075, 0.05, 0.025, 0.01])


def check_miss_rate(rate: Any) -> float:
    if not (isinstance(rate, Real) and 0 < float(rate) < 1):
        raise InputError(
            "The miss rate must lie between 0 and 1, such as 0.1 for 10%, not {rate}.", rate=rate
        )
    return float(rate)


class RiskGrader(ClassifierMixin, BaseEstimator):
    """Calibrated probabilities, cautious action grades, flags and reasons from any classifier.

    X may hold numbers, categories and empty cells. The estimator is given a complete numeric
    matrix, and grades numbered 0, 1, 2, ... from the safest.

    Parameters
    ----------
    estimator : any scikit-learn classifier; by default, ``MultiKernelClassifier``.
    grades : the labels from safest to most dangerous. Numbers ascend by default.
    miss_rate : the share of each hazardous grade that the action grade may under-grade.
    limits : a list of ``Limit``, or ``{column: {threshold: grade}}``.
    cv : the folds whose held-out outputs set the calibration and thresholds: a number, a splitter
        such as ``Folds(time_ordered=True)``, or a list of splits. By default 5 (8 for the
        default estimator up to 400 rows), which keep groups or else identical rows together.
    random_state : the seed of the folds and of the default estimator.
    formulas : ``{column: formula}``, for columns of X that are computed from others. `assess` flags
        a value that disagrees, and lets it follow its sources when it fills gaps or gives reasons.
    monotonic_cst : for each factor, as an array or a dict by name: 1 if danger never falls as it
        grows, -1 if danger never rises, 0 if it is free, or "auto" to take a direction that the
        table shows clearly. Factors that a dict leaves out are free. "auto" alone learns every
        factor, and None frees all. Only ``MultiKernelClassifier`` keeps directions: other
        estimators ignore "auto", and refuse 1 and -1.

    Attributes
    ----------
    classes_ : the labels seen, sorted, as the columns of ``predict_proba`` are.
    grades_ : the labels from safest to most dangerous, or None if their order is unknown.
    estimator_ : the estimator, fitted on all rows.
    directions_ : each factor's ``Direction``; empty if the estimator cannot keep any.
    promises_ : the miss rate that holds for each hazardous grade, and its upper bound.
    threshold_grid_ : the thresholds that each of ``GRID_RATES`` would have given.
    fitted_ : everything needed to grade.
    """

    def __init__(
        self,
        estimator: Any = None,
        grades: Any = None,
        miss_rate: float = 0.1,
        limits: Any = None,
        cv: Any = None,
        random_state: Any = 0,
        formulas: Any = None,
        monotonic_cst: Any = "auto",
    ) -> None:
        self.estimator = estimator
        self.grades = grades
        self.miss_rate = miss_rate
        self.limits = limits
        self.cv = cv
        self.random_state = random_state
        self.formulas = formulas
        self.monotonic_cst = monotonic_cst

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        check_miss_rate(self.miss_rate)
        table = self._table(X, reset=True)
        order, grades = self._number(y)
        check_consistent_length(table, grades, groups)
        encoder = FeatureEncoder.of(table)
        names, labels = np.array(encoder.names), [label(grade) for grade in order]
        limits = read_limits(self.limits, names[encoder.numeric].tolist(), labels)
        formulas = Formulas(
            np.where(encoder.numeric, names, "").tolist(), dict(self.formulas or {})
        )
        sites = encoder.read(table)
        shares = np.bincount(grades, minlength=len(order)) / len(grades)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 2)
        estimator, given = self._constrained(encoder, seed)
        X = encoder.expand(sites)
        held, calibration = self._learn(estimator, X, grades, groups, len(order), seed)
        self.directions_ = []
        if isinstance(estimator, MultiKernelClassifier):
            self.directions_ = fitted_directions(given, encoder, limits, self.estimator_)

        truth, chances = grades[held.rows], np.zeros(held.guesses.shape)
        chances[:, shares > 0] = calibration(held.scores)
        cluster = dependence_groups(sites, groups, in_time_order(self.cv))[held.rows]
        rows, members = calibration_rows(sites[held.rows], truth, cluster, in_time_order(self.cv))
        rates = np.concatenate([[self.miss_rate, self.miss_rate / 2], GRID_RATES])
        cuts, self.promises_ = conformal.calibrate(
            chances[rows], truth[rows], members, shares, labels, rates
        )
        self.threshold_grid_ = cuts[2:]
        errors = (ranked_probability_score(given, truth) for given in (chances, held.guesses))
        self.fitted_ = FittedGrader(
            grades=labels,
            shares=shares,
            encoder=encoder,
            estimator=getattr(self.estimator_, "ensemble_", unwrap_search(self.estimator_)),
            calibration=calibration,
            thresholds=cuts[0],
            borderline_thresholds=cuts[1],
            domain=ApplicabilityDomain.of(sites, grades, table.index, encoder),
            limits=limits,
            formulas=formulas,
            skill=skill_level(next(errors), next(errors), cluster),
            directions=self.directions_,
        )
        return self

    def _constrained(self, encoder: FeatureEncoder, seed: int) -> tuple[Any, Floats]:
        """The estimator to fit, and each factor's given sign, or NaN if it is to be learned."""
        ordered, estimator, setting = self.grades_ is not None, self.estimator, self.monotonic_cst
        if estimator is None:
            estimator = MultiKernelClassifier(ordered, in_time_order(self.cv), seed)
        directed = isinstance(estimator, MultiKernelClassifier)
        if directed and isinstance(setting, str) and setting == "auto":
            setting = estimator.monotonic_cst
        given = read_constraints(setting, encoder.names, ordered)
        if not directed:
            refuse_directions(given, encoder, estimator)
            return estimator, given
        return clone(estimator).set_params(monotonic_cst=column_constraints(given, encoder)), given

    def _learn(
        self, estimator: Any, X: Floats, grades: Ints, groups: Any, count: int, seed: int
    ) -> tuple[OutOfFold, Calibration | MonotoneCalibration]:
        ordered, present = self.grades_ is not None, np.unique(grades)
        cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv
        self.estimator_ = None
        if len(present) > 1:
            self.estimator_ = fit_estimator(estimator, X, grades, groups, cv, seed)
        # In a small table, a model that lacks a fifth of the rows is noticeably worse, and its
        # thresholds needlessly cautious.
        small = self.cv is None and self.estimator is None and len(X) <= SMALL_TABLE_ROWS
        splits = truncate_splits(make_splits(8 if small else cv, X, grades, groups, seed), grades)
        held = out_of_fold(self.estimator_, X, grades, groups, splits, count)
        labels = np.searchsorted(present, grades[held.rows])
        if isinstance(self.estimator_, MultiKernelClassifier) and self.estimator_.signs_.any():
            sequence = in_time_order(self.cv)
            return held, MonotoneCalibration.of(held.scores, labels, sequence=sequence)
        return held, Calibration.of(
            held.scores,
            labels,
            ordered=ordered,
            margins=gives_margins(self.estimator_),
            sequence=in_time_order(self.cv),
        )

    def _number(self, y: Any) -> tuple[list[Any], Ints]:
        """The labels in order of danger (or else sorted), and each row's place among them."""
        if y is None:
            raise ValueError("RiskGrader requires y to be passed, but the target y is None.")
        named = declared_order(y) if self.grades is None else self.grades
        y = column_or_1d(y, warn=True)
        seen, distinct = pd.factorize(y)
        if (seen < 0).any():
            raise InputError("Some rows have no grade (NaN). Leave them out.")
        numeric = all(isinstance(own, Real | np.bool_) for own in distinct)
        if named is None:
            check_classification_targets(check_array(distinct, ensure_2d=False, dtype=None))
        self.classes_ = np.sort(distinct)
        order = self.classes_.tolist() if named is None else list(named)
        place = {label(grade): k for k, grade in enumerate(order)}
        if len(place) < len(order) or not all(label(own) in place for own in distinct):
            raise InputError(
                "grades must name each label once, safest first. The labels are: {labels}.",
                labels=", ".join(map(label, self.classes_)),
            )
        self.grades_ = order if numeric or named is not None else None
        self.places_ = np.array([place[label(own)] for own in self.classes_])
        return order, np.array([place[label(own)] for own in distinct])[seen]

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and X.size:
            given = {str(name): name for name in X.columns}
            if not reset and given.keys() >= set(names := self.fitted_.encoder.names):
                X = X[[given[name] for name in names]]
        else:
            mixed = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            X = check_array(X, dtype=object if mixed else None, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False).infer_objects()

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self, "fitted_")
        sites = self.fitted_.encoder.read(self._table(X, reset=False))
        chunks = np.array_split(sites, 1 + len(sites) // CHUNK_ROWS)
        return np.vstack([self.fitted_.probabilities(chunk) for chunk in chunks])[:, self.places_]

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def assess(
        self, X: Any, *, reasons: bool = True, similar: int = 0, lang: str = "en"
    ) -> pd.DataFrame:
        """Each site's likely_grade, action_grade, p_<grade>, flags, reasons and cautions.

        With ``similar``, also that many of the most similar past cases, by their index.
        """
        check_is_fitted(self, "fitted_")
        if self.grades_ is None:
            raise InputError(
                "The order of the grades is unknown: {labels}. Give grades=[...], from safest to "
                "most dangerous.",
                labels=", ".join(self.fitted_.grades),
            )
        table = self._table(X, reset=False)
        sites, display = self.fitted_.encoder.read(table), FactorDisplay.of(table)
        added = assess(self.fitted_, sites, display, reasons=reasons, similar=similar).columns(lang)
        given = pd.Series(self.grades_, index=self.fitted_.grades)
        for column in (LIKELY, ACTION):
            added[column] = added[column].map(given)
        return added.set_axis(table.index)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
