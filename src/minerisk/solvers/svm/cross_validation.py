"""Cross-validate an SVM: solve every fold and two-class problem on one kernel matrix.

Each problem is warm-started from its solution for the nearest earlier parameters.
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.fold_problems import (
    FoldPredictions,
    FoldProblems,
    decode_unanimous,
    empty_predictions,
    make_fold_problems,
    pad_rows,
)
from minerisk.solvers.compiled.lazy_kernel import LazyKernel, precomputed, subtract_rows
from minerisk.solvers.compiled.simd import VECTOR_WIDTH, compiled, inlined
from minerisk.solvers.kernels import Kernel
from minerisk.solvers.multiclass import ONE_CLASS_MARGIN
from minerisk.solvers.svm.active_set import StepBuffers
from minerisk.solvers.svm.problem import Dual
from minerisk.solvers.svm.solver import (
    PENDING,
    SOLVED,
    UNCONVERGED,
    WORK_PER_CALL,
    bias,
    solve,
    start,
    work_limit,
    workspace,
)
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled


class WarmStartCache(NamedTuple):
    """The solutions of several candidates, each in a slot. Later ones start from earlier ones."""

    points: Floats
    """Slots x coordinates. Candidates that lie close together have like solutions."""
    usable: Bools
    """Slots x folds: whether others may start from it."""
    scaled_beta: Floats
    """Slots x folds x problems x padded rows: the signed multipliers, as shares of C."""
    biases: Floats
    """Slots x folds x problems, like the next two."""
    status: Ints
    work: Floats


def empty_cache(cv: FoldProblems, slots: int, coordinates: int) -> WarmStartCache:
    grid = (slots, *cv.signs.shape[:2])
    points, usable = np.zeros((slots, coordinates)), np.zeros(grid[:2], bool)
    scaled_beta, status = np.zeros((slots, *cv.signs.shape)), np.full(grid, PENDING, np.int64)
    return WarmStartCache(points, usable, scaled_beta, np.zeros(grid), status, np.zeros(grid))


@inlined
def _nearest(cache: WarmStartCache, slot: int, fold: int) -> int:
    """The closest usable slot, or the slot itself if there is none."""
    nearest, least = slot, np.inf
    for other in range(len(cache.points)):
        if cache.usable[other, fold]:
            distance = 0.0
            for axis in range(cache.points.shape[1]):
                gap = cache.points[other, axis] - cache.points[slot, axis]
                distance += gap * gap
            if distance < least:
                nearest, least = other, distance
    return nearest


@inlined
def _list_blocks(values: Floats, blocks: Ints) -> int:
    """List where each block with a value other than zero starts, and return their number."""
    count = 0
    for at in range(0, len(values), VECTOR_WIDTH):
        used = False
        for lane in range(VECTOR_WIDTH):
            used |= values[np.uint64(at + lane)] != 0
        blocks[count] = at
        count += used
    return count


@inlined
def _list_test_blocks(cv: FoldProblems, fold: int, marks: Floats, blocks: Ints) -> int:
    for row in range(len(marks)):
        marks[row] = 0.0
    for test in range(cv.ends[fold], cv.ends[fold + 1]):
        marks[cv.tests[test]] = 1.0
    return _list_blocks(marks[: cv.signs.shape[2]], blocks)


@inlined
def _outputs(
    dual: Dual, buffers: StepBuffers, offset: float, blocks: Ints, outputs: Floats
) -> None:
    """The margins of the rows in the given blocks."""
    count = 0
    for row in range(len(dual.kernel.values)):
        outputs[row] = offset
        buffers.rows[count], buffers.changes[count] = row, -dual.beta[row]
        count += dual.beta[row] != 0
    subtract_rows(outputs, dual.kernel.values, blocks, buffers.rows[:count], buffers.changes)


@compiled
def _advance(
    kernel: LazyKernel,
    cv: FoldProblems,
    cache: WarmStartCache,
    slot: int,
    C: float,
    tolerance: float,
    most_error: float,
    predictions: FoldPredictions,
) -> bool:
    """Do a slice of the work that is pending, and say whether that was the last."""
    folds, problems, size = cv.signs.shape
    vectors, indices, free, buffers = workspace(size)
    diagonal, missing, outputs = vectors[0], vectors[1], vectors[2]
    lower, upper, beta, residual = vectors[3], vectors[4], vectors[5], vectors[6]
    for row in range(len(kernel.values)):
        missing[row] = kernel.rate
        diagonal[row] = 1.0 if kernel.rate else kernel.values[row, row]
    budget, error = WORK_PER_CALL, 0.0
    for fold in range(folds):
        test_blocks = indices[0, : _list_test_blocks(cv, fold, outputs, indices[0])]
        nearest = _nearest(cache, slot, fold)
        for problem in range(problems):
            here, signs = (slot, fold, problem), cv.signs[fold, problem]
            if cache.status[here] == SOLVED:
                continue
            blocks = indices[1, : _list_blocks(signs, indices[1])]
            dual = Dual(kernel, missing, diagonal, lower, upper, beta, residual, blocks)
            source = slot if cache.work[here] else nearest
            one_side = start(dual, buffers, signs, cache.scaled_beta[source, fold, problem], C)
            work, status = solve(dual, free, buffers, tolerance, budget)
            budget -= work
            cache.work[here] += work
            if status == PENDING and cache.work[here] >= work_limit(VECTOR_WIDTH * len(blocks)):
                status = UNCONVERGED
            cache.status[here] = status
            cache.biases[here] = one_side * ONE_CLASS_MARGIN if one_side else bias(dual)
            for row in range(size):
                cache.scaled_beta[slot, fold, problem, row] = beta[row] / C
            if status != SOLVED:
                return status == UNCONVERGED
            _outputs(dual, buffers, cache.biases[here], test_blocks, outputs)
            for test in range(cv.ends[fold], cv.ends[fold + 1]):
                predictions.margins[test, problem] = outputs[cv.tests[test]]
        error += decode_unanimous(cv, predictions, fold) / folds
        if error > most_error:
            break
    return True


def solve_folds(
    kernel: LazyKernel,
    cv: FoldProblems,
    cache: WarmStartCache,
    slot: int,
    C: float,
    tolerance: float,
    most_error: float = np.inf,
) -> FoldPredictions:
    """Solve every problem into a slot, on a single-precision kernel of rows x padded rows.

    The rest are left `PENDING` as soon as one does not converge, or the mean error over the folds
    must exceed `most_error`.
    """
    predictions = empty_predictions(cv)
    while not _advance(kernel, cv, cache, slot, C, tolerance, most_error, predictions):
        raise_if_cancelled()
    return predictions


def solve_precomputed(
    kernel: Kernel, X: Floats, signs: Floats, C: float, tolerance: float
) -> tuple[Floats, float, bool]:
    """The signed multipliers and the bias of one problem, and whether it converged."""
    rows = np.arange(len(X))
    cv = make_fold_problems(np.array([[-1.0, 1.0]]), (signs > 0).astype(int), [(rows, rows[:0])])
    cv.signs[0, 0, rows] = signs
    found = empty_cache(cv, 1, 1)
    solve_folds(precomputed(kernel(X, pad_rows(X)).astype(np.float32)), cv, found, 0, C, tolerance)
    return C * found.scaled_beta[0, 0, 0, rows], found.biases.item(), found.status.item() == SOLVED
