"""Principal components of the correlation matrix, as the goaf paper takes them from SPSS."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.messages import InputError
from minerisk.solvers.principal_components import PrincipalComponents
from minerisk.utils.array_types import Floats


class CorrelationPCA(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, PrincipalComponents, BaseEstimator
):
    """Keep the fewest components that hold a share `variance` of the variance.

    A score is the min-max scaled row, not centred, times the loadings (Yuan et al., Water 14(24),
    4075, 2022). This differs from scikit-learn's PCA.

    Parameters
    ----------
    variance : float, default=0.8
    n_components : int, optional
        Keep this many components instead.

    Attributes
    ----------
    correlation_ : ndarray of shape (factors, factors)
        Pearson's. A constant factor has zeros, on the diagonal too.
    eigenvalues_, explained_ : ndarray of shape (factors,)
        Every component's eigenvalue, largest first, and the cumulative share of the variance.
    n_components_ : int
    loadings_ : ndarray of shape (factors, n_components_)
    minimum_, range_ : ndarray of shape (factors,)

    Examples
    --------
    >>> CorrelationPCA().fit([[1, 10], [2, 21], [3, 29]]).n_components_
    1
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        if not (isinstance(self.variance, Real) and 0 < float(self.variance) <= 1):
            raise InputError(
                "The share of variance to keep must be above 0 and at most 1, not {value}.",
                value=self.variance,
            )
        X = validate_data(self, X, dtype=np.float64)
        count = self.n_components
        if count is not None and not (isinstance(count, Integral) and 1 <= count <= X.shape[1]):
            raise InputError(
                "n_components must be a whole number from 1 to the {factors} feature(s) of X, not "
                "{value}. To keep a share of the variance, give variance.",
                factors=X.shape[1],
                value=count,
            )
        return super().fit(X)

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return super().transform(X)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_
