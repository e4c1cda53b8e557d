"""Column arithmetic that stays finite when a column is constant."""

import numpy as np

from minerisk.utils.array_types import Floats


def column_ranges(X: Floats) -> tuple[Floats, Floats]:
    """Each column's minimum and range. The range is 0 if the values differ by rounding only."""
    low, high = X.min(axis=0), X.max(axis=0)
    rounding = 8 * np.finfo(float).eps * np.maximum(np.abs(low), np.abs(high))
    return low, np.where(high - low > rounding, high - low, 0.0)


def divide_columns(X: Floats, scale: Floats) -> Floats:
    """X / scale. A column of scale 0 taught nothing, and gives 0 whatever its units."""
    return np.divide(X, scale, out=np.zeros(X.shape), where=scale > 0)
