"""Fitting any estimator under the grader's folds, and reading its scores."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from minerisk.arrays import Floats, Ints, Split
from minerisk.folds import Folds, make_splits
from minerisk.models.tuning import TunedClassifier

_FLOOR = 1e-3
"""Added to a probability, so that one overconfident miss cannot flatten the calibration."""


def fit_estimator(estimator: Any, X: Floats, grades: Ints, groups: Any, cv: Any, seed: int) -> Any:
    """Fit a copy. A search inside it that only names a number of folds gets the grader's kind."""
    estimator = clone(estimator)
    folds = {
        name: value
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "cv" and (value is None or isinstance(value, Integral))
    }
    searches = {name: _search_splits(n, cv, X, grades, groups, seed) for name, n in folds.items()}
    return estimator.set_params(**searches).fit(X, grades).set_params(**folds)


def _search_splits(count: Any, cv: Any, X: Floats, y: Ints, groups: Any, seed: int) -> list[Split]:
    # Another seed, so that the parameters were not chosen on the very folds that calibrate them.
    if cv is None or isinstance(cv, Integral | Folds):
        cv = Folds(count or 5, getattr(cv, "time_ordered", False), seed + 1)
    return make_splits(cv, X, y, groups)


def settled(fitted: Any) -> Any:
    """A fitted estimator with each search replaced by the estimator that it chose."""
    if isinstance(fitted, Pipeline):
        return Pipeline([(name, settled(step)) for name, step in fitted.steps])
    return fitted.best_estimator_ if isinstance(fitted, TunedClassifier) else fitted


def search_of(fitted: Any) -> TunedClassifier | None:
    last = fitted.steps[-1][1] if isinstance(fitted, Pipeline) else fitted
    return last if isinstance(last, TunedClassifier) else None


def gives_margins(fitted: Any) -> bool:
    return not hasattr(fitted, "predict_proba") and hasattr(fitted, "decision_function")


def raw_scores(fitted: Any, X: Floats, present: Ints) -> Floats:
    """Log probabilities or margins, a column for each grade in ``present``.

    A grade that the estimator never saw gets the lowest score.
    """
    if gives_margins(fitted):
        own = np.asarray(fitted.decision_function(X), dtype=float)
        own = np.column_stack([-own, own]) / 2 if own.ndim == 1 else own
        # A polynomial's margins grow without bound away from the training rows.
        own = np.arcsinh(own)
        lowest = own.min(axis=1, keepdims=True) - 1
    else:
        knows_chances = hasattr(fitted, "predict_proba")
        own = fitted.predict_proba(X) if knows_chances else fitted.predict(X)[:, None]
        own = np.log((own if knows_chances else own == fitted.classes_) + _FLOOR)
        lowest = np.full((len(X), 1), np.log(_FLOOR))
    scores: Floats = np.repeat(lowest, len(present), axis=1)
    scores[:, np.searchsorted(present, fitted.classes_)] = own
    return scores
