"""A scale on which heavy-tailed factors spread out evenly."""

from dataclasses import dataclass

import numpy as np

from minerisk.solvers.kernels import row_chunks
from minerisk.utils.array_types import Bools, Floats
from minerisk.utils.safe_scaling import column_ranges, divide_columns

_TAIL = 3.0
_SAMPLE_ROWS = 20_000


@dataclass
class LogStandardiser:
    """Logarithms where they reduce skew, then standard scores with their far tails drawn in.

    No step depends on a factor's unit.
    """

    logged: Bools
    shift: Floats
    floor: Floats
    """Below its floor, a logged factor goes on along the logarithm's tangent."""
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, X: Floats) -> "LogStandardiser":
        low, span = column_ranges(X)
        step = 1 + len(X) // _SAMPLE_ROWS
        sample = X if step == 1 else np.vstack([X[::step], low, low + span])
        above = np.where(sample > low + 1e-9 * span, sample - low, span).min(axis=0)
        typical = np.maximum((np.median(sample, axis=0) - low) / 4, above)
        shift = np.select([low > 0, low == 0], [0.0, above], typical - low)
        floor = np.where(span > 0, low + shift, 1.0)
        ones = np.ones(len(low))
        plain = _skew(sample)
        skew = _skew(cls(span > 0, shift, floor, 0 * ones, ones)._unskewed(sample))
        two_valued = above >= span * (1 - 1e-9)
        logged = (skew < plain - 1e-6) & ~two_valued & ((low >= 0) | (plain > 1))
        scale = cls(logged, shift, floor, 0 * ones, ones)
        unskewed = scale._unskewed(sample)
        scale.centre = unskewed.mean(axis=0)
        # A rare category would otherwise stand further off than any measurement.
        scale.spread = np.where(two_valued, span / 2, unskewed.std(axis=0))
        return scale

    def __call__(self, X: Floats) -> Floats:
        scores = np.empty(X.shape)
        for rows in row_chunks(*X.shape):
            scores[rows] = self._scores(X[rows])
        return scores

    def _scores(self, X: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scores = divide_columns(self._unskewed(X) - self.centre, self.spread)
        far = np.abs(scores) > _TAIL
        excess = np.minimum(np.abs(scores[far]) - _TAIL, 1e6)
        scores[far] = np.sign(scores[far]) * (_TAIL + np.log1p(excess))
        return scores

    def _unskewed(self, X: Floats) -> Floats:
        result = X.copy()
        ratio = (X[:, self.logged] + self.shift[self.logged]) / self.floor[self.logged]
        result[:, self.logged] = np.log(np.maximum(ratio, 1)) + np.minimum(ratio - 1, 0)
        return result


def _skew(X: Floats) -> Floats:
    """The size of each column's skewness."""
    low, span = column_ranges(X)
    unit = divide_columns(X - low, span)
    scores = divide_columns(unit - unit.mean(axis=0), unit.std(axis=0))
    skew: Floats = np.abs((scores * scores * scores).mean(axis=0))
    return skew
