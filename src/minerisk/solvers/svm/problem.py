"""The dual problem of a two-class SVM, and the test that says when it is solved.

With signed multipliers b (the usual alpha times the label y):

    minimise b'Kb / 2 - y'b   such that   sum(b) = 0,   lower <= b <= upper,

where the bounds are [0, C] for y = 1 and [-C, 0] for y = -1. Rows that take no part (held out, or
of another class) have both bounds at 0, so one kernel matrix serves every fold and pair.

The residual is r = y - Kb. The solution is reached when no multiplier that can rise has a residual
more than the tolerance above that of one that can fall. This is LIBSVM's rule.
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.lazy_kernel import LazyKernel, fill_row
from minerisk.solvers.compiled.simd import (
    VECTOR_WIDTH,
    fill,
    inlined,
    larger,
    largest,
    load,
    tagged,
    where_less,
)
from minerisk.utils.array_types import Floats, Ints

LOWEST = -1e300
"""Below every residual. Unlike infinity, it stays a number when it is tagged."""


class Dual(NamedTuple):
    """A problem and the present state of its solution. Vectors are padded to whole blocks."""

    kernel: LazyKernel
    missing: Floats
    """Not zero for each row of the kernel that has yet to be filled."""
    diagonal: Floats
    lower: Floats
    upper: Floats
    beta: Floats
    residual: Floats
    blocks: Ints
    """Where each block that holds a row of the problem starts."""


@inlined
def require_row(dual: Dual, row: int) -> None:
    """Call this before reading a row of the kernel."""
    if dual.missing[row]:
        fill_row(dual.kernel, row)
        dual.missing[row] = 0.0


@inlined
def extremes(dual: Dual) -> tuple[float, float]:
    """The highest residual that can rise and the lowest that can fall, tagged with their rows."""
    rising, falling = fill(LOWEST), fill(LOWEST)
    for block in range(len(dual.blocks)):
        at = dual.blocks[block]
        beta, residual = load(dual.beta, at), tagged(load(dual.residual, at), at)
        rising = larger(rising, where_less(beta, load(dual.upper, at), residual, LOWEST))
        falling = larger(falling, where_less(load(dual.lower, at), beta, residual * -1.0, LOWEST))
    return largest(rising), -largest(falling)


@inlined
def restore_sum(dual: Dual, rows: Ints, count: int, excess: float) -> None:
    """Take an excess off the sum of the multipliers, from the first rows that have room."""
    for i in range(count):
        row = rows[i]
        wanted = dual.beta[row] - excess
        dual.beta[row] = min(max(wanted, dual.lower[row]), dual.upper[row])
        excess = dual.beta[row] - wanted
        if excess == 0:
            break


@inlined
def free_rows(dual: Dual, rows: Ints) -> int:
    """List the rows whose multiplier is at neither bound, and return their number."""
    count = 0
    for block in range(len(dual.blocks)):
        for lane in range(VECTOR_WIDTH):
            row = np.uint64(dual.blocks[block] + lane)
            rows[count] = row
            count += (dual.lower[row] < dual.beta[row]) & (dual.beta[row] < dual.upper[row])
    return count
