"""The default model: an ensemble of Gaussian processes and a forest, with nothing to tune."""

from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from minerisk.models.multi_kernel.base_models import TrainingRows, fit_members
from minerisk.models.multi_kernel.drift import lasting_factors, rows_per_observation
from minerisk.models.multi_kernel.ensemble import WeightedEnsemble
from minerisk.models.preprocessing.log_standardiser import LogStandardiser
from minerisk.solvers.nystroem import choose_landmarks
from minerisk.splitting import without_copies
from minerisk.utils.array_types import Floats, Ints

LANDMARKS = 500
"""The most rows that a kernel is learned on, and the rank of the low-rank kernel."""
LOW_RANK_ROWS = 2000
_blas = cache(ThreadpoolController)


class MultiKernelClassifier(ClassifierMixin, BaseEstimator):
    """A weighted mean of three members, each trusted as far as it predicts rows left out of it.

    Two are least-squares SVMs that learn a weight for every factor. One finds each boundary between
    grades with a Laplacian and a linear kernel; the other finds one level of danger with a Gaussian
    and a linear kernel. Past 2,000 rows both use a kernel of rank 500. The third is a small forest,
    for grades that were set by thresholds.

    Parameters
    ----------
    ordered : whether the sorted labels run in order of danger. By default numbers do.
    sequence : whether the rows are in time order. Factors that only drift are then left out, and
        neighbouring rows count for less than independent ones.
    random_state : the seed of the forest, and of the landmarks past 500 rows.

    Attributes
    ----------
    ensemble_ : the scale, the factors used, the members and their weights in the mean.
    """

    def __init__(
        self, ordered: bool | None = None, sequence: bool = False, random_state: int | None = 0
    ) -> None:
        self.ordered = ordered
        self.sequence = sequence
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, grades = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs more than one class.")
        ordered = y.dtype.kind in "biuf" if self.ordered is None else self.ordered
        # Its many small matrices gain nothing from threads, and crawl if the cores are busy.
        with _blas().limit(limits=1):
            self.ensemble_ = self._fit_ensemble(X, grades, ordered or len(self.classes_) == 2)
        return self

    def _fit_ensemble(self, X: Floats, grades: Ints, ordered: bool) -> WeightedEnsemble:
        if len(X) <= LOW_RANK_ROWS and not self.sequence:
            kept = without_copies(X, grades)
            X, grades = X[kept], grades[kept]
        scale = LogStandardiser.of(X)
        X = scale(X)
        # A constant column would take a share of the kernel's width.
        used = (scale.spread > 0) | (scale.spread == 0).all()
        repeats = 1.0
        if self.sequence:
            used[used] = lasting_factors(X[:, used], grades)
            repeats = rows_per_observation(X[:, used], grades)
        X = X if used.all() else X[:, used]
        landmarks = choose_landmarks(grades, LANDMARKS, self.random_state or 0)
        rows = TrainingRows(X, grades, landmarks, len(X) <= LOW_RANK_ROWS, repeats)
        members, chances, prior = zip(
            *fit_members(rows, ordered, self.random_state or 0), strict=True
        )
        weights = _mixture_weights(np.array(chances), grades[rows.scored], np.array(prior))
        return WeightedEnsemble(self.classes_, scale, used, list(members), weights)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def predict_proba(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.ensemble_.predict_proba(X)

    def predict(self, X: Any) -> Any:
        X = self._checked(X)
        return self.ensemble_.predict(X)


def _mixture_weights(chances: Floats, grades: Ints, prior: Floats) -> Floats:
    """The most probable mix of the members, by expectation maximisation."""
    given = chances[:, np.arange(len(grades)), grades] + 1e-6
    weights: Floats = prior / prior.sum()
    for _ in range(100):
        explained = weights * (given @ (1 / (weights @ given)))
        weights = (explained + prior) / (len(grades) + prior.sum())
    return weights
