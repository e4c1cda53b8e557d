"""Principal components of the correlation matrix, as the goaf paper takes them from SPSS."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from minerisk.messages import InputError
from minerisk.utils.array_types import Floats
from minerisk.utils.safe_scaling import column_ranges, divide_columns

_ROUNDING = 1e-9


def principal_components(correlation: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues, largest first, and the loadings (factors x components).

    A loading is the eigenvector times the root of its eigenvalue, signed so that its column sums
    to a positive number. Where the sum is zero, the first loading that is not zero is positive.
    """
    values, vectors = np.linalg.eigh(correlation)
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
    sums = vectors.sum(axis=0)
    first = vectors[(np.abs(vectors) > _ROUNDING).argmax(axis=0), np.arange(len(values))]
    signs = np.sign(np.where(np.abs(sums) > _ROUNDING, sums, first))
    return values, vectors * signs * np.sqrt(values)


class CorrelationPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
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

    minimum_: Floats
    range_: Floats
    loadings_: Floats
    n_components_: int

    def __init__(self, variance: float = 0.8, n_components: int | None = None) -> None:
        self.variance = variance
        self.n_components = n_components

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
        self.minimum_, self.range_ = column_ranges(X)
        scaled = divide_columns(X - self.minimum_, self.range_)
        standard = divide_columns(scaled - scaled.mean(axis=0), scaled.std(axis=0))
        self.correlation_ = np.clip(standard.T @ standard / len(X), -1, 1)
        self.eigenvalues_, loadings = principal_components(self.correlation_)
        held = np.cumsum(self.eigenvalues_)
        self.explained_ = held / held[-1] if held[-1] > 0 else np.ones(len(held))
        enough = int(np.argmax(self.explained_ >= self.variance - _ROUNDING)) + 1
        self.n_components_ = int(count or enough)
        self.loadings_ = np.ascontiguousarray(loadings[:, : self.n_components_])
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return divide_columns(X - self.minimum_, self.range_) @ self.loadings_

    @property
    def _n_features_out(self) -> int:
        return self.n_components_
