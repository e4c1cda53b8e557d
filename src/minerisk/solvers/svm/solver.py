"""Solve an SVM's dual with whichever of SMO and the active-set method is cheaper at the time.

Work is counted in multiplications and never in seconds, so that a result repeats.
"""

import numpy as np

from minerisk.solvers.compiled.simd import LANES, aligned_empty, compiled, fill, inner, load, total
from minerisk.solvers.svm.active_set import MOST_FREE, Walk, active_set
from minerisk.solvers.svm.inverse_hessian import FreeSet
from minerisk.solvers.svm.problem import (
    NONE,
    Dual,
    extremes,
    free_rows,
    require_row,
    restore_sum,
    subtract_rows,
)
from minerisk.solvers.svm.smo import smo
from minerisk.utils.array_types import Floats, Ints

SLICE = 1e9
"""The work done before compiled code returns to Python, where Ctrl-C is heard."""

PENDING, SOLVED, UNCONVERGED = 0, 1, 2

_MOST_ROUNDING = 0.5
"""With margins this uncertain, meeting the stopping rule would mean nothing."""

_ROUNDING = 1e-9
_SMO_TURN = 0.5
_NEWTON_TURN = 50
"""The length of each method's first turn, in SMO steps for each row."""


@compiled
def workspace(size: int) -> tuple[Floats, Ints, FreeSet, Walk]:
    """Seven vectors of numbers and two of positions for the caller, and the solver's own space."""
    capacity = min(size + 2 * LANES, MOST_FREE)
    numbers = aligned_empty(16, size + 2 * LANES)
    numbers.fill(0.0)
    positions = np.empty((5, size + 2 * LANES), np.int64)
    basis = aligned_empty(capacity, capacity)
    free = FreeSet(positions[2], basis, positions[3], numbers[15], numbers[7], numbers[8])
    walk = Walk(
        numbers[9], numbers[10], numbers[11], numbers[12], numbers[13], positions[4], numbers[14]
    )
    return numbers, positions, free, walk


@inner
def _step_cost(size: int) -> float:
    return 8.0 * size + 1000


@inner
def work_limit(size: int) -> float:
    """The work after which a problem of this many rows is given up."""
    return 1000 * size * _step_cost(size)


@inner
def start(dual: Dual, walk: Walk, signs: Floats, shares: Floats, C: float) -> float:
    """Set up a problem at the feasible point near C * shares.

    Returns 0 or, if only one side has rows, that side's sign.
    """
    lower, upper, beta = dual.lower, dual.upper, dual.beta
    positive = negative = False
    for row in range(len(signs)):
        lower[row], upper[row] = min(signs[row], 0.0) * C, max(signs[row], 0.0) * C
        beta[row] = min(max(shares[row] * C, lower[row]), upper[row])
        dual.residual[row] = signs[row]
        positive |= signs[row] > 0
        negative |= signs[row] < 0
    count, excess, widest = 0, 0.0, 0.0
    for row in range(len(signs)):
        walk.rows[count] = row
        count += beta[row] != 0
        excess, widest = excess + beta[row], max(widest, abs(beta[row]))
    if abs(excess) > _ROUNDING / 100 * widest:
        restore_sum(dual, walk.rows, count, excess)
    for i in range(count):
        require_row(dual, walk.rows[i])
        walk.changes[i] = beta[walk.rows[i]]
    subtract_rows(dual.residual, dual.kernel.values, dual.blocks, walk.rows, walk.changes, count)
    return 1.0 * positive - 1.0 * negative


@inner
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
    dual: Dual, free: FreeSet, walk: Walk, tolerance: float, allowance: float
) -> tuple[float, int]:
    """Work for about `allowance` at most. Returns the work done, and the problem's status.

    SMO goes first, for as long as a Newton step would take to set up. If the active-set method
    then stalls, the two take turns of doubling length.
    """
    size = LANES * len(dual.blocks)
    step_cost, allowance = _step_cost(size), min(allowance, work_limit(size))
    work, patience = 0.0, 1.0
    while True:
        highest, lowest = extremes(dual)
        solved = highest - lowest <= tolerance
        if (solved or work > 0) and not _rounding_error(dual) < _MOST_ROUNDING:
            return work, UNCONVERGED
        if solved or work >= allowance:
            return work, SOLVED if solved else PENDING
        count = min(free_rows(dual, walk.rows), MOST_FREE)
        steps = count**3 / 3 / step_cost
        if count == 0 or work > 0:
            steps += _SMO_TURN * size * patience
        if steps > count:
            planned = int(min(steps, (allowance - work) / step_cost + 1))
            taken = smo(dual, tolerance, planned)
            work += (taken + 1) * step_cost
            if taken < planned or work >= allowance:
                continue
        turn = _NEWTON_TURN * patience * size * step_cost + 10.0 * count**3
        work += step_cost + active_set(dual, free, walk, tolerance, min(allowance - work, turn))
        patience *= 2


@inner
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
    return (highest + lowest) / 2 if highest > NONE / 2 else 0.0
