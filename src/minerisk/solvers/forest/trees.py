"""Decision trees as plain arrays, and a small random forest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numpy as np

from minerisk.solvers.forest.leaf_masks import leaf_masks, tree_words
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled

_WALKERS = 2**14
_MANY_ROWS, _MOST_MASK_STEPS = 2000, 40
"""Leaf masks are quicker than a walk for this many rows, and up to this many words x columns."""
_MOST_ROWS = 20_000
"""The most rows that one tree draws."""
_ROWS_PER_LEAF_ROW = 1000


class Tree(NamedTuple):
    factors: Ints
    thresholds: Floats
    children: Ints
    """Nodes x 2, for "at most" and "above". Those of a leaf are 0 or less."""
    shares: Floats
    """Nodes x classes."""


@dataclass
class Trees:
    """The nodes of all trees, numbered together. A leaf is its own child."""

    roots: Ints
    factors: Ints
    thresholds: Floats
    children: Ints
    shares: Floats

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Trees":
        sizes = [len(tree.factors) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        factors, thresholds, children, shares = map(np.concatenate, zip(*trees, strict=True))
        own, root = np.arange(len(children))[:, None], np.repeat(roots, sizes)[:, None]
        children = np.where(children[:, :1] <= 0, own, children + root).astype(np.int32)
        return cls(roots, factors.clip(0).astype(np.int32), thresholds, children, shares)

    def __call__(self, X: Floats, weights: Floats | None = None) -> Floats:
        """The sum of the trees' shares, each tree weighted for each row; by default, their mean."""
        if weights is None and len(X) >= _MANY_ROWS and self._suits_masks(X.shape[1]):
            total: Floats = reduce(np.add, (group(X) for group in leaf_masks(self)))
            return total.T / len(self.roots)
        summed, together = np.zeros((len(X), self.shares.shape[1])), max(1, _WALKERS // len(X))
        X = np.ascontiguousarray(X)
        for start in range(0, len(self.roots), together):
            roots = self.roots[start:][:together]
            ends = self.leaves(X, roots.repeat(len(X)), np.tile(np.arange(len(X)), len(roots)))
            for tree, leaves in enumerate(ends.reshape(len(roots), -1), start):
                shares = self.shares.take(leaves, axis=0)
                summed += shares if weights is None else weights[tree, :, None] * shares
        return summed / len(self.roots) if weights is None else summed

    def _suits_masks(self, columns: int) -> bool:
        return bool(tree_words(self).mean() * columns <= _MOST_MASK_STEPS)

    def leaves(self, X: Floats, nodes: Ints, rows: Ints) -> Ints:
        """The leaf at which each of these rows of X ends, if it starts from its node."""
        leaves, walking, starts = nodes.astype(np.intp), np.arange(len(nodes)), rows * X.shape[1]
        while len(walking):
            # Setting finished rows aside costs as much as a step, so it is done every few steps.
            for _ in range(3):
                last = nodes
                above = X.take(starts + self.factors.take(nodes)) > self.thresholds.take(nodes)
                nodes = self.children.take(2 * nodes + above).astype(np.intp)
            # Children come after their parents, so even a damaged forest cannot loop for ever.
            moving = np.flatnonzero((nodes > last) & (nodes > leaves[walking]))
            leaves[walking] = nodes
            walking, nodes, starts = walking[moving], nodes[moving], starts[moving]
        return leaves


def random_forest(
    X: Floats, classes: Ints, targets: Floats, count: int, scored: slice, seed: int, signs: Floats
) -> tuple[Trees, Floats]:
    """Trees that each try half of the factors at a split, and lower the error of ``targets``.

    Also returns the class shares of the ``scored`` rows from the trees that did not draw them.
    A sign of 1 or -1 needs two classes, and makes the second one's share monotone in that factor.
    """
    drawn = min(len(X), _MOST_ROWS)
    growth = Growth(drawn, (X.shape[1] + 1) // 2, max(1, drawn // _ROWS_PER_LEAF_ROW), 256)
    trees, unseen = [], []
    for tree, counts in islice(random_trees(X, classes, targets, growth, seed, signs), count):
        trees.append(tree)
        unseen.append(counts[scored] == 0)
    forest = Trees.of(trees)
    votes = forest(X[scored], np.array(unseen)) + 1e-9
    return forest, votes / votes.sum(axis=1, keepdims=True)


class Growth(NamedTuple):
    drawn: int
    """The rows that a tree draws, with replacement."""
    tried: int
    """The factors that a split tries."""
    leaf: int
    """The fewest rows in a leaf."""
    bins: int
    """A factor with more distinct values is cut into this many quantiles."""


def random_trees(
    X: Floats, classes: Ints, targets: Floats, growth: Growth, seed: int | None, signs: Floats
) -> Iterator[tuple[Tree, Floats]]:
    """Trees without end, each with how often it drew each row."""
    # Imported here, so that grading with a saved model does not load the compiler.
    from minerisk.solvers.forest.isotonic_leaves import isotonic, touching_leaves
    from minerisk.solvers.forest.tree_builder import grow

    rng, directed = np.random.default_rng(seed), (np.abs(signs) == 1).any()
    bins, lows, highs = _binned(X, min(len(X), growth.bins))
    drawn, tried, leaf = growth.drawn, growth.tried, float(growth.leaf)
    while True:
        raise_if_cancelled()
        counts = np.bincount(rng.integers(len(X), size=drawn), minlength=len(X)).astype(float)
        rows, draws = np.flatnonzero(counts), rng.random(1009)
        nodes, totals = (
            np.zeros((2 * len(rows), 6), np.intp),
            np.zeros((2 * len(rows), len(targets))),
        )
        size = grow(
            bins,
            lows.shape[1],
            classes,
            targets,
            rows,
            counts,
            draws,
            tried,
            leaf,
            signs,
            nodes,
            totals,
        )
        (factors, last, first, child), totals = nodes[:size, :4].T.copy(), totals[:size]
        # Not quite midway, where a value between two round numbers would fall by rounding alone.
        thresholds = 0.501 * highs[factors, last] + 0.499 * lows[factors, first]
        sizes = totals.sum(axis=1)
        shares = totals / sizes[:, None]
        if directed:
            pairs = touching_leaves(factors, thresholds, child, signs)
            shares[:, 1] = isotonic(shares[:, 1].copy(), sizes, pairs)
            shares[:, 0] = 1 - shares[:, 1]
        yield Tree(factors, thresholds, np.column_stack([child, child + 1]), shares), counts


def _binned(X: Floats, most: int) -> tuple[Ints, Floats, Floats]:
    """Each value's bin (factors x rows), and the lowest and highest value in each bin."""
    bins = np.empty(X.shape[::-1], dtype=np.uint16)
    lows, highs = np.zeros((2, X.shape[1], most))
    for j, column in enumerate(X.T):
        ordered = np.sort(column)
        starts = np.unique(ordered)
        if len(starts) > most:
            starts = np.unique(ordered[np.arange(most) * len(ordered) // most])
        bins[j] = np.searchsorted(starts, column, side="right") - 1
        lows[j, : len(starts)] = starts
        highs[j, : len(starts) - 1] = ordered[np.searchsorted(ordered, starts[1:]) - 1]
    return bins, lows, highs
