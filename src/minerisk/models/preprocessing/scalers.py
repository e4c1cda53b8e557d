"""The two papers' ways of putting factors on one scale."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.utils.array_types import Floats
from minerisk.utils.safe_scaling import column_ranges, divide_columns


class MeanScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Divide each factor by its mean absolute value (Zhou and Zhang, 2014).

    Attributes
    ----------
    scale_ : ndarray of shape (factors,)

    Examples
    --------
    >>> MeanScaler().fit_transform([[1], [3]]).tolist()
    [[0.5], [1.5]]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.scale_ = np.abs(validate_data(self, X, dtype=np.float64)).mean(axis=0)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return divide_columns(validate_data(self, X, dtype=np.float64, reset=False), self.scale_)


class RangeScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale each factor so that its training values run from 0 to 1 (Yuan et al., 2022).

    Attributes
    ----------
    minimum_, range_ : ndarray of shape (factors,)

    Examples
    --------
    >>> RangeScaler().fit([[10], [30]]).transform([[15]]).tolist()
    [[0.25]]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.minimum_, self.range_ = column_ranges(validate_data(self, X, dtype=np.float64))
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return divide_columns(X - self.minimum_, self.range_)
