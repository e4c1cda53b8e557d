"""Plan the Cholesky factorisations of all folds, so that they share their common rows.

A node of the tree stands for some folds. It eliminates the blocks of eight rows that all of them
train on, and its children go on from what is left (the Schur complement). A leaf is one fold.
Five folds then cost 1.7 times one factorisation of all rows, and leave-one-out 2.3 times.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.simd import VECTOR_WIDTH
from minerisk.solvers.lssvm.tiled_cholesky import FIRST_FREE, TILE
from minerisk.solvers.multiclass import ONE_CLASS_MARGIN
from minerisk.utils.array_types import Bools, Floats, Ints

SYSTEM, PARENT, FOLD, FIRST, LAST, ELIMINATED = range(6)
"""The columns of `Plan.nodes`. A node's table is blocks[FIRST:LAST]. Only a leaf has a fold, and a
root has no parent: both are otherwise -1. A root is a whole matrix, and eliminates nothing."""

_FEW_FOLDS = 6
"""Up to this many folds, it is less work to split off one at a time than to halve them."""

_Places = dict[int, tuple[int, int]]
"""For each block of a matrix, in order: where its panel starts, and how far down its rows are."""


class Plan(NamedTuple):
    """All that no parameter changes.

    A system is up to seven problems that have the same rows, on one repeat of the folds. Its matrix
    is whole blocks: padding, the rows, and a border of ones and of each problem's targets.
    """

    nodes: Ints
    """The trees of all systems, each parent before its children."""
    blocks: Ints
    """The nodes' tables for `tiled_cholesky`, end to end."""
    ones: Ints
    """Where each system's border starts."""
    rows: Ints
    """Systems x places: the row of the kernel. It is 0 in the padding and the border."""
    problems: Ints
    """Systems x 8: whose targets are at each place of the last block."""
    borders: Floats
    """Systems x 8 x places: the border's columns, at their places in the last block."""
    constant: Floats
    """Folds x problems: the margin of one with training rows on one side only, else NaN."""
    memory: int
    """How many numbers the matrices need."""


def make_plan(signs: Floats) -> Plan:
    """For signs of folds x problems x rows."""
    trained, sides = signs != 0, np.sign(signs.sum(axis=0))
    systems = list(_systems(trained))
    places = np.count_nonzero(sides, axis=1).max(initial=0) + 2 * VECTOR_WIDTH
    ones, rows = np.zeros(len(systems), np.int64), np.zeros((len(systems), places), np.int64)
    problems = np.zeros((len(systems), VECTOR_WIDTH), np.int64)
    borders, trees = np.zeros((len(systems), VECTOR_WIDTH, places)), _Trees()
    for system, (own, folds, used) in enumerate(systems):
        border = 1 + len(own)
        padding = -(len(used) + border) % VECTOR_WIDTH
        ones[system] = end = padding + len(used)
        rows[system, padding:end], problems[system, 1 - border :] = used, own
        borders[system, -border, padding:end] = 1
        borders[system, 1 - border :, padding:end] = sides[own][:, used]
        skipped = np.ones((len(signs), end + border), bool)
        skipped[:, padding:end] = ~trained[:, own[0], used]
        trees.add_system(system, folds, skipped, padding)

    nodes = np.array(trees.nodes, np.int64).reshape(-1, 6)
    blocks = np.array(trees.blocks, np.int64).reshape(-1, 5)
    balance = signs.sum(axis=2)
    one_side = np.abs(balance) == trained.sum(axis=2)
    constant = np.where(one_side, np.sign(balance) * ONE_CLASS_MARGIN, np.nan)
    return Plan(nodes, blocks, ones, rows, problems, borders, constant, trees.memory)


def _systems(trained: Bools) -> Iterator[tuple[list[int], range, Ints]]:
    """Each system's problems, its folds, and its rows by the last fold that leaves them out."""
    alike = defaultdict(list)
    for problem in range(trained.shape[1]):
        alike[trained[:, problem].tobytes()].append(problem)
    for problems in alike.values():
        used = np.flatnonzero(trained[:, problems[0]].any(axis=0))
        first, left_out_by = 0, np.full(len(used), -1)
        for fold, own in enumerate(trained[:, problems[0], used]):
            left_out_by[~own] = fold
            # A repeat ends once every row has been left out.
            if fold == len(trained) - 1 or (left_out_by >= first).all():
                rows = used[left_out_by.argsort(kind="stable")]
                for at in range(0, len(problems), VECTOR_WIDTH - 1):
                    yield problems[at : at + VECTOR_WIDTH - 1], range(first, fold + 1), rows
                first = fold + 1


class _Trees:
    """Builds the nodes and their tables. Every system uses the same memory, as a stack."""

    def __init__(self) -> None:
        self.nodes: list[tuple[int, ...]] = []
        self.blocks: list[tuple[int, ...]] = []
        self.memory = FIRST_FREE

    def add_system(self, system: int, folds: range, skipped: Bools, padding: int) -> None:
        """`skipped` is folds x places: whether the fold does not train on it."""
        self._system = system
        self._skipped = np.packbits(skipped, axis=1, bitorder="little")
        # The last block has the border, so every fold needs it and only a leaf eliminates it.
        self._needed = self._skipped < 255
        self._needed[:, -1] = True
        self._whole = self._skipped == 0
        self._whole[:, 0] = ~skipped[:, padding:VECTOR_WIDTH].any(axis=1)
        panels, free = self._allocate(self._skipped.shape[1], FIRST_FREE)
        self._add_node(-1, -1, [(panel, 0, 0, 0, 0) for panel in panels], 0)
        whole = {block: (panel, block * TILE) for block, panel in enumerate(panels)}
        self._add_folds(folds, len(self.nodes) - 1, whole, free, True)

    def _allocate(self, size: int, start: int) -> tuple[list[int], int]:
        """Where each panel of a new matrix starts, and where the matrix ends."""
        *panels, end = (start + j * (j + 1) // 2 * TILE for j in range(size + 1))
        self.memory = max(self.memory, end)
        return panels, end

    def _add_node(self, parent: int, fold: int, table: list[tuple[int, ...]], count: int) -> None:
        first = len(self.blocks)
        self.blocks += table
        self.nodes.append((self._system, parent, fold, first, len(self.blocks), count))

    def _add_folds(self, folds: range, parent: int, left: _Places, free: int, last: bool) -> None:
        """`left` is what the parent left, which its `last` child may overwrite.

        Memory from `free` on is unused.
        """
        own, leaf = slice(folds.start, folds.stop), len(folds) == 1
        needed = np.logical_or.reduce(self._needed[own]).tolist()
        ready = needed if leaf else np.logical_and.reduce(self._whole[own]).tolist()
        if common := [block for block in left if ready[block]]:
            order = common + [block for block in left if needed[block] and not ready[block]]
            if last and order == list(left):
                panels = [panel + left[order[0]][1] for panel, _ in left.values()]
            else:
                panels, free = self._allocate(len(order), free)
            skipped = self._skipped[folds[0]].tolist()
            table: list[tuple[int, ...]] = [
                (panel, *left[block], block * VECTOR_WIDTH, skipped[block])
                for block, panel in zip(order, panels, strict=True)
            ]
            self._add_node(parent, folds[0] if leaf else -1, table, len(common))
            left = {order[i]: (panels[i], i * TILE) for i in range(len(common), len(order))}
            parent, last = len(self.nodes) - 1, True
        if not leaf:
            split = 1 if len(folds) <= _FEW_FOLDS else len(folds) // 2
            self._add_folds(folds[:split], parent, left, free, False)
            self._add_folds(folds[split:], parent, left, free, last)
