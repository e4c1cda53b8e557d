"""The default model: least-squares SVMs on learned blends of kernels, with nothing to tune."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Floats, Ints
from minerisk.folds import without_copies
from minerisk.models.drift import lasting_factors, rows_per_observation
from minerisk.models.members import Committee, Rows, fit_boundaries, fit_level
from minerisk.models.skew import EvenScale
from minerisk.solvers.low_rank import choose_landmarks

LANDMARKS = 500
"""The most rows that a kernel is learned on, and the rank of the low-rank kernel."""
LOW_RANK_ROWS = 2000
_EVEN_PRIOR = 10.0


class MultiKernelClassifier(ClassifierMixin, BaseEstimator):
    """The mean of two kernel machines that learn a weight for every factor.

    One finds the boundaries between grades with a Laplacian and a linear kernel, and suits sharp
    rules. The other finds one level of danger with a Gaussian and a linear kernel, and suits
    smooth physical laws. Past 2,000 rows both use a kernel of rank 500.

    Parameters
    ----------
    ordered : whether the sorted labels run in order of danger. By default numbers do.
    sequence : whether the rows are in time order. Factors that only drift are then left out, and
        neighbouring rows count for less than independent ones.
    random_state : chooses the landmarks of a table of more than 500 rows.

    Attributes
    ----------
    committee_ : the scale, the factors used, the two members and their shares of the mean.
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
        if len(X) <= LOW_RANK_ROWS and not self.sequence:
            kept = without_copies(X, grades)
            X, grades = X[kept], grades[kept]
        scale = EvenScale.of(X)
        X = scale(X)
        # A constant column would take a share of the kernel's width.
        used = (scale.spread > 0) | (scale.spread == 0).all()
        repeats = 1.0
        if self.sequence:
            used[used] = lasting_factors(X[:, used], grades)
            repeats = rows_per_observation(X[:, used], grades)
        X = X if used.all() else X[:, used]
        landmarks = choose_landmarks(grades, LANDMARKS, self.random_state or 0)
        rows = Rows(X, grades, landmarks, len(X) <= LOW_RANK_ROWS, repeats)
        ordered = y.dtype.kind in "biuf" if self.ordered is None else self.ordered
        ordered = ordered or len(self.classes_) == 2
        sharp, first = fit_boundaries(rows, "laplacian", ordered)
        smooth, second = fit_level(rows, "rbf") if ordered else fit_boundaries(rows, "rbf", False)
        shares = _shares(first, second, grades[rows.scored])
        self.committee_ = Committee(self.classes_, scale, used, [sharp, smooth], shares)
        return self

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def predict_proba(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.committee_.predict_proba(X)

    def predict(self, X: Any) -> Any:
        X = self._checked(X)
        return self.committee_.predict(X)


def _shares(first: Floats, second: Floats, grades: Ints) -> Floats:
    """The most probable mix of two members, which stays near even unless one is clearly better."""
    rows, share = np.arange(len(grades)), np.linspace(0.02, 0.98, 49)
    mixed = np.outer(share, first[rows, grades]) + np.outer(1 - share, second[rows, grades])
    belief = np.log(mixed + 1e-6).sum(axis=1) + _EVEN_PRIOR * np.log(share * (1 - share))
    return np.array([share[belief.argmax()], 1 - share[belief.argmax()]])
