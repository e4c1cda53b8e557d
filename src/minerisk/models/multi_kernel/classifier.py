"""The default model: an ensemble of Gaussian processes and a forest, with nothing to tune."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.models.multi_kernel.model import MultiKernelModel
from minerisk.utils.array_types import Floats


class MultiKernelClassifier(MultiKernelModel, ClassifierMixin, BaseEstimator):
    """A weighted mean of three members, each trusted as far as it predicts rows left out of it.

    Two Gaussian processes (least-squares SVMs) learn a weight for every factor. One finds each
    boundary between grades; the other finds one level of danger. The third member is a
    small forest. If any factor has a direction, each member is replaced by a monotone version.

    Parameters
    ----------
    ordered : whether the sorted labels run in order of danger. By default numbers do.
    sequence : whether the rows are in time order. Factors that only drift are then left out, and
        neighbouring rows count for less than independent ones.
    random_state : the seed of the forest, and of the landmarks past 500 rows.
    monotonic_cst : for each column, as an array or a dict by name: 1 if the chance of each label
        or a later one never falls as the column grows, -1 if it never rises, 0 if it is free, or
        "auto" to take a direction that the rows show clearly. Columns that a dict leaves out are
        free. "auto" alone learns every column, and None frees all.
    quick : whether to halve the work, for an RPS about 1% higher. ``RiskGrader`` does so in the
        folds that set its thresholds.

    Attributes
    ----------
    ensemble_ : the scale, the factors used, the members and their weights in the mean.
    signs_ : each column's direction: 1, -1 or 0.
    contradicted_ : for each column, whether the rows clearly oppose its given direction.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share one of ``groups`` are less evidence for a direction."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        check_consistent_length(X, groups)
        return super().fit(X, y, groups)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def predict_proba(self, X: Any) -> Floats:
        X = self._checked(X)
        return self.ensemble_.predict_proba(X)

    def predict(self, X: Any) -> Any:
        X = self._checked(X)
        return self.ensemble_.predict(X)
