"""Fitting any estimator under the grader's folds, and scoring rows that it did not learn from.

scikit-learn is imported only for estimators other than the default model.
"""

from collections.abc import Callable
from copy import copy
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from minerisk.models.multi_kernel.model import MultiKernelModel
from minerisk.splitting import Folds, make_splits
from minerisk.utils.array_types import Floats, Ints, Split


def with_settings(model: MultiKernelModel, **settings: Any) -> MultiKernelModel:
    model = copy(model)
    vars(model).update(settings)
    return model


def fit_estimator(estimator: Any, X: Floats, grades: Ints, groups: Any, cv: Any, seed: int) -> Any:
    """Fit a copy. A search inside it that only names a number of folds gets the grader's kind."""
    if isinstance(estimator, MultiKernelModel):
        return copy(estimator).fit(X, grades, groups)
    from sklearn.base import clone

    estimator = clone(estimator)
    folds = {
        name: value
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "cv" and (value is None or isinstance(value, Integral))
    }
    searches = {name: _search_splits(n, cv, X, grades, groups, seed) for name, n in folds.items()}
    return estimator.set_params(**searches).fit(X, grades).set_params(**folds)


def refit(fitted: Any, X: Floats, grades: Ints, groups: Any) -> Any:
    """A copy for an inner fold. A search is not repeated: its chosen parameters are.

    The default model learns everything again, since kernels learned from all rows let more hazards
    be missed than promised.
    """
    if isinstance(fitted, MultiKernelModel):
        return with_settings(fitted, quick=True).fit(X, grades, groups)
    from sklearn.base import clone

    return clone(unwrap_search(fitted)).fit(X, grades)


def _search_splits(count: Any, cv: Any, X: Floats, y: Ints, groups: Any, seed: int) -> list[Split]:
    # Another seed, so that the parameters were not chosen on the very folds that calibrate them.
    if cv is None or isinstance(cv, Integral | Folds):
        cv = Folds(count or 5, getattr(cv, "time_ordered", False), seed + 1)
    return make_splits(cv, X, y, groups)


def unwrap_search(fitted: Any) -> Any:
    """A fitted estimator with each search replaced by the estimator that it chose."""
    if hasattr(fitted, "steps"):
        from sklearn.pipeline import Pipeline

        return Pipeline([(name, unwrap_search(step)) for name, step in fitted.steps])
    return fitted.best_estimator_ if search_of(fitted) else fitted


def search_of(estimator: Any) -> Any:
    """The ``TunedClassifier`` that the estimator is or ends in, or None."""
    if isinstance(estimator, MultiKernelModel):
        return None
    from minerisk.models.tuning.classifier import TunedClassifier

    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return last if isinstance(last, TunedClassifier) else None


class OutOfFold(NamedTuple):
    rows: Ints
    scores: Floats
    guesses: Floats
    """The grades' shares among the rows that each row's estimator learned from."""


def out_of_fold(
    scores: Callable[[Ints, Ints], Floats], grades: Ints, splits: list[Split], count: int
) -> OutOfFold:
    """``scores`` learns from its first rows, and scores its second for each grade that is present.

    A row whose grade its estimator never saw says nothing, and is left out.
    """
    present = len(np.unique(grades))
    parts = [OutOfFold(np.zeros(0, dtype=np.intp), np.zeros((0, present)), np.zeros((0, count)))]
    for train, test in splits:
        shares = np.bincount(grades[train], minlength=count) / max(1, len(train))
        rows = test[shares[grades[test]] > 0]
        if np.count_nonzero(shares) > 1 and len(rows):
            parts.append(OutOfFold(rows, scores(train, rows), np.tile(shares, (len(rows), 1))))
    return OutOfFold(*(np.concatenate(part) for part in zip(*parts, strict=True)))
