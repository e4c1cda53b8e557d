"""The default model: least-squares SVMs on learned blends of kernels, with nothing to tune."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.arrays import Floats, Ints
from minerisk.folds import without_copies
from minerisk.models.drift import lasting_factors, rows_per_observation
from minerisk.models.members import BoundaryMember, LevelMember, Rows, fit_boundaries, fit_level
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
    shares_ : each member's share of the mean.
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
        self.scale_ = EvenScale.of(X)
        X = self.scale_(X)
        # A constant column would take a share of the kernel's width.
        self.used_ = (self.scale_.spread > 0) | (self.scale_.spread == 0).all()
        repeats = 1.0
        if self.sequence:
            self.used_[self.used_] = lasting_factors(X[:, self.used_], grades)
            repeats = rows_per_observation(X[:, self.used_], grades)
        landmarks = choose_landmarks(grades, LANDMARKS, self.random_state or 0)
        rows = Rows(X[:, self.used_], grades, landmarks, len(X) <= LOW_RANK_ROWS, repeats)
        ordered = y.dtype.kind in "biuf" if self.ordered is None else self.ordered
        ordered = ordered or len(self.classes_) == 2
        sharp, first = fit_boundaries(rows, "laplacian", ordered)
        smooth, second = fit_level(rows, "rbf") if ordered else fit_boundaries(rows, "rbf", False)
        self.members_: list[BoundaryMember | LevelMember] = [sharp, smooth]
        self.shares_ = _shares(first, second, grades[rows.scored])
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = self.scale_(validate_data(self, X, dtype=np.float64, reset=False))[:, self.used_]
        mean: Floats = np.average([m(X) for m in self.members_], axis=0, weights=self.shares_)
        return mean

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _shares(first: Floats, second: Floats, grades: Ints) -> Floats:
    """The most probable mix of two members, which stays near even unless one is clearly better."""
    rows, share = np.arange(len(grades)), np.linspace(0.02, 0.98, 49)
    mixed = np.outer(share, first[rows, grades]) + np.outer(1 - share, second[rows, grades])
    belief = np.log(mixed + 1e-6).sum(axis=1) + _EVEN_PRIOR * np.log(share * (1 - share))
    return np.array([share[belief.argmax()], 1 - share[belief.argmax()]])
