"""Cross-validate an LS-SVM, with the folds sharing much of their Cholesky factorisations.

With A = K + I / C, the matrix that is factored has a border of ones and of the targets y:

    [ A   1  y ]
    [ 1'  0  0 ]

Eliminating a fold's training rows leaves -1' A^-1 1 and -1' A^-1 y in the corner. Their ratio is
the bias. Back substitution from (-bias, 1) then gives -A^-1 (y - bias): the multipliers, negated.
"""

from itertools import pairwise

import numpy as np

from minerisk.solvers.compiled.fold_problems import (
    FoldPredictions,
    FoldProblems,
    decode_unanimous,
    empty_predictions,
)
from minerisk.solvers.compiled.lazy_kernel import LazyKernel, fill_row, subtract_rows
from minerisk.solvers.compiled.simd import (
    VECTOR_WIDTH,
    aligned_empty,
    compiled,
    fill,
    inlined,
    load,
    store,
)
from minerisk.solvers.lssvm.elimination_tree import (
    ELIMINATED,
    FIRST,
    FOLD,
    LAST,
    PARENT,
    SYSTEM,
    Plan,
    make_plan,
)
from minerisk.solvers.lssvm.solver import solve_least_squares
from minerisk.solvers.lssvm.tiled_cholesky import (
    PANEL,
    REDUCED,
    TILE,
    back_substitute,
    eliminate,
    new_memory,
)
from minerisk.utils.array_types import Floats, Ints
from minerisk.utils.parallel import raise_if_cancelled

_WORK_PER_CALL = 5 * 10**6
"""About how many products of two tiles a compiled call does, so that Ctrl-C is soon noticed."""

_SMALLEST_RIDGE = 1e-11
"""Where 1 / C is a smaller share of the kernel than this, only a refit tells if it converges."""


@inlined
def _fill_matrix(kernel: Floats, C: float, plan: Plan, root: int, memory: Floats) -> None:
    system, first = plan.nodes[root, SYSTEM], plan.nodes[root, FIRST]
    rows, ones, panel = plan.rows[system], plan.ones[system], 0
    for start in range(0, ones + 1, VECTOR_WIDTH):
        panel = plan.blocks[first + start // VECTOR_WIDTH, PANEL]
        for i in range(start + VECTOR_WIDTH):
            row = np.uint64(rows[i])
            for lane in range(VECTOR_WIDTH):
                column = np.uint64(rows[np.uint64(start + lane)])
                memory[np.uint64(panel + i * VECTOR_WIDTH + lane)] = kernel[row, column]
        for lane in range(VECTOR_WIDTH):
            memory[panel + (start + lane) * VECTOR_WIDTH + lane] += 1 / C
    for lane in range(ones % VECTOR_WIDTH, VECTOR_WIDTH):
        for i in range(ones - ones % VECTOR_WIDTH + VECTOR_WIDTH):
            memory[np.uint64(panel + i * VECTOR_WIDTH + lane)] = plan.borders[system, lane, i]


@inlined
def _solve(plan: Plan, leaf: int, lane: int, memory: Floats, x: Floats) -> float:
    """Return the bias for the targets in a lane of the last block. x is -multipliers.

    The leaf must have been eliminated last.
    """
    nodes, ones = plan.nodes, plan.ones[plan.nodes[leaf, SYSTEM]]
    ones_lane, count = ones % VECTOR_WIDTH, nodes[leaf, ELIMINATED] - 1
    corner = REDUCED + ones_lane * VECTOR_WIDTH
    bias: float = memory[corner + lane] / memory[corner + ones_lane]
    for at in range(0, ones, VECTOR_WIDTH):
        store(x, at, fill(0.0))
    # In the last diagonal tile, the border's rows have already been solved for that block.
    tile = plan.blocks[nodes[leaf, LAST] - 1, PANEL] + count * TILE
    for_ones = load(memory, tile + ones_lane * VECTOR_WIDTH)
    store(x, ones - ones_lane, load(memory, tile + lane * VECTOR_WIDTH) - for_ones * bias)
    node = leaf
    while nodes[node, PARENT] >= 0:
        back_substitute(memory, plan.blocks[nodes[node, FIRST] : nodes[node, LAST]], count, x)
        node = nodes[node, PARENT]
        count = nodes[node, ELIMINATED]
    return bias


@compiled
def _take_steps(
    kernel: LazyKernel,
    cv: FoldProblems,
    plan: Plan,
    C: float,
    space: tuple[Floats, Floats, Ints],
    steps: tuple[int, int],
    predictions: FoldPredictions,
) -> bool:
    """Work through a range of the plan's nodes, unless a system is indefinite or near singular."""
    memory, vectors, indices = space
    x, outputs, trained, tested = vectors[0], vectors[1], indices[0], indices[1]
    for row in range(len(kernel.values) if steps[0] == 0 else 0):
        if kernel.rate:
            fill_row(kernel, row)
        if C * kernel.values[row, row] * _SMALLEST_RIDGE > 1:
            return False
    for step in range(steps[0], steps[1]):
        node = plan.nodes[step]
        if node[PARENT] < 0:
            _fill_matrix(kernel.values, C, plan, step, memory)
        elif not eliminate(memory, plan.blocks[node[FIRST] : node[LAST]], node[ELIMINATED]):
            return False
        fold, rows, ones = node[FOLD], plan.rows[node[SYSTEM]], plan.ones[node[SYSTEM]]
        if fold < 0:
            continue
        blocks = 0
        for test in range(cv.ends[fold], cv.ends[fold + 1]):
            tested[blocks] = cv.tests[test] & -VECTOR_WIDTH
            blocks += blocks == 0 or tested[blocks] != tested[blocks - 1]
        for lane in range(ones % VECTOR_WIDTH + 1, VECTOR_WIDTH):
            problem, count = plan.problems[node[SYSTEM], lane], 0
            bias = plan.constant[fold, problem]
            if np.isnan(bias):
                bias = _solve(plan, step, lane, memory, x)
                for i in range(ones):
                    trained[np.uint64(count)], x[np.uint64(count)] = rows[i], x[i]
                    count += x[i] != 0
            if np.isnan(bias):
                return False
            for block in range(blocks):
                store(outputs, tested[block], fill(bias))
            subtract_rows(outputs, kernel.values, tested[:blocks], trained[:count], x)
            for test in range(cv.ends[fold], cv.ends[fold + 1]):
                predictions.margins[test, problem] = outputs[cv.tests[test]]
    for fold in range(len(cv.signs) if steps[1] == len(plan.nodes) else 0):
        decode_unanimous(cv, predictions, fold)
    return True


class SharedCholeskyCV:
    """Cross-validates an LS-SVM on fixed folds. It holds working space, so is for one thread."""

    def __init__(self, cv: FoldProblems) -> None:
        self._cv, self._plan = cv, make_plan(cv.signs)
        shape = 2, cv.signs.shape[2] + VECTOR_WIDTH
        vectors, indices = aligned_empty(*shape), np.empty(shape, np.int64)
        self._space = new_memory(self._plan.memory), vectors, indices
        nodes = self._plan.nodes
        work = np.cumsum((nodes[:, LAST] - nodes[:, FIRST]) ** 2 * nodes[:, ELIMINATED] // 2)
        breaks = np.flatnonzero(np.diff(work // _WORK_PER_CALL)) + 1
        self._slices = list(pairwise([0, *breaks.tolist(), len(nodes)]))

    def predict(self, kernel: LazyKernel, C: float) -> FoldPredictions | None:
        """Predict every test row, from a kernel of rows x padded rows.

        An indefinite or nearly singular system is refitted fold by fold. None if that fails too.
        """
        predictions = empty_predictions(self._cv)
        for steps in self._slices:
            raise_if_cancelled()
            if not _take_steps(kernel, self._cv, self._plan, C, self._space, steps, predictions):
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
