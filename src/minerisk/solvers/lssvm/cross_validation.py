"""Closed-form cross-validation of an LS-SVM: every fold from one Cholesky factorisation.

Let A = K + I / C over all rows of a problem, and W'W = 1 / A. Leaving out rows v is the same as
letting their targets go free, as the bias is, on condition that their multipliers are zero:

    alpha = W'(W y - V theta),   V = [W[:, v], W 1],   V'V theta = V'W y.

The last entry of theta is the fold's bias. So one factorisation serves every fold, and each needs
only a system as large as the rows that it leaves out.
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.fold_problems import (
    FoldPredictions,
    FoldProblems,
    decode_unanimous,
    empty_predictions,
)
from minerisk.solvers.compiled.lazy_kernel import LazyKernel, fill_row
from minerisk.solvers.compiled.simd import (
    VECTOR_WIDTH,
    aligned_empty,
    compiled,
    fill,
    inlined,
    load,
    padded,
    total,
)
from minerisk.solvers.lssvm.solver import solve_least_squares
from minerisk.solvers.lssvm.tiled_cholesky import (
    TILE,
    clear_tile,
    invert_factor,
    subtract_product,
    times,
    transposed_times,
)
from minerisk.solvers.multiclass import ONE_CLASS_MARGIN
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled

_WORK_PER_CALL = 3 * 10**9
"""The cubes of the problems' sizes that one compiled call may add up to."""

_SMALLEST_RIDGE = 1e-11
"""Where 1 / C is a smaller share of the kernel than this, the closed form loses its accuracy."""


class _Workspace(NamedTuple):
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
    sizes: Ints
    """How many rows the problem has, and how many of them are factored."""


@inlined
def _factor(kernel: Floats, C: float, signs: Floats, whole: _Workspace, known: int) -> bool:
    """Find W, W 1 and W y. The first `known` blocks of W are those of the problem before."""
    W, rows, x = whole.W, whole.rows, whole.vectors[0]
    count, size = len(rows), padded(len(rows))
    for j in range(known, size // VECTOR_WIDTH):
        width = min(VECTOR_WIDTH, count - j * VECTOR_WIDTH)
        for i in range(j + 1):
            clear_tile(W, (j, i * TILE))
        for i in range(j * VECTOR_WIDTH + width):
            source = np.uint64(rows[i])
            for lane in range(width):
                column = np.uint64(rows[np.uint64(j * VECTOR_WIDTH + lane)])
                W[j, np.uint64(i * VECTOR_WIDTH + lane)] = kernel[source, column]
        for lane in range(VECTOR_WIDTH):
            W[j, j * TILE + lane * VECTOR_WIDTH + lane] += 1 / C
    if not invert_factor(W, size // VECTOR_WIDTH, known, whole.spare):
        return False
    for i in range(size):
        x[i] = 1.0 if i < count else 0.0
    times(W, size, size // VECTOR_WIDTH, True, x, whole.ones)
    for i in range(count):
        x[i] = signs[rows[i]]
    times(W, size, size // VECTOR_WIDTH, True, x, whole.targets)
    return True


@inlined
def _leave_out(whole: _Workspace, held: Ints, alpha: Floats) -> float:
    """Write the multipliers with the rows at `held` left out, and return the bias (NaN if lost)."""
    W, V, gram = whole.W, whole.V, whole.gram
    theta, x, size = whole.vectors[0], whole.vectors[1], padded(len(whole.rows))
    blocks, lower, dense = len(held) // VECTOR_WIDTH + 1, True, False
    for j in range(blocks):
        for i in range(size // VECTOR_WIDTH):
            clear_tile(V, (j, i * TILE))
    for k in range(len(held)):
        panel, lane = held[k] // VECTOR_WIDTH, held[k] % VECTOR_WIDTH
        for i in range(held[k], size):
            at = i * VECTOR_WIDTH
            V[k // VECTOR_WIDTH, np.uint64(at + k % VECTOR_WIDTH)] = W[panel, np.uint64(at + lane)]
    for i in range(size):
        V[blocks - 1, i * VECTOR_WIDTH + len(held) % VECTOR_WIDTH] = whole.ones[i]

    for j in range(blocks):
        for i in range(j + 1):
            panel = j if j < blocks - 1 else i
            first = held[panel * VECTOR_WIDTH] if panel < blocks - 1 else 0
            clear_tile(gram, (j, i * TILE))
            at = first * VECTOR_WIDTH
            subtract_product(gram, (j, i * TILE), V, (i, at), V, (j, at), size - first)
        for at in range((j + 1) * TILE):
            gram[j, at] = -gram[j, at]
    for k in range(len(held) + 1, blocks * VECTOR_WIDTH):
        gram[blocks - 1, k * VECTOR_WIDTH + k % VECTOR_WIDTH] = 1.0
    if not invert_factor(gram, blocks, 0, whole.spare):
        return np.nan

    transposed_times(V, size, blocks, dense, whole.targets, theta)
    times(gram, blocks * VECTOR_WIDTH, blocks, lower, theta, x)
    transposed_times(gram, blocks * VECTOR_WIDTH, blocks, lower, x, theta)
    times(V, size, blocks, dense, theta, x)
    for i in range(size):
        x[i] = whole.targets[i] - x[i]
    bias: float = theta[len(held)]
    transposed_times(W, size, size // VECTOR_WIDTH, lower, x, theta)
    for i in range(len(whole.rows)):
        alpha[whole.rows[i]] = theta[i]
    for k in range(len(held)):
        alpha[whole.rows[held[k]]] = 0.0
    return bias


@inlined
def _list_rows(
    cv: FoldProblems, problem: int, signs: Floats, rows: Ints, before: int
) -> tuple[int, int]:
    """List a problem's rows over those of the last. Returns their number, and how many stay."""
    count = shared = 0
    for row in range(cv.signs.shape[2]):
        signs[row] = 0.0
        for fold in range(len(cv.signs)):
            signs[row] = cv.signs[fold, problem, row] or signs[row]
        if signs[row]:
            shared += shared == count and count < before and rows[count] == row
            rows[count] = row
            count += 1
    return count, shared


@inlined
def _fold_margins(
    kernel: Floats, cv: FoldProblems, whole: _Workspace, fold: int, problem: int, margins: Floats
) -> bool:
    """Fill the margins of one fold and problem, unless accuracy is lost."""
    signs, alpha, width = cv.signs[fold, problem], whole.vectors[2], kernel.shape[1]
    left_out, balance = 0, 0.0
    for i in range(len(whole.rows)):
        whole.held[left_out] = i
        left_out += signs[whole.rows[i]] == 0
        balance += signs[whole.rows[i]]
    for row in range(width):
        alpha[row] = 0.0
    if abs(balance) == len(whole.rows) - left_out:
        bias = np.sign(balance) * ONE_CLASS_MARGIN
    else:
        bias = _leave_out(whole, whole.held[:left_out], alpha)
    for test in range(cv.ends[fold], cv.ends[fold + 1]):
        summed, row = fill(0.0), cv.tests[test]
        for at in range(0, width, VECTOR_WIDTH):
            summed = summed + load(kernel, (row, at)) * load(alpha, at)
        margins[test, problem] = total(summed) + bias
    return not np.isnan(bias)


@compiled
def _take_steps(
    kernel: LazyKernel,
    cv: FoldProblems,
    C: float,
    space: _Workspace,
    steps: tuple[int, int],
    stages: int,
    predictions: FoldPredictions,
) -> bool:
    """Take a range of steps, unless a system is indefinite or nearly singular.

    A problem's steps are `stages` equal parts of its factorisation, and then its folds.
    """
    folds, problems, _ = cv.signs.shape
    W, rows, ones, targets, held, V, gram, spare, vectors, sizes = space
    signs = vectors[3]
    if steps[0] == 0:
        sizes[0], widest = 0, 0.0
        for row in range(len(kernel.values)):
            if kernel.rate:
                fill_row(kernel, row)
            widest = max(widest, kernel.values[row, row])
        if C * widest * _SMALLEST_RIDGE > 1:
            return False
    for step in range(steps[0], steps[1]):
        problem, stage = step // (stages + folds), step % (stages + folds)
        if stage == 0:
            sizes[0], sizes[1] = _list_rows(cv, problem, signs, rows, sizes[0])
        count = int(sizes[0] * min(1.0, (stage + 1) / stages) ** (1 / 3))
        whole = _Workspace(W, rows[:count], ones, targets, held, V, gram, spare, vectors, sizes)
        if stage >= stages:
            fold = stage - stages
            if not _fold_margins(kernel.values, cv, whole, fold, problem, predictions.margins):
                return False
            if problem == problems - 1:
                decode_unanimous(cv, predictions, fold)
        elif count >= sizes[1]:
            if not _factor(kernel.values, C, signs, whole, sizes[1] // VECTOR_WIDTH):
                return False
            sizes[1] = count
    return True


class ClosedFormCV:
    """Cross-validates an LS-SVM on fixed folds. It holds working space, so is for one thread."""

    def __init__(self, cv: FoldProblems) -> None:
        self._cv = cv
        width, size = cv.signs.shape[2], padded(cv.most_rows)
        held_blocks = cv.most_left_out // VECTOR_WIDTH + 1
        vectors = aligned_empty(6, width + VECTOR_WIDTH)
        self._space = _Workspace(
            W=aligned_empty(size // VECTOR_WIDTH, size * VECTOR_WIDTH),
            rows=np.empty(width, np.int64),
            ones=vectors[4],
            targets=vectors[5],
            held=np.empty(width, np.int64),
            V=aligned_empty(held_blocks, size * VECTOR_WIDTH),
            gram=aligned_empty(held_blocks, held_blocks * TILE),
            spare=aligned_empty(2, TILE),
            vectors=vectors,
            sizes=np.zeros(2, np.int64),
        )
        self._stages = size**3 // _WORK_PER_CALL + 1
        steps = len(cv.code_matrix) * (self._stages + len(cv.signs))
        stride = max(1, _WORK_PER_CALL // (size**3 + 1) * (1 + len(cv.signs)))
        self._slices = [(first, min(first + stride, steps)) for first in range(0, steps, stride)]

    def predict(self, kernel: LazyKernel, C: float) -> FoldPredictions | None:
        """Predict every test row, from a kernel of rows x padded rows.

        An indefinite or nearly singular system is refitted fold by fold. None if that fails too.
        """
        predictions = empty_predictions(self._cv)
        for steps in self._slices:
            raise_if_cancelled()
            if not _take_steps(kernel, self._cv, C, self._space, steps, self._stages, predictions):
                return _refit(kernel.values, self._cv, C)
        return predictions


def _refit(kernel: Floats, cv: FoldProblems, C: float) -> FoldPredictions | None:
    margins = []
    for signs, tests in zip(cv.signs, np.split(cv.tests, cv.ends[1:-1]), strict=True):
        weights, biases, converged = solve_least_squares(kernel, signs, C)
        if not converged:
            return None
        margins.append(kernel[tests] @ weights + biases)
    return FoldPredictions(np.concatenate(margins), np.full(len(cv.tests), -1))
