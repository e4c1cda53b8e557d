"""Sums along the few columns of a long matrix."""

from minerisk.utils.array_types import Floats


def running_sums(X: Floats) -> Floats:
    """``X.cumsum(axis=1)``, a column at a time. NumPy's own goes row by row, which is slow."""
    sums = X.astype(float, order="F")
    for k in range(1, X.shape[1]):
        sums[:, k] += sums[:, k - 1]
    return sums
