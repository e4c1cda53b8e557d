"""Principal components of the correlation matrix, without scikit-learn, which is slow to import."""

from typing import Self

import numpy as np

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


class PrincipalComponents:
    """``CorrelationPCA`` for inputs that are already checked. See it for the parameters."""

    minimum_: Floats
    range_: Floats
    loadings_: Floats
    n_components_: int

    def __init__(self, variance: float = 0.8, n_components: int | None = None) -> None:
        self.variance = variance
        self.n_components = n_components

    def fit(self, X: Floats) -> Self:
        self.minimum_, self.range_ = column_ranges(X)
        scaled = divide_columns(X - self.minimum_, self.range_)
        standard = divide_columns(scaled - scaled.mean(axis=0), scaled.std(axis=0))
        self.correlation_ = np.clip(standard.T @ standard / len(X), -1, 1)
        self.eigenvalues_, loadings = principal_components(self.correlation_)
        held = np.cumsum(self.eigenvalues_)
        self.explained_ = held / held[-1] if held[-1] > 0 else np.ones(len(held))
        enough = int(np.argmax(self.explained_ >= self.variance - _ROUNDING)) + 1
        self.n_components_ = int(self.n_components or enough)
        self.loadings_ = np.ascontiguousarray(loadings[:, : self.n_components_])
        return self

    def transform(self, X: Floats) -> Floats:
        return divide_columns(X - self.minimum_, self.range_) @ self.loadings_
