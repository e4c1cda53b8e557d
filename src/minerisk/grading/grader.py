"""The estimator that knows which grades are dangerous."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from minerisk.grading.assessment import CHUNK_ROWS, assess
from minerisk.grading.explanation.factor_display import FactorDisplay
from minerisk.grading.feature_encoding import declared_order
from minerisk.grading.output_columns import ACTION, LIKELY
from minerisk.grading.procedure import GradingProcedure, check_miss_rate
from minerisk.messages import InputError
from minerisk.models.multi_kernel.classifier import MultiKernelClassifier
from minerisk.splitting import (
    in_time_order,
)
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.text import label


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
        seed, ordered, estimator = self.random_state, self.grades_ is not None, self.estimator
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 2)
        if estimator is None:
            estimator = MultiKernelClassifier(ordered, in_time_order(self.cv), seed)
        procedure = GradingProcedure(
            estimator,
            [label(grade) for grade in order],
            ordered,
            self.miss_rate,
            self.limits,
            list(self.cv) if isinstance(self.cv, Iterator) else self.cv,
            seed,
            self.formulas,
            self.monotonic_cst,
        )
        fit = procedure.fit(table, grades, groups)
        self.fitted_, self.estimator_, self.directions_, self.promises_, self.threshold_grid_ = fit
        return self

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
