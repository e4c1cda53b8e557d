"""The applicability domain: how far a site lies from the past sites, and the nearest of them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import null_space

from minerisk.grading.feature_encoding import FeatureEncoder
from minerisk.grading.safety.placeholders import looks_like_code
from minerisk.models.preprocessing.log_standardiser import LogStandardiser
from minerisk.solvers.kernels import row_chunks
from minerisk.solvers.nystroem import choose_landmarks
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.safe_scaling import divide_columns

MOST_CASES = 2000
FAR_SPANS = 2.0
"""How many lengths of its training range beyond that range make a factor far outside."""
NEAR_ZERO = 0.05
"""Past values come near zero if the smallest is under this share of their median."""
_SHRINKAGE = 0.02


class Novelty(NamedTuple):
    beyond: Bools
    """Sites x factors: well outside the factor's training range."""
    combination: Bools
    """Unlike any past site, though each factor is in range."""
    far: Bools


@dataclass
class ApplicabilityDomain:
    """Each factor's range, and up to 2,000 past sites."""

    low: Floats
    high: Floats
    """NaN for a category, or a factor that was always empty."""
    margin: float
    """How far beyond its range a factor may lie unflagged, in lengths of that range."""
    cases: Floats
    case_grades: Ints
    case_names: list[str]
    scale: LogStandardiser
    whitener: Floats
    """Takes the correlations out of the numeric factors, so that breaking one shows as distance."""
    outside_distance: float
    far_distance: float

    @classmethod
    def of(
        cls, sites: Floats, grades: Ints, names: Any, encoder: FeatureEncoder
    ) -> "ApplicabilityDomain":
        low = np.where(encoder.numeric, np.fmin.reduce(sites), np.nan)
        high = np.where(encoder.numeric, np.fmax.reduce(sites), np.nan)
        kept = choose_landmarks(grades, MOST_CASES)
        matrix = encoder.expand(sites[kept])
        scale = LogStandardiser.of(matrix)
        measured = encoder.numeric[encoder.column_to_factor]
        scores = scale(matrix)[:, measured]
        whitener = np.zeros((len(measured), scores.shape[1]))
        whitener[measured] = _whitener(scores, len(scores))
        gaps = _held_out_distances(np.unique(scores, axis=0)) if measured.any() else np.zeros(1)
        outside = max(1.5, 1.15 * float(np.quantile(gaps, 0.99)))
        return cls(
            low=low,
            high=high,
            # With many factors and few sites, some factor of a new site is always a little beyond.
            margin=0.25 * max(1.0, (3 * scores.shape[1] / len(sites)) ** 0.5),
            cases=sites[kept],
            case_grades=grades[kept],
            case_names=[str(name) for name in names[kept]],
            scale=scale,
            whitener=whitener,
            outside_distance=outside,
            far_distance=max(3 * outside, 1.5 * float(gaps.max())),
        )

    def novelty(
        self,
        sites: Floats,
        encoder: FeatureEncoder,
        limited: Bools,
        directed: Bools,
        computed: Bools,
    ) -> Novelty:
        """``limited`` marks the factors with an upper legal limit, which are normally small.

        ``directed`` factors make a site far only by leaving their range. If distance did, a site
        could lose the highest action grade by moving towards danger. Nor do the
        ``computed`` cells, which no slip can have put there.
        """
        beyond, far = self._by_range(sites)
        too_small, far_too_small = self._by_ratio(sites, encoder.typical, limited)
        # A 99 just past the range is too near to be surely a code, and too like one to be trusted.
        outside = (sites < self.low) | (sites > self.high)
        beyond |= too_small | (outside & (np.abs(sites) > 1) & looks_like_code(sites))
        unusual, distant = self._by_distance(sites, encoder, directed)
        far_sites = ((far | far_too_small) & ~computed).any(axis=1) | distant
        return Novelty(beyond, unusual & ~beyond.any(axis=1), far_sites)

    def _by_range(self, sites: Floats) -> tuple[Bools, Bools]:
        """The cells beyond their factor's range, and those far beyond it."""
        span, excess = self.high - self.low, np.maximum(self.low - sites, sites - self.high)
        # A factor that never varied has no scale, so any change is outside but none is far.
        beyond = excess > self.margin * span + 1e-9 * np.abs(self.high)
        return beyond, beyond & (divide_columns(excess, span) > FAR_SPANS)

    def _by_ratio(self, sites: Floats, typical: Floats, limited: Bools) -> tuple[Bools, Bools]:
        """The cells much nearer zero than any past value, and those a hundred times nearer.

        A slip of units, or a 0 for "not measured", is near the range in steps but not in ratios.
        """
        # The past value nearest zero, or NaN if the range holds zero.
        least = np.where(self.high < 0, self.high, self.low)
        no_ratio = (np.sign(self.low) != np.sign(self.high)) | (self.low == self.high)
        least[no_ratio | (least == 0)] = np.nan
        with np.errstate(over="ignore"):
            ratio = sites / least
        near_zero = np.abs(least) < NEAR_ZERO * np.abs(typical)
        small = ratio < np.where(near_zero | limited, 0.1, 0.5)
        return small & ~(near_zero & (sites == 0)), ~near_zero & (ratio > 0) & (ratio < 0.01)

    def _by_distance(
        self, sites: Floats, encoder: FeatureEncoder, directed: Bools
    ) -> tuple[Bools, Bools]:
        """The sites unlike any past site, and those far from all."""
        points, cases = self._whitened(sites, encoder), self._whitened(self.cases, encoder)
        distance = _nearest(points, cases)
        unusual, distant = distance > self.outside_distance, distance > self.far_distance
        if directed.any() and distant.any():
            # The distance that is left when the directed factors may take any value.
            free = null_space(self.whitener[directed[encoder.column_to_factor]])
            distant[distant] = _nearest(points[distant] @ free, cases @ free) > self.far_distance
        return unusual, distant

    def similar(self, sites: Floats, encoder: FeatureEncoder, count: int) -> Ints:
        """Sites x count: the places of the nearest cases, nearest first."""
        if not count or not len(sites):
            return np.empty((len(sites), count), dtype=np.intp)
        points, cases = (self.scale(encoder.expand(rows)) for rows in (sites, self.cases))
        return np.vstack(
            [
                np.argsort(_offsets(points[rows], cases).round(9), axis=1, kind="stable")[:, :count]
                for rows in row_chunks(len(points), len(cases))
            ]
        )

    def _whitened(self, sites: Floats, encoder: FeatureEncoder) -> Floats:
        return self.scale(encoder.expand(sites)) @ self.whitener


def _whitener(scores: Floats, rows: int) -> Floats:
    """With few rows for their columns, most correlations are chance, and are trusted less."""
    values, vectors = np.linalg.eigh(scores.T @ scores / len(scores))
    whitener: Floats = vectors / np.sqrt(values.clip(0) + _SHRINKAGE + (len(values) / rows) ** 2)
    return whitener


def _held_out_distances(scores: Floats) -> Floats:
    """How far each distinct site lies from the nearest of other folds, by their correlations."""
    distances = np.zeros(len(scores))
    folds = np.random.default_rng(0).permutation(len(scores)) % 8
    for fold in np.unique(folds) if len(scores) > 1 else ():
        whitened = scores @ _whitener(scores[folds != fold], len(scores))
        distances[folds == fold] = _nearest(whitened[folds == fold], whitened[folds != fold])
    return distances


def _offsets(points: Floats, cases: Floats) -> Floats:
    """Squared distances, less each point's own squared length."""
    lengths = np.square(cases).sum(axis=1)
    return np.column_stack([points, np.ones(len(points))]) @ np.vstack([-2 * cases.T, lengths])


def _nearest(points: Floats, cases: Floats) -> Floats:
    squares = np.square(points).sum(axis=1)
    for rows in row_chunks(len(points), len(cases)):
        squares[rows] += _offsets(points[rows], cases).min(axis=1)
    distances: Floats = np.sqrt(squares.clip(0))
    return distances
