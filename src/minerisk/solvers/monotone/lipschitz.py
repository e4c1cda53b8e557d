"""Lipschitz interpolation with bounded slopes (McShane and Whitney's extensions; Beliakov).

Let the slope of f in column j lie between m_j - w_j and m_j + w_j, and let d be the L1 distance
with the weights w. Then a value v at an anchor z bounds f everywhere:

    v + m.(x - z) - d(x, z)  <=  f(x)  <=  v + m.(x - z) + d(x, z)

The interpolant is the mean of the highest lower bound and the lowest upper bound. Every bound has
slopes within the same limits, and maxima, minima and means keep that. So the interpolant never
falls along a column whose lowest slope is 0 or more, whatever the values are.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from minerisk.solvers.kernels import row_chunks
from minerisk.utils.array_types import Floats, Ints


@dataclass
class LipschitzInterpolant:
    trend: Floats
    """m, for each column."""
    column_weights: Floats
    """w, for each column."""
    anchors: Floats
    """Rows, already multiplied by the column weights."""
    values: Floats
    """Outputs x anchors, less the trend."""

    @classmethod
    def of(
        cls, X: Floats, y: Floats, lowest: Floats, highest: Floats, signs: Floats
    ) -> "LipschitzInterpolant":
        """Pass through ``y`` (rows x outputs) as nearly as the slopes and the signs allow."""
        lowest, highest = (
            np.where(slopes * signs < 0, slopes * (1 - np.abs(signs)), slopes)
            for slopes in (lowest, highest)
        )
        trend, weights = (highest + lowest) / 2, (highest - lowest) / 2
        raw = cls(trend, weights, X * weights, y.T - X @ trend)
        # Values that break the bounds are replaced by the interpolant's own, which do not.
        return replace(raw, values=np.ascontiguousarray(raw._midpoints(raw.anchors).T))

    def __call__(self, X: Floats, left_out: Ints | None = None) -> Floats:
        """``left_out`` gives an anchor that each row must do without, or -1."""
        rest = self._midpoints(X * self.column_weights, left_out)
        outputs: Floats = rest + (X @ self.trend)[:, None]
        return outputs

    def _midpoints(self, points: Floats, left_out: Ints | None = None) -> Floats:
        result = np.empty((len(points), len(self.values)))
        for rows in row_chunks(len(points), 16 * len(self.anchors)):
            distances = cdist(points[rows], self.anchors, "cityblock")
            if left_out is not None:
                own = np.flatnonzero(left_out[rows] >= 0)
                distances[own, left_out[rows][own]] = np.inf
            for k, values in enumerate(self.values):
                result[rows, k] = (values - distances).max(1) + (values + distances).min(1)
        return result / 2
