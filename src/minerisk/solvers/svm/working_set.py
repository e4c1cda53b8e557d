"""The working-set (decomposition) method, for an SVM whose kernel matrix is too large to hold.

The rows that most violate the stopping rule form a working set, which is solved with the others
held fixed. Kernel rows are computed when a multiplier moves, and the latest are kept in a cache of
fixed size.
"""

from collections import OrderedDict

import numpy as np

from minerisk.solvers.compiled.fold_problems import pad_rows
from minerisk.solvers.compiled.lazy_kernel import precomputed, subtract_rows
from minerisk.solvers.compiled.simd import VECTOR_WIDTH
from minerisk.solvers.kernels import Kernel, row_chunks
from minerisk.solvers.svm.problem import Dual
from minerisk.solvers.svm.solver import UNCONVERGED, WORK_PER_CALL, solve, workspace
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled

CACHE_BYTES = 200 * 2**20
WORKING_ROWS = 512

_MOST_PASSES = 200
"""A problem is given up once each row has had this many turns in the working set, on average."""


class KernelCache:
    """The most recently used rows of the kernel of X, in single precision."""

    def __init__(self, kernel: Kernel, X: Floats) -> None:
        self._kernel, self._X = kernel, X
        capacity = min(len(X), max(1, CACHE_BYTES // (4 * len(X))))
        self._values = np.empty((capacity, len(X)), np.float32)
        self._slots: OrderedDict[int, int] = OrderedDict()
        self._blocks = np.arange(0, len(X), VECTOR_WIDTH, dtype=np.int64)

    def subtract(self, out: Floats, rows: Ints, weights: Floats) -> None:
        """out -= weights @ kernel[rows]"""
        for start in range(0, len(rows), len(self._values)):
            part = slice(start, start + len(self._values))
            slots = self._fetch(rows[part].tolist())
            subtract_rows(out, self._values, self._blocks, slots, weights[part])

    def _fetch(self, rows: list[int]) -> Ints:
        slots, missing = self._slots, []
        for row in rows:
            if row in slots:
                slots.move_to_end(row)
            else:
                missing.append(row)
        for row in missing:
            full = len(slots) == len(self._values)
            slots[row] = slots.popitem(last=False)[1] if full else len(slots)
        for chunk in row_chunks(len(missing), len(self._X)):
            raise_if_cancelled()
            places = [slots[row] for row in missing[chunk]]
            self._values[places] = self._kernel(self._X[missing[chunk]], self._X)
        return np.array([slots[row] for row in rows], dtype=np.int64)


def _working_set(rising: Floats, falling: Floats, kept: Ints) -> Ints:
    """The rows kept from last time, and the worst violators on each side, in whole blocks."""
    each = min((WORKING_ROWS - len(kept)) // 2, len(rising) - 1)
    worst = [np.argpartition(values, each)[:each] for values in (-rising, falling)]
    chosen = np.unique(np.concatenate([kept, *worst]))
    others = np.setdiff1d(np.arange(min(len(rising), len(chosen) + VECTOR_WIDTH)), chosen)
    return np.concatenate([chosen, others[: -len(chosen) % VECTOR_WIDTH]])


def solve_working_sets(
    kernel: Kernel, X: Floats, signs: Floats, C: float, tolerance: float
) -> tuple[Floats, float, bool]:
    """The signed multipliers and the bias of one problem, and whether it converged."""
    count, X = len(X), pad_rows(X)
    signs = np.pad(signs, (0, len(X) - count))
    lower, upper = np.minimum(signs, 0) * C, np.maximum(signs, 0) * C
    residual, beta = np.sign(signs), np.zeros(len(X))
    cache = KernelCache(kernel, X)
    kept: Ints = np.zeros(0, np.int64)
    _, _, free, buffers = workspace(WORKING_ROWS)
    for turns_left in range(_MOST_PASSES * (count // WORKING_ROWS + 1), -1, -1):
        raise_if_cancelled()
        rising = np.where(beta < upper, residual, -np.inf)
        falling = np.where(beta > lower, residual, np.inf)
        gap = rising.max() - falling.min()
        if gap <= tolerance or not turns_left:
            break
        rows = _working_set(rising, falling, kept)
        block = kernel(X[rows], X[rows]).astype(np.float32)
        blocks = np.arange(0, len(rows), VECTOR_WIDTH, dtype=np.int64)
        state = lower[rows], upper[rows], beta[rows], residual[rows]
        diagonal = block.diagonal().astype(float)
        part = Dual(precomputed(block), np.zeros(len(rows)), diagonal, *state, blocks)
        _, status = solve(part, free, buffers, max(tolerance / 2, gap / 10), WORK_PER_CALL / 10)
        if status == UNCONVERGED:
            break
        changes = part.beta - beta[rows]
        cache.subtract(residual, rows[changes != 0], changes[changes != 0])
        beta[rows] = part.beta
        # Free multipliers must move together, so they stay for the next turn.
        loose = rows[(part.lower < part.beta) & (part.beta < part.upper)]
        kept = loose[np.argsort(np.isin(loose, kept), kind="stable")][: WORKING_ROWS * 3 // 4]
    return beta[:count], float(rising.max() + falling.min()) / 2, bool(gap <= tolerance)
