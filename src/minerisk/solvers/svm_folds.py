"""Solve the SVM of every fold and class pair on one kernel matrix."""

from typing import NamedTuple

import numpy as np

from minerisk.arrays import Floats, Ints
from minerisk.solvers.crew import checkpoint
from minerisk.solvers.dual import Dual, subtract_rows
from minerisk.solvers.kernels import Kernel
from minerisk.solvers.lanes import LANES, compiled, inner
from minerisk.solvers.plan import Plan, make_plan, pad_rows
from minerisk.solvers.schemes import WALKOVER
from minerisk.solvers.svm_dual import (
    PENDING,
    SLICE,
    SOLVED,
    UNCONVERGED,
    bias,
    solve,
    start,
    work_limit,
    workspace,
)


class Solutions(NamedTuple):
    """Folds x problems of each, except for the margins, which are test rows x problems."""

    shares: Floats
    """The signed multiplier of each row, as a share of C."""
    biases: Floats
    status: Ints
    work: Floats
    margins: Floats


@inner
def _blocks_of(values: Floats, blocks: Ints) -> int:
    """List where each block with a value other than zero starts, and return their number."""
    count = 0
    for at in range(0, len(values), LANES):
        used = False
        for lane in range(LANES):
            used |= values[np.uint64(at + lane)] != 0
        blocks[count] = at
        count += used
    return count


@inner
def _sure_errors(plan: Plan, margins: Floats, fold: int) -> float:
    """The share of a fold's rows for which a wrong class wins every problem that it is in.

    Every scheme picks such a class, so the fold's error is at least this.
    """
    problems, classes = plan.code.shape
    errors = 0
    for test in range(plan.ends[fold], plan.ends[fold + 1]):
        for rival in range(classes):
            wins = rival != plan.truth[test]
            for problem in range(problems):
                side = plan.code[problem, rival]
                wins &= (side == 0) | (side * margins[test, problem] > 0)
            errors += wins
    return errors / max(1, plan.ends[fold + 1] - plan.ends[fold])


@compiled
def _advance(
    kernel: Floats, plan: Plan, found: Solutions, C: float, tolerance: float, most_error: float
) -> bool:
    """Do a slice of the work that is pending, and say whether that was the last."""
    folds, problems, size = plan.signs.shape
    vectors, indices, free, walk = workspace(size)
    diagonal, lower, upper, beta = vectors[0], vectors[1], vectors[2], vectors[3]
    residual, outputs = vectors[4], vectors[5]
    for row in range(len(kernel)):
        diagonal[row] = kernel[row, row]
    allowance, error, failed = SLICE, 0.0, False
    for fold in range(folds):
        tests = range(plan.ends[fold], plan.ends[fold + 1])
        for row in range(size):
            outputs[row] = 0.0
        for test in tests:
            outputs[plan.tests[test]] = 1.0
        test_blocks = indices[0, : _blocks_of(outputs, indices[0])]

        for problem in range(problems):
            failed |= found.status[fold, problem] == UNCONVERGED
            if found.status[fold, problem] != PENDING:
                continue
            signs, shares = plan.signs[fold, problem], found.shares[fold, problem]
            dual = Dual(
                kernel,
                diagonal,
                lower,
                upper,
                beta,
                residual,
                indices[1, : _blocks_of(signs, indices[1])],
            )
            one_side = start(dual, walk, signs, shares, C)
            work, status = solve(dual, free, walk, tolerance, allowance)
            allowance -= work
            found.work[fold, problem] += work
            offset = one_side * WALKOVER if one_side else bias(dual)
            count = 0
            for row in range(size):
                shares[row] = beta[row] / C
                outputs[row] = -offset
                walk.rows[count], walk.changes[count] = row, beta[row]
                count += beta[row] != 0
            if status == PENDING and found.work[fold, problem] < work_limit(
                LANES * len(dual.blocks)
            ):
                return False
            found.status[fold, problem] = SOLVED if status == SOLVED else UNCONVERGED
            failed |= status != SOLVED
            found.biases[fold, problem] = offset
            subtract_rows(outputs, kernel, test_blocks, walk.rows, walk.changes, count)
            for test in tests:
                found.margins[test, problem] = -outputs[plan.tests[test]]

        error += _sure_errors(plan, found.margins, fold) / folds
        if error > most_error or failed:
            break
    return True


def solve_folds(
    kernel: Floats,
    plan: Plan,
    C: float,
    tolerance: float,
    shares: Floats,
    most_error: float = np.inf,
) -> Solutions:
    """Solve every problem, starting from `shares`, which is overwritten.

    `kernel` is in single precision, rows x padded rows. Once the mean error over the folds must
    exceed `most_error`, the remaining folds are left `PENDING`. So are they after a problem that
    does not converge.
    """
    grid = plan.signs.shape[:2]
    margins = np.zeros((len(plan.tests), grid[1]))
    found = Solutions(shares, np.zeros(grid), np.zeros(grid, np.int64), np.zeros(grid), margins)
    while not _advance(kernel, plan, found, float(C), float(tolerance), float(most_error)):
        checkpoint()
    return found


def solve_whole(
    kernel: Kernel, X: Floats, signs: Floats, C: float, tolerance: float
) -> tuple[Floats, float, bool]:
    """The signed multipliers and the bias of one problem, and whether it converged."""
    rows = np.arange(len(X))
    plan = make_plan(np.array([[-1.0, 1.0]]), (signs > 0).astype(int), [(rows, rows[:0])])
    matrix = kernel(X, pad_rows(X)).astype(np.float32)
    found = solve_folds(matrix, plan, C, tolerance, np.zeros(plan.signs.shape))
    return C * found.shares[0, 0, rows], found.biases.item(), found.status.item() == SOLVED
