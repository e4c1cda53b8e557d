"""How far a site lies from the past sites, and which of them are most like it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minerisk.arrays import Bools, Floats, Ints
from minerisk.grading.encoding import Encoding
from minerisk.models.skew import EvenScale
from minerisk.solvers.columns import divide_columns
from minerisk.solvers.kernels import row_chunks
from minerisk.solvers.low_rank import choose_landmarks

MOST_CASES = 2000
OUTSIDE_SPANS, FAR_SPANS = 0.25, 2.0
"""How far beyond its training range a factor may lie, in lengths of that range."""
_SHRINKAGE = 0.02


class Strangeness(NamedTuple):
    beyond: Bools
    """Sites x factors: well outside the factor's training range."""
    combination: Bools
    """Unlike any past site, though each factor is in range."""
    far: Bools

    @property
    def outside(self) -> Bools:
        outside: Bools = self.beyond.any(axis=1) | self.combination
        return outside


@dataclass
class Experience:
    """Each factor's range, and up to 2,000 past sites."""

    low: Floats
    high: Floats
    """NaN for a category, or a factor that was always empty."""
    cases: Floats
    case_grades: Ints
    case_names: list[str]
    scale: EvenScale
    whitener: Floats
    """Takes the correlations out of the numeric factors, so that breaking one shows as distance."""
    outside_distance: float
    far_distance: float

    @classmethod
    def of(cls, sites: Floats, grades: Ints, names: Any, encoding: Encoding) -> "Experience":
        low = np.where(encoding.numeric, np.fmin.reduce(sites), np.nan)
        high = np.where(encoding.numeric, np.fmax.reduce(sites), np.nan)
        kept = choose_landmarks(grades, MOST_CASES)
        matrix = encoding.expand(sites[kept])
        scale = EvenScale.of(matrix)
        measured = np.repeat(encoding.numeric, [len(filling) for filling in encoding.fillings])
        scores = scale(matrix)[:, measured]
        values, vectors = np.linalg.eigh(scores.T @ scores / len(scores))
        whitener = np.zeros((len(measured), len(values)))
        whitener[measured] = vectors / np.sqrt(values.clip(0) + _SHRINKAGE)
        distinct = np.unique(scores, axis=0) @ whitener[measured] if measured.any() else scores[:1]
        gaps = _nearest(distinct, distinct, skip_self=True) if len(distinct) > 1 else np.zeros(1)
        outside = max(1.5, 1.2 * float(np.quantile(gaps, 0.99)))
        far = max(3 * outside, 1.5 * float(gaps.max()))
        case_names = [str(name) for name in names[kept]]
        return cls(low, high, sites[kept], grades[kept], case_names, scale, whitener, outside, far)

    def strangeness(self, sites: Floats, encoding: Encoding) -> Strangeness:
        span = self.high - self.low
        excess = np.maximum(self.low - sites, sites - self.high)
        # A factor that never varied has no yardstick, so any change is outside but none is far.
        beyond = excess > OUTSIDE_SPANS * span + 1e-9 * np.abs(self.high)
        far = (beyond & (divide_columns(excess, span) > FAR_SPANS)).any(axis=1)
        distance = _nearest(self._whitened(sites, encoding), self._whitened(self.cases, encoding))
        combination = (distance > self.outside_distance) & ~beyond.any(axis=1)
        return Strangeness(beyond, combination, far | (distance > self.far_distance))

    def similar(self, sites: Floats, encoding: Encoding, count: int) -> Ints:
        """Sites x count: the places of the nearest cases, nearest first."""
        points, cases = (self.scale(encoding.expand(rows)) for rows in (sites, self.cases))
        return np.vstack(
            [
                np.argsort(_offsets(points[rows], cases).round(9), axis=1, kind="stable")[:, :count]
                for rows in row_chunks(len(points), len(cases))
            ]
        )

    def _whitened(self, sites: Floats, encoding: Encoding) -> Floats:
        return self.scale(encoding.expand(sites)) @ self.whitener


def _offsets(points: Floats, cases: Floats) -> Floats:
    """Squared distances, less each point's own squared length."""
    lengths = np.square(cases).sum(axis=1)
    return np.column_stack([points, np.ones(len(points))]) @ np.vstack([-2 * cases.T, lengths])


def _nearest(points: Floats, cases: Floats, skip_self: bool = False) -> Floats:
    squares = np.square(points).sum(axis=1)
    for rows in row_chunks(len(points), len(cases)):
        offsets = _offsets(points[rows], cases)
        if skip_self:
            np.fill_diagonal(offsets[:, rows], np.inf)
        squares[rows] += offsets.min(axis=1)
    distances: Floats = np.sqrt(squares.clip(0))
    return distances
