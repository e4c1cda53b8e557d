"""Finding many rows' leaves without walking the trees, in the manner of QuickScorer.

Each leaf is one bit. A column's value rules out the leaves on the wrong side of every split of that
column, and a table gives the mask of the leaves that are left. The AND of a row's masks leaves one
bit in each tree.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from minerisk.utils.array_types import Floats, Ints

if TYPE_CHECKING:
    from minerisk.solvers.forest.trees import Trees

Masks = NDArray[np.uint64]
"""Rows x words."""
BITS = 64
_GROUP_WORDS = 32


def leaf_masks(trees: "Trees") -> Iterator["LeafMasks"]:
    """The trees in groups, since a table grows with the square of its group's size."""
    words, bounds = tree_words(trees), [*trees.roots, len(trees.factors)]
    firsts = np.unique((words.cumsum() - words) // _GROUP_WORDS, return_index=True)[1]
    for first, end in pairwise([*firsts, len(words)]):
        yield LeafMasks(trees, np.arange(bounds[first], bounds[end]), words[first:end])


def tree_words(trees: "Trees") -> Ints:
    """How many words each tree's leaves need. A tree of n leaves has 2n - 1 nodes."""
    words: Ints = np.diff(trees.roots, append=len(trees.factors)) // (2 * BITS) + 1
    return words


class LeafMasks:
    """The tables of some neighbouring trees."""

    def __init__(self, trees: "Trees", nodes: Ints, words: Ints) -> None:
        left, right = trees.children[nodes].T - nodes[0]
        is_split = np.minimum(left, right) > nodes - nodes[0]
        splits, leaves = np.flatnonzero(is_split), np.flatnonzero(~is_split)
        tree = np.searchsorted(trees.roots, nodes[leaves], side="right")
        rank = np.arange(len(leaves)) - np.searchsorted(tree, tree)
        word, bit = (words.cumsum() - words)[tree - tree[0]] + rank // BITS, rank % BITS

        # An empty word counts as the bit after its last, and has no shares.
        self._starts = np.arange(words.sum()) * (BITS + 1)
        self._shares = np.zeros((trees.shares.shape[1] - 1, len(self._starts) * (BITS + 1)))
        self._shares[:, self._starts[word] + bit] = trees.shares[nodes[leaves], 1:].T
        self._trees = len(words)

        under = np.zeros((len(nodes), len(self._starts)), np.uint64)
        under[leaves, word] = np.uint64(1) << bit.astype(np.uint64)
        self.every_leaf: Masks = np.bitwise_or.reduce(under, keepdims=True)
        while is_split.any():
            # A split's children come after it, so the last split that is left is always ready.
            ready = np.flatnonzero(is_split & ~is_split[left] & ~is_split[right])
            under[ready], is_split[ready] = under[left[ready]] | under[right[ready]], False

        splits = splits[np.argsort(trees.thresholds[nodes[splits]])]
        columns = trees.factors[nodes[splits]]
        self._tables: dict[int, tuple[Floats, Masks]] = {}
        for column in np.unique(columns).tolist():
            own = splits[columns == column]
            table = self.every_leaf.repeat(len(own) + 1, axis=0)
            table[1:] &= ~np.bitwise_or.accumulate(under[left[own]])
            table[:-1] &= ~np.bitwise_or.accumulate(under[right[own[::-1]]])[::-1]
            self._tables[column] = trees.thresholds[nodes[own]], table

    @property
    def columns(self) -> list[int]:
        """Those that some split uses."""
        return list(self._tables)

    def allowed(self, column: int, values: Floats) -> Masks:
        """The leaves that each value of this column can reach."""
        thresholds, table = self._tables[column]
        order = values.argsort()  # Values in order are looked up three times as fast.
        bins = np.empty_like(order)
        bins[order] = np.searchsorted(thresholds, values[order])
        return table.take(bins, axis=0)

    def shares(self, masks: Masks) -> Floats:
        """Classes x rows: the sum of the shares of each row's leaves."""
        places = np.bitwise_count(masks - np.uint64(1)) + self._starts
        rest = self._shares.take(places, axis=1) @ np.ones(len(self._starts))
        return np.vstack([np.maximum(self._trees - rest.sum(axis=0), 0), rest])

    def __call__(self, X: Floats) -> Floats:
        masks = self.every_leaf.repeat(len(X), axis=0)
        for column in self._tables:
            masks &= self.allowed(column, X[:, column])
        return self.shares(masks)
