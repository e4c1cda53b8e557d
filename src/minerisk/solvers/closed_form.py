"""Cross-validate an LS-SVM without refitting it.

Let A = K + I / C over all rows of a problem, and W'W = 1 / A. Leaving out rows v is the same as
letting their targets go free, as the bias is, on condition that their multipliers are zero:

    alpha = W'(W y - V theta),   V = [W[:, v], W 1],   V'V theta = V'W y.

The last entry of theta is the fold's bias. So one factorisation serves every fold, and each needs
only a system as large as the rows that it leaves out.
"""

from typing import NamedTuple

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.solvers.crew import checkpoint
from minerisk.solvers.deferred import Deferred, fill_row
from minerisk.solvers.lanes import LANES, aligned_empty, compiled, fill, inner, load, padded, total
from minerisk.solvers.least_squares import solve_least_squares
from minerisk.solvers.panels import (
    TILE,
    clear_tile,
    invert_factor,
    subtract_product,
    times,
    transposed_times,
)
from minerisk.solvers.plan import Plan, Votes, count_clear_votes, empty_votes
from minerisk.solvers.schemes import WALKOVER

_SLICE = 1e10
"""The cubes of the problems' sizes that one compiled call may add up to."""

_SMALLEST_RIDGE = 1e-11
"""Where 1 / C is a smaller share of the kernel than this, the closed form loses its accuracy."""


class _Factored(NamedTuple):
    """One problem over all of its rows, and working space for its folds."""

    W: Floats
    rows: Ints
    ones: Floats
    """W 1."""
    targets: Floats
    """W y."""
    held: Ints
    V: Floats
    gram: Floats
    spare: Floats
    vectors: Floats


@inner
def _factor(kernel: Floats, C: float, signs: Floats, whole: _Factored, known: int) -> bool:
    """Find W, W 1 and W y. The first `known` blocks of W are those of the problem before."""
    W, rows, x = whole.W, whole.rows, whole.vectors[0]
    count, size = len(rows), padded(len(rows))
    for j in range(known, size // LANES):
        width = min(LANES, count - j * LANES)
        for i in range(j + 1):
            clear_tile(W, (j, i * TILE))
        for i in range(j * LANES + width):
            source = np.uint64(rows[i])
            for lane in range(width):
                column = np.uint64(rows[np.uint64(j * LANES + lane)])
                W[j, np.uint64(i * LANES + lane)] = kernel[source, column]
        for lane in range(LANES):
            W[j, j * TILE + lane * LANES + lane] += 1 / C
    if not invert_factor(W, size // LANES, known, whole.spare):
        return False
    for i in range(size):
        x[i] = 1.0 if i < count else 0.0
    times(W, size, size // LANES, True, x, whole.ones)
    for i in range(count):
        x[i] = signs[rows[i]]
    times(W, size, size // LANES, True, x, whole.targets)
    return True


@inner
def _leave_out(whole: _Factored, held: Ints, alpha: Floats) -> float:
    """Write the multipliers with the rows at `held` left out, and return the bias (NaN if lost)."""
    W, V, gram = whole.W, whole.V, whole.gram
    theta, x, size = whole.vectors[0], whole.vectors[1], padded(len(whole.rows))
    blocks, lower, dense = len(held) // LANES + 1, True, False
    for j in range(blocks):
        for i in range(size // LANES):
            clear_tile(V, (j, i * TILE))
    for k in range(len(held)):
        panel, lane = held[k] // LANES, held[k] % LANES
        for i in range(held[k], size):
            V[k // LANES, np.uint64(i * LANES + k % LANES)] = W[panel, np.uint64(i * LANES + lane)]
    for i in range(size):
        V[blocks - 1, i * LANES + len(held) % LANES] = whole.ones[i]

    for j in range(blocks):
        for i in range(j + 1):
            first = held[j * LANES] if j < blocks - 1 else held[i * LANES] if i < j else 0
            clear_tile(gram, (j, i * TILE))
            at = first * LANES
            subtract_product(gram, (j, i * TILE), V, (i, at), V, (j, at), size - first)
        for at in range((j + 1) * TILE):
            gram[j, at] = -gram[j, at]
    for k in range(len(held) + 1, blocks * LANES):
        gram[blocks - 1, k * LANES + k % LANES] = 1.0
    if not invert_factor(gram, blocks, 0, whole.spare):
        return np.nan

    transposed_times(V, size, blocks, dense, whole.targets, theta)
    times(gram, blocks * LANES, blocks, lower, theta, x)
    transposed_times(gram, blocks * LANES, blocks, lower, x, theta)
    times(V, size, blocks, dense, theta, x)
    for i in range(size):
        x[i] = whole.targets[i] - x[i]
    bias: float = theta[len(held)]
    transposed_times(W, size, size // LANES, lower, x, theta)
    for i in range(len(whole.rows)):
        alpha[whole.rows[i]] = theta[i]
    for k in range(len(held)):
        alpha[whole.rows[held[k]]] = 0.0
    return bias


@inner
def _list_rows(plan: Plan, problem: int, signs: Floats, rows: Ints, before: int) -> tuple[int, int]:
    """List a problem's rows over those of the last. Returns their number, and how many stay."""
    count = shared = 0
    for row in range(plan.signs.shape[2]):
        signs[row] = 0.0
        for fold in range(len(plan.signs)):
            signs[row] = plan.signs[fold, problem, row] or signs[row]
        if signs[row]:
            shared += shared == count and count < before and rows[count] == row
            rows[count] = row
            count += 1
    return count, shared


@inner
def _fold_margins(
    kernel: Floats, plan: Plan, whole: _Factored, fold: int, problem: int, margins: Floats
) -> bool:
    """Fill the margins of one fold and problem, unless accuracy is lost."""
    signs, alpha, width = plan.signs[fold, problem], whole.vectors[2], kernel.shape[1]
    left_out, balance = 0, 0.0
    for i in range(len(whole.rows)):
        whole.held[left_out] = i
        left_out += signs[whole.rows[i]] == 0
        balance += signs[whole.rows[i]]
    for row in range(width):
        alpha[row] = 0.0
    if abs(balance) == len(whole.rows) - left_out:
        bias = np.sign(balance) * WALKOVER
    else:
        bias = _leave_out(whole, whole.held[:left_out], alpha)
    for test in range(plan.ends[fold], plan.ends[fold + 1]):
        summed, row = fill(0.0), plan.tests[test]
        for at in range(0, width, LANES):
            summed = summed + load(kernel, (row, at)) * load(alpha, at)
        margins[test, problem] = total(summed) + bias
    return not np.isnan(bias)


@compiled
def _fill_votes(
    kernel: Deferred, plan: Plan, C: float, first: int, last: int, votes: Votes
) -> bool:
    """Solve the problems from `first` to `last`, unless one is indefinite or nearly singular."""
    folds, problems, width = plan.signs.shape
    widest = 0.0
    for row in range(len(kernel.values)):
        if kernel.rate and first == 0:
            fill_row(kernel, row)
        widest = max(widest, kernel.values[row, row])
    if C * widest * _SMALLEST_RIDGE > 1:
        return False

    size, held_blocks = padded(plan.most_rows), plan.most_left_out // LANES + 1
    W, V = aligned_empty(size // LANES, size * LANES), aligned_empty(held_blocks, size * LANES)
    gram, spare = aligned_empty(held_blocks, held_blocks * TILE), aligned_empty(2, TILE)
    vectors, positions = aligned_empty(6, width + LANES), np.empty((2, width), np.int64)
    signs, ones, targets, rows, count = vectors[3], vectors[4], vectors[5], positions[0], 0
    for problem in range(first, last):
        count, shared = _list_rows(plan, problem, signs, rows, count)
        whole = _Factored(W, rows[:count], ones, targets, positions[1], V, gram, spare, vectors)
        if not _factor(kernel.values, C, signs, whole, shared // LANES):
            return False
        for fold in range(folds):
            if not _fold_margins(kernel.values, plan, whole, fold, problem, votes.margins):
                return False
    for fold in range(folds if last == problems else 0):
        count_clear_votes(plan, votes, fold)
    return True


def fold_votes(kernel: Deferred, plan: Plan, C: float) -> Votes | None:
    """The votes on every test row, from a kernel of rows x padded rows.

    An indefinite or nearly singular system is refitted fold by fold. None if that fails too.
    """
    problems, votes = len(plan.code), empty_votes(plan)
    step = max(1, int(_SLICE / (plan.most_rows + 1) ** 3))
    for first in range(0, problems, step):
        checkpoint()
        if not _fill_votes(kernel, plan, C, first, min(first + step, problems), votes):
            return _refit(kernel.values, plan, C)
    return votes


def _refit(kernel: Floats, plan: Plan, C: float) -> Votes | None:
    margins = []
    for signs, tests in zip(plan.signs, np.split(plan.tests, plan.ends[1:-1]), strict=True):
        weights, biases, converged = solve_least_squares(kernel, signs, C)
        if not converged:
            return None
        margins.append(kernel[tests] @ weights + biases)
    return Votes(np.concatenate(margins), np.full(len(plan.tests), -1))
