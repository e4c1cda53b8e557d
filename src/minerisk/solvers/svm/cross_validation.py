"""Solve the SVM of every fold and class pair on one kernel matrix."""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.fold_problems import (
    Plan,
    Votes,
    count_clear_votes,
    empty_votes,
    make_plan,
    pad_rows,
)
from minerisk.solvers.compiled.lazy_kernel import Deferred, complete
from minerisk.solvers.compiled.simd import LANES, compiled, inner
from minerisk.solvers.kernels import Kernel
from minerisk.solvers.multiclass import WALKOVER
from minerisk.solvers.svm.active_set import Walk
from minerisk.solvers.svm.problem import Dual, subtract_rows
from minerisk.solvers.svm.solver import (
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
from minerisk.utils.array_types import Bools, Floats, Ints
from minerisk.utils.parallel import checkpoint


class Archive(NamedTuple):
    """The solutions of several candidates, each in a slot. Later ones start from earlier ones."""

    points: Floats
    """Slots x coordinates. Candidates that lie close together have like solutions."""
    usable: Bools
    """Slots x folds: whether others may start from it."""
    shares: Floats
    """Slots x folds x problems x padded rows: the signed multipliers, as shares of C."""
    biases: Floats
    """Slots x folds x problems, like the next two."""
    status: Ints
    work: Floats


def empty_archive(plan: Plan, slots: int, coordinates: int) -> Archive:
    grid = (slots, *plan.signs.shape[:2])
    points, usable = np.zeros((slots, coordinates)), np.zeros(grid[:2], bool)
    shares, status = np.zeros((slots, *plan.signs.shape)), np.full(grid, PENDING, np.int64)
    return Archive(points, usable, shares, np.zeros(grid), status, np.zeros(grid))


@inner
def _nearest(archive: Archive, slot: int, fold: int) -> int:
    """The closest usable slot, or the slot itself if there is none."""
    nearest, least = slot, np.inf
    for other in range(len(archive.points)):
        if archive.usable[other, fold]:
            distance = 0.0
            for axis in range(archive.points.shape[1]):
                gap = archive.points[other, axis] - archive.points[slot, axis]
                distance += gap * gap
            if distance < least:
                nearest, least = other, distance
    return nearest


@inner
def _list_blocks(values: Floats, blocks: Ints) -> int:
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
def _list_test_blocks(plan: Plan, fold: int, marks: Floats, blocks: Ints) -> int:
    for row in range(len(marks)):
        marks[row] = 0.0
    for test in range(plan.ends[fold], plan.ends[fold + 1]):
        marks[plan.tests[test]] = 1.0
    return _list_blocks(marks[: plan.signs.shape[2]], blocks)


@inner
def _outputs(dual: Dual, walk: Walk, offset: float, blocks: Ints, outputs: Floats) -> None:
    """The margins of the rows in the given blocks."""
    count = 0
    for row in range(len(dual.kernel.values)):
        outputs[row] = offset
        walk.rows[count], walk.changes[count] = row, -dual.beta[row]
        count += dual.beta[row] != 0
    subtract_rows(outputs, dual.kernel.values, blocks, walk.rows, walk.changes, count)


@compiled
def _advance(
    kernel: Deferred,
    plan: Plan,
    archive: Archive,
    slot: int,
    C: float,
    tolerance: float,
    most_error: float,
    votes: Votes,
) -> bool:
    """Do a slice of the work that is pending, and say whether that was the last."""
    folds, problems, size = plan.signs.shape
    vectors, indices, free, walk = workspace(size)
    diagonal, missing, outputs = vectors[0], vectors[1], vectors[2]
    lower, upper, beta, residual = vectors[3], vectors[4], vectors[5], vectors[6]
    for row in range(len(kernel.values)):
        missing[row] = kernel.rate
        diagonal[row] = 1.0 if kernel.rate else kernel.values[row, row]
    allowance, error = SLICE, 0.0
    for fold in range(folds):
        test_blocks = indices[0, : _list_test_blocks(plan, fold, outputs, indices[0])]
        nearest = _nearest(archive, slot, fold)
        for problem in range(problems):
            here, signs = (slot, fold, problem), plan.signs[fold, problem]
            if archive.status[here] == SOLVED:
                continue
            blocks = indices[1, : _list_blocks(signs, indices[1])]
            dual = Dual(kernel, missing, diagonal, lower, upper, beta, residual, blocks)
            source = slot if archive.work[here] else nearest
            one_side = start(dual, walk, signs, archive.shares[source, fold, problem], C)
            work, status = solve(dual, free, walk, tolerance, allowance)
            allowance -= work
            archive.work[here] += work
            if status == PENDING and archive.work[here] >= work_limit(LANES * len(blocks)):
                status = UNCONVERGED
            archive.status[here] = status
            archive.biases[here] = one_side * WALKOVER if one_side else bias(dual)
            for row in range(size):
                archive.shares[slot, fold, problem, row] = beta[row] / C
            if status != SOLVED:
                return status == UNCONVERGED
            _outputs(dual, walk, archive.biases[here], test_blocks, outputs)
            for test in range(plan.ends[fold], plan.ends[fold + 1]):
                votes.margins[test, problem] = outputs[plan.tests[test]]
        error += count_clear_votes(plan, votes, fold) / folds
        if error > most_error:
            break
    return True


def solve_folds(
    kernel: Deferred,
    plan: Plan,
    archive: Archive,
    slot: int,
    C: float,
    tolerance: float,
    most_error: float = np.inf,
) -> Votes:
    """Solve every problem into a slot, on a single-precision kernel of rows x padded rows.

    The rest are left `PENDING` as soon as one does not converge, or the mean error over the folds
    must exceed `most_error`.
    """
    votes = empty_votes(plan)
    while not _advance(kernel, plan, archive, slot, C, tolerance, most_error, votes):
        checkpoint()
    return votes


def solve_whole(
    kernel: Kernel, X: Floats, signs: Floats, C: float, tolerance: float
) -> tuple[Floats, float, bool]:
    """The signed multipliers and the bias of one problem, and whether it converged."""
    rows = np.arange(len(X))
    plan = make_plan(np.array([[-1.0, 1.0]]), (signs > 0).astype(int), [(rows, rows[:0])])
    found = empty_archive(plan, 1, 1)
    solve_folds(complete(kernel(X, pad_rows(X)).astype(np.float32)), plan, found, 0, C, tolerance)
    return C * found.shares[0, 0, 0, rows], found.biases.item(), found.status.item() == SOLVED
