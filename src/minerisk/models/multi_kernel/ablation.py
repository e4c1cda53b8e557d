"""The default model's predictions when one factor at a time is given its typical value.

Such trials differ from their row in one factor, so they share most of its distances and of its
paths through the trees. Distances are single-precision numbers, worked out cell by cell, so that
no row's result depends on the rows beside it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from minerisk.models.multi_kernel.ensemble import WeightedEnsemble
from minerisk.solvers.forest.trees import Trees
from minerisk.solvers.gaussian_process.kernel_expansion import POWER, KernelExpansion
from minerisk.solvers.kernels import MIN_EXPONENT, row_chunks
from minerisk.solvers.monotone.lipschitz import LipschitzInterpolant
from minerisk.utils.array_types import Floats, Ints


def ablated_probabilities(
    model: WeightedEnsemble, X: Floats, typical: Floats, factors: Ints
) -> Floats:
    """``predict_proba`` of every row with the first factor typical, then the second, and so on.

    ``typical`` is a matrix of one row, and ``factors`` gives the factor of each column.
    """
    X, typical = (model.scale(rows)[:, model.used] for rows in (X, typical))
    trials = _Trials(X, typical[0], factors[model.used], factors.max() + 1)
    chances = [trials.with_shared_work(member)(trials.rows) for member in model.members]
    mean: Floats = sum(map(np.multiply, chances, model.weights / model.weights.sum()))
    return mean


class _Trials:
    def __init__(self, X: Floats, typical: Floats, factors: Ints, count: int) -> None:
        self.X, self.typical = np.ascontiguousarray(X), typical
        self.factors, self.count = factors, count
        self.changed = np.arange(count)[:, None] == factors
        self.rows = np.where(self.changed[:, None], typical, X).reshape(-1, X.shape[1])

    def with_shared_work(self, member: Any) -> Any:
        """A copy of a member whose costly parts give their outputs for these trials."""

        def shared(part: Any) -> Any:
            match part:
                case LipschitzInterpolant():
                    return lambda *_: self._interpolated(part)
                case KernelExpansion():
                    return lambda *_: self._expanded(part)
                case Trees():
                    return lambda *_: self._voted(part)
                case list():
                    return list(map(shared, part))
            return part

        return replace(member, **{name: shared(part) for name, part in vars(member).items()})

    def _distances(
        self, weights: Floats, anchors: Floats, power: int
    ) -> Iterator[tuple[Ints, slice, Floats]]:
        """Factors, some rows, and anchors x rows: the distances with any of those factors typical.

        The anchors are already weighted. The caller may overwrite the distances.
        """
        X, typical = self.X * weights, self.typical * weights
        measure, metric = (np.abs, "cityblock") if power == 1 else (np.square, "sqeuclidean")
        changed = self.changed & (weights != 0)
        moves, idle = changed.any(axis=1), np.flatnonzero(~changed.any(axis=1))
        added = (changed @ measure(typical - anchors).T).astype(np.float32)
        columns, own = (np.ascontiguousarray(part.T, np.float32) for part in (anchors, X))
        for rows in row_chunks(len(X), 4 * len(anchors)):
            whole = cdist(anchors, X[rows], metric).astype(np.float32)
            trial, part = np.empty_like(whole), np.empty_like(whole)
            for factor in np.flatnonzero(moves):
                np.add(whole, added[factor, :, None], out=trial)
                for j in np.flatnonzero(changed[factor]):
                    np.subtract(columns[j, :, None], own[j, rows], out=part)
                    trial -= measure(part, out=part)
                yield np.array([factor]), rows, trial
            if len(idle):
                yield idle, rows, whole

    def _interpolated(self, f: LipschitzInterpolant) -> Floats:
        values = f.values.astype(np.float32)[:, :, None]
        sums = np.empty((len(values), self.count, len(self.X)))
        for factors, rows, distances in self._distances(f.column_weights, f.anchors, 1):
            for k, own in enumerate(values):
                sums[k, factors, rows] = (own - distances).max(0) + (own + distances).min(0)
        outputs: Floats = (sums.reshape(len(values), -1) / 2 + self.rows @ f.trend).T
        return outputs

    def _expanded(self, f: KernelExpansion) -> Floats:
        power = POWER[f.kernel]
        weights = f.column_weights / power ** (1 / power)
        sums = np.empty((self.count, len(self.X), f.multipliers.shape[1]))
        for factors, rows, distances in self._distances(weights, f.centres * weights, power):
            np.negative(distances.clip(0, -MIN_EXPONENT, out=distances), out=distances)
            kernel = np.exp(distances, out=distances).astype(float)
            sums[factors, rows] = kernel.T @ f.multipliers
        outputs: Floats = sums.reshape(len(self.rows), -1) + self.rows @ f.slopes + f.bias
        return outputs

    def _voted(self, trees: Trees) -> Floats:
        """Only the trials that leave their row's path are walked, and only from where they do."""
        size = len(self.X)
        if size * len(trees.roots) < len(trees.factors):
            return trees(self.rows)
        forks, shares = self._forks(trees), np.ascontiguousarray(trees.shares.T)
        sums = np.zeros((len(shares), self.count, size))
        for rows in row_chunks(size, 32 * len(trees.roots)):
            own = np.arange(size)[rows]
            walkers = np.tile(own, len(trees.roots))
            leaves = trees.leaves(self.X, trees.roots.repeat(len(own)), walkers)
            starts = forks.take(leaves, axis=0)
            forked = np.flatnonzero(starts > 0)
            walker, factor = np.divmod(forked, self.count)
            row, left = walkers[walker], leaves[walker]
            reached = trees.leaves(self.rows, starts.take(forked), factor * size + row)
            places, cells = factor * len(own) + row - own[0], self.count * len(own)
            for total, share in zip(sums, shares, strict=True):
                gains = np.bincount(places, share[reached] - share[left], cells)
                total[:, rows] = gains.reshape(self.count, -1)
                total[:, rows] += share[leaves].reshape(-1, len(own)).sum(axis=0)
        return sums.reshape(len(shares), -1).T / len(trees.roots)

    def _forks(self, trees: Trees) -> Ints:
        """Nodes x factors: where a typical value first turns off the path to a node, or 0."""
        forks, nodes = np.zeros((len(trees.factors), self.count), np.int32), trees.roots
        while len(nodes := np.unique(nodes[(nodes < trees.children[nodes].T).all(axis=0)])):
            columns, children = trees.factors[nodes], trees.children[nodes]
            above = self.typical[columns] > trees.thresholds[nodes]
            taken, other = np.where(above, children.T[::-1], children.T)
            forks[children] = forks[nodes, None]
            earlier = forks[nodes, self.factors[columns]]
            forks[other, self.factors[columns]] = np.where(earlier > 0, earlier, taken)
            nodes = children.ravel()
        return forks
