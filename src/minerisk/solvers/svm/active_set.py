"""An active-set method for the SVM's dual: Newton steps on the free multipliers.

Each round frees the rows that most violate the stopping rule, then moves to the minimum over the
free set, fixing any multiplier that meets a bound on the way. The number of rounds depends on how
many rows change status and not on conditioning, so it suits a large C and a warm start.
"""

from typing import NamedTuple

import numpy as np

from minerisk.solvers.compiled.lazy_kernel import subtract_rows
from minerisk.solvers.compiled.simd import (
    VECTOR_WIDTH,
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
from minerisk.solvers.svm.inverse_hessian import FreeSet, add_member, project, remove_member
from minerisk.solvers.svm.problem import (
    LOWEST,
    Dual,
    extremes,
    free_rows,
    restore_sum,
)
from minerisk.utils.array_types import Floats, Ints

MOST_FREED = 4
"""The most rows freed in one round."""

MOST_FREE = 1000
"""The working space holds a free set of this size."""

_MOST_STALLS = 3


class StepBuffers(NamedTuple):
    """Working space. The first four follow the members of the free set."""

    step: Floats
    position: Floats
    floor: Floats
    ceiling: Floats
    violation: Floats
    rows: Ints
    changes: Floats


@inlined
def _free_violators(
    dual: Dual, free: FreeSet, buffers: StepBuffers, count: int, tolerance: float
) -> int:
    """Free the rows whose residual is furthest from the members', and return the new count."""
    violation, blocks = buffers.violation, dual.blocks
    reference = dual.residual[free.members[0]]
    for block in range(len(blocks)):
        at = blocks[block]
        beta, excess = load(dual.beta, at), load(dual.residual, at) - reference
        rise = where_less(beta, load(dual.upper, at), excess, LOWEST)
        fall = where_less(load(dual.lower, at), beta, 0.0 - excess, LOWEST)
        store(violation, at, tagged(larger(rise, fall), at))
    for i in range(count):
        violation[free.members[i]] = LOWEST
    for _ in range(MOST_FREED):
        worst = fill(LOWEST)
        for block in range(len(blocks)):
            worst = larger(worst, load(violation, blocks[block]))
        if not largest(worst) > tolerance / 4:
            break
        row = tag_of(largest(worst))
        violation[row] = LOWEST
        add_member(dual, free, count, row)
        count += 1
    return count


@inlined
def _newton_step(dual: Dual, free: FreeSet, buffers: StepBuffers, count: int) -> int:
    """Go to the minimum over the members, and return how many are still free. They come first."""
    step, position, floor, ceiling = buffers.step, buffers.position, buffers.floor, buffers.ceiling
    reference = dual.residual[free.members[0]]
    for i in range(count):
        row = np.uint64(free.members[i])
        free.source[i] = dual.residual[row] - reference
        position[i], floor[i], ceiling[i] = dual.beta[row], dual.lower[row], dual.upper[row]
    project(free, count)
    for at in range(0, count, VECTOR_WIDTH):
        store(step, at, load(free.image, at))

    left = count
    while left > 1:
        nearest = fill(-2.0)
        for at in range(0, left, VECTOR_WIDTH):
            move = load(step, at)
            room = where_less(move, 0.0, load(floor, at), load(ceiling, at)) - load(position, at)
            share = where_less(0.0, move * move, 0.0 - room / move, -2.0)
            nearest = larger(nearest, tagged(larger(-2.0, share), at))
        stopped = largest(nearest) > -1.0
        place = tag_of(largest(nearest))
        bound = floor[place] if step[place] < 0 else ceiling[place]
        length = max(0.0, (bound - position[place]) / step[place]) if stopped else 1.0
        for at in range(0, left, VECTOR_WIDTH):
            store(position, at, load(position, at) + load(step, at) * length)
            store(step, at, load(step, at) * (1.0 - length))
        if not stopped:
            break
        row = free.members[place]
        remove_member(free, left, place, step)
        left -= 1
        position[place], floor[place], ceiling[place] = position[left], floor[left], ceiling[left]
        free.members[left], position[left] = row, bound

    return left


@inlined
def _apply_step(dual: Dual, free: FreeSet, buffers: StepBuffers, count: int) -> float:
    """Move the members to the Newton step's end, and return twice the fall in the objective.

    The step is only a proposal. Feasibility and the residual do not depend on its accuracy.
    """
    members, changes = free.members, buffers.changes
    if not np.isfinite(buffers.position[0]):
        return 0.0
    excess = 0.0
    for i in range(count):
        row = np.uint64(members[i])
        changes[i] = dual.beta[row]
        dual.beta[row] = min(dual.upper[row], max(dual.lower[row], buffers.position[i]))
        excess += dual.beta[row] - changes[i]
    restore_sum(dual, members, count, excess)
    fall = 0.0
    for i in range(count):
        row = np.uint64(members[i])
        changes[i] = dual.beta[row] - changes[i]
        fall += changes[i] * dual.residual[row]
    subtract_rows(dual.residual, dual.kernel.values, dual.blocks, members[:count], changes)
    for i in range(count):
        fall += changes[i] * dual.residual[np.uint64(members[i])]
    return fall


@inlined
def active_set(
    dual: Dual, free: FreeSet, buffers: StepBuffers, tolerance: float, budget: float
) -> float:
    """Improve the solution until it is reached, or stalls, or outgrows the working space.

    Returns the work done, in multiplications. It stops soon after that passes `budget`.
    """
    # Free rows that do not fit are held where they are, and join later if they need to move.
    count = min(free_rows(dual, buffers.rows), MOST_FREE * 3 // 4)
    for i in range(count):
        add_member(dual, free, i, buffers.rows[i])
    size, work, stalls = VECTOR_WIDTH * len(dual.blocks), count**3 / 3, 0
    while True:
        moved, fall = count, 0.0
        if count > 1:
            count = _newton_step(dual, free, buffers, moved)
            fall = _apply_step(dual, free, buffers, moved)
        stalls = 0 if fall > 0 else stalls + 1
        work += (moved + 20) * (size + 2 * moved * (MOST_FREED + moved - count))
        highest, lowest = extremes(dual)
        if not highest - lowest > tolerance or stalls > _MOST_STALLS or work > budget:
            return work
        if count + MOST_FREED + 1 >= len(free.basis):
            return work
        if count == 0:
            add_member(dual, free, count, tag_of(highest))
            count += 1
        count = _free_violators(dual, free, buffers, count, tolerance)
