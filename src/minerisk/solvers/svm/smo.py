"""Sequential minimal optimisation (SMO): solve the SVM's dual two multipliers at a time.

Pairs are chosen by second-order gain (Fan, Chen and Lin, JMLR 6, 2005). A step costs two passes
over the rows and works for any kernel, but an ill-conditioned problem needs very many.
"""

from minerisk.solvers.compiled.simd import (
    fill,
    inlined,
    larger,
    largest,
    load,
    store,
    tag_of,
    tagged,
    where_less,
)
from minerisk.solvers.svm.problem import LOWEST, Dual, extremes, require_row

_FLAT = 1e-12
"""Stands in for a curvature that is zero or, with an indefinite kernel, negative."""


@inlined
def smo(dual: Dual, tolerance: float, steps: int) -> int:
    """Take up to `steps` steps, and return how many were needed."""
    _, _, diagonal, lower, upper, beta, residual, blocks = dual
    kernel = dual.kernel.values
    for step in range(steps):
        highest, lowest = extremes(dual)
        if not highest - lowest > tolerance:
            return step
        i = tag_of(highest)
        require_row(dual, i)
        best = fill(LOWEST)
        for block in range(len(blocks)):
            at = blocks[block]
            slope = highest - load(residual, at)
            curve = larger(_FLAT, load(diagonal, at) + diagonal[i] - load(kernel, (i, at)) * 2.0)
            gain = tagged(slope * larger(0.0, slope) / curve, at)
            best = larger(best, where_less(load(lower, at), load(beta, at), gain, LOWEST))
        j = tag_of(largest(best))
        require_row(dual, j)

        curvature = max(_FLAT, diagonal[i] + diagonal[j] - 2.0 * kernel[i, j])
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        move = min((residual[i] - residual[j]) / curvature, min(room_i, room_j))
        beta[i] = upper[i] if move == room_i else beta[i] + move
        beta[j] = lower[j] if move == room_j else beta[j] - move
        for block in range(len(blocks)):
            at = blocks[block]
            change = load(kernel, (i, at)) - load(kernel, (j, at))
            store(residual, at, load(residual, at) - change * move)
    return steps
