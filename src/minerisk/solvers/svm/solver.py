"""Solve an SVM's dual with whichever of SMO and the active-set method is cheaper at the time.

Work is counted in multiplications and never in seconds, so that a result repeats.
"""

import numpy as np

from minerisk.solvers.compiled.lazy_kernel import subtract_rows
from minerisk.solvers.compiled.simd import (
    VECTOR_WIDTH,
    aligned_empty,
    compiled,
    fill,
    inlined,
    load,
    total,
)
from minerisk.solvers.svm.active_set import MOST_FREE, StepBuffers, active_set
from minerisk.solvers.svm.inverse_hessian import FreeSet
from minerisk.solvers.svm.problem import (
    LOWEST,
    Dual,
    extremes,
    free_rows,
    require_row,
    restore_sum,
)
from minerisk.solvers.svm.smo import smo
from minerisk.utils.array_types import Floats, Ints

WORK_PER_CALL = 1e9
"""The work done before compiled code returns to Python, where it can be cancelled."""

PENDING, SOLVED, UNCONVERGED = 0, 1, 2

_MOST_ROUNDING = 0.5
"""With margins this uncertain, meeting the stopping rule would mean nothing."""

_ROUNDING = 1e-9
_SMO_TURN = 0.5
_NEWTON_TURN = 50
"""The length of each method's first turn, in SMO steps for each row."""


@compiled
def workspace(size: int) -> tuple[Floats, Ints, FreeSet, StepBuffers]:
    """Seven vectors of numbers and two of positions for the caller, and the solver's own space."""
    capacity = min(size + 2 * VECTOR_WIDTH, MOST_FREE)
    numbers = aligned_empty(16, size + 2 * VECTOR_WIDTH)
    numbers.fill(0.0)
    positions = np.empty((5, size + 2 * VECTOR_WIDTH), np.int64)
    basis = aligned_empty(capacity, capacity)
    free = FreeSet(positions[2], basis, positions[3], numbers[15], numbers[7], numbers[8])
    buffers = StepBuffers(
        numbers[9], numbers[10], numbers[11], numbers[12], numbers[13], positions[4], numbers[14]
    )
    return numbers, positions, free, buffers


@inlined
def _step_cost(size: int) -> float:
    return 8.0 * size + 1000


@inlined
def work_limit(size: int) -> float:
    """The work after which a problem of this many rows is given up."""
    return 1000 * size * _step_cost(size)


@inlined
def start(dual: Dual, buffers: StepBuffers, signs: Floats, scaled_beta: Floats, C: float) -> float:
    """Set up a problem at the feasible point near C * scaled_beta.

    The size of a row's sign is its weight, which scales its C. Returns 0 or, if only one side has
    rows, that side's sign.
    """
    lower, upper, beta = dual.lower, dual.upper, dual.beta
    rows, changes = buffers.rows, buffers.changes
    positive = negative = False
    for row in range(len(signs)):
        lower[row], upper[row] = min(signs[row], 0.0) * C, max(signs[row], 0.0) * C
        beta[row] = min(max(scaled_beta[row] * C, lower[row]), upper[row])
        dual.residual[row] = (signs[row] > 0) * 1.0 - (signs[row] < 0) * 1.0
        positive |= signs[row] > 0
        negative |= signs[row] < 0
    count, excess, widest = 0, 0.0, 0.0
    for row in range(len(signs)):
        rows[count] = row
        count += beta[row] != 0
        excess, widest = excess + beta[row], max(widest, abs(beta[row]))
    if abs(excess) > _ROUNDING / 100 * widest:
        restore_sum(dual, rows, count, excess)
    for i in range(count):
        require_row(dual, rows[i])
        changes[i] = beta[rows[i]]
    subtract_rows(dual.residual, dual.kernel.values, dual.blocks, rows[:count], changes)
    return 1.0 * positive - 1.0 * negative


@inlined
def _rounding_error(dual: Dual) -> float:
    """About how far the kernel's single precision moves a margin."""
    squares = fill(0.0)
    for block in range(len(dual.blocks)):
        term = load(dual.beta, dual.blocks[block]) * load(dual.diagonal, dual.blocks[block])
        squares = squares + term * term
    error: float = 2.0**-25 * total(squares) ** 0.5
    return error


@compiled
def solve(
    dual: Dual, free: FreeSet, buffers: StepBuffers, tolerance: float, budget: float
) -> tuple[float, int]:
    """Work for about `budget` at most. Returns the work done, and the problem's status.

    SMO goes first, for as long as a Newton step would take to set up. If the active-set method
    then stalls, the two take turns of doubling length.
    """
    size = VECTOR_WIDTH * len(dual.blocks)
    step_cost, budget = _step_cost(size), min(budget, work_limit(size))
    work, turn_length = 0.0, 1.0
    while True:
        highest, lowest = extremes(dual)
        solved = highest - lowest <= tolerance
        if (solved or work > 0) and not _rounding_error(dual) < _MOST_ROUNDING:
            return work, UNCONVERGED
        if solved or work >= budget:
            return work, SOLVED if solved else PENDING
        count = min(free_rows(dual, buffers.rows), MOST_FREE)
        steps = count**3 / 3 / step_cost
        if count == 0 or work > 0:
            steps += _SMO_TURN * size * turn_length
        if steps > count:
            planned = int(min(steps, (budget - work) / step_cost + 1))
            taken = smo(dual, tolerance, planned)
            work += (taken + 1) * step_cost
            if taken < planned or work >= budget:
                continue
        turn = _NEWTON_TURN * turn_length * size * step_cost + 10.0 * count**3
        work += step_cost + active_set(dual, free, buffers, tolerance, min(budget - work, turn))
        turn_length *= 2


@inlined
def bias(dual: Dual) -> float:
    """The middle of the range that the solution allows the bias."""
    beta, widest = dual.beta, 0.0
    for row in range(len(dual.kernel.values)):
        widest = max(widest, abs(beta[row]))
    # A multiplier within rounding of its bound would otherwise pin the bias to one end.
    slack = _ROUNDING * widest
    for row in range(len(dual.kernel.values)):
        beta[row] = dual.lower[row] if beta[row] - dual.lower[row] < slack else beta[row]
        beta[row] = dual.upper[row] if dual.upper[row] - beta[row] < slack else beta[row]
    highest, lowest = extremes(dual)
    return (highest + lowest) / 2 if highest > LOWEST / 2 else 0.0
