"""Fitting any estimator under the grader's folds, and scoring rows that it did not learn from."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from minerisk.grading.calibration import raw_scores
from minerisk.models.multi_kernel.classifier import MultiKernelClassifier
from minerisk.models.tuning.classifier import TunedClassifier
from minerisk.splitting import Folds, make_splits
from minerisk.utils.array_types import Floats, Ints, Split


def fit_estimator(estimator: Any, X: Floats, grades: Ints, groups: Any, cv: Any, seed: int) -> Any:
    """Fit a copy. A search inside it that only names a number of folds gets the grader's kind."""
    estimator = clone(estimator)
    folds = {
        name: value
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "cv" and (value is None or isinstance(value, Integral))
    }
    searches = {name: _search_splits(n, cv, X, grades, groups, seed) for name, n in folds.items()}
    return _fit(estimator.set_params(**searches), X, grades, groups).set_params(**folds)


def _fit(estimator: Any, X: Floats, grades: Ints, groups: Any) -> Any:
    if isinstance(estimator, MultiKernelClassifier):
        return estimator.fit(X, grades, groups)
    return estimator.fit(X, grades)


def _search_splits(count: Any, cv: Any, X: Floats, y: Ints, groups: Any, seed: int) -> list[Split]:
    # Another seed, so that the parameters were not chosen on the very folds that calibrate them.
    if cv is None or isinstance(cv, Integral | Folds):
        cv = Folds(count or 5, getattr(cv, "time_ordered", False), seed + 1)
    return make_splits(cv, X, y, groups)


def unwrap_search(fitted: Any) -> Any:
    """A fitted estimator with each search replaced by the estimator that it chose."""
    if isinstance(fitted, Pipeline):
        return Pipeline([(name, unwrap_search(step)) for name, step in fitted.steps])
    return fitted.best_estimator_ if isinstance(fitted, TunedClassifier) else fitted


def search_of(fitted: Any) -> TunedClassifier | None:
    last = fitted.steps[-1][1] if isinstance(fitted, Pipeline) else fitted
    return last if isinstance(last, TunedClassifier) else None


class OutOfFold(NamedTuple):
    rows: Ints
    scores: Floats
    guesses: Floats
    """The grades' shares among the rows that each row's estimator learned from."""


def out_of_fold(
    fitted: Any, X: Floats, grades: Ints, groups: Any, splits: list[Split], count: int
) -> OutOfFold:
    """Refit on each split. A row whose grade its estimator never saw says nothing, and is left out.

    A search is not repeated: its chosen parameters are. The default model learns everything
    again, since kernels learned from all rows let more hazards be missed than promised.
    """
    present, template = np.unique(grades), unwrap_search(fitted)
    if isinstance(template, MultiKernelClassifier):
        template = clone(template).set_params(quick=True)
    parts = [
        OutOfFold(np.zeros(0, dtype=np.intp), np.zeros((0, len(present))), np.zeros((0, count)))
    ]
    for train, test in splits:
        shares = np.bincount(grades[train], minlength=count) / max(1, len(train))
        rows = test[shares[grades[test]] > 0]
        if np.count_nonzero(shares) > 1 and len(rows):
            members = None if groups is None else np.asarray(groups)[train]
            estimator = _fit(clone(template), X[train], grades[train], members)
            scores = raw_scores(estimator, X[rows], present)
            parts.append(OutOfFold(rows, scores, np.tile(shares, (len(rows), 1))))
    return OutOfFold(*(np.concatenate(part) for part in zip(*parts, strict=True)))
