"""The default model's predictions when one factor at a time is given its typical value.

Such trials differ from their row in few columns, so they share most of its distances and of its
leaf masks. Distances are single-precision numbers, worked out cell by cell, so that no row's result
depends on the rows beside it.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from minerisk.models.multi_kernel.ensemble import WeightedEnsemble
from minerisk.solvers.forest.leaf_masks import Masks, leaf_masks
from minerisk.solvers.forest.trees import Trees
from minerisk.solvers.gaussian_process.kernel_expansion import POWER, KernelExpansion
from minerisk.solvers.kernels import MIN_EXPONENT
from minerisk.solvers.monotone.lipschitz import LipschitzInterpolant
from minerisk.utils.array_types import Floats, Ints

_BLOCK_ROWS, _BLOCK_CELLS, _FEWEST_ANCHORS = 2500, 2**18, 8
_FEW_CELLS = 20_000
"""Trials with fewer cells than this walk the trees sooner than leaf masks can be made."""


def ablated_probabilities(
    model: WeightedEnsemble,
    X: Floats,
    typical: Floats,
    factors: Ints,
    followed: Mapping[int, Floats],
) -> Floats:
    """``predict_proba`` of every row with the first factor typical, then the second, and so on.

    ``typical`` is a matrix of one row, and ``factors`` gives the factor of each column.
    ``followed`` holds the trials of each factor that takes other columns with it.
    """

    def scaled(rows: Floats) -> Floats:
        return np.ascontiguousarray(model.scale(rows)[:, model.used].T)

    bounds = np.searchsorted(factors[model.used], np.arange(factors.max() + 2)).tolist()
    moved = {factor: scaled(rows) for factor, rows in followed.items()}
    trials = _Trials(scaled(X), scaled(typical), [range(*ends) for ends in pairwise(bounds)], moved)
    with np.errstate():
        np.setbufsize(1024)  # Until this block ends. NumPy copies rows shorter than its buffer.
        chances = [trials.with_shared_work(member)(None) for member in model.members]
    mean: Floats = sum(map(np.multiply, chances, model.weights / model.weights.sum()))
    return mean


class _Trials:
    """All matrices here are columns x rows. ``own`` holds each factor's columns."""

    def __init__(
        self, X: Floats, typical: Floats, own: list[range], followed: Mapping[int, Floats]
    ) -> None:
        self.X, self.typical, self.own, self.size = X, typical, own, X.shape[1]
        self.followers = {
            (factor, column): rows[column]
            for factor, rows in followed.items()
            for column in np.flatnonzero((rows != X).any(axis=1)).tolist()
            if column not in own[factor]
        }
        self.changes = [{j: typical[j] for j in columns} for columns in own]
        """For each factor, the new values of the columns that change. One may serve all rows."""
        for (factor, column), values in self.followers.items():
            self.changes[factor][column] = values
        self.blocks = [slice(at, at + _BLOCK_ROWS) for at in range(0, self.size, _BLOCK_ROWS)]

    def with_shared_work(self, member: Any) -> Any:
        """A copy of a member whose costly parts give their outputs for these trials."""
        return replace(member, **{name: self._shared(part) for name, part in vars(member).items()})

    def _shared(self, part: Any) -> Any:
        match part:
            case LipschitzInterpolant():
                return lambda *_: _as_rows(self._interpolated(part))
            case KernelExpansion():
                return lambda *_: _as_rows(self._expanded(part))
            case Trees():
                return lambda *_: _as_rows(self._voted(part))
            case list():
                return list(map(self._shared, part))
        return part

    def _linear(self, slopes: Floats) -> Floats:
        """Outputs x factors x rows, as the other methods give. ``slopes`` is columns x outputs."""
        sums = (slopes.T @ self.X)[:, None].repeat(len(self.own), axis=1)
        for factor, changes in enumerate(self.changes):
            for column, values in changes.items():
                sums[:, factor] += slopes[column, :, None] * (values - self.X[column])
        return sums

    def _by_factor(self, terms: Floats) -> Floats:
        if all(len(columns) == 1 for columns in self.own):
            return terms
        sums = np.empty_like(terms, shape=(len(self.own), *terms.shape[1:]))
        for total, own in zip(sums, self.own, strict=True):
            total[:] = terms[own.start] if len(own) == 1 else terms[own.start : own.stop].sum(0)
        return sums

    def _distances(
        self, weights: Floats, anchors: Floats, measure: Callable[..., Floats]
    ) -> Iterator[tuple[slice, slice, Floats]]:
        """Some anchors, some rows, and factors x anchors x rows: distances without that factor.

        The anchors are already weighted. The caller may overwrite the distances.
        """
        X = (self.X * weights[:, None]).astype(np.float32)[:, None]
        points = np.ascontiguousarray(anchors.T, np.float32)[:, :, None]
        followers = {
            (factor, column): (values * weights[column]).astype(np.float32)
            for (factor, column), values in self.followers.items()
        }
        step = max(_FEWEST_ANCHORS, _BLOCK_CELLS // (len(X) * min(self.size, _BLOCK_ROWS)))
        bounds = np.linspace(0, len(anchors), -(-len(anchors) // step) + 1).astype(int).tolist()
        for rows in self.blocks:
            for some in (slice(*ends) for ends in pairwise(bounds)):
                terms = points[:, some] - X[..., rows]
                whole = measure(terms, out=terms).sum(axis=0)
                gains = [
                    (factor, measure(points[column, some] - values[rows]) - terms[column])
                    for (factor, column), values in followers.items()
                ]
                terms = self._by_factor(terms)
                np.subtract(whole, terms, out=terms)
                for factor, gain in gains:
                    terms[factor] += gain
                yield some, rows, terms

    def _interpolated(self, f: LipschitzInterpolant) -> Floats:
        typical = self._by_factor(np.abs(self.typical * f.column_weights[:, None] - f.anchors.T))
        # The lowest upper bound is minus the highest lower bound of minus the values.
        tops = (np.vstack([f.values, -f.values])[:, None] - typical).astype(np.float32)[..., None]
        highest = np.full((len(tops), len(self.own), self.size), -np.inf, np.float32)
        for some, rows, distances in self._distances(f.column_weights, f.anchors, np.abs):
            bounds = np.empty_like(distances)
            for top, best in zip(tops[:, :, some], highest[..., rows], strict=True):
                np.maximum(best, np.subtract(top, distances, out=bounds).max(axis=1), out=best)
        lower, upper = np.split(highest.astype(float), 2)
        outputs: Floats = (lower - upper) / 2 + self._linear(f.trend[:, None])
        return outputs

    def _expanded(self, f: KernelExpansion) -> Floats:
        power = POWER[f.kernel]
        weights, measure = f.column_weights / power ** (1 / power), (np.abs, np.square)[power - 1]
        typical = self._by_factor(measure((self.typical - f.centres.T) * weights[:, None]))
        multipliers = np.exp(-typical.clip(0, -MIN_EXPONENT))[:, None] * f.multipliers.T
        sums = np.zeros((len(self.own), f.multipliers.shape[1], self.size))
        for some, rows, distances in self._distances(weights, f.centres * weights, measure):
            np.negative(distances.clip(0, -MIN_EXPONENT, out=distances), out=distances)
            sums[..., rows] += multipliers[..., some] @ np.exp(distances, out=distances)
        outputs: Floats = sums.swapaxes(0, 1) + self._linear(f.slopes) + f.bias[:, None, None]
        return outputs

    def _voted(self, trees: Trees) -> Floats:
        sums = np.zeros((trees.shares.shape[1], len(self.own), self.size))
        if self.X.size * len(self.own) < _FEW_CELLS:
            trials = self.X[:, None].repeat(len(self.own), axis=1)
            for factor, changes in enumerate(self.changes):
                for column, values in changes.items():
                    trials[column, factor] = values
            return trees(_as_rows(trials)).T.reshape(sums.shape)
        for group in leaf_masks(trees):
            for rows in self.blocks:
                allowed = {j: group.allowed(j, self.X[j, rows]) for j in group.columns}
                every_leaf = group.every_leaf.repeat(len(self.X[0, rows]), axis=0)
                for factor, masks in self._narrowed(every_leaf, allowed, range(len(self.own))):
                    for j, values in self.changes[factor].items():
                        if j in allowed:
                            masks &= group.allowed(j, values[rows] if len(values) > 1 else values)
                    sums[:, factor, rows] += group.shares(masks)
        return sums / len(trees.roots)

    def _narrowed(
        self, masks: Masks, allowed: dict[int, Masks], factors: range
    ) -> Iterator[tuple[int, Masks]]:
        """Each factor, with the masks narrowed by all the columns that its trials leave alone.

        The factors share the columns that none of them changes. Then each half goes on alone.
        """
        changed = {j: allowed[j] for f in factors for j in self.changes[f] if j in allowed}
        for j in allowed.keys() - changed:
            masks &= allowed[j]
        if len(factors) == 1:
            yield factors[0], masks
        else:
            yield from self._narrowed(masks.copy(), changed, factors[: len(factors) // 2])
            yield from self._narrowed(masks, changed, factors[len(factors) // 2 :])


def _as_rows(outputs: Floats) -> Floats:
    """From outputs x factors x rows to a row for each trial."""
    return outputs.reshape(len(outputs), -1).T
